"""Whether slightly different measurements might well have given another grouping."""

from collections.abc import Sequence

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.spatial import KDTree

from lego_sorter.cell.geometry import Array
from lego_sorter.sorting.features import ALIKE, By, robust_features
from lego_sorter.sorting.relighting import alike_when_relit
from lego_sorter.vision.measured import MeasuredObject

# Noise units: between these, the call between alike and unlike is a close one.
SURELY_ALIKE, SURELY_UNLIKE = 0.75 * ALIKE, 1.25 * ALIKE


def is_doubtful(
    objects: Sequence[MeasuredObject], by: By, kinds: Array, labels: Array, n_groups: int
) -> bool:
    """Judged on the robust features, whichever method gave the `labels`."""
    if n_groups == 1:
        return False
    rows = robust_features(objects, by)
    groups = [labels == label for label in np.unique(labels)]
    relit = labels[alike_when_relit(objects, by, kinds, ALIKE)]
    return bool(
        any(item.clump or (not item.whole and by != "colour") for item in objects)
        or any(_gap(rows[group], rows[~group]) < SURELY_UNLIKE for group in groups[1:])
        or (relit[:, 0] != relit[:, 1]).any()
        or (len(groups) < n_groups and any(_may_be_two(rows[group]) for group in groups))
        or _stray_costs_a_bin(kinds, labels)
    )


def _gap(first: Array, second: Array) -> float:
    return float(KDTree(first).query(second)[0].min())


def _may_be_two(rows: Array) -> bool:
    """Whether a group comes near to being two kinds."""
    return len(rows) > 1 and linkage(rows, "average")[-1, 2] > SURELY_ALIKE


def _stray_costs_a_bin(kinds: Array, labels: Array) -> bool:
    """Whether kinds share a bin while some object has no like, and so may be mismeasured."""
    shared = len(set(zip(kinds, labels, strict=True))) > labels.max() + 1
    return shared and np.bincount(kinds).min() == 1

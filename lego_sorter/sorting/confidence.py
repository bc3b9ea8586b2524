"""Whether slightly different measurements might well have given another grouping."""

from collections.abc import Sequence

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from lego_sorter.cell.geometry import Array
from lego_sorter.sorting.features import ALIKE, By, robust_features
from lego_sorter.sorting.illumination import alike_when_relit
from lego_sorter.vision.detection import Detection

# Noise units: between these, the call between alike and unlike is a close one.
SURELY_ALIKE, SURELY_UNLIKE = 0.75 * ALIKE, 1.25 * ALIKE
CLEARLY_NEARER = 2  # times: an object this much nearer to its own group than to another is at home


def is_doubtful(
    objects: Sequence[Detection], by: By, kinds: Array, labels: Array, n_groups: int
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
        or _stray_decides(rows, kinds, labels)
    )


def _gap(first: Array, second: Array) -> float:
    return float(KDTree(first).query(second)[0].min())


def _may_be_two(rows: Array) -> bool:
    """Whether a group comes near to being two kinds."""
    return len(rows) > 1 and linkage(rows, "average")[-1, 2] > SURELY_ALIKE


def _stray_decides(rows: Array, kinds: Array, labels: Array) -> bool:
    """Whether kinds share a bin while an object with no like is not clearly at home in its own.

    Such an object may be mismeasured, and have taken a bin or joined the wrong class.
    """
    if len(set(zip(kinds, labels, strict=True))) == labels.max() + 1:
        return False
    strays = np.flatnonzero(np.bincount(kinds)[kinds] == 1)
    apart = cdist(rows[strays], rows)
    apart[np.arange(len(strays)), strays] = np.inf
    own = labels[strays, None] == labels
    inside, outside = (np.where(side, apart, np.inf).min(axis=1) for side in (own, ~own))
    return bool((inside * CLEARLY_NEARER > outside).any())

"""Whether slightly different measurements might well have given another grouping."""

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.spatial import KDTree

from lego_sorter.cell.geometry import Array
from lego_sorter.sorting.features import ALIKE

# Noise units. The call between alike and unlike is a close one from three quarters of ALIKE up
# to a quarter past it.
SURELY_ALIKE, SURELY_UNLIKE = 0.75 * ALIKE, 1.25 * ALIKE


def is_doubtful(rows: Array, kinds: Array, labels: Array, n_groups: int) -> bool:
    """`rows` are robust features, whichever method gave the `labels`."""
    groups = [labels == label for label in np.unique(labels)]
    spare_bin = len(groups) < n_groups
    return (
        any(_gap(rows[group], rows[~group]) < SURELY_UNLIKE for group in groups[1:])
        or (spare_bin and any(_may_be_two(rows[group]) for group in groups))
        or _stray_costs_a_bin(kinds, labels)
    )


def _gap(first: Array, second: Array) -> float:
    return float(KDTree(first).query(second)[0].min())


def _may_be_two(rows: Array) -> bool:
    """Whether a group that could have had two bins comes near to being two kinds."""
    return len(rows) > 1 and linkage(rows, "average")[-1, 2] > SURELY_ALIKE


def _stray_costs_a_bin(kinds: Array, labels: Array) -> bool:
    """Whether kinds share a bin while some object has no like, which may be a mismeasurement."""
    shared = len(np.unique(kinds * (labels.max() + 1) + labels)) > labels.max() + 1
    return bool(shared and np.bincount(kinds).min() == 1)

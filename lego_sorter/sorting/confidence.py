"""Confidence in a grouping: whether slightly different measurements might have changed it."""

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
CLEARLY_NEARER = 2  # an object this many times nearer to its own group than to another belongs


def is_doubtful(
    objects: Sequence[Detection], by: By, kinds: Array, labels: Array, n_groups: int
) -> bool:
    """Whether a grouping has low confidence, by any of the signs in docs/grouping.md.

    `kinds` and `labels` hold each object's kind and group; `n_groups` is the most that were
    allowed. Distances are those of the robust features, whichever method gave the labels.
    """
    if n_groups == 1:
        return False
    rows = robust_features(objects, by)
    groups = [labels == label for label in np.unique(labels)]
    if any(item.clump or (not item.whole and by != "colour") for item in objects):
        return True
    if any(_gap(rows[group], rows[~group]) < SURELY_UNLIKE for group in groups[1:]):
        return True
    first, second = alike_when_relit(objects, by, kinds, ALIKE).T
    if (labels[first] != labels[second]).any():
        return True
    has_spare_bin = len(groups) < n_groups
    if has_spare_bin and any(_may_be_two(rows[group]) for group in groups):
        return True
    return _has_ambiguous_singleton(rows, kinds, labels)


def _gap(first: Array, second: Array) -> float:
    """The distance between the nearest rows of two sets."""
    return float(KDTree(first).query(second)[0].min())


def _may_be_two(rows: Array) -> bool:
    """Whether a group comes near to being two kinds."""
    return len(rows) > 1 and linkage(rows, "average")[-1, 2] > SURELY_ALIKE


def _has_ambiguous_singleton(rows: Array, kinds: Array, labels: Array) -> bool:
    """Whether kinds share a bin while a one-object kind is not clearly nearest to its own group.

    Such an object may be mismeasured, and have taken a bin or joined the wrong class.
    """
    if len(set(zip(kinds, labels, strict=True))) == labels.max() + 1:
        return False
    singletons = np.flatnonzero(np.bincount(kinds)[kinds] == 1)
    distances = cdist(rows[singletons], rows)
    distances[np.arange(len(singletons)), singletons] = np.inf
    own = labels[singletons, None] == labels
    inside = np.where(own, distances, np.inf).min(axis=1)
    outside = np.where(own, np.inf, distances).min(axis=1)
    return bool((inside * CLEARLY_NEARER > outside).any())

"""Average-linkage clustering into kinds: objects that differ only by noise and illumination."""

from collections.abc import Sequence

import numpy as np
from scipy.cluster.hierarchy import DisjointSet, fcluster, linkage

from lego_sorter.cell.geometry import Array
from lego_sorter.sorting.features import ALIKE, By, robust_features
from lego_sorter.sorting.illumination import alike_when_relit
from lego_sorter.vision.detection import Detection

EXPLAINED = ALIKE / 3  # the best of several explanations has to fit better than plain likeness


def kinds_of(objects: Sequence[Detection], by: By) -> Array:
    """A kind for each object, counted from 0 in order of first member."""
    if len(objects) < 2:
        return np.zeros(len(objects), int)
    # Sets are joined while their members are alike on average. Joining by the nearest pair would
    # let a few stray measurements among hundreds chain two classes together.
    tree = linkage(robust_features(objects, by), "average")
    kinds = fcluster(tree, ALIKE, "distance")
    joined = DisjointSet(kinds.tolist())
    pairs = alike_when_relit(objects, by, kinds, EXPLAINED)
    for first, second in kinds[pairs].tolist():
        joined.merge(first, second)
    return in_order(np.array([joined[kind] for kind in kinds.tolist()]))


def in_order(labels: Array) -> Array:
    """The same sets, numbered from 0 as they first appear."""
    _, firsts, sets = np.unique(labels, return_index=True, return_inverse=True)
    return firsts.argsort().argsort()[sets]


def centres(rows: Array, labels: Array) -> Array:
    """The mean row of each set."""
    sums = np.column_stack([np.bincount(labels, column) for column in rows.T])
    return sums / np.bincount(labels)[:, None]

"""Average-linkage clustering into kinds: objects that differ only by noise and illumination."""

from collections.abc import Sequence

import numpy as np
from scipy.cluster.hierarchy import DisjointSet, fcluster, linkage

from lego_sorter.cell.geometry import Array
from lego_sorter.sorting.features import ALIKE, By, robust_features
from lego_sorter.sorting.illumination import alike_when_relit
from lego_sorter.sorting.poses import with_poses_joined
from lego_sorter.vision.detection import Detection

EXPLAINED = ALIKE / 3  # the best of several explanations has to fit better than plain likeness
SLACKS = (1.25, 1.5)  # bricks of neighbouring sizes differ by twice ALIKE


def kinds_for(objects: Sequence[Detection], by: By, strict: Array, n_groups: int) -> Array:
    """The `strict` kinds; if they are too many, less the splits that noise, light or pose made.

    A piece in deep shadow should not take a bin from a class, and leave two others to share one.
    """
    kinds = strict
    for slack in SLACKS:
        if kinds.max() < n_groups or (fewer := kinds_of(objects, by, slack)).max() + 1 < n_groups:
            break
        kinds = fewer
    return in_order(with_poses_joined(objects, by, kinds, n_groups))


def kinds_of(objects: Sequence[Detection], by: By, slack: float = 1.0) -> Array:
    """A kind for each object, counted from 0 in order of first member.

    `slack` multiplies the noise that is allowed for.
    """
    if len(objects) < 2:
        return np.zeros(len(objects), int)
    # Sets are joined while their members are alike on average. Joining by the nearest pair would
    # let a few stray measurements among hundreds chain two classes together.
    tree = linkage(robust_features(objects, by), "average")
    kinds = fcluster(tree, slack * ALIKE, "distance")
    joined = DisjointSet(kinds.tolist())
    pairs = alike_when_relit(objects, by, kinds, slack**2 * EXPLAINED, slack)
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

"""Whether enough of a pile has been seen to give a bin its meaning, which cannot be taken back."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.distance import cdist

from lego_sorter.cell.geometry import Array
from lego_sorter.sorting.features import ALIKE, By, robust_features
from lego_sorter.sorting.linkage import centres
from lego_sorter.sorting.poses import may_be_one, pose_distances, with_poses_joined
from lego_sorter.state.ambiguity import has_a_bricks_outline
from lego_sorter.vision.detection import Detection

# The share of a sample that is the only one of its kind estimates how much of the rest is of
# kinds not yet seen (Good and Turing). Sorting begins below this share, or with so many for a bin.
UNSEEN_SHARE, SAMPLE_PER_BIN = 0.3, 3
MANY = 1.6  # kinds for each bin, from which most share one, and a rare one is no surprise
SURE = 3  # members, from which a kind is no accident of measurement
CLOSE = 1.8 * ALIKE  # noise units: another face of a piece comes this near in colour


def is_varied(objects: Sequence[Detection], by: By, kinds: Array, n_bins: int) -> bool:
    """Whether there are so many kinds that most must share a bin, whatever else turns up."""
    if kinds.max() + 1 < MANY * n_bins:
        return False
    joined = with_poses_joined(objects, by, kinds, 0)
    sure = [not each.clump and has_a_bricks_outline(each) for each in objects]
    return len(set(joined[sure])) > n_bins + 1


def premature(
    objects: Sequence[Detection], kinds: Array, placed: Sequence[int | None], n_bins: int
) -> Array:
    """For each object, whether it must wait until more of the pile is seen.

    The last of `objects` are in the bins `placed`.
    """
    members = np.bincount(kinds)
    if not placed:
        unseen = np.count_nonzero(members == 1) / len(kinds)
        few = len(kinds) < n_bins or unseen > UNSEEN_SHARE
        if few and len(kinds) < SAMPLE_PER_BIN * n_bins:
            return np.ones(len(kinds), bool)
    binned = np.bincount(kinds[len(kinds) - len(placed) :], minlength=len(members)) > 0
    colours = centres(robust_features(objects, "colour"), kinds)
    recoloured = ~_outranked(cdist(colours, colours) < CLOSE, members, binned)
    return (~binned & (members < SURE - recoloured))[kinds]


def contested(objects: Sequence[Detection], by: By, bins: Array, used: set[int]) -> set[int]:
    """The empty bins that must stay so, since their groups may be poses of another's pieces.

    `bins` has each object's, and something lies in those that are `used`. While the pile may hold
    another kind, that has first claim.
    """
    numbers, groups, members = np.unique(bins, return_inverse=True, return_counts=True)
    binned = np.isin(numbers, list(used))
    if binned.all():
        return set()
    rivals = may_be_one(pose_distances(objects, by, groups), members)
    return set(numbers[_outranked(rivals, members, binned) & ~binned].tolist())


def _outranked(rivals: Array, members: Array, binned: Array) -> Array:
    """Whether each set has one of its `rivals` (n, n) before it: in a bin, bigger, or earlier."""
    rank = np.lexsort((-np.arange(len(members)), members, binned)).argsort()
    return np.asarray((rivals & (rank[:, None] < rank)).any(axis=1))

"""Whether enough of a pile has been seen to give a bin its meaning, which cannot be taken back."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.distance import cdist

from lego_sorter.cell.geometry import Array
from lego_sorter.sorting.features import ALIKE, robust_features
from lego_sorter.sorting.linkage import centres
from lego_sorter.sorting.sides import sorted_sides
from lego_sorter.vision.detection import Detection

# The share of a sample that is the only one of its kind estimates how much of the rest is of
# kinds not yet seen (Good and Turing). Sorting begins below this share, or with so many for a bin.
UNSEEN_SHARE, SAMPLE_PER_BIN = 0.3, 3
MANY = 2  # kinds for each bin, from which most share one, and a rare one is no surprise
SURE = 3  # members, from which a kind is no accident of measurement
CLOSE = 1.8 * ALIKE  # noise units: a piece's odd pose comes this near, and the next size does not


def premature(objects: Sequence[Detection], kinds: Array, n_placed: int, n_bins: int) -> Array:
    """For each object, whether it must wait until more of the pile is seen.

    The last `n_placed` of `objects` are in the bins.
    """
    members = np.bincount(kinds)
    if not n_placed:
        unseen = np.count_nonzero(members == 1) / len(kinds)
        few = len(kinds) < n_bins or unseen > UNSEEN_SHARE
        if few and len(kinds) < SAMPLE_PER_BIN * n_bins:
            return np.ones(len(kinds), bool)
    if len(members) >= MANY * n_bins:
        return np.zeros(len(kinds), bool)
    binned = np.bincount(kinds[len(kinds) - n_placed :], minlength=len(members)) > 0
    middles = centres(robust_features(objects, "both"), kinds)
    standing = members + binned * len(kinds) - np.arange(len(members)) / len(members)
    outranked = standing[:, None] < standing
    same_colour = outranked & (cdist(middles[:, :3], middles[:, :3]) < CLOSE)
    sides = centres(sorted_sides(objects), kinds)
    close = (cdist(middles, middles) < CLOSE) | (cdist(sides, sides) < ALIKE)
    rivalled, recoloured = (same_colour & close).any(axis=1), ~same_colour.any(axis=1)
    return (~binned & (rivalled | (members < SURE - recoloured)))[kinds]

"""Kinds that may be one piece in two poses.

A slope or a round brick is no box, and a piece on its end is measured poorly, so their poses are
further apart than noise. They are still nearer to each other than to another piece.
"""

from collections.abc import Sequence
from itertools import compress

import numpy as np
from scipy.spatial.distance import cdist

from lego_sorter.cell.geometry import Array
from lego_sorter.sorting.features import By, robust_features
from lego_sorter.sorting.sides import TURNS, has_heights, log_sides, turn_noise
from lego_sorter.sorting.ward import cheapest_pair
from lego_sorter.vision.appearance.studs import STUD_PITCH, is_whole_studs
from lego_sorter.vision.detection import Detection

# Of the logarithm of a side in two objects: as they lie, and with one turned over.
SAME_POSE_NOISE = np.array([0.045, 0.045, 0.1])
TURNED_NOISE = 0.14
FACE_SHADE = np.array([0.5, 1, 1])  # a sloping face has another lightness, and the same hue
FLAT_SHARE = 0.3  # of a kind's members
HIGHEST_PLATE = 0.0053  # metres, as one is measured on its studs
LONGER = 0.006  # metres: most of a stud
STANDING = 0.004  # metres higher than it is wide
# Noise units within which two kinds may be one: if both have SEVERAL members, and if not.
ONE_PIECE, SEVERAL = (5.0, 7.5), 3


def pose_distances(objects: Sequence[Detection], by: By, kinds: Array) -> Array:
    """Between each two kinds: their members' mean distance, each pair turned to suit best."""
    sides = log_sides(objects)
    squares = cdist(sides / SAME_POSE_NOISE, sides / SAME_POSE_NOISE, "sqeuclidean")
    for turn, noise in zip(TURNS, turn_noise(TURNED_NOISE), strict=True):
        np.minimum(
            squares, cdist(sides / noise, sides[:, turn] / noise, "sqeuclidean"), out=squares
        )
    if by == "both":
        colours = robust_features(objects, "colour") * FACE_SHADE
        squares += cdist(colours, colours, "sqeuclidean")
    shares = np.eye(kinds.max() + 1)[kinds] / np.bincount(kinds)
    means = shares.T @ np.sqrt(squares) @ shares
    # Two kinds that both lie flat, with different outlines or as brick and plate, are two pieces.
    flat = shares.T @ np.array(list(map(_lies_flat, objects))) > FLAT_SHARE
    members = [list(compress(objects, kinds == kind)) for kind in range(len(flat))]
    forms = list(map(_form, members))
    differ = np.outer(flat, flat) & (cdist(forms, forms) > 0)
    # So are two of different lengths, unless one stands on its end and hides its own.
    lengths, heights = np.array(
        [np.median([(item.length, item.height) for item in own], axis=0) for own in members]
    ).T
    shown = (lengths > heights + STANDING) & (np.bincount(kinds) >= SEVERAL)
    differ |= np.outer(shown, shown) & (np.abs(lengths[:, None] - lengths) > LONGER)
    return np.where(differ, np.inf, (means + means.T) / 2)


def _lies_flat(item: Detection) -> bool:
    is_brick = is_whole_studs(item.length) and is_whole_studs(item.width)
    return is_brick and item.height < item.width + STANDING


def _form(members: Sequence[Detection]) -> Array:
    """Length and width in studs, and whether it is a plate, as those that lie flat have it."""
    sides = [(item.length, item.width, item.height) for item in members if _lies_flat(item)]
    length, width, height = np.median(sides or [(0, 0, 0)], axis=0)
    return np.array([round(length / STUD_PITCH), round(width / STUD_PITCH), height < HIGHEST_PLATE])


def may_be_one(distances: Array, members: Array) -> Array:
    """Whether each two kinds, with so many `members`, are near enough to be poses of one piece."""
    return distances < np.where(np.minimum.outer(members, members) < SEVERAL, *ONE_PIECE[::-1])


def classes_among(objects: Sequence[Detection], kinds: Array, count: int = 0) -> Array:
    """For each of at least `count` kinds, whether it has two members that are no clumps."""
    return np.bincount(kinds, [not item.clump for item in objects], count) > 1


def with_poses_joined(objects: Sequence[Detection], by: By, kinds: Array, n_groups: int) -> Array:
    """Join such kinds, the rarest and nearest first, until they are no more than `n_groups`."""
    if by not in ("size", "both") or kinds.max() < n_groups or not has_heights(objects):
        return kinds
    distances, members = pose_distances(objects, by, kinds), np.bincount(kinds).astype(float)
    alive = np.ones(len(members), bool)
    while alive.sum() > n_groups:
        allowed = may_be_one(distances, members) & np.outer(alive, alive)
        common = classes_among(objects, kinds, len(members))
        if common.sum() <= n_groups:  # no accident makes two classes one
            allowed &= ~np.outer(common, common)
        if not (pair := cheapest_pair(distances**2, members, allowed)):
            break
        first, second = pair
        distances[first] = distances[:, first] = (
            members[pair] @ distances[pair] / sum(members[pair])
        )
        members[first], alive[second] = members[pair].sum(), False
        kinds = np.where(kinds == second, first, kinds)
    return kinds

"""An object's three sides, whichever of them it lies on.

An outline is measured ten times better than a height, so sorting each object's sides by length
would blur the sizes. Objects are clustered into poses instead, and a pose that is another one
turned over takes that one's sides.
"""

from collections.abc import Sequence
from itertools import permutations

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial import KDTree

from lego_sorter.cell.geometry import Array
from lego_sorter.vision.detection import Detection

ALIKE = 3.0  # noise units: two objects nearer than this differ by no more than noise
# Added to a side before its logarithm is taken, since an edge is misplaced by as much on a 1x1
# as on a 2x8. In millimetres, or in pixels where there is no scale.
EDGE_ALLOWANCE = 8.0
UNFITTED = (2.5, 2.5, 0)  # millimetres by which a clump, with its side faces, is drawn too big
SIDE_NOISE = np.array([0.035, 0.035, 0.055])  # of those logarithms, with a pose's median height
# The noise of a side in two poses: if both show it from above, and if it is the height in one.
LEVEL_NOISE, TURNED_NOISE = 0.06, 0.065
LOWEST = 4.5  # millimetres: a plate with its studs, which count when it lies on them
# Two heights differ by this logarithm: if each has SEVERAL objects, and if not. A brick and a
# plate differ by 0.34, a slope and a plate by 0.2, and one height is measured to 0.05.
TWO_HEIGHTS, SEVERAL = (0.17, 0.2), 3
ON_ITS_SIDE = 0.2  # the logarithm by which the height of such a pose passes its width
TURNS = np.array([order for order in permutations(range(3)) if order[2] != 2])


def has_heights(objects: Sequence[Detection]) -> bool:
    return any(item.height > 0 and not item.height_assumed for item in objects)


def size_features(objects: Sequence[Detection], colours: Array) -> Array:
    """The logarithms of length, width and any height, in noise units.

    `colours` (n, 3), in noise units too, find the like of an object whose height is not known.
    """
    sides = _logarithms(objects, LOWEST)
    if not has_heights(objects):
        return sides[:, :2] / SIDE_NOISE[:2]
    return _upright(sides, objects, colours) / SIDE_NOISE


def upright_sides(objects: Sequence[Detection]) -> Array:
    """Length, width and any height (n, 2 or 3), in millimetres or else pixels."""
    sides, no_colours = _logarithms(objects, 0), np.zeros((len(objects), 3))
    sides = _upright(sides, objects, no_colours) if has_heights(objects) else sides[:, :2]
    return np.exp(sides) - EDGE_ALLOWANCE


def _logarithms(objects: Sequence[Detection], lowest: float) -> Array:
    sides = np.reshape([(item.length, item.width, item.height) for item in objects], (-1, 3))
    # Nothing that is sorted is a metre long, and nothing that is seen is under a pixel.
    in_metres = len(sides) > 0 and np.median(sides[:, 0]) < 1
    if in_metres:
        sides = 1000 * sides - np.outer([item.clump for item in objects], UNFITTED)
    return np.log(sides.clip((0, 0, lowest)) + EDGE_ALLOWANCE)


def _upright(sides: Array, objects: Sequence[Detection], colours: Array) -> Array:
    if len(sides) < 2:
        return sides
    assumed = np.array([item.height_assumed or not item.height for item in objects])
    if assumed.any():
        seen = np.hstack([colours, sides[:, :2] / SIDE_NOISE[:2]])
        sides[assumed, 2] = sides[~assumed, 2][KDTree(seen[~assumed]).query(seen[assumed])[1]]
    outlines = fcluster(linkage(sides[:, :2] / SIDE_NOISE[:2], "average"), ALIKE, "distance")
    poses = np.zeros(len(sides), int)
    levels = (
        level
        for outline in np.unique(outlines)
        for level in _by_height(np.flatnonzero(outlines == outline), sides[:, 2])
    )
    for pose, members in enumerate(levels):
        poses[members] = pose
    counts = np.bincount(poses)
    medians = np.array([np.median(sides[poses == pose], axis=0) for pose in range(len(counts))])
    sides[:, 2] = medians[poses, 2]
    # The pose that the others are turned to lies flat, and is the commonest of those that do.
    models: list[int] = []
    for pose in np.lexsort((-counts, medians[:, 2] > medians[:, 1] + ON_ITS_SIDE)):
        misfits = _misfits(medians[pose], medians[models])
        if misfits.min(initial=np.inf) < ALIKE:
            sides[poses == pose] = medians[models[misfits.argmin()]]
        else:
            models.append(pose)
    return sides


def _by_height(members: Array, heights: Array) -> list[Array]:
    """Split them where the variance falls most, for as long as the two medians are far apart."""
    if len(members) < 2:
        return [members]
    members = members[heights[members].argsort()]
    own, below = heights[members], np.arange(1, len(members))
    sums = np.cumsum(own - own.mean())[:-1]
    split = int((sums**2 / (below * (len(own) - below))).argmax()) + 1
    needed = TWO_HEIGHTS[min(split, len(own) - split) < SEVERAL]
    if np.median(own[split:]) - np.median(own[:split]) < needed:
        return [members]
    return _by_height(members[:split], heights) + _by_height(members[split:], heights)


def _misfits(pose: Array, others: Array) -> Array:
    """How far, in noise units, each of `others` (n, 3) is from being `pose` turned over."""
    noise = turn_noise(TURNED_NOISE)
    misfits = np.linalg.norm((pose[TURNS] - others[:, None]) / noise, axis=2).min(axis=1)
    # One outline at two heights is two things.
    same_outline = np.linalg.norm((others - pose)[:, :2] / SIDE_NOISE[:2], axis=1) < 2 * ALIKE / 3
    return np.where(same_outline, np.inf, misfits)


def turn_noise(turned: float) -> Array:
    """Of each side in each of TURNS, given that of a side which is the height in either pose."""
    return np.where((TURNS == 2) | (np.arange(3) == 2), turned, LEVEL_NOISE)


def log_outlines(objects: Sequence[Detection]) -> Array:
    """The logarithms (n, 2) of length and width, as they lie."""
    return _logarithms(objects, 0)[:, :2]


def log_sides(objects: Sequence[Detection]) -> Array:
    """The logarithms (n, 3) of length, width and height, as they lie."""
    return _logarithms(objects, LOWEST)

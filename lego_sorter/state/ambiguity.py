"""Detections that may be two objects, part of one, or none at all.

Two bricks of one colour that lie flush look like one bigger brick, a brick that is half hidden by
its neighbours looks like a smaller one, and a shadow can look like a grey one. Each would end in a
wrong bin, or take one as a class of its own. No picture settles that, but a push does.
"""

from collections.abc import Sequence
from enum import Enum, auto

import numpy as np
import shapely
from scipy.ndimage import distance_transform_edt
from scipy.spatial.distance import cdist

from lego_sorter.cell.geometry import Array
from lego_sorter.cell.height_map import NOBODY, UNKNOWN, HeightMap
from lego_sorter.sorting.features import ALIKE, raw_features, robust_features, unlikeness
from lego_sorter.vision.appearance.studs import is_whole_studs
from lego_sorter.vision.detection import Detection

TOUCHING = 0.0015  # metres between two footprints
SIZE_TOLERANCE, SAME_OUTLINE = 0.002, 0.0012
BRICK_ON_SIDE = 0.009, 0.012  # metres of width, without its studs and with them
FEW_BRICKS = 0.001  # m²
A_PLATE_LESS = 0.0027  # metres, as heights are measured
TWO_PLATES, HIGH_SPOT = 0.006, 0.016  # metres: a height, and a bound that no lone plate has
ONE_STUD = 0.011  # metres of width, at most
WITHIN_PADS = 0.026  # metres of length, past which the pads do not reach beyond the ends
HIDING_PLACE = 0.0032  # metres: the radius of an unseen patch that could be a 1x1
NECK = 0.008  # metres of a thing that may be lost in its own shadow, between two of its parts
SHADOW = 0.011  # metres that one may add to the outline of a dark thing
FEW = 2  # a kind with more members than this is real: accidents do not repeat so exactly


class Shear(Enum):
    """A push that tests an object: the way that it runs, and so the seam that it would open."""

    ACROSS = auto()  # parts what lies end to end
    ALONG = auto()  # and side by side
    OVER = auto()  # climbs, and so shoves what lies on top off what lies below


BOTH_WAYS = (Shear.ACROSS, Shear.ALONG)


def touching(objects: Sequence[Detection], largest: float = FEW_BRICKS) -> Array:
    """Whether each object lies against another, or is a clump of more than `largest` m²."""
    found = np.array([each.clump and each.area > largest for each in objects], bool)
    first, second = np.nonzero(gaps(objects, objects) < TOUCHING)
    found[first[first != second]] = True
    return found


def fragments(objects: Sequence[Detection]) -> Array:
    """Whether each may be part of a neighbour of its colour, or a bigger one's shadow or glint."""
    areas = np.array([each.area for each in objects])
    apart = gaps(objects, objects) + np.diag(np.full(len(objects), np.inf))
    parts = (unlikeness(objects, objects, "colour") < ALIKE) & (apart < NECK)
    parts |= (areas[:, None] < areas) & (apart < SIZE_TOLERANCE)
    return np.asarray(parts.any(axis=1))


def shrouded(height_map: HeightMap) -> list[int]:
    """The objects of a map beside which a faint piece could lie unseen."""
    unseen = (height_map.state == UNKNOWN) & (height_map.owner != NOBODY)
    deep = distance_transform_edt(unseen) * height_map.pitch > HIDING_PLACE
    return np.unique(height_map.owner[deep]).tolist()


def is_within_pads(item: Detection) -> bool:
    """Whether it is so narrow and short that a piece at its end would be gripped with it."""
    return item.width < ONE_STUD and item.length < WITHIN_PADS


def gaps(these: Sequence[Detection], those: Sequence[Detection]) -> Array:
    """Metres (these, those) between the footprints; 0 where they overlap."""
    return shapely.distance(_footprints(these)[:, None], _footprints(those)).astype(float)


def displacement(before: Detection, now: Detection) -> float:
    """The metres by which the part of an outline that moved the most has moved, at least."""
    return float(shapely.hausdorff_distance(*_footprints([before, now])))


def _footprints(objects: Sequence[Detection]) -> Array:
    # Fewer than three corners enclose nothing, and Shapely refuses them.
    shapes = [
        shapely.Polygon(each.footprint)
        if len(each.footprint) >= 3
        else shapely.Point(each.position)
        for each in objects
    ]
    return np.array(shapes, object)


def suspects(
    seen: Sequence[Detection],
    touches: Array,
    placed: Sequence[Detection],
    kinds: Array,
    heaped: bool,
) -> list[tuple[Shear, ...]]:
    """For each of `seen`, the pushes that it must come through whole before it is grouped.

    `kinds` are those of `seen`, then of `placed`. One is in doubt if it is rare, or if none of it
    lies alone. The table is `heaped` if objects have been seen to touch.
    """
    everything = [*seen, *placed]
    members, sizes = np.bincount(kinds)[kinds], raw_features(everything, "size")
    own, binned = kinds[: len(seen)], kinds[len(seen) :]

    colours = robust_features(everything, "colour")
    of_its_colour = (cdist(colours[: len(seen)], colours) < ALIKE) & (own[:, None] != kinds)

    def has_twin(index: int) -> bool:
        """Whether a kind that is not rare has its colour and its outline."""
        twins = (np.abs(sizes - sizes[index]) < SIZE_TOLERANCE).all(axis=1) & (members > FEW)
        return bool((twins & of_its_colour[index]).any())

    def tests(index: int) -> tuple[Shear, ...]:
        if touches[index] and has_twin(index):  # a neighbour spoils a height
            return (Shear.ACROSS,)
        if kinds[index] in binned:
            return ()
        if touches[own == own[index]].all():
            return BOTH_WAYS
        if members[index] > FEW:
            return ()
        if heaped and _holds_one_of(sizes[index], sizes[of_its_colour[index]]):
            return (*BOTH_WAYS, Shear.OVER)
        if heaped and seen[index].height > TWO_PLATES and of_its_colour[index].any():
            return (Shear.OVER,)
        return (Shear.ACROSS,) if seen[index].is_like_shadow else ()

    return [tests(index) for index in range(len(seen))]


def stacked(seen: Sequence[Detection], placed: Sequence[Detection]) -> Array:
    """Whether each may lie on another piece, lean on one, or carry one.

    It then has an outline that no brick has, nor anything else of its colour; or it is higher than
    its likes; or it has a high spot.
    """
    everything = [*seen, *placed]
    sizes = raw_features(everything, "size")
    same = cdist(sizes[: len(seen)], sizes, "chebyshev") < SAME_OUTLINE
    same &= unlikeness(seen, everything, "colour") < ALIKE
    odd = (same.sum(axis=1) == 1) & ~np.array(list(map(has_a_bricks_outline, seen)), bool)
    heights = np.array([each.height for each in everything])
    lower = (same & (heights < heights[: len(seen), None] - A_PLATE_LESS)).sum(axis=1)
    odd |= (lower >= FEW) & (same.sum(axis=1) - lower <= FEW)
    return odd | [each.height < TWO_PLATES and each.max_height > HIGH_SPOT for each in seen]


def recurring(clumps: Sequence[Detection], placed: Sequence[Detection], heaped: bool) -> Array:
    """Whether each clump has an outline that others have too, as screws do and accidents do not."""
    known = [*clumps, *(each for each in placed if each.clump)]
    sizes = np.reshape([(each.length, each.width, np.sqrt(each.area)) for each in known], (-1, 3))
    tolerance = SIZE_TOLERANCE * (1 if heaped else 2)
    same = (np.abs(sizes[: len(clumps), None] - sizes) < tolerance).all(axis=2)
    if heaped and clumps:  # any small piece on another has about one outline
        same &= unlikeness(clumps, known, "colour") < ALIKE
    return (same.sum(axis=1) > FEW) | same[:, len(clumps) :].any(axis=1)


def unmatched(objects: Sequence[Detection], placed: Sequence[Detection]) -> Array:
    """Whether each has no other of about its size, where things may have any shape and shadow."""
    sizes = np.reshape([(each.length, each.width) for each in (*objects, *placed)], (-1, 2))
    near = (np.abs(sizes[: len(objects), None] - sizes) < SHADOW).all(axis=2)
    return near.sum(axis=1) == 1


def seams(whole: Detection, parts: Sequence[Detection]) -> tuple[Shear, ...]:
    """The ways in which an object could be two like any of `parts`, lying flush."""
    sizes = np.unique(raw_features(parts, "size").round(3), axis=0)
    sizes = np.vstack([sizes, sizes[:, ::-1]])

    def is_made_up(shared: float, total: float) -> bool:
        lengths = sizes[np.abs(sizes[:, 0] - shared) < SIZE_TOLERANCE, 1]
        return bool((np.abs(lengths[:, None] + lengths - total) < 1.5 * SIZE_TOLERANCE).any())

    ways = {Shear.ACROSS: (whole.width, whole.length), Shear.ALONG: (whole.length, whole.width)}
    return tuple(shear for shear, sides in ways.items() if is_made_up(*sides))


def has_a_bricks_outline(item: Detection) -> bool:
    """Whether a brick could have its outline, upright or on its side."""
    low, high = BRICK_ON_SIDE
    return all(low < side < high or is_whole_studs(side) for side in (item.length, item.width))


def _holds_one_of(size: Array, parts: Array) -> bool:
    """Whether a part, turned either way, leaves room for another in a rectangle of this size."""
    spare = size - np.vstack([parts, parts[:, ::-1]])
    fits = (spare > -SIZE_TOLERANCE).all(axis=1)
    return bool((fits & (spare.max(axis=1) > parts.min(initial=np.inf) - SIZE_TOLERANCE)).any())

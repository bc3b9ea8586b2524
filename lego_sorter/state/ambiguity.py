"""Detections in a heap that may be two objects, or only part of one.

Two bricks of one colour that lie flush look like one bigger brick, and a brick that is half hidden
by its neighbours looks like a smaller one. Either would take a bin as a class of its own.
"""

from collections.abc import Sequence

import numpy as np
import shapely

from lego_sorter.cell.geometry import Array
from lego_sorter.sorting.features import ALIKE, raw_features, unlikeness
from lego_sorter.sorting.linkage import kinds_of
from lego_sorter.vision.detection import Detection

TOUCHING = 0.0015  # metres between two footprints
SIZE_TOLERANCE = 0.002
FEW = 2  # a kind with more members than this is real: accidents do not repeat so exactly


def touching(objects: Sequence[Detection]) -> Array:
    """Whether each object is a clump, or lies against another."""
    found = np.array([each.clump for each in objects], bool)
    first, second = np.nonzero(gaps(objects, objects) < TOUCHING)
    found[first[first != second]] = True
    return found


def gaps(these: Sequence[Detection], those: Sequence[Detection]) -> Array:
    """Metres (these, those) between the footprints; 0 where they overlap."""
    return shapely.distance(_footprints(these)[:, None], _footprints(those)).astype(float)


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
    seen: Sequence[Detection], touches: Sequence[bool], placed: Sequence[Detection]
) -> list[bool]:
    """For each of `seen`: is it rare, and hemmed in or as big as two others of its colour?"""
    everything = [*seen, *placed]
    kinds = kinds_of(everything, "both")
    members = np.bincount(kinds)[kinds]
    sizes = raw_features(everything, "size")

    def is_suspect(index: int) -> bool:
        if members[index] > FEW or (kinds[len(seen) :] == kinds[index]).any():
            return False
        same_colour = unlikeness([seen[index]], everything, "colour")[0] < ALIKE
        parts = sizes[same_colour & (kinds != kinds[index])]
        return (touches[index] and members[index] == 1) or _holds_one_of(sizes[index], parts)

    return [is_suspect(index) for index in range(len(seen))]


def _holds_one_of(size: Array, parts: Array) -> bool:
    """Whether a part, turned either way, leaves room for another in a rectangle of this size."""
    spare = size - np.vstack([parts, parts[:, ::-1]])
    fits = (spare > -SIZE_TOLERANCE).all(axis=1)
    return bool((fits & (spare.max(axis=1) > parts.min(initial=np.inf) - SIZE_TOLERANCE)).any())

"""Rendered and drawn frames of a table, for the tests of vision."""

from dataclasses import replace
from functools import cache

import cv2
import numpy as np

from lego_sorter.bench.measurement import Case, errors_of, paired, shoot
from lego_sorter.cell.geometry import rectangle
from lego_sorter.vision.camera.plane import TablePlane

RED, SKIN = (180, 0, 0), (215, 160, 130)


@cache
def empty(lighting="even", table="grey", seed=0):
    return shoot(Case([], {"lighting": lighting, "table": table}), seed)[:2]


def brick(size, colour, x, y, yaw=0):
    return {"size": size, "colour": colour, "at": (x, y), "yaw_deg": yaw}


def laid_out(*pieces, **scene):
    return shoot(Case(list(pieces), {"lighting": "even", **scene}), 0)


def painted(frame, colour, *rectangles):
    """The frame with flat rectangles, each (centre, size), on its table."""
    image = frame.image.copy()
    for centre, size in rectangles:
        corners = TablePlane(frame, 0).to_pixels(rectangle(centre, size, 0))
        cv2.fillConvexPoly(image, np.int32(corners), colour)
    return replace(frame, image=image)


def with_table(cell, **changes):
    return cell.model_copy(update={"table": cell.table.model_copy(update=changes)})


def worst_errors(objects, pieces):
    pairs = paired(objects, pieces)
    assert len(pairs) == len(pieces) == len(objects)
    return np.max([errors_of(*pair) for pair in pairs], axis=0)

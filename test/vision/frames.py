"""Rendered and drawn frames of a table, for the tests of vision."""

from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import shapely

from lego_sorter.bench.measurement import Case, errors_of, look_at, paired, shoot
from lego_sorter.cell.geometry import rectangle
from lego_sorter.cell.height_map import BARE
from lego_sorter.vision.camera.plane import TablePlane

RED, SKIN = (180, 0, 0), (215, 160, 130)


@cache
def empty(lighting="even", table="grey", seed=0):
    return shoot(Case([], {"lighting": lighting, "table": table}), seed)[:2]


def brick(size, colour, x, y, yaw=0):
    return {"size": size, "colour": colour, "at": (x, y), "yaw_deg": yaw}


def laid_out(*pieces, **scene):
    return shoot(Case(list(pieces), {"lighting": "even", **scene}), 0)


def looked(case, seed=0, camera="rgbd"):
    """The view of a surveyed cell, and the true pieces."""
    look = look_at(case, seed, camera)
    return look.view, look.pieces


def states_at(view, points):
    columns, rows = view.height_map.to_cells(points).round().astype(int).T
    return view.height_map.state[rows, columns]


def bare_under(view, pieces):
    """The pieces of which some part, 2 mm or more within its outline, is on bare cells."""
    shares = np.mgrid[0:1:12j, 0:1:12j].reshape(2, -1).T
    found = []
    for piece in pieces:
        a, b, _, d = shapely.get_coordinates(shapely.Polygon(piece.corners).buffer(-0.002))[:4]
        if (states_at(view, a + shares @ [b - a, d - a]) == BARE).any():
            found.append(piece)
    return found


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

"""Measure what lies in a cell's work area, from one frame."""

from collections.abc import Sequence

import cv2
import numpy as np

from lego_sorter.cell.cell import MAX_OBJECTS, Cell
from lego_sorter.cell.errors import Fault
from lego_sorter.cell.geometry import Box, rectangle
from lego_sorter.cell.lens import Frame
from lego_sorter.vision.finder import find_regions
from lego_sorter.vision.measured import MeasuredObject, View
from lego_sorter.vision.plane import TablePlane
from lego_sorter.vision.sight import check_exposure, sight_of

LONGEST_OBJECT = 0.15  # metres


def measure_table(frame: Frame, cell: Cell, occluders: Sequence[Box] = ()) -> View:
    plane = TablePlane(frame, cell.table.height)
    sight = sight_of(plane, cell, occluders)
    check_exposure(frame.image, sight.work_area)
    objects, hidden = [], sight.hidden
    for region in find_regions(frame.image, sight.searched, 60):
        seen = cv2.convexHull(np.float32(1000 * (plane.to_table(region.outline) - plane.nadir)))
        _, base = cv2.intersectConvexConvex(seen, seen / plane.spread(cell.table.object_height))
        if base is None:
            continue
        centre, size, angle = cv2.minAreaRect(base)
        yaw = (
            np.radians(angle + (0 if size[0] >= size[1] else 90)) + np.pi / 2
        ) % np.pi - np.pi / 2
        x, y = np.array(centre) / 1000 + plane.nadir
        length, width = max(size) / 1000, min(size) / 1000
        footprint = rectangle((x, y), (length, width), yaw)
        depth = cell.table.work_area.depth_of(footprint)
        if depth.max() < 0:
            continue
        if length > LONGEST_OBJECT:
            hidden = hidden or "something too big to be an object covers part of the work area"
            continue
        whole = bool(depth.min() >= 0) and not region.cut
        objects.append(
            MeasuredObject(
                region.rgb,
                region.table_rgb,
                length,
                width,
                (x, y),
                yaw,
                whole,
                False,
                region.outline,
                footprint,
            )
        )
    if len(objects) > MAX_OBJECTS:
        raise Fault(f"{len(objects)} objects are in view, over the limit of {MAX_OBJECTS}")
    return View(tuple(objects), hidden)

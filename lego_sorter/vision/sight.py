"""How much of the work area a frame shows, and whether it shows anything at all."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from lego_sorter.cell.cell import Cell
from lego_sorter.cell.errors import Fault
from lego_sorter.cell.geometry import Array, Box, rectangle
from lego_sorter.vision.plane import TablePlane, along_sides

SURROUND = 0.04  # metres searched beyond the work area, to see all of what lies across its edge
BOX_SLACK = 0.003  # metres by which a bin or the arm may be off its stated place
BLACK_LEVEL = 12  # of 255: under this, sensor noise is all there is
BURNT_LEVEL = 253
BLANK_CONTRAST = 6.0  # levels of 255, across an edge, once noise is averaged out


@dataclass(frozen=True, eq=False)
class Sight:
    """Masks the size of the image."""

    searched: Array  # the work area and its surround, less whatever stands in the way
    work_area: Array
    hidden: str


def sight_of(plane: TablePlane, cell: Cell, occluders: Sequence[Box]) -> Sight:
    area = cell.table.work_area
    if plane.altitude < 2 * cell.table.object_height:
        raise Fault("the camera is not above the table; check camera.pose and table.height")
    wider = rectangle(area.centre, np.add(area.size, 2 * SURROUND), np.radians(area.yaw_deg))
    searched = _mask(plane, plane.image_of_polygon(wider))
    work_area = _mask(plane, plane.image_of_polygon(area.corners))
    if not work_area.any():
        raise Fault("the work area is not in the camera's view; check camera.pose and look_pose")
    hidden = ""
    if not plane.sees(along_sides(area.corners)):
        hidden = "part of the work area is outside the image"
    for box in (*cell.obstacles(), *occluders):
        if box.name == cell.camera.housing_box.name:
            continue
        if len(outline := plane.image_of_box(Box(box.name, box.pose, box.size + 2 * BOX_SLACK))):
            searched &= ~_mask(plane, outline)
            if not hidden and (_mask(plane, plane.image_of_box(box)) & work_area).any():
                hidden = f"part of the work area is behind {box.name}"
    return Sight(searched, work_area, hidden)


def check_exposure(image: Array, work_area: Array) -> None:
    """Raise Fault for a frame in which an empty table and a full one would look the same."""
    small = cv2.resize(image, None, fx=1 / 8, fy=1 / 8, interpolation=cv2.INTER_AREA)
    if np.percentile(small.max(axis=2), 99.9) < BLACK_LEVEL:
        raise Fault("the image is black; check the light, the exposure and the lens cap")
    if (image[::4, ::4][work_area[::4, ::4]].min(axis=1) >= BURNT_LEVEL).mean() > 0.98:
        raise Fault("the image is burnt out; shorten the camera's exposure or dim the light")
    smooth = cv2.GaussianBlur(small.astype(np.float32), (0, 0), 1)
    if cv2.morphologyEx(smooth, cv2.MORPH_GRADIENT, np.ones((3, 3))).max() < BLANK_CONTRAST:
        raise Fault(
            "the image is featureless, as if the lens were covered; if the table is plain and "
            "fills the view, put a mark on it outside the work area"
        )


def _mask(plane: TablePlane, outline: Array) -> Array:
    mask = np.zeros(plane.frame.image.shape[:2], np.uint8)
    if len(outline):
        cv2.fillPoly(mask, [np.rint(outline).astype(np.int32)], 1)
    return mask.view(bool)

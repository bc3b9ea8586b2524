"""Check what a frame shows of the work area: field of view, occlusion and exposure."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from lego_sorter.cell.cell import Cell
from lego_sorter.cell.geometry import Array, Box, apply
from lego_sorter.vision import masks
from lego_sorter.vision.camera import faults
from lego_sorter.vision.camera.plane import TablePlane, along_sides

BOX_SLACK = 0.003  # metres by which a bin or the arm may be off its stated place
BLACK_LEVEL = 12  # of 255: under this, sensor noise is all there is
BURNT_LEVEL = 245  # noise pulls a clipped pixel this far under 255
PALE_LEVEL = 160  # a white table may clip, as long as something in view is darker than this
BLANK_CONTRAST = 6.0  # levels of 255, across an edge, once noise is averaged out


@dataclass(frozen=True, eq=False)
class Visibility:
    """Masks the size of the image."""

    clear: Array  # where no bin and no part of the arm stands before the table
    work_area: Array
    hidden: faults.Hidden | None  # why part of the work area does not show


def visibility_of(plane: TablePlane, cell: Cell, occluders: Sequence[Box]) -> Visibility:
    """Project the work area and the occluders into the image. Raises Fault if none is in view."""
    area = cell.table.work_area
    if plane.altitude < 2 * cell.table.object_height:
        raise faults.CameraNotAboveTable()
    shape = plane.frame.image.shape
    work_area = masks.rasterised(shape, plane.image_of_polygon(area.corners))
    if not work_area.any():
        raise faults.WorkAreaNotInView()
    boxes = [box for box in (*cell.obstacles(), *occluders) if not _holds_lens(box, plane)]
    loose = [Box(box.name, box.pose, box.size + 2 * BOX_SLACK) for box in boxes]
    clear = ~masks.rasterised(shape, *map(plane.image_of_box, loose))
    if not plane.sees(along_sides(area.corners)):
        return Visibility(clear, work_area, faults.OutsideImage())
    if (work_area & ~clear).any():
        for box in boxes:
            if (masks.rasterised(shape, plane.image_of_box(box)) & work_area).any():
                return Visibility(clear, work_area, faults.Occluded(box.name))
    return Visibility(clear, work_area, None)


def check_exposure(image: Array, work_area: Array) -> None:
    """Raise Fault for a frame in which an empty table and a full one would look the same."""
    small = cv2.resize(image, None, fx=1 / 8, fy=1 / 8, interpolation=cv2.INTER_AREA)
    if np.percentile(small.max(axis=2), 99.9) < BLACK_LEVEL:
        raise faults.BlackImage()
    clipped = (image[::8, ::8][work_area[::8, ::8]] >= BURNT_LEVEL).all(axis=1)
    if np.sum(clipped) >= 0.98 * np.size(clipped) and small.min() > PALE_LEVEL:
        raise faults.BurntOutImage()


def check_features(image: Array) -> None:
    """Raise Fault for a frame so plain that the lens may as well be covered."""
    small = cv2.resize(image, None, fx=1 / 8, fy=1 / 8, interpolation=cv2.INTER_AREA)
    smooth = cv2.GaussianBlur(small.astype(np.float32), (0, 0), 1)
    if cv2.morphologyEx(smooth, cv2.MORPH_GRADIENT, np.ones((3, 3))).max() < BLANK_CONTRAST:
        raise faults.FeaturelessImage()


def _holds_lens(box: Box, plane: TablePlane) -> bool:
    """Whether the lens is inside the box, as it is in the wrist's. Such a box occludes nothing."""
    lens = apply(np.linalg.inv(box.pose), plane.frame.base_from_camera[:3, 3])
    return bool((np.abs(lens) <= box.size / 2 + BOX_SLACK).all())

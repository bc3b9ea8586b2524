"""Check what a frame shows of the work area: field of view, occlusion, exposure and covers."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import cv2
import numpy as np

from lego_sorter.cell.cell import Cell
from lego_sorter.cell.geometry import Array, Box, apply
from lego_sorter.vision import masks
from lego_sorter.vision.camera import faults
from lego_sorter.vision.camera.plane import TablePlane, along_sides
from lego_sorter.vision.segmentation.background import Background, gradient_magnitude
from lego_sorter.vision.segmentation.contrast import CLIPPED, chroma_residual

BOX_SLACK = 0.003  # metres by which a bin or the arm may be off its stated place
BLACK_LEVEL = 12  # of 255: under this, sensor noise is all there is
BURNT_LEVEL = 245  # noise pulls a clipped pixel this far under 255
PALE_LEVEL = 160  # a white table may clip, as long as something in view is darker than this
DIMMEST = 5.0  # a table's level over the noise: under this, a black brick often does not show
BLANK_CONTRAST = 6.0  # levels of 255, across an edge, once noise is averaged out
REACH = 8  # pixels from an edge to the bare surface on each side of it
SHADOW_TINT = 0.2  # radians: no big shadow changes the table's colour by more
DEEPEST_SHADOW = 0.22  # of the level
SHARP = 3.6  # pixels that a step takes, blur included; the shadow of anything high is softer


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
    if _is_dim(plane.frame.image, work_area):
        return Visibility(clear, work_area, faults.TooDim())
    return Visibility(clear, work_area, None)


def _is_dim(image: Array, work_area: Array) -> bool:
    """Whether even the best lit part is lost in noise."""
    rows, inside = image[::8].astype(np.float32), work_area[::8, 1:]
    if not inside.any():
        return False
    # The mean difference of two neighbours is 1.13 standard deviations of their noise.
    noise = np.abs(np.diff(rows, axis=1))[inside].mean() / 1.13
    levels = cv2.blur(rows.mean(axis=2), (15, 3))[:, 1:][inside]
    return bool(np.percentile(levels, 95) < DIMMEST * noise)


def check_exposure(image: Array, work_area: Array) -> None:
    """Raise Fault for a frame in which an empty table and a full one would look the same."""
    small = cv2.resize(image, None, fx=1 / 8, fy=1 / 8, interpolation=cv2.INTER_AREA)
    if np.percentile(small.max(axis=2), 99.9) < BLACK_LEVEL:
        raise faults.BlackImage()
    clipped = (image[::8, ::8][work_area[::8, ::8]] >= BURNT_LEVEL).all(axis=1)
    if np.sum(clipped) >= 0.98 * np.size(clipped) and small.min() > PALE_LEVEL:
        raise faults.BurntOutImage()
    smooth = cv2.GaussianBlur(small.astype(np.float32), (0, 0), 1)
    if cv2.morphologyEx(smooth, cv2.MORPH_GRADIENT, np.ones((3, 3))).max() < BLANK_CONTRAST:
        raise faults.FeaturelessImage()


def _holds_lens(box: Box, plane: TablePlane) -> bool:
    """Whether the lens is inside the box, as it is in the wrist's. Such a box occludes nothing."""
    lens = apply(np.linalg.inv(box.pose), plane.frame.base_from_camera[:3, 3])
    return bool((np.abs(lens) <= box.size / 2 + BOX_SLACK).all())


def is_covered(background: Background, work_area: Array) -> bool:
    """Whether two background regions meet in the work area at an edge that is no shadow's."""
    count = int(background.bare.max())
    if count < 2:
        return False
    near = [masks.distance_to(background.bare == index + 1) < REACH for index in range(count)]
    for first, second in combinations(range(len(near)), 2):
        seam = near[first] & near[second] & work_area
        around = masks.dilated(seam, REACH)
        sides = [around & (background.bare == index + 1) for index in (first, second)]
        if seam.sum() > REACH**2 and not _is_shadow_edge(background, seam, sides):
            return True
    return False


def _is_shadow_edge(background: Background, seam: Array, sides: list[Array]) -> bool:
    """Whether the two `sides` differ only in brightness, across a soft `seam`."""
    dark, lit = sorted((np.median(background.smooth[side], axis=0) for side in sides), key=np.sum)
    off = chroma_residual(dark[None, None], lit[None, None])
    if np.linalg.norm(off) > SHADOW_TINT * (np.linalg.norm(dark) + 15):
        return False
    if dark.sum() < DEEPEST_SHADOW * lit.sum():
        return False
    level = background.smooth.mean(axis=2)
    if (background.smooth[seam] > CLIPPED).any(axis=1).mean() > 0.1 or lit.mean() - dark.mean() < 8:
        return True  # clipping cuts a penumbra short, and noise hides that of so small a step
    slope = gradient_magnitude(level)
    step = cv2.morphologyEx(level, cv2.MORPH_GRADIENT, masks.disc(5))
    crest = seam & (slope >= 0.9 * cv2.dilate(slope, masks.disc(2)))
    return bool(not crest.any() or np.median(step[crest] / (slope[crest] + 1e-3)) > SHARP)

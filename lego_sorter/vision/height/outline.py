"""The greatest height that an outline allows, where nothing measures it."""

import cv2
import numpy as np
import shapely

from lego_sorter.cell.geometry import Array
from lego_sorter.cell.height_map import TALLEST
from lego_sorter.vision import masks
from lego_sorter.vision.segmentation.perspective import Perspective

SLENDEREST = 6.0  # height over the base's width: a tower of ten 2x2 bricks, or a spray can
COVERED_SHARE = 0.6  # of the outline; the rest may be a handle, a shadow or a low neighbour
OUTLINE_ERROR = 0.001  # metres by which an outline may lie inside the true one
BRICK_HEIGHT = 0.0113  # metres, with studs
LARGEST_BRICK = (0.0158, 0.0638)  # metres: a 2x8
BRICK_CEILING = 0.033  # metres: a stack of three, which the gripper's body still clears
STEP = 0.001  # metres, to which the height is rounded up


def worst_height(
    silhouette: Array, perspective: Perspective, pitch: float, altitude: float
) -> float:
    """The height in metres, up to TALLEST, of the tallest upright thing with this silhouette.

    `perspective.nadir` is in the mask's pixels, `pitch` in metres a pixel, and `altitude` is the
    lens's height above the table. Side faces stretch a silhouette away from the nadir, so the
    taller the thing, the less of its silhouette is left for the base that it must stand on.

    It cannot cover:
    - a stack of over three bricks whose silhouette could be one brick's, up to a 2x8. That is
      one near the nadir, a low one that points at the nadir, and most that are one stud wide;
    - what is over SLENDEREST times as tall as its base is wide, or overhangs, as a wine glass does;
    - a thing of which the silhouette is only a part, as at the image's edge.
    """
    points = np.vstack(masks.contours(silhouette))
    hull = shapely.multipoints((points - perspective.nadir) * pitch).convex_hull
    generous = hull.buffer(OUTLINE_ERROR, join_style="mitre")
    area = np.count_nonzero(silhouette) * pitch**2

    possible, impossible = 0.0, min(TALLEST, altitude - STEP)
    while impossible - possible > STEP:
        height = (possible + impossible) / 2
        spread = altitude / (altitude - height)
        base = _base(generous, spread)
        cast = base.union(_scaled(base, spread)).convex_hull
        if height <= SLENDEREST * _sides(base)[0] and cast.area >= COVERED_SHARE * area:
            possible = height
        else:
            impossible = height

    brick_base = _base(hull, altitude / (altitude - BRICK_HEIGHT))
    if (_sides(brick_base) - 2 * OUTLINE_ERROR <= LARGEST_BRICK).all():
        return min(impossible, BRICK_CEILING)
    return impossible


def _base(outline: shapely.Geometry, spread: float) -> shapely.Geometry:
    """The largest base that stays within a convex outline, about the nadir, up to its top."""
    return outline.intersection(_scaled(outline, 1 / spread))


def _scaled(shape: shapely.Geometry, factor: float) -> shapely.Geometry:
    return shapely.transform(shape, lambda points: points * factor)


def _sides(shape: shapely.Geometry) -> Array:
    """The short and the long side of the smallest rectangle around the shape."""
    if shape.is_empty:
        return np.zeros(2)
    return np.sort(cv2.minAreaRect(shapely.get_coordinates(shape).astype(np.float32))[1])

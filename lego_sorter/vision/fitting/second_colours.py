"""Second colours: all that may show of a piece which lies under another, or on it.

Such a fringe is too thin to be found as an object, and the jaws would take both pieces.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.vision import masks
from lego_sorter.vision.appearance.colour import top_colour
from lego_sorter.vision.fitting.footprints import Footprint, union_mask
from lego_sorter.vision.segmentation.patch import Patch

REACH = 8  # pixels from a silhouette. What stands out further is an object of its own.
BLUR = 3  # pixels from an outline within which a colour may be either side's
SMALLEST = 24  # pixels of a fringe: 7 mm²
THINNEST = np.ones((2, 2), np.uint8)  # a single pixel's colour may be the lens's doing
# How far a pixel is from any blend of the piece and the table: a share of its level, and levels.
OFF_HUE, NOISE = 0.15, 10.0
WHITER = 1.2  # than the table, in every channel


def with_second_colours(patch: Patch, found: Sequence[Footprint]) -> Iterator[Footprint]:
    """`found`, with each marked that shows one. A fitted base is widened to cover it."""
    for each in found:
        others = union_mask([other for other in found if other is not each], patch)
        second = _second_colour(patch, each, others)
        if second.sum() < SMALLEST:
            yield each
        elif each.clump:
            yield replace(each, two_coloured=True)
        else:
            base = np.vstack([each.polygon, *masks.contours(second)]).astype(np.float32)
            yield replace(each, polygon=cv2.convexHull(base)[:, 0], two_coloured=True)


def _second_colour(patch: Patch, footprint: Footprint, others: Array) -> Array:
    """Its mask, around a silhouette. A clump's may lie within, where a brick's is a print."""
    near = masks.dilated(footprint.silhouette, REACH) & ~masks.dilated(others, BLUR)
    if not footprint.clump:
        near &= ~masks.eroded(footprint.silhouette, BLUR)
    if near.any():
        own = np.array(top_colour(patch.image, footprint.silhouette), float)
        near[near] = _is_foreign(patch.image[near], own, np.median(patch.table[near], axis=0))
    return cv2.morphologyEx(near.view(np.uint8), cv2.MORPH_OPEN, THINNEST).view(bool)


def _is_foreign(pixels: Array, own: Array, table: Array) -> Array:
    """Whether no light on the piece, on the table or on both explains each of the pixels (n, 3)."""
    colours = np.array([own, table]) + 1
    shares = pixels @ np.linalg.pinv(colours)
    alone = (pixels @ colours.T / (colours**2).sum(axis=1))[..., None] * colours
    misfits = np.linalg.norm(pixels[:, None] - alone, axis=2).min(axis=1)
    blends = np.linalg.norm(pixels - shares @ colours, axis=1)
    misfits = np.where((shares >= 0).all(axis=1), blends, misfits)
    white = (pixels > WHITER * table + NOISE).all(axis=1) & (own < table).any()
    return white | (misfits > OFF_HUE * np.linalg.norm(pixels, axis=1) + NOISE)

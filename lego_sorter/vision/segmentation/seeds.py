"""Where a cell's orthophoto shows something that no shadow could be: colour, brightness, relief.

Shadows can be of any depth, shape and number, so darkness alone proves nothing here. What has the
table's own hue is left to its relief, its height, and the fit of a cuboid.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.vision import masks
from lego_sorter.vision.segmentation.background import (
    BLACK_OFFSET,
    Background,
    estimate_background,
    grain,
)
from lego_sorter.vision.segmentation.contrast import EVEN, TINT, TINT_OVER_GRAIN, chroma_residual
from lego_sorter.vision.segmentation.cues import solid

COARSE = 2  # colour is segmented in an orthophoto this much coarser than the one that is measured
SHADOW_TINT = 0.12  # radians per unit of light lost: a shadow is lit by other lamps and by walls
BRIGHTER = 0.09  # of the level, over the brightest table nearby
LIT_REACH = 49  # coarse pixels across which that is sought: wider than a gap between shadows
DIFFERS = 0.08  # of the level: the faintest shadow that a plate casts
RELIEF, RELIEF_OVER_GRAIN = 0.025, 2.6  # a stud's rim is darker by this share, and this multiple
STUD_GAP = 7  # pixels: marks up to twice this apart lie on one top
_MEAN = np.full((1, 3), 1 / 3, np.float32)


@dataclass(frozen=True, eq=False)
class Seeds:
    """Masks the size of the orthophoto, but for the background, which is COARSE times smaller."""

    background: Background
    salient: Array  # of another hue than the table, or brighter than any of it nearby
    marks: Array  # thin dark lines, such as the rims of studs
    differs: Array  # sharply unlike the table around it: any object, and any small shadow
    even: Array  # no edge of a big shadow is near

    @property
    def studded(self) -> Array:
        """Where marks lie close together over an area, and not only along a line."""
        return masks.opened(masks.closed(self.marks, STUD_GAP), 3)


def seeds_in(image: Array, search_mask: Array, max_area: float) -> Seeds:
    """`max_area` is that of the biggest object, in the orthophoto's pixels."""
    inside = coarse(masks.eroded(search_mask, 1))
    small = cv2.resize(image, inside.shape[::-1], interpolation=cv2.INTER_AREA)
    background = estimate_background(small, inside, max_area / COARSE**2)
    level, table = (cv2.transform(each, _MEAN) for each in (background.smooth, background.colour))
    nearby = np.ones((LIT_REACH // 2, LIT_REACH // 2), np.uint8)
    highest = cv2.dilate(table, nearby)
    even = highest + BLACK_OFFSET < EVEN * (cv2.erode(table, nearby) + BLACK_OFFSET)
    enclosed = inside & (background.bare == 0)

    residual = chroma_residual(background.smooth, background.colour)
    tint = cv2.sqrt(cv2.transform(residual * residual, _MEAN))
    lost = np.clip(1 - level / np.maximum(highest, 1), 0, 1)
    angle = np.where(even, np.float32(TINT), np.float32(1.5 * TINT)) + SHADOW_TINT * lost
    noise = TINT_OVER_GRAIN * grain(tint, background.bare > 0, table)
    chromatic = inside & (tint > np.maximum(angle * (level + BLACK_OFFSET / 3), noise))
    lit = cv2.dilate(highest, nearby) + BLACK_OFFSET
    brighter = (level + BLACK_OFFSET) / lit - 1
    salient = solid(chromatic, tint) | solid(enclosed & (brighter > BRIGHTER), brighter)
    differs = enclosed & (np.abs(level - table) > DIFFERS * (table + BLACK_OFFSET))
    return Seeds(
        background,
        fine(masks.closed(salient, 1)),
        _marks(image, search_mask),
        fine(masks.without_specks(differs, 8)),
        fine(even),
    )


def fine(mask: Array) -> Array:
    size = (mask.shape[1] * COARSE, mask.shape[0] * COARSE)
    return cv2.resize(mask.view(np.uint8), size, interpolation=cv2.INTER_NEAREST).view(bool)


def coarse(mask: Array) -> Array:
    return mask[::COARSE, ::COARSE].copy()


def _marks(image: Array, search_mask: Array) -> Array:
    level = cv2.GaussianBlur(cv2.transform(image.astype(np.float32), _MEAN), (5, 5), 0.9)
    darker = cv2.morphologyEx(level, cv2.MORPH_BLACKHAT, masks.disc(2))
    # The 80th percentile is still the table's, however much lies on it.
    usual = np.percentile(darker[::5, ::5][search_mask[::5, ::5]], 80)
    marks = darker > np.maximum(RELIEF * (level + darker), RELIEF_OVER_GRAIN * usual)
    return masks.without_specks(marks & masks.eroded(search_mask, 3), 4)

"""Where a cell's orthophoto shows something that no shadow could be: colour, brightness, relief.

Shadows can be of any depth, shape and number, so darkness alone proves nothing here. What has the
table's own hue is left to its relief, its height, and the fit of a cuboid.
"""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.vision import masks
from lego_sorter.vision.masks import COARSE, coarse, fine
from lego_sorter.vision.segmentation.background import (
    BLACK_OFFSET,
    Background,
    estimate_background,
    grain,
    level_of,
)
from lego_sorter.vision.segmentation.contrast import EVEN, TINT, TINT_OVER_GRAIN, chroma_residual
from lego_sorter.vision.segmentation.cues import solid

SHADOW_TINT = 0.12  # radians per unit of light lost: a shadow is lit by other lamps and by walls
BRIGHTER = 0.09  # of the level, over the brightest table nearby
LIT_REACH = 49  # coarse pixels across which that is sought: wider than a gap between shadows
DIFFERS = 0.08  # of the level: the faintest shadow that a plate casts
RELIEF = 0.025  # of the level: a stud's rim is darker by this, at least
OVER_NOISE, OVER_LINES = 2.6, 1.35  # and by these multiples of the table's usual and boldest lines
ON_EDGE = 3.5  # coarse pixels across a plate that stands on its edge
STUD_GAP = 7  # pixels: marks up to twice this apart lie on one top


@dataclass(frozen=True, eq=False)
class Seeds:
    """Masks the size of the orthophoto, but for the background, which is COARSE times smaller."""

    background: Background
    salient: Array  # of another hue than the table, or brighter than any of it nearby
    marks: Array  # thin dark lines, such as the rims of studs
    differs: Array  # sharply unlike the table around it: any object, and any small shadow
    even: Array  # no edge of a big shadow is near

    @cached_property
    def studded(self) -> Array:
        """Where marks lie close together over an area, and not only along a line."""
        return masks.opened(masks.closed(self.marks, STUD_GAP), 3)


def seeds_in(image: Array, search_mask: Array, bare: Array, max_area: float) -> Seeds:
    """The mask `bare` is known to be table, and `max_area` is the biggest object's, in pixels."""
    inside = coarse(masks.eroded(search_mask, 1))
    small = cv2.resize(image, inside.shape[::-1], interpolation=cv2.INTER_AREA)
    background = estimate_background(small, inside, max_area / COARSE**2)
    level, table = (level_of(each) for each in (background.smooth, background.colour))
    nearby = np.ones((LIT_REACH // 2, LIT_REACH // 2), np.uint8)
    highest = cv2.dilate(table, nearby)
    lowest = cv2.erode(table, nearby)
    even = highest + BLACK_OFFSET < EVEN * (lowest + BLACK_OFFSET)
    enclosed = inside & (background.bare == 0)

    residual = chroma_residual(background.smooth, background.colour)
    tint = cv2.sqrt(level_of(residual * residual))
    lost = np.clip(1 - level / np.maximum(highest, 1), 0, 1)
    angle = np.where(even, np.float32(TINT), np.float32(1.5 * TINT)) + SHADOW_TINT * lost
    noise = TINT_OVER_GRAIN * grain(tint, background.bare > 0, table)
    chromatic = inside & (tint > np.maximum(angle * (level + BLACK_OFFSET / 3), noise))
    lit = cv2.dilate(highest, nearby) + BLACK_OFFSET
    brighter = (level + BLACK_OFFSET) / lit - 1
    salient = solid(chromatic, tint, ON_EDGE) | _without_glare(
        solid(enclosed & (brighter > BRIGHTER), brighter, ON_EDGE), brighter
    )
    smooth_table = inside & ~masks.opened(enclosed, 4)
    contrast = np.abs(level - table) / (table + BLACK_OFFSET)
    samples = contrast[::2, ::2][(smooth_table & even)[::2, ::2]]
    usual, boldest = np.percentile(samples, (80, 99.5)) if len(samples) else (0, 0)
    least = max(DIFFERS, OVER_LINES * boldest, 2 * OVER_NOISE * usual)
    # At the edge of a big shadow, only what is darker than both of its sides.
    darker = (lowest - level) / (lowest + BLACK_OFFSET) > 2 * least
    differs = enclosed & np.where(even, contrast > least, darker)
    return Seeds(
        background,
        fine(masks.closed(salient, 1)),
        _marks(image, search_mask, fine(smooth_table)) & ~bare,
        fine(masks.without_specks(differs, 8)),
        fine(even),
    )


def _without_glare(bright: Array, brighter: Array) -> Array:
    """Keep the parts of a mask that end in a step. A lamp's reflection fades away."""
    steps = cv2.morphologyEx(brighter, cv2.MORPH_GRADIENT, masks.disc(2))
    return masks.reached_from(bright & (steps > BRIGHTER / 2), bright)


def _marks(image: Array, search_mask: Array, table: Array) -> Array:
    """The thin dark lines that stand out from all those within the mask `table`."""
    level = cv2.GaussianBlur(level_of(image), (5, 5), 0.9)
    darker = cv2.morphologyEx(level, cv2.MORPH_BLACKHAT, masks.disc(2))
    samples = darker[::3, ::3][table[::3, ::3]]
    noise, lines = np.percentile(samples, (80, 99.5)) if len(samples) else (0, 0)
    marks = darker > np.maximum(
        RELIEF * (level + darker), max(OVER_NOISE * noise, OVER_LINES * lines)
    )
    return masks.without_specks(marks & masks.eroded(search_mask, 3), 4)

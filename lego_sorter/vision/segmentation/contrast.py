"""Background subtraction: each pixel's difference from the table, in brightness and colour."""

from dataclasses import dataclass

import cv2
import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.vision.segmentation.background import BLACK_OFFSET, NARROWEST, Background, grain

CLIPPED = 248  # levels: a channel that averages this has hit 255 and may be far brighter
TINT = 0.06  # radians between two colours that light of one kind does not put between them
SHADOW_TINT = 0.3  # more, per unit of light lost: a shadow is lit by other lamps and by walls
TINT_OVER_GRAIN = 4.0
STEP = 0.06  # of the level: brighter or darker by less is unevenness of the table
STEP_OVER_GRAIN = 4.5  # times the median deviation: three standard deviations
EVEN = 1.3  # the brightest table nearby over the darkest, where light changes only slowly
LONGEST_SHADOW = 1.73  # heights: that of a lamp 30° above the table
USUAL_SHADOW = 0.6  # the brightness left in it
_SUM = np.ones((1, 3), np.float32)


@dataclass(frozen=True, eq=False)
class Contrast:
    shade: Array  # brightness over the table's
    tint: Array  # levels by which the colour differs from every shade of the table's
    chromatic: Array  # masks: another colour than the table's
    bright: Array  # brighter than any table nearby
    dim: Array  # darker than any table nearby
    even: Array  # no edge of a big shadow is near


def contrast_with(background: Background) -> Contrast:
    """Compare the image with its background model, allowing for noise and tinted shadows."""
    image, table, bare = background.smooth, background.colour, background.bare > 0
    level, table_level = (cv2.transform(each, _SUM / 3) for each in (image, table))
    # Beside the edge of a big shadow, the table may have either side's brightness.
    nearby = np.ones((3 * NARROWEST + 1,) * 2, np.uint8)
    high, low = cv2.dilate(table_level, nearby), cv2.erode(table_level, nearby)
    even = high + BLACK_OFFSET < EVEN * (low + BLACK_OFFSET)
    shade = (level + 1) / (level.clip(low, high) + 1)
    step = STEP_OVER_GRAIN * grain(np.abs(level - table_level), bare, table_level)
    step = np.maximum(step, STEP * (table_level + BLACK_OFFSET))

    tint = cv2.sqrt(cv2.transform(np.square(chroma_residual(image, table)), _SUM / 3))
    lost = np.clip(1 - level / np.maximum(table_level, 1), 0, 1)
    angle = np.where(even, TINT, 2 * TINT).astype(np.float32) + SHADOW_TINT * lost
    allowed = angle * (level + BLACK_OFFSET / 3)
    chromatic = tint > np.maximum(allowed, TINT_OVER_GRAIN * grain(tint, bare, table_level))
    return Contrast(shade, tint, chromatic, level > high + step, level < low - step, even)


def off_hue(colour: Array, table: Array) -> float:
    """The levels by which one RGB colour differs from every shade of the table's."""
    return float(np.linalg.norm(chroma_residual(colour[None, None], table[None, None])))


def chroma_residual(image: Array, table: Array) -> Array:
    """The RGB residual, in levels, after subtracting the nearest multiple of the table's colour."""
    table = np.maximum(table, 1)
    if table.max() > CLIPPED:
        # A shadow shows the true colour of a channel that is clipped in full light.
        known = table <= CLIPPED
        count = np.maximum(known.sum(axis=2, dtype=np.float32), 1)
        ratio = cv2.transform(image / table * known, _SUM) / count
        ceiling = np.maximum(ratio, USUAL_SHADOW)[..., None] * table
        image = np.where(known, image, np.minimum(image, ceiling))
    share = cv2.transform(image * table, _SUM) / cv2.transform(table * table, _SUM)
    return image - cv2.merge([share] * 3) * table

"""The small dark marks that studs leave on a top face."""

import cv2
import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.vision import masks

FAINTEST = 0.025  # of the level
OVER_NOISE = 3.0  # times the usual response
LONGEST = 24  # pixels: a Duplo stud is 19 across, and a longer mark is a crack or a side face
STUDDED, FEWEST = 0.015, 12  # marked pixels on a top with studs, at least: a share, and a count


def stud_marks(image: Array) -> Array:
    """By how many levels each mark is darker than the surface around it; 0 elsewhere."""
    level = cv2.GaussianBlur(image.mean(axis=2), (3, 3), 0)
    marks = cv2.morphologyEx(level, cv2.MORPH_BLACKHAT, masks.disc(2))
    marked = marks > np.maximum(FAINTEST * (level + marks), OVER_NOISE * np.percentile(marks, 65))
    _, labels, stats, _ = cv2.connectedComponentsWithStats(marked.view(np.uint8))
    span = np.hypot(stats[:, cv2.CC_STAT_WIDTH], stats[:, cv2.CC_STAT_HEIGHT])
    stud_sized = (span < LONGEST) & (stats[:, cv2.CC_STAT_AREA] > 3)
    return np.where(marked & stud_sized[labels], marks, 0)


def is_studded(image: Array, shape: Array) -> bool:
    marked = np.count_nonzero(stud_marks(image)[masks.eroded(shape, 3)])
    return bool(marked > max(FEWEST, STUDDED * np.count_nonzero(shape)))

"""The small dark marks that studs leave on a top face."""

import math

import cv2
import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.vision import masks

FAINTEST = 0.025  # of the level
OVER_NOISE = 3.0  # times the usual response
LONGEST = 24  # pixels: a Duplo stud is 19 across, and a longer mark is a crack or a side face
STUDDED, FEWEST = 0.015, 12  # marked pixels on a top with studs, at least: a share, and a count
REPEATS = 0.3  # the correlation of a face with itself one stud on, at least
STUD_PITCH, PLAY, SIDE_ERROR = 0.008, 0.0002, 0.0007  # metres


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


def repeats(image: Array, face: Array, step: Array) -> bool:
    """Whether the fine detail within a mask recurs after `step` (x, y), as rows of studs do.

    This pools the whole face, so it finds studs that are each lost in the noise.
    """
    level = image.mean(axis=2)
    detail = cv2.GaussianBlur(level, (0, 0), 0.9) - cv2.GaussianBlur(level, (0, 0), 2.5)

    def likeness(share: float) -> float:
        shift = np.column_stack([np.eye(2), share * step])
        moved, inside = (
            cv2.warpAffine(each, shift, level.shape[::-1]) for each in (detail, face.view(np.uint8))
        )
        both = face & inside.view(bool)
        first, second = detail[both], moved[both]
        return float(first @ second / (np.sqrt((first @ first) * (second @ second)) + 1e-6))

    # A straight edge is like itself after any step.
    return likeness(1) - max(likeness(0.7), 0) > REPEATS


def is_whole_studs(metres: float) -> bool:
    """Whether a side is as long as a brick's could be measured."""
    return abs(math.remainder(metres + PLAY, STUD_PITCH)) < SIDE_ERROR

"""Compare an orthophoto with the survey's picture of the empty table, under any other light.

A shadow keeps the table's grain, and an object hides it, whatever its colour. So the grain is
evidence for bare table where it shows, and against it where it should show and does not.
"""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.vision import masks
from lego_sorter.vision.segmentation.background import BLACK_OFFSET, inpainted

GRAIN_BLUR = 0.7  # pixels, a σ that takes away more noise than grain
GRAIN_SPAN = 7  # pixels across the median, which follows edges and so leaves only the grain
WINDOW = 11  # pixels across which grain is matched: two thirds of the narrowest piece
SURE = 2.5  # standard deviations by which a match must differ from the other explanation's
DEFOCUS = (0.0, 0.8, 1.4)  # pixels of blur by which a look may be softer than the survey
MARK = 0.045  # of the level: what differs by more from the table around it is a mark
MARK_SPAN = 81  # pixels across the median that gives the table without its marks


@dataclass(frozen=True, eq=False)
class EmptyTable:
    """The survey's picture, in the orthophoto's pixels."""

    image: Array  # float32
    unmarked: Array  # the same without marks or grain
    marks: Array  # a mask of holes, scratches, stains and strong grain
    grains: tuple[Array, ...]  # at each DEFOCUS

    @classmethod
    def of(cls, image: Array, search_mask: Array) -> Self:
        levels = image.astype(np.float32)
        small = cv2.resize(image, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
        smooth = cv2.GaussianBlur(levels, (0, 0), 1)
        rough = cv2.resize(cv2.medianBlur(small, MARK_SPAN // 2 | 1), image.shape[1::-1])
        marks = np.abs(smooth - rough).max(axis=2) > MARK * (rough.max(axis=2) + BLACK_OFFSET)
        marks = masks.dilated(masks.without_specks(marks & search_mask, 8), 3)
        unmarked = inpainted(levels, search_mask & ~marks)
        grains = tuple(_grain(_blurred(_level(levels), blur))[0] for blur in DEFOCUS)
        return cls(levels, unmarked, marks, grains)


@dataclass(frozen=True, eq=False)
class Comparison:
    """Arrays the size of the orthophoto."""

    unmarked: Array  # the image, uint8, as it would be on a table with no marks
    hidden_grain: Array  # per pixel, the log odds that it shows an object and not the table
    bare: Array  # masks: the grain shows
    covered: Array  # it would show, and does not
    telling: Array  # it is clear enough to show one way or the other


def compare(image: Array, empty: EmptyTable, search_mask: Array) -> Comparison:
    grain, level = _grain(_level(image))
    every = np.s_[::3, ::3]
    sample, inside = grain[every], search_mask[every]
    spread = 1.5 * float(np.median(np.abs(sample[inside]))) + 1e-6
    sample = sample.clip(-3 * spread, 3 * spread)[inside]
    expected = [each[every][inside].clip(-3 * spread, 3 * spread) for each in empty.grains]
    best = int(np.argmax([each @ sample / (np.linalg.norm(each) + 1e-9) for each in expected]))
    reference = empty.grains[best]

    # Sensor noise weighs more where it is dark, and beside an edge the median leaves a residue.
    noise = 1.5 * float(np.median(np.abs((grain - reference)[every] * level[every])[inside]))
    misfit = np.minimum(np.square(grain - reference), np.square(grain))
    variance = np.maximum(np.square(noise / level), cv2.blur(misfit, (3, 3))) + 1e-8
    variance += np.square(0.3 * reference)  # a strong mark never matches to within the noise
    weighted = np.where(search_mask & (level < 250 + BLACK_OFFSET), reference / variance, 0)
    agreement, power = weighted * grain, weighted * reference
    total = cv2.boxFilter(power, -1, (WINDOW, WINDOW), normalize=False) + 1e-6
    match = cv2.boxFilter(agreement, -1, (WINDOW, WINDOW), normalize=False) / total
    # Neighbouring pixels share their noise, so each counts for about a quarter.
    sharpness = np.sqrt(total / 4)
    return Comparison(
        unmarked=_without_marks(image, empty, DEFOCUS[best]),
        hidden_grain=(power / 2 - agreement) / 4,
        bare=(match > 0.5) & (match * sharpness > SURE),
        covered=(match < 0.5) & ((1 - match) * sharpness > SURE),
        telling=sharpness > 1.6 * SURE,
    )


def _without_marks(image: Array, empty: EmptyTable, defocus: float) -> Array:
    """Add what each mark takes away, in the light that falls there now."""
    result = image.copy()
    for window, mark in masks.components(empty.marks, margin=8):
        now, then = image[window].astype(np.float32), empty.image[window]
        gain = (cv2.GaussianBlur(now, (0, 0), 2) + 1) / (cv2.GaussianBlur(then, (0, 0), 2) + 1)
        restored = now + gain * (empty.unmarked[window] - _blurred(then, defocus))
        result[window][mark] = restored[mark].clip(0, 255)
    return result


def _level(image: Array) -> Array:
    return cv2.transform(image.astype(np.float32), np.full((1, 3), 1 / 3, np.float32))


def _blurred(values: Array, sigma: float) -> Array:
    return cv2.GaussianBlur(values, (0, 0), sigma) if sigma else values


def _grain(level: Array) -> tuple[Array, Array]:
    """Each pixel's fine detail as a share of the level around it, and that level."""
    smooth = cv2.GaussianBlur(level, (0, 0), GRAIN_BLUR)
    around = cv2.medianBlur(cv2.convertScaleAbs(smooth), GRAIN_SPAN).astype(np.float32)
    return (smooth - around) / (around + BLACK_OFFSET), around + BLACK_OFFSET

"""Compare an orthophoto with the survey's picture of the empty table, under any other light.

A shadow keeps the table's grain, and an object hides it, whatever its colour. So the grain is
evidence for bare table where it shows, and against it where it should show and does not.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from typing_extensions import Self

from lego_sorter.cell.geometry import Array
from lego_sorter.vision import masks
from lego_sorter.vision.segmentation.background import BLACK_OFFSET, gradient_magnitude, level_of
from lego_sorter.vision.segmentation.contrast import CLIPPED

GRAIN_BLUR = 0.7  # pixels, a σ that takes away more noise than grain
WINDOWS = (14, 28, 60, 140, 400)  # pixels across which grain is matched; the first fits on a 1x1
SURE = 5.0  # standard deviations between the match of bare table and that of an object
STEEP = 2.0  # the change of level across three pixels, over the boldest grain
KEPT = 0.25  # of the grain: glare washes some out, and an object all of it
FAINTEST_GRAIN = 0.5  # of a picture's fine detail: with less, the table has no grain to speak of
DEFOCUS = (0.0, 0.8, 1.4)  # pixels of blur by which a look may be softer than the survey
MARK = 0.045  # of the level: what differs by more from the table around it is a mark
STAINED = 0.03  # radians from the table's hue
UNLIKE = 0.4  # radians by which no lamp changes the table's hue
MARK_SPAN = 240  # pixels across the median that gives the table without its marks


@dataclass(frozen=True, eq=False)
class EmptyTable:
    """The survey's picture, in the orthophoto's pixels."""

    image: Array  # float32
    unmarked: Array  # the same without marks or grain
    marks: Array  # a mask of holes, scratches, stains and strong grain
    grains: tuple[Array, ...]  # at each DEFOCUS
    lasting: float  # the share of that grain which is the table's, and not the sensor's noise

    @classmethod
    def of(cls, image: Array, search_mask: Array) -> Self:
        levels = image.astype(np.float32)
        small = cv2.resize(image, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
        rough = cv2.resize(cv2.medianBlur(small, MARK_SPAN // 4 | 1), image.shape[1::-1])
        difference = cv2.absdiff(cv2.GaussianBlur(image, (0, 0), 1), rough)
        marks = level_of(difference) > MARK * (level_of(rough) + BLACK_OFFSET)
        marks = masks.dilated(masks.without_specks(marks & search_mask, 8), 3)
        unmarked = cv2.GaussianBlur(rough.astype(np.float32), (0, 0), 2)
        grains = tuple(_grain(_blurred(level_of(levels), blur))[0] for blur in DEFOCUS)
        # Red and blue see the same table, each through its own noise.
        red, blue = (_grain(levels[..., index])[0][search_mask] for index in (0, 2))
        limit = 5 * np.median(np.abs(red)) + 1e-6
        shared = np.corrcoef(red.clip(-limit, limit), blue.clip(-limit, limit))[0, 1]
        shared = max(float(np.nan_to_num(shared)), 0.0)
        return cls(levels, unmarked, marks, grains, 3 * shared / (1 + 2 * shared))


@dataclass(frozen=True, eq=False)
class Comparison:
    """Arrays the size of the orthophoto."""

    unmarked: Array  # the image, uint8, as it would be on a table with no marks
    marks: Array  # masks: where the table has marks of its own
    bare: Array  # the grain shows, all across a window that would fit on the smallest piece
    covered: Array  # the grain would show, and does not; or the hue is another
    recognised: Array  # the grain shows, if only across a wider window
    same_table: bool = False  # as a whole, which even a very faint grain can tell

    @classmethod
    def of_nothing(cls, image: Array) -> Self:
        """For a cell that has no picture of its empty table."""
        nowhere = np.zeros(image.shape[:2], bool)
        return cls(image, nowhere, nowhere, nowhere, nowhere)


def compare(image: Array, empty: EmptyTable, search_mask: Array) -> Comparison:
    grain, level = _grain(level_of(image))
    every = np.s_[::3, ::3]
    inside = search_mask[every]
    limit = 4 * float(np.median(np.abs(grain[every][inside]))) + 1e-6
    sample = grain[every][inside].clip(-limit, limit)
    expected = [each[every][inside].clip(-limit, limit) for each in empty.grains]
    # How much of each candidate the look has kept: the right one is kept whole.
    kept = [float(each @ sample / (each @ each + 1e-12)) for each in expected]
    best = next((i for i, share in enumerate(kept) if share > 0.85 * empty.lasting), len(kept) - 1)
    now, then = (
        np.median(each[::16, ::16][search_mask[::16, ::16]], axis=0) + 1
        for each in (image, empty.image)
    )
    cast = (now / then).astype(np.float32)
    unmarked = _without_marks(image, empty, DEFOCUS[best], cast)
    nowhere = np.zeros_like(search_mask)
    if hue_between(now, then) > UNLIKE:
        return Comparison(unmarked, empty.marks, nowhere, search_mask, nowhere)
    # In standard deviations of what pure noise would keep.
    match = kept[best] * np.linalg.norm(expected[best]) / (sample.std() + 1e-12)
    same_table = bool(match > 2 * SURE)
    if empty.lasting < FAINTEST_GRAIN:
        return Comparison(unmarked, empty.marks, nowhere, nowhere, nowhere, same_table)

    reference = empty.lasting * empty.grains[best].clip(-limit, limit)
    # Sensor noise weighs more where it is dark, and beside an edge the median leaves a residue.
    noise = 1.5 * float(np.median(np.abs((grain[every] - reference[every]) * level[every])[inside]))
    variance = np.maximum(np.square(noise / level), cv2.blur(grain * grain, (3, 3)) / 3) + 1e-8
    # A channel that is clipped shows no grain.
    unclipped = cv2.transform((image < CLIPPED).view(np.uint8), np.ones((1, 3)))
    # BLACK_OFFSET weakens the grain more in a shadow than elsewhere.
    strength = 1 - BLACK_OFFSET / level
    reference *= unclipped * np.minimum(strength / (strength[every][inside].mean() + 1e-6), 1) / 3
    # Nor does a steep slope, such as the edge of a shadow: there each pixel is its own median.
    steep = cv2.morphologyEx(level, cv2.MORPH_GRADIENT, np.ones((3, 3))) > STEEP * limit * level
    weighted = np.where(search_mask & ~steep, reference / variance, 0)
    sums = (_cell_sums(weighted * each) for each in (grain, reference))
    bare, covered, recognised = (masks.fine(each) & search_mask for each in _verdicts(*sums))
    return Comparison(unmarked, empty.marks, masks.eroded(bare, 3), covered, recognised, same_table)


def _cell_sums(values: Array) -> Array:
    return 4 * cv2.resize(values, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def _verdicts(agreement: Array, power: Array) -> tuple[Array, Array, Array]:
    """The masks bare, covered and recognised, by the smallest of the WINDOWS that can tell."""
    missing, undecided = np.zeros(power.shape, bool), np.ones(power.shape, bool)
    present = []
    for window in WINDOWS:
        size = (window // 2, window // 2)
        total = cv2.boxFilter(power, -1, size, normalize=False)
        found = cv2.boxFilter(agreement, -1, size, normalize=False)
        # Neighbouring pixels share their noise, so each counts for about a quarter.
        telling = undecided & (total > 4 * SURE**2)
        missing |= telling & (found < KEPT * total)
        present.append(telling & (found > (1 - KEPT) * total))
        undecided &= ~telling
    return present[0], missing, np.any(present, axis=0)


def _without_marks(image: Array, empty: EmptyTable, defocus: float, cast: Array) -> Array:
    """Add what each mark takes away, in the light that falls there now, wherever it shows now.

    It does not show under an object, nor if it was only a shadow in the survey's light.
    """
    result = image.copy()
    for window, mark in masks.components(empty.marks, margin=8):
        now, then = image[window].astype(np.float32), _blurred(empty.image[window], defocus)
        gain = (_blurred(now, 2) + 1) / (_blurred(then, 2) + 1)
        restored = now + gain * (empty.unmarked[window] - then)
        before, after = (
            _blurred(gradient_magnitude(_blurred(level_of(each), 1)), 4) for each in (now, restored)
        )
        shows = masks.filled(masks.closed(mark & (after < 0.9 * before), 2)) & mark
        plain = empty.unmarked[window]
        stain = hue_between(_blurred(then, 1.5), plain)
        if (stained := mark & (stain > STAINED)).any():
            same_hue = (
                hue_between(_blurred(now, 1.5), _blurred(then, 1.5) * cast)
                < stain / 2 + STAINED / 2
            )
            # Glare changes the hue too, but the mark's edges still cancel.
            cancels = masks.closed(after < 0.6 * before, 2)
            shows = np.where(stained, same_hue | cancels, shows)
        np.copyto(result[window], cv2.convertScaleAbs(restored.clip(0)), where=shows[..., None])
    return result


def hue_between(first: Array, second: Array) -> Array:
    """The angle between colours (..., 3), in radians."""
    first, second = first + 1, second + 1
    dot = np.einsum("...c,...c->...", first, second)
    sizes = np.einsum("...c,...c->...", first, first) * np.einsum("...c,...c->...", second, second)
    return np.sqrt(np.maximum(1 - dot * dot / sizes, 0))


def _blurred(values: Array, sigma: float) -> Array:
    return cv2.GaussianBlur(values, (0, 0), sigma) if sigma else values


def _grain(level: Array) -> tuple[Array, Array]:
    """Each pixel's fine detail as a share of the level around it, and that level."""
    smooth = cv2.GaussianBlur(level, (5, 5), GRAIN_BLUR)
    # A median follows edges, and so leaves only the grain.
    around = cv2.medianBlur(smooth, 5) + BLACK_OFFSET
    return (smooth + BLACK_OFFSET) / around - 1, around

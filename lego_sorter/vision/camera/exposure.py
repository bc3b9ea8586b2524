"""Set a camera's exposure for the pieces, where its own light meter fails them.

A meter brings the whole frame to a middling level. On a dark table that clips every pale piece, so
that white, grey and tan become the same; and it leaves a deep shadow in the sensor's noise.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Protocol

import cv2
import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.cell.layout import Table
from lego_sorter.cell.lens import Frame
from lego_sorter.vision import masks
from lego_sorter.vision.camera.denoising import DIM, noise_of
from lego_sorter.vision.camera.plane import TablePlane
from lego_sorter.vision.camera.visibility import BURNT_LEVEL

STRIDE = 2  # pixels between those that are judged
HIGHLIGHT = 2  # of those, the radius of a glint on a stud: it hides no piece's colour
SHADE = 2  # the percentile of the work area's levels that must stand clear of the noise
CLEAR = 1.5 * DIM  # times the noise
STEP = 0.75  # between the levels of two tries, once they are that near to the right one
# Of the meter's level. What is burnt out below the first is a lamp or a mirror, and what is too
# dim above the second is black.
DARKEST, BRIGHTEST = 0.2, 4.0
MOST_TRIES = 8


class ExposureDial(Protocol):
    """A driver's manual exposure, in its own unit, of which only "more is brighter" is assumed."""

    def taken_over(self) -> AbstractContextManager[int]:
        """Yield a setting to begin with, and afterwards leave the camera as it was found."""

    def turn_to(self, setting: int) -> None: ...


def well_exposed(shoot: Callable[[], Frame], dial: ExposureDial | None, table: Table) -> Frame:
    """A frame with nothing burnt out and, as far as that allows, nothing too dim."""
    best = shoot()
    if dial is None:
        return best
    corners = TablePlane(best, table.height).image_of_polygon(table.work_area.corners)
    area = masks.rasterised(best.image[::STRIDE, ::STRIDE].shape, corners / STRIDE)
    metered = _level(best)
    # The right level lies between the brightest that was too dim and the darkest that burnt.
    dim, burnt = DARKEST * metered, BRIGHTEST * metered
    if _is_burnt_out(best, area):
        burnt, wanted = metered, STEP * metered
    elif (lack := _lack_of_light(best, area)) > 1:
        dim, wanted = metered, min(lack / STEP, BRIGHTEST) * metered
    else:
        return best
    with dial.taken_over() as setting:
        for _ in range(MOST_TRIES):
            dial.turn_to(setting)
            level = _level(frame := shoot())
            if _is_burnt_out(frame, area):
                burnt = min(burnt, level)
            elif level > dim:
                best, dim, lack = frame, level, _lack_of_light(frame, area)
                if lack <= 1 and level > STEP * wanted:
                    break
                wanted = max(wanted, lack / STEP * level)
            wanted = min(wanted, STEP * burnt)
            # Levels grow as about the root of the light.
            setting, before = max(round(setting * (wanted / level) ** 2), 1), setting
            if STEP**0.5 * wanted < dim or setting == before:
                break
    return best


def _lack_of_light(frame: Frame, area: Array) -> float:
    """How many times brighter the shade in the work area needs to be."""
    levels = frame.image[:: 4 * STRIDE, :: 4 * STRIDE].mean(axis=2)[area[::4, ::4]]
    shade = np.percentile(levels, SHADE) if len(levels) else np.inf
    return float(CLEAR * noise_of(frame.image) / (shade + 1))


def _is_burnt_out(frame: Frame, area: Array) -> bool:
    clipped = frame.image[::STRIDE, ::STRIDE] >= BURNT_LEVEL
    channels = cv2.transform(clipped.view(np.uint8), np.ones((1, 3)))
    return bool(masks.eroded(area & (channels >= 2), HIGHLIGHT).any())


def _level(frame: Frame) -> float:
    return float(frame.image[::8, ::8].mean()) + 1

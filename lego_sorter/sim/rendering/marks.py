"""The `marked` table: bolt holes, scratches and stains, as a factor on the table's colour."""

import cv2
import numpy as np

from lego_sorter.cell.geometry import Array, transform
from lego_sorter.cell.layout import Area
from lego_sorter.sim.rendering.pinhole import Pinhole
from lego_sorter.sim.rendering.textures import TEXEL

MARKS_STREAM = 11  # keeps these draws apart from the others of the same seed
UNMARKED = 128  # the level that stands for a factor of 1
SURROUND = 0.06  # metres around the work area that are marked too
HOLES, HOLE_DIAMETER, HOLE_FACTOR = (4, 10), (0.004, 0.011), (0.08, 0.35)  # metres: M4 to M10
SCRATCHES, SCRATCH_LENGTH, SCRATCH_FACTOR = (8, 20), (0.02, 0.15), (0.55, 1.4)
STAINS, STAIN_RADIUS, STAIN_DEPTH = (3, 8), (0.005, 0.04), (0.1, 0.45)


class Marks:
    """The marks in and around a work area. They are flat: depth shows none of them."""

    def __init__(self, area: Area, seed: int) -> None:
        self._rng = np.random.default_rng([seed, MARKS_STREAM])
        self._origin = area.corners.min(axis=0) - SURROUND
        self._size = ((np.ptp(area.corners, axis=0) + 2 * SURROUND) / TEXEL).astype(int)
        self._factors = np.full((*self._size[::-1], 3), UNMARKED, np.uint8)
        for add, counts in ((self._stain, STAINS), (self._scratch, SCRATCHES), (self._hole, HOLES)):
            for _ in range(self._rng.integers(*counts)):
                add(self._rng.uniform(0.1, 0.9, 2) * self._size)

    def draw_on(self, table: Array, camera: Pinhole, base_from_table: Array) -> None:
        """Mark an RGB uint8 image of the table, in place."""
        origin = np.linalg.solve(base_from_table, [*self._origin, base_from_table[2, 3], 1])
        base_from_marks = base_from_table @ transform((*origin[:2], 0), np.eye(3) * TEXEL)
        homography, size = camera.homography(base_from_marks), (camera.width, camera.height)
        factors = cv2.warpPerspective(self._factors, homography, size, borderValue=(UNMARKED,) * 3)
        cv2.multiply(table, factors, table, 1 / UNMARKED)

    def _stain(self, centre: Array) -> None:
        """A ragged blot of some tint, or the ring that a cup leaves."""
        rng = self._rng
        radius = rng.uniform(*STAIN_RADIUS) / TEXEL
        angles = np.linspace(0, 2 * np.pi, 60, endpoint=False)
        is_ring = rng.random() < 0.3
        lobes = sum(np.cos(k * angles + rng.uniform(0, 2 * np.pi)) / k for k in range(2, 7))
        radii = radius * (1 + (0.01 if is_ring else 0.3) * lobes)
        outline = np.int32(centre + np.c_[radii * np.cos(angles), radii * np.sin(angles)])
        cover = np.zeros(self._factors.shape[:2], np.uint8)
        cv2.drawContours(cover, [outline], 0, 255, 5 if is_ring else cv2.FILLED)
        cover = cv2.GaussianBlur(cover, (0, 0), rng.uniform(0.7, 4))
        absorbed = rng.uniform(*STAIN_DEPTH) * rng.uniform(0.4, 1, 3)
        left = cv2.merge([cv2.convertScaleAbs(cover, None, -share, 255) for share in absorbed])
        cv2.multiply(self._factors, left, self._factors, 1 / 255)

    def _scratch(self, start: Array) -> None:
        rng, steps = self._rng, 8
        headings = rng.uniform(0, 2 * np.pi) + rng.normal(0, 0.08, steps).cumsum()
        step = rng.uniform(*SCRATCH_LENGTH) / TEXEL / steps
        path = np.int32(start + step * np.c_[np.cos(headings), np.sin(headings)].cumsum(axis=0))
        level = (UNMARKED * rng.uniform(*SCRATCH_FACTOR),) * 3
        cv2.polylines(self._factors, [path], False, level, int(rng.integers(1, 3)), cv2.LINE_AA)

    def _hole(self, centre: Array) -> None:
        radius = round(self._rng.uniform(*HOLE_DIAMETER) / 2 / TEXEL)
        level = (UNMARKED * self._rng.uniform(*HOLE_FACTOR),) * 3
        cv2.circle(self._factors, np.int32(centre).tolist(), radius, level, cv2.FILLED, cv2.LINE_AA)

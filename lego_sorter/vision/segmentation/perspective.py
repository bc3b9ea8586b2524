"""Parallax in the orthophoto: a top face is displaced from its base, away from the nadir."""

from dataclasses import dataclass

import cv2
import numpy as np

from lego_sorter.cell.geometry import Array


@dataclass(frozen=True, eq=False)
class Perspective:
    """Lengths and points are in the orthophoto's pixels."""

    nadir: Array  # straight below the lens
    spread: float  # a top face is this much bigger than its base, about the nadir
    height: float  # of the objects

    @property
    def altitude(self) -> float:
        """Of the lens."""
        return self.height * self.spread / (self.spread - 1)

    def at(self, height: float) -> "Perspective":
        """The same view of objects of another height."""
        height = float(np.clip(height, 1e-3, 0.9 * self.altitude))
        return Perspective(self.nadir, self.altitude / (self.altitude - height), height)

    def raised_mask(self, mask: Array) -> Array:
        """Where the top shows that is above a mask of a base."""
        return self._scaled(mask, self.spread)

    def lowered_mask(self, mask: Array) -> Array:
        """The base that is below a mask of a top."""
        return self._scaled(mask, 1 / self.spread)

    def _scaled(self, mask: Array, factor: float) -> Array:
        matrix = np.column_stack([np.eye(2) * factor, self.nadir * (1 - factor)])
        size, edge = mask.shape[::-1], cv2.BORDER_REPLICATE
        return cv2.warpAffine(
            mask.view(np.uint8), matrix, size, None, cv2.INTER_NEAREST, edge
        ).view(bool)

    def raised(self, points: Array) -> Array:
        """Where the top shows that is above these points of a base."""
        return self.nadir + (points - self.nadir) * self.spread

    def lowered(self, points: Array) -> Array:
        """The points of a base that are below these of a top."""
        return self.nadir + (points - self.nadir) / self.spread

    def slices(self, base: Array) -> Array:
        """Outlines from base to top. Together they cover the silhouette of a base of any shape."""
        return np.linspace(base, self.raised(base), 4)

    def widest_side(self, points: Array) -> float:
        """The width of the widest side face that can show among these points."""
        return float(np.linalg.norm(points - self.nadir, axis=1).max() * (1 - 1 / self.spread))

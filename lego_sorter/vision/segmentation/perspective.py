"""Parallax in the orthophoto: a top face is displaced from its base, away from the nadir."""

from dataclasses import dataclass

import numpy as np

from lego_sorter.cell.geometry import Array


@dataclass(frozen=True, eq=False)
class Perspective:
    """Lengths and points are in the orthophoto's pixels."""

    nadir: Array  # straight below the lens
    spread: float  # a top face is this much bigger than its base, about the nadir
    height: float  # of the objects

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

"""The form of a piece: what it looks like, and the convex parts that collide."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import ConvexHull

from lego_sorter.cell.geometry import Array, apply, transform

RIM = np.linspace(0, 2 * np.pi, 24, endpoint=False)  # angles around a cylinder


@dataclass(frozen=True, eq=False)
class Part:
    """A box, or the cylinder about z that fits in it."""

    pose: Array
    size: Array
    is_round: bool = False

    @classmethod
    def at(
        cls, centre: ArrayLike, size: ArrayLike, turn: Array | None = None, is_round: bool = False
    ) -> "Part":
        return cls(transform(centre, np.eye(3) if turn is None else turn), np.array(size), is_round)

    @property
    def corners(self) -> Array:
        square = [(1, 1), (-1, 1), (-1, -1), (1, -1)]
        outline = np.column_stack([np.cos(RIM), np.sin(RIM)]) if self.is_round else square
        shares = [(x, y, end) for x, y in outline for end in (-1, 1)]
        return apply(self.pose, np.multiply(shares, self.size / 2))


@dataclass(frozen=True, eq=False)
class Form:
    """In metres. With no `parts`, the hull of the triangles collides."""

    triangles: Array
    parts: tuple[Part, ...]
    mass: float  # kilograms
    shadows: tuple[Array, ...]  # each is points, whose convex hull casts one

    def moved(self, pose: Array) -> "Form":
        return Form(
            apply(pose, self.triangles),
            tuple(Part(pose @ part.pose, part.size, part.is_round) for part in self.parts),
            self.mass,
            tuple(apply(pose, points) for points in self.shadows),
        )

    @cached_property
    def centre_of_mass(self) -> Array:
        if not self.parts:
            return np.zeros(3)
        volumes = [part.size.prod() for part in self.parts]
        return np.average([part.pose[:3, 3] for part in self.parts], axis=0, weights=volumes)


def hull_of(triangles: Array) -> Array:
    points = triangles.reshape(-1, 3)
    return points[ConvexHull(points).vertices]

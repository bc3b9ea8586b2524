"""Poses and boxes. A transform `a_from_b` is a 4 × 4 matrix that takes points of b into a."""

from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial.transform import Rotation

from lego_sorter.cell.fields import Coordinate, Number, Section

Array = NDArray[Any]


def transform(xyz: ArrayLike = (0, 0, 0), rotation: ArrayLike | None = None) -> Array:
    """A 4 × 4 transform from a translation in metres and a 3 × 3 rotation."""
    matrix = np.eye(4)
    matrix[:3, 3] = xyz
    if rotation is not None:
        matrix[:3, :3] = rotation
    return matrix


def about_z(angle: float) -> Array:
    """The 3 × 3 rotation by `angle` radians about z."""
    cos, sin = np.cos(angle), np.sin(angle)
    return np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])


def z_along(direction: Array) -> Array:
    """A rotation whose z points in a direction."""
    x, y, z = direction
    return Rotation.from_euler("ZY", (np.arctan2(y, x), np.arctan2(np.hypot(x, y), z))).as_matrix()


def pointing_down(xyz: ArrayLike, yaw: float) -> Array:
    """A pose in the base frame with z pointing down, and x at `yaw` radians from the base's x."""
    return transform(xyz, about_z(yaw) @ np.diag([1, -1, -1]))


def apply(a_from_b: Array, points: ArrayLike) -> Array:
    """Transform points (..., 3) from frame b into frame a."""
    return np.asarray(points) @ a_from_b[:3, :3].T + a_from_b[:3, 3]


def rectangle(centre: ArrayLike, size: ArrayLike, yaw: float) -> Array:
    """The corners (4, 2), anticlockwise, of a rectangle whose first side is at `yaw` radians."""
    corners = np.array([[1, 1], [-1, 1], [-1, -1], [1, -1]]) * np.asarray(size)[:2] / 2
    return corners @ about_z(yaw)[:2, :2].T + np.asarray(centre)[:2]


class Pose(Section):
    """A pose as people type it: roll, pitch and yaw turn about the fixed x, y and z, as in URDF."""

    xyz: tuple[Coordinate, Coordinate, Coordinate]
    rpy_deg: tuple[Number, Number, Number]

    @property
    def matrix(self) -> Array:
        rotation = Rotation.from_euler("xyz", self.rpy_deg, degrees=True)
        return transform(self.xyz, rotation.as_matrix())


@dataclass(frozen=True, eq=False)
class Box:
    """An oriented box, with sides in metres. Its `name` appears in collision messages."""

    name: str
    pose: Array  # of its centre
    size: Array

    @property
    def corners(self) -> Array:
        return apply(self.pose, np.array(list(product((-0.5, 0.5), repeat=3))) * self.size)

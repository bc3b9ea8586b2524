"""Rectangles in an orthophoto's pixels, and how to fit one to an outline."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from lego_sorter.cell.geometry import Array, about_z
from lego_sorter.vision import masks

NORMALS = np.array([[1, 0], [0, 1], [-1, 0], [0, -1]])  # of a rectangle's sides, in its own frame
CORNERS = np.array([[1, 1], [-1, 1], [-1, -1], [1, -1]]) / 2  # side n ends at corner n
STRAY = 1.0  # pixels off a side, past which a point of the outline counts for less


@dataclass(frozen=True, eq=False)
class Rectangle:
    centre: Array
    size: Array
    angle: float  # of the first side

    @cached_property
    def axes(self) -> Array:
        """Its two directions, as columns."""
        return about_z(self.angle)[:2, :2]

    @property
    def corners(self) -> Array:
        return (CORNERS * self.size) @ self.axes.T + self.centre

    @property
    def long_axis(self) -> Array:
        return self.axes[:, self.size.argmax()]

    def outside(self, points: Array) -> Array:
        """How far each point (n, 2) is beyond each of the four sides."""
        return (points - self.centre) @ self.axes @ NORMALS.T - self.size[[0, 1, 0, 1]] / 2

    def moved(self, sides: Array, turn: float = 0.0) -> "Rectangle":
        """With each side moved outwards, and the whole turned."""
        centre = self.centre + self.axes @ (sides[:2] - sides[2:]) / 2
        return Rectangle(centre, self.size + sides[:2] + sides[2:], self.angle + turn)


def yaw_of(direction: Array) -> float:
    """The angle of a line, from −π/2 to π/2."""
    return float((np.arctan2(direction[1], direction[0]) + np.pi / 2) % np.pi - np.pi / 2)


def around(points: Array) -> Rectangle:
    """The rectangle of least area around the points (n, 2)."""
    centre, size, angle = cv2.minAreaRect(np.float32(points))
    return Rectangle(np.array(centre), np.array(size), float(np.radians(angle)))


def fitted(start: Rectangle, outline: Array, reach: float) -> Rectangle:
    """Least squares on the points of `outline` within `reach` of a side, the corners left out."""
    for _ in range(4):
        beyond = start.outside(outline)
        sides = beyond.argmax(axis=1)
        second, errors = np.sort(beyond, axis=1)[:, -2:].T
        inliers = (np.abs(errors) < reach) & (second < -1.5)
        weights = np.where(inliers, 1 / np.hypot(1, errors / STRAY), 0)
        local = (outline - start.centre) @ start.axes
        levers = NORMALS[sides, 1] * local[:, 0] - NORMALS[sides, 0] * local[:, 1]
        rows = np.column_stack([np.eye(4)[sides], levers]) * weights[:, None]
        step = np.linalg.solve(rows.T @ rows + np.eye(5), rows.T @ (errors * weights))
        start = start.moved(step[:4], step[4])
    return start


def outline_of(shape: Array) -> Array:
    """Points on the shape's true edge: between each pixel and its neighbour outside."""
    padded = np.pad(shape, 1)
    across = np.argwhere(padded[:, 1:] != padded[:, :-1]) - (1, 0.5)
    down = np.argwhere(padded[1:] != padded[:-1]) - (0.5, 1)
    return np.vstack([across, down])[:, ::-1]


def deepest_concavity(shape: Array) -> float:
    """The depth, in pixels, of the mask's deepest convexity defect."""
    return float(masks.depth(masks.hull(shape))[masks.rim(shape)].max() - 1)

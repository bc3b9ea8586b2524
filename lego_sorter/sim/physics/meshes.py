"""Simple solids as triangles (n, 3, 3), anticlockwise from outside."""

from itertools import pairwise

import numpy as np

from lego_sorter.cell.geometry import Array


def rectangle(x: float, y: float, length: float, width: float) -> Array:
    return np.array([[1, 1], [-1, 1], [-1, -1], [1, -1]]) * (length / 2, width / 2) + (x, y)


def circle(x: float, y: float, diameter: float, sides: int) -> Array:
    angles = np.linspace(0, 2 * np.pi, sides, endpoint=False)
    return np.column_stack([np.cos(angles), np.sin(angles)]) * diameter / 2 + (x, y)


def prism(polygon: Array, bottom: float, top: float) -> Array:
    return solid((polygon, bottom), (polygon, top))


def ring(outer: Array, inner: Array, bottom: float, top: float) -> Array:
    """A prism with a hole. Its two polygons have equally many corners."""
    return _skin((inner, bottom), (outer, bottom), (outer, top), (inner, top), (inner, bottom))


def solid(*layers: tuple[Array, float]) -> Array:
    """A closed skin over convex polygons of equally many corners, each at its height."""
    low, high = _corners(*layers[0]), _corners(*layers[-1])
    caps = []
    for i in range(2, len(low)):
        caps += [(high[0], high[i - 1], high[i]), (low[0], low[i], low[i - 1])]
    return np.concatenate([_skin(*layers), caps])


def _skin(*layers: tuple[Array, float]) -> Array:
    triangles = []
    for low, high in pairwise(_corners(*layer) for layer in layers):
        for i in range(len(low)):
            triangles += [(low[i - 1], low[i], high[i]), (low[i - 1], high[i], high[i - 1])]
    return np.array(triangles)


def _corners(polygon: Array, height: float) -> Array:
    return np.column_stack([polygon, np.full(len(polygon), height)])

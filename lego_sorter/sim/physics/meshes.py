"""What pieces look like, as triangles. A brick is a hollow shell with studs and tubes."""

from itertools import pairwise, product

import numpy as np
from scipy.spatial.transform import Rotation

from lego_sorter.cell.geometry import Array
from lego_sorter.sim.scenes.scene import PITCH, STUD_DIAMETER, STUD_HEIGHT, Brick

WALL = 0.0013  # metres
TUBE_DIAMETER = 0.0065
STUD_SIDES, CYLINDER_SIDES = 12, 48
STUD_BEVEL = 0.0005  # stands for the rounded rim, which catches the light
ROLL_DEG = {"upright": 0, "on_side": 90, "upside_down": 180}


def brick_triangles(brick: Brick) -> Array:
    """Triangles (n, 3, 3), anticlockwise from outside, about the centre of `brick.extent`."""
    length, width, height = brick.body
    pitch, wall, stud = (size * brick.scale for size in (PITCH, WALL, STUD_HEIGHT))
    inside = height - wall
    parts = [_prism(_rectangle(0, 0, length, width), inside, height)]
    for side in (-0.5, 0.5):
        parts.append(_prism(_rectangle(side * (length - wall), 0, wall, width), 0, inside))
        parts.append(_prism(_rectangle(0, side * (width - wall), length, wall), 0, inside))
    along, across = (_stud_offsets(count, pitch) for count in brick.studs)
    diameter = STUD_DIAMETER * brick.scale
    for x, y in product(along, across):
        rim = _circle(x, y, diameter)
        top = _circle(x, y, diameter - 2 * STUD_BEVEL)
        shoulder = height + stud - STUD_BEVEL
        parts.append(_solid((rim, height), (rim, shoulder), (top, height + stud)))
    if brick.lying == "upside_down":
        for x, y in product(along[1:] - pitch / 2, across[1:] - pitch / 2):
            parts.append(_prism(_circle(x, y, TUBE_DIAMETER * brick.scale), 0, inside))
    middle = height / 2 if brick.lying == "upright" else (height + stud) / 2
    roll = Rotation.from_euler("x", ROLL_DEG[brick.lying], degrees=True).as_matrix()
    return (np.concatenate(parts) - (0, 0, middle)) @ roll.T


def cylinder_triangles(diameter: float, height: float) -> Array:
    """Triangles (n, 3, 3) of a cylinder on its end, about its centre."""
    return _prism(_circle(0, 0, diameter, CYLINDER_SIDES), -height / 2, height / 2)


def _stud_offsets(count: int, pitch: float) -> Array:
    return (np.arange(count) - (count - 1) / 2) * pitch


def _rectangle(x: float, y: float, length: float, width: float) -> Array:
    return np.array([[1, 1], [-1, 1], [-1, -1], [1, -1]]) * (length / 2, width / 2) + (x, y)


def _circle(x: float, y: float, diameter: float, sides: int = STUD_SIDES) -> Array:
    angles = np.linspace(0, 2 * np.pi, sides, endpoint=False)
    return np.column_stack([np.cos(angles), np.sin(angles)]) * diameter / 2 + (x, y)


def _prism(polygon: Array, bottom: float, top: float) -> Array:
    return _solid((polygon, bottom), (polygon, top))


def _solid(*layers: tuple[Array, float]) -> Array:
    """A closed skin over convex polygons of equally many corners, each at its height."""
    rings = [np.column_stack([polygon, np.full(len(polygon), z)]) for polygon, z in layers]
    triangles = []
    for low, high in pairwise(rings):
        for i in range(len(low)):
            triangles += [(low[i - 1], low[i], high[i]), (low[i - 1], high[i], high[i - 1])]
    low, high = rings[0], rings[-1]
    for i in range(2, len(low)):
        triangles += [(high[0], high[i - 1], high[i]), (low[0], low[i], low[i - 1])]
    return np.array(triangles)

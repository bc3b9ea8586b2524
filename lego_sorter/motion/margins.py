"""Margins that follow from a cell's stated errors. Metres, in the base frame.

Each error is a bound along or about one axis, and a margin is the sum of their worst effects.
"""

import numpy as np
import shapely
from numpy.typing import ArrayLike

from lego_sorter.cell.cell import Cell
from lego_sorter.cell.geometry import Array
from lego_sorter.motion.kinematics import Kinematics
from lego_sorter.motion.look_pose import look_pose

TRACKING = 0.0004  # by which the fingers may stray from where they were sent
OUTLINE_ERROR = 0.001  # of a measured footprint
HEIGHT_ERROR = 0.0025  # of a measured height
MIN_GRIP = 0.001  # of an object's side, that the pads need to hold it


def table_error(cell: Cell, points: ArrayLike) -> Array:
    """How far the table may be from `cell.touch_height`, at points (..., 2)."""
    offsets = np.abs(np.asarray(points) - cell.table.work_area.centre)
    return cell.accuracy.height + cell.accuracy.tilt * offsets.sum(axis=-1)


def least_tip_height(cell: Cell, points: ArrayLike) -> Array:
    """The lowest z of the tool, at points (..., 2), at which shut fingers cannot hit the table."""
    return cell.touch_height(points) + table_error(cell, points) + TRACKING


def thinnest_at(cell: Cell, points: ArrayLike, width: float = 0.0) -> Array:
    """The thinnest object that jaws `width` apart are sure to catch, at points (..., 2)."""
    return 2 * table_error(cell, points) + TRACKING + cell.gripper.rise_at(width) + MIN_GRIP


def thinnest(cell: Cell) -> float:
    """The thinnest narrow object that the jaws are sure to catch anywhere in the work area."""
    return float(thinnest_at(cell, cell.table.work_area.corners).max())


class SideMargins:
    """How far from its measured place an object's edge may be, as the fingers meet it."""

    def __init__(self, cell: Cell) -> None:
        self._cell = cell
        camera = cell.camera.base_from_camera(Kinematics(cell).base_from_flange(look_pose(cell)))
        self._lens, self._axes = camera[:3, 3], camera[:3, :3].T
        corners, turns = cell.table.work_area.corners, np.radians(np.arange(0, 180, 15))
        self.widest = float(max(self.along(corner, turns).max() for corner in corners))

    def along(self, point: ArrayLike, yaws: Array) -> Array:
        """The margin at a point (2,) of the table, in the directions `yaws` (n,), in radians."""
        accuracy = self._cell.accuracy
        ray = np.append(point, self._cell.table.height) - self._lens
        off_axis = ray - (ray @ self._axes[2]) * self._axes[2]
        # How each error at its bound moves the ray's end, before it slides back on to the table.
        shifts = np.vstack(
            [
                accuracy.camera_position * self._axes,
                accuracy.camera_angle * np.cross(self._axes, ray),
                accuracy.focal_length * off_axis,
                np.array([0, 0, table_error(self._cell, point)]),
            ]
        )
        on_table = shifts[:, :2] - shifts[:, 2:] * ray[:2] / ray[2]
        directions = np.array([np.cos(yaws), np.sin(yaws)])
        return np.abs(on_table @ directions).sum(axis=0) + OUTLINE_ERROR

    def hidden_by(self, footprint: Array, height: float) -> shapely.Geometry:
        """The part of the table that an object stands on or hides from the lens, with a margin."""
        above = self._lens[2] - self._cell.table.height
        top = self._lens[:2] + (footprint - self._lens[:2]) * above / (above - height)
        return shapely.multipoints(np.vstack([footprint, top])).convex_hull.buffer(self.widest)

"""Where to let go above a bin, and how much a bin holds."""

import numpy as np

from lego_sorter.cell.cell import Cell
from lego_sorter.cell.geometry import Array, Box, about_z, pointing_down
from lego_sorter.cell.layout import BIN_WALL, Bin

DROP_HEIGHT = 0.018  # metres from the rim up to the fingertips
WALL_ROOM = 0.008  # between a falling object and a wall
PACKING = 0.3  # the share of a bin that dropped bricks fill before their heap tops the rim
YAWS = np.radians(np.arange(0, 360, 15))
# Steps of an additive sequence that covers a square evenly however soon it is cut short.
SPREAD_STEP = np.array([0.7548776662, 0.5698402910])


def capacity(container: Bin) -> float:
    """What a bin holds, in m³ of objects' bounding boxes."""
    inside = np.subtract(container.size, 2 * BIN_WALL)
    return float(PACKING * inside.prod() * (container.height - BIN_WALL))


def drop_poses(cell: Cell, index: int, carried: Box, already_in: int) -> Array:
    """Tool poses (n, 4, 4) from which `carried` falls into a bin; none if it is too big.

    Each drop has its own spot, because drops on one spot build a tower above the rim.
    """
    container = cell.bins[index]
    bin_yaw = np.radians(container.yaw_deg)
    spot = 2 * ((0.5 + already_in * SPREAD_STEP) % 1) - 1
    height = cell.table.height + container.height + DROP_HEIGHT
    poses = []
    for yaw in YAWS:
        extent = np.abs(about_z(yaw)[:2, :2]) @ carried.size[:2]
        room = (np.array(container.size) - extent) / 2 - BIN_WALL - WALL_ROOM
        if (room >= 0).all():
            x, y = container.centre + about_z(bin_yaw)[:2, :2] @ (spot * room)
            poses.append(pointing_down((x, y, height), bin_yaw + yaw))
    return np.array(poses).reshape(-1, 4, 4)

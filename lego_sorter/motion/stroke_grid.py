"""The table on a coarse grid, turned so that strokes in one direction run along its rows."""

from dataclasses import dataclass

import cv2
import numpy as np
from typing_extensions import Self

from lego_sorter.cell.geometry import Array, about_z
from lego_sorter.cell.height_map import NOBODY, UNSEEN_CEILING
from lego_sorter.cell.layout import Area
from lego_sorter.motion.occupancy import Occupancy

PITCH = 0.003  # metres


@dataclass(frozen=True, eq=False)
class StrokeGrid:
    """Masks are float32, so that they can be summed. Lengths are metres."""

    turn: Array  # 2 × 2: its axes in the base frame
    corner: Array  # of its first cell, along those
    taken: Array  # not known to be bare
    loose: Array  # pieces
    wanted: Array  # those that are to be raked
    fixed: Array  # never to be touched
    ceiling: Array
    relief: Array  # the ceiling, where that was measured
    depth: Array  # in the work area; negative outside it

    @classmethod
    def of(
        cls, occupancy: Occupancy, chosen: Array, area: Area, direction: float, around: Array
    ) -> Self:
        """It covers the `chosen` points, and `around` (2, 2) more before and after them."""
        turn = about_z(direction)[:2, :2]
        local = occupancy.points @ turn
        corner, far = local[chosen].min(axis=0) - around[0], local[chosen].max(axis=0) + around[1]
        size = np.ceil((far - corner) / PITCH).astype(int) + 1
        cells = np.rint((local - corner) / PITCH).astype(int)
        inside = ((cells >= 0) & (cells < size)).all(axis=1)

        def layer(where: Array, values: Array | float = 1.0) -> Array:
            grid, (x, y) = np.zeros(size[::-1], np.float32), cells[where & inside].T
            np.maximum.at(grid, (y, x), np.broadcast_to(values, where.shape)[where & inside])
            return cv2.morphologyEx(grid, cv2.MORPH_CLOSE, np.ones((3, 3)))  # the lattice's gaps

        # What is low and unseen may be the rim of the map, or a piece's own shadow.
        seen, nobodys = ~occupancy.unseen, occupancy.owners == NOBODY
        assumed = occupancy.unseen | occupancy.stirred
        assumed &= occupancy.ceilings <= UNSEEN_CEILING + 1e-6
        places = (corner + np.indices(size).T * PITCH) @ turn.T
        return cls(
            turn,
            corner,
            taken=layer(inside),
            loose=layer(seen & ~nobodys),
            wanted=layer(chosen),
            fixed=layer(seen & nobodys & ~occupancy.stirred),
            ceiling=layer(inside, occupancy.ceilings),
            relief=layer(~assumed, occupancy.ceilings),
            depth=area.depth_of(places),
        )

    @property
    def yaw(self) -> float:
        """Of its rows, in radians."""
        return float(np.arctan2(self.turn[1, 0], self.turn[0, 0]))

    def to_table(self, cells: Array) -> Array:
        return (self.corner + cells * PITCH) @ self.turn.T


def widened(values: Array, half: Array) -> Array:
    """The greatest value within `half` (along, across) of each cell, with the grid's rounding."""
    along, aside = np.floor(half / PITCH + 0.5 * (half > 0)).astype(int)
    return cv2.dilate(values.astype(np.float32), np.ones((2 * aside + 1, 2 * along + 1), np.uint8))


def across(values: Array, half: float) -> Array:
    """The sum within `half` to each side of each cell."""
    return cv2.boxFilter(values, -1, (1, 2 * round(half / PITCH) + 1), normalize=False)

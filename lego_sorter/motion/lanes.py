"""Where a rake can land in one direction, and how far and how low it may go. Metres."""

from collections.abc import Callable

import cv2
import numpy as np

from lego_sorter.cell.cell import Cell
from lego_sorter.cell.geometry import Array
from lego_sorter.motion.collision import MARGIN
from lego_sorter.motion.margins import TRACKING, SideMargins
from lego_sorter.motion.occupancy import HEADROOM
from lego_sorter.motion.pushes import SLACK
from lego_sorter.motion.stroke_grid import PITCH, StrokeGrid, across, widened

SURROUND = 0.03  # of the work area, on which the fingers may land
RUN_UP = 0.045  # from there to the first piece, at most
DRAG = 0.018  # to each side of a stroke: what lies this near goes along
WAKE = 0.036  # and what lies this near may be shoved aside
TRAIN = 0.075  # the longest row of pieces that stays ahead of the fingers
VEER = np.radians(18)  # by which what is shoved may leave the stroke's direction
GROWTH = 0.004  # by which pieces that lie deep may rear as they are ploughed, beyond the margins


class Lanes:
    """Arrays have a row for each place to land, and a column for each step from there."""

    def __init__(self, grid: StrokeGrid, cell: Cell, sides: SideMargins, steps: int) -> None:
        self.grid, self._cell, self._steps = grid, cell, steps
        self._margin = sides.widest + TRACKING
        width, thickness, length = cell.tool.finger
        self.finger = np.array([width / 2, thickness + cell.gripper.min_width / 2])
        self._pads, thickest = cell.tool.finger_root or (length, thickness)
        self._roots = np.array([width / 2, thickest])
        self.rows, self.first = np.nonzero(self._landings())

    def start_of(self, index: int) -> Array:
        return self.grid.to_table(np.array([self.first[index], self.rows[index]]))

    def on_the_way(self, values: Array) -> Array:
        """Those of the grid's values that each stroke passes over."""
        columns = self.first[:, None] + np.arange(self._steps + 1)
        return values[self.rows[:, None], columns.clip(max=values.shape[1] - 1)]

    def area_along(self, cells: Array) -> Callable[[Array, Array], Array]:
        """Gives the m² that each stroke's row counts, between two columns of the grid."""
        sums, limit = np.cumsum(cells, axis=1) * PITCH**2, cells.shape[1] - 1
        rows = self.rows
        return lambda begin, end: (
            sums[rows, end.clip(max=limit)] - sums[rows, begin.clip(max=limit)]
        )

    def deep(self) -> Array:
        """Where something may reach the fingers' roots."""
        return self.on_the_way(widened(self.grid.relief, self._roots)) > self._pads + SLACK

    def lifts(self, ploughing: bool) -> Array:
        """How high the tips must be for the body to pass, and for the roots to land."""
        tool, ceiling = self._cell.tool, self.grid.ceiling
        under = widened(ceiling, np.array(tool.body) / 2 + self._margin + 2 * MARGIN)
        lifts = self.on_the_way(under) + MARGIN + GROWTH * ploughing - tool.finger[2]
        roots = widened(ceiling, self._roots + self._margin)[self.rows, self.first]
        lifts[:, 0] = np.maximum(lifts[:, 0], roots + HEADROOM - self._pads)
        return lifts

    def safety(self, edge_room: float, drag: float) -> Callable[[int], tuple[Array, Array]]:
        """Gives whether strokes of so many steps keep their load in, and how long that load is.

        A heap goes along by `drag` times the share of it that is struck.
        """
        grid, rows, first = self.grid, self.rows, self.first
        limit = grid.depth.shape[1] - 1
        in_line = self.area_along(widened(grid.loose, self.finger * (0, 1)))
        hazards = self.area_along(widened(grid.fixed, np.array([0, WAKE + self._margin])))
        furthest = self._furthest(edge_room, drag)

        def safe(steps: int) -> tuple[Array, Array]:
            last = first + steps
            trains = np.minimum(in_line(first, last + round(TRAIN / PITCH)) / PITCH, TRAIN)
            front = last + np.rint((self.finger[0] + trains + edge_room) / PITCH).astype(int)
            inside = grid.depth[rows, front.clip(max=limit)] > 0
            inside &= (last <= furthest) & (front <= limit)
            return inside & (hazards(first, front) == 0), trains

        return safe

    def _landings(self) -> Array:
        """Where the fingers have bare table, just before what is to be raked."""
        grid, half = self.grid, RUN_UP / 2
        blocked = widened(grid.taken, self.finger + self._margin) > 0
        near = widened(grid.wanted, self.finger + np.array([half, 0]))
        ahead = np.roll(near, -round(half / PITCH), axis=1) > 0
        return ~blocked & np.roll(blocked, -1, axis=1) & ahead & (grid.depth > -SURROUND)

    def _furthest(self, edge_room: float, drag: float) -> Array:
        """The column that each stroke may reach before it shoves a heap too near the edge."""
        grid, area = self.grid, self._cell.table.work_area
        count, labels = cv2.connectedComponents((grid.loose > 0).view(np.uint8))
        rows, columns = np.nonzero(labels)
        heaps, places = labels[rows, columns], grid.to_table(np.column_stack([columns, rows]))
        ways = [area.way_out(places, grid.yaw + veer, edge_room) for veer in (-VEER, VEER)]
        room = np.full(count, np.inf)
        np.minimum.at(room, heaps, np.minimum(*ways) / PITCH)
        by_row = np.zeros((len(labels), count), np.float32)
        np.add.at(by_row, (rows, heaps), 1)
        carried = (drag * across(by_row, DRAG) / by_row.sum(axis=0).clip(1)).clip(1e-3, 1)
        travel = np.full(labels.shape, labels.size, np.float32)
        travel[rows, columns] = room[heaps] / carried[rows, heaps]
        travel = -widened(-travel, np.array([0, self.finger[1] + self._margin]))
        # The gaps between the pieces close before the furthest one moves.
        filled = np.cumsum(across(grid.loose, DRAG) / (2 * round(DRAG / PITCH) + 1), axis=1)
        ends = np.arange(labels.shape[1]) - filled + travel
        ends = np.minimum.accumulate(ends[:, ::-1], axis=1)[:, ::-1] + filled
        return ends[self.rows, self.first] - self.finger[0] / PITCH

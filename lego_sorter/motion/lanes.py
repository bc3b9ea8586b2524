"""Where a rake can land in one direction, and how far and how low it may go. Metres."""

from collections.abc import Callable

import numpy as np

from lego_sorter.cell.cell import Cell
from lego_sorter.cell.geometry import Array
from lego_sorter.motion.collision import MARGIN
from lego_sorter.motion.margins import TRACKING, SideMargins
from lego_sorter.motion.occupancy import HEADROOM, half_extents
from lego_sorter.motion.stroke_grid import PITCH, StrokeGrid, across, widened

SURROUND = 0.03  # of the work area, on which the fingers may land
RUN_UP = 0.045  # from there to the first piece, at most
DRAG = 0.018  # to each side of a stroke: what lies this near goes along
WAKE = 0.036  # and what lies this near may be shoved aside
TRAIN = 0.075  # the longest row of pieces that stays ahead of the fingers
VEER = np.radians(18)  # by which what is shoved may leave the stroke's direction
# What lies so far to the side of a stroke goes along by this share of its way.
FOLLOWING = ((0.035, 0.6), (0.055, 0.35), (0.075, 0.15))
JOSTLE = 0.005  # by which it may always move
OVERSTATED = 0.004  # by which a pile's ceiling lies above its pieces, at least as a rule
LONG_RUN_UP = 0.036  # of bare table before a pile, in which the fingers gather speed


class Lanes:
    """Arrays have a row for each place to land, and a column for each step from there."""

    def __init__(
        self, grid: StrokeGrid, cell: Cell, sides: SideMargins, steps: int, broadside: bool
    ) -> None:
        """`broadside`, the back of a finger leads, and the gripper's body is narrow."""
        self.grid, self._cell, self._steps, self.broadside = grid, cell, steps, broadside
        self._margin = sides.widest + TRACKING
        self._pads = cell.tool.finger_root[0] if cell.tool.finger_root else cell.tool.finger[2]
        self.finger, self._roots, self._body = half_extents(cell, cell.gripper.min_width, broadside)
        self.rows, self.first = np.nonzero(self._landings())

    def start_of(self, index: int | slice) -> Array:
        return self.grid.to_table(np.stack([self.first[index], self.rows[index]], axis=-1))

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
        """Where something may reach the fingers' roots, or be a ramp for what they drag."""
        near = widened(self.grid.relief, np.maximum(self._roots, (0, DRAG)))
        return self.on_the_way(near) > self._pads + OVERSTATED

    def lifts(self, rearing: float) -> Array:
        """How high the tips must be for the body to pass, and for the roots to land.

        What the stroke shifts may come to stand higher by `rearing`.
        """
        ceiling, half = self.grid.ceiling, self._body + self._margin + 2 * MARGIN
        shifted = widened(ceiling, np.array([half[0], WAKE])) + rearing
        under = np.maximum(widened(ceiling, half), shifted)
        lifts = self.on_the_way(under) + MARGIN - self._cell.tool.finger[2]
        roots = widened(ceiling, self._roots + self._margin)[self.rows, self.first]
        lifts[:, 0] = np.maximum(lifts[:, 0], roots + HEADROOM - self._pads)
        return lifts

    def safety(self, edge_room: float) -> Callable[[Array], tuple[Array, Array]]:
        """Gives whether strokes that shove for so many steps keep their load in, and its length."""
        grid, rows, first = self.grid, self.rows, self.first
        limit = grid.depth.shape[1] - 1
        in_line = self.area_along(widened(grid.loose, self.finger * (0, 1)))
        hazards = self.area_along(widened(grid.fixed, np.array([0, WAKE + self._margin])))
        furthest = self._furthest(edge_room)

        def safe(steps: Array) -> tuple[Array, Array]:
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
        nearest = ~blocked & np.roll(blocked, -1, axis=1) & ahead
        further = np.roll(nearest, -round(LONG_RUN_UP / PITCH), axis=1) & ~blocked
        return (nearest | further) & (grid.depth > -SURROUND)

    def _furthest(self, edge_room: float) -> Array:
        """The column that each stroke may reach before it shoves something too near the edge."""
        grid, area = self.grid, self._cell.table.work_area
        rows, columns = np.nonzero(grid.loose)
        places = grid.to_table(np.column_stack([columns, rows]))

        def room(margin: float, aside: float) -> Array:
            """The least way that what lies beside each cell has left to go, in steps."""
            ways = np.ones_like(grid.loose)
            veered = (area.way_out(places, grid.yaw + veer, margin) for veer in (-VEER, VEER))
            ways[rows, columns] = np.minimum(*veered).clip(max=1)
            return -widened(-ways, np.array([0, aside])) / PITCH

        travel = room(edge_room, self.finger[1] + self._margin)
        less = min(edge_room / 2, edge_room)
        for aside, share in FOLLOWING:
            travel = np.minimum(travel, (room(less, aside) + JOSTLE / PITCH) / share)
        # The gaps between the pieces close before the furthest one moves.
        filled = np.cumsum(across(grid.loose, DRAG) / (2 * round(DRAG / PITCH) + 1), axis=1)
        ends = np.arange(travel.shape[1]) - filled + travel
        ends = np.minimum.accumulate(ends[:, ::-1], axis=1)[:, ::-1] + filled
        return ends[self.rows, self.first] - self.finger[0] / PITCH

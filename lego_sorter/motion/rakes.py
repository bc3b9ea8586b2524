"""Rakes: long strokes of the closed fingers, which drag part of a pile out on to bare table.

A pile is no rigid thing, so they are planned on a coarse grid of what lies where. Metres and
radians. Within a stroke's grid, columns run along it.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from lego_sorter.cell.cell import Cell
from lego_sorter.cell.geometry import Array, about_z, rectangle
from lego_sorter.cell.height_map import NOBODY
from lego_sorter.motion.collision import MARGIN
from lego_sorter.motion.margins import TRACKING, SideMargins, least_tip_height
from lego_sorter.motion.occupancy import HEADROOM, Occupancy
from lego_sorter.motion.pushes import RAKE_SPEED, Push

PITCH = 0.003
DIRECTIONS = np.radians(np.arange(0, 360, 22.5))
LENGTHS = np.arange(0.06, 0.241, 0.03)
SURROUND = 0.03  # of the work area, on which the fingers may land
DRAG = 0.018  # to each side of a stroke: what lies this near goes along
WAKE = 0.036  # and what lies this near may be shoved aside
TRAIN = 0.06  # the longest row of pieces that stays ahead of the fingers
EDGE_ROOM = 0.025  # between the front of that row and the edge of the work area
RUN_UP = 0.045  # from where the fingers land to the first piece, at most
BEST_LOAD = 0.003  # m²: about eight bricks. More stays a heap, in another place.
LEAST_LOAD = 0.0001
GROWTH = 0.002  # by which pieces may climb on each other, beyond the margins
SKIM_COST = 60.0  # a metre of the fingertips' height: they then pass over what lies lowest
BITE = 0.012  # by which a ceiling tops lifted fingers that are sure to meet something
SECONDS_TO_LAND = 0.9
TRIED = 6  # strokes that are offered, for a route


@dataclass(frozen=True, eq=False)
class _Layers:
    """The table on a grid. Masks are float32, so that they can be summed."""

    taken: Array  # not known to be bare
    loose: Array  # pieces
    wanted: Array  # those that are to be raked
    fixed: Array  # never to be touched
    ceiling: Array
    depth: Array  # in the work area; negative outside it


def rake_options(
    occupancy: Occupancy,
    wanted: Collection[int],
    cell: Cell,
    sides: SideMargins,
    futile: Sequence[Push] = (),
) -> list[Push]:
    """The strokes that free the most of the `wanted` objects for their time, the best first.

    None is like one of the `futile` strokes.
    """
    chosen = np.isin(occupancy.owners, list(wanted)) & ~occupancy.unseen
    if not chosen.any():
        return []
    scored = [
        found
        for direction in DIRECTIONS
        for found in _Grid(occupancy, chosen, cell, sides, direction).best_strokes()
        if not any(found[1].is_like(other) for other in futile)
    ]
    return [push for _, push in sorted(scored, key=lambda pair: -pair[0])[:TRIED]]


class _Grid:
    """The table, turned so that strokes in one direction run along its rows."""

    def __init__(
        self, occupancy: Occupancy, chosen: Array, cell: Cell, sides: SideMargins, direction: float
    ) -> None:
        self._cell, self._turn = cell, about_z(direction)[:2, :2]
        self._margin = sides.widest + TRACKING
        self._body_margin = sides.widest + 2 * MARGIN
        local, reach = occupancy.points @ self._turn, max(cell.tool.body) / 2 + self._body_margin
        self._low = local[chosen].min(axis=0) - reach
        high = local[chosen].max(axis=0) + np.array([reach + 2 * TRAIN, reach])
        self._shape = tuple(np.ceil((high - self._low) / PITCH).astype(int)[::-1] + 1)
        cells = np.rint((local - self._low) / PITCH).astype(int)
        inside = ((cells >= 0) & (cells < self._shape[::-1])).all(axis=1)

        def layer(where: Array, values: Array | float = 1.0) -> Array:
            grid, (x, y) = np.zeros(self._shape, np.float32), cells[where & inside].T
            np.maximum.at(grid, (y, x), np.broadcast_to(values, where.shape)[where & inside])
            return cv2.morphologyEx(grid, cv2.MORPH_CLOSE, np.ones((3, 3)))  # the lattice's gaps

        fixed, everywhere = (occupancy.owners == NOBODY) & ~occupancy.stirred, np.ones_like(chosen)
        places = self._to_table(np.moveaxis(np.indices(self._shape)[::-1], 0, -1))
        self._layers = _Layers(
            taken=layer(everywhere),
            loose=layer(~fixed & ~occupancy.unseen),
            wanted=layer(chosen),
            # What is low and unseen may be the rim of the map, or a piece's own shadow.
            fixed=layer(fixed & ~occupancy.unseen),
            ceiling=layer(everywhere, occupancy.ceilings),
            depth=cell.table.work_area.depth_of(places),
        )

    def best_strokes(self) -> Iterator[tuple[float, Push]]:
        """The best one of each length, with its score."""
        layers, tool = self._layers, self._cell.tool
        finger = np.array([tool.finger[0] / 2, tool.finger[1] + self._cell.gripper.min_width / 2])
        rows, first = np.nonzero(self._landings(finger))
        if not len(rows):
            return
        limit = self._shape[1] - 1

        def along(values: Array) -> Callable[[Array, Array], Array]:
            sums = np.cumsum(values, axis=1)
            return lambda begin, end: sums[rows, end.clip(max=limit)] - sums[rows, begin]

        wanted, loose = (along(_across(each, DRAG)) for each in (layers.wanted, layers.loose))
        crowd, hazards = along(_across(layers.loose, WAKE)), along(self._hazards())
        in_line = along(_widened(layers.loose, finger * (0, 1)))
        lifts = self._lifts(finger, rows, first)
        tops = _so_far(_widened(layers.ceiling * layers.wanted, finger * (0, 1)), rows, first)
        for length in LENGTHS:
            steps = round(length / PITCH)
            last, lift = (first + steps).clip(max=limit), lifts[:, steps]
            far = last + round(TRAIN / PITCH)
            train = np.minimum(in_line(first, far) * PITCH, TRAIN)
            front = last + np.rint((finger[0] + train + EDGE_ROOM) / PITCH).astype(int)
            load, others = wanted(first, last) * PITCH**2, loose(first, last) * PITCH**2
            usable = (front <= limit) & (hazards(first, front) == 0) & (load > LEAST_LOAD)
            usable &= (layers.depth[rows, front.clip(max=limit)] > 0) & (
                layers.depth[rows, last] > WAKE
            )
            usable &= (lift == 0) | (tops[:, steps] > lift + BITE)
            # The load must end clear of the rest, or it has only been pressed into that.
            jam = crowd(np.maximum(last - round(DRAG / PITCH), first), far) * PITCH**2
            worth = np.minimum(load, BEST_LOAD) / (BEST_LOAD + 2 * jam + others - load)
            scores = (
                usable * worth / (1 + SKIM_COST * lift) / (SECONDS_TO_LAND + length / RAKE_SPEED)
            )
            if scores[best := scores.argmax()] > 0:
                start = self._to_table(np.array([first[best], rows[best]]))
                yield float(scores[best]), self._stroke(start, length, lift[best], train[best])

    def _landings(self, finger: Array) -> Array:
        """Where fingers of these half extents have bare table, just before what is to be raked."""
        layers = self._layers
        blocked = _widened(layers.taken, finger + self._margin) > 0
        run_up = np.ones((1, round(RUN_UP / PITCH)))
        ahead = cv2.dilate(_widened(layers.wanted, finger), run_up, anchor=(0, 0)) > 0
        return ~blocked & np.roll(blocked, -1, axis=1) & ahead & (layers.depth > -SURROUND)

    def _lifts(self, finger: Array, rows: Array, first: Array) -> Array:
        """How high (strokes, steps) the tips must stay, for the gripper to clear the pile."""
        ceiling, tool = self._layers.ceiling, self._cell.tool
        above, thickest = tool.finger_root or (tool.finger[2], tool.finger[1])
        roots = _widened(ceiling, np.array([finger[0], thickest]) + self._margin) - above
        body = _widened(ceiling, np.array(tool.body) / 2 + self._body_margin) - tool.finger[2]
        lifts = np.maximum(_so_far(body, rows, first) + MARGIN + GROWTH, roots[rows, first, None])
        return (lifts + HEADROOM).clip(0)

    def _hazards(self) -> Array:
        """Where a stroke would shove a piece into what is fixed, or over the work area's edge."""
        layers = self._layers
        inwards = np.gradient(layers.depth, PITCH, axis=1) > 0.5
        at_edge = (layers.loose > 0) & (layers.depth < EDGE_ROOM) & ~inwards
        near = _widened(at_edge.astype(np.float32), np.array([0, DRAG]))
        return near + _widened(layers.fixed, np.array([0, WAKE + self._margin]))

    def _stroke(self, start: Array, length: float, lift: float, train: float) -> Push:
        stroke, direction = self._turn[:, 0] * length, np.arctan2(*self._turn[::-1, 0])
        height = float(least_tip_height(self._cell, [start, start + stroke]).max() + lift)
        reach = length + train + self._cell.tool.finger[0] / 2
        swept = rectangle(start + self._turn[:, 0] * reach / 2, (reach, 2 * DRAG), direction)
        return Push(start, stroke, height, False, swept, is_rake=True)

    def _to_table(self, cells: Array) -> Array:
        return (self._low + cells * PITCH) @ self._turn.T


def _widened(values: Array, half: Array) -> Array:
    """The greatest value within `half` (along, across) of each cell, the grid's rounding too."""
    along, across = np.floor(half / PITCH + 0.5 * (half > 0)).astype(int)
    return cv2.dilate(values, np.ones((2 * across + 1, 2 * along + 1), np.uint8))


def _across(values: Array, half: float) -> Array:
    return cv2.boxFilter(values, -1, (1, 2 * round(half / PITCH) + 1), normalize=False)


def _so_far(values: Array, rows: Array, first: Array) -> Array:
    """The greatest value (strokes, steps) that each stroke has met, up to each of its steps."""
    columns = first[:, None] + np.arange(round(LENGTHS[-1] / PITCH) + 1)
    return np.maximum.accumulate(values[rows[:, None], columns.clip(max=values.shape[1] - 1)], 1)

"""Rakes: long strokes of the closed fingers, which drag part of a pile out on to bare table.

A pile is no rigid thing, so they are planned on a coarse grid of what lies where. Metres and
radians. In a stroke's grid it runs along a row.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from enum import Enum, auto

import numpy as np

from lego_sorter.cell.cell import Cell
from lego_sorter.cell.geometry import Array, rectangle
from lego_sorter.motion.collision import MARGIN
from lego_sorter.motion.margins import TRACKING, SideMargins, least_tip_height
from lego_sorter.motion.occupancy import HEADROOM, Occupancy
from lego_sorter.motion.pushes import SLACK, Push
from lego_sorter.motion.stroke_grid import PITCH, StrokeGrid, across, so_far, widened

DIRECTIONS = np.radians(np.arange(0, 360, 22.5))
LENGTHS = np.arange(0.06, 0.241, 0.03)
SURROUND = 0.03  # of the work area, on which the fingers may land
RUN_UP = 0.045  # from there to the first piece, at most
DRAG = 0.018  # to each side of a stroke: what lies this near goes along
WAKE = 0.036  # and what lies this near may be shoved aside
TRAIN = 0.075  # the longest row of pieces that stays ahead of the fingers
EDGE_ROOM = 0.025  # between the front of that row and the edge of the work area
GROWTH = 0.005  # by which pieces that lie deep may climb as they are ploughed, beyond the margins
# The best load is five bricks, in m², or this share of a pile. More stays a heap, in another place.
BEST_LOAD, BEST_SHARE = 0.002, 0.25
LEAST_SHARE = 0.4  # of the best load, that is worth a stroke while there may be a better way
MOST_JAM = 0.5  # of a load, that may lie where it ends
# In m/s. What is shed at speed slides on, and so spreads. But a piece that leans can wedge under a
# finger's root or a lifted tip, with a force that grows with the speed.
LOW_SPEED, DEEP_SPEED, SKIM_SPEED = 0.45, 0.11, 0.04
CLIMB = 0.06  # lifted tips rise by this share of their way, and so leave a top that they graze
SECONDS_TO_LAND = 1.2
TRIED = 6  # strokes that are offered, for a route


class Effort(Enum):
    """What a stroke must achieve, the best first."""

    CLEAN = auto()  # it leaves a fair load clear of the rest
    SKIM = auto()  # it takes one off a pile that the body clears only with the tips lifted
    ANY = auto()


def rake_options(
    occupancy: Occupancy,
    wanted: Collection[int],
    cell: Cell,
    sides: SideMargins,
    futile: Sequence[Push] = (),
    made: Sequence[Push] = (),
    effort: Effort = Effort.CLEAN,
) -> list[Push]:
    """The strokes that free the most of the `wanted` objects for their time, the best first.

    None is like one of the `futile` strokes, nor ends where those `made` since the look did.
    """
    if made:
        occupancy = occupancy.with_loose(np.vstack(list(map(_deposit, made))))
    chosen = np.isin(occupancy.owners, list(wanted)) & ~occupancy.unseen & ~occupancy.stirred
    if not chosen.any():
        return []
    reach = max(cell.tool.body) / 2 + sides.widest + 2 * MARGIN
    around = np.array([(reach + TRAIN, reach), (reach + 2 * TRAIN, reach)])
    scored: list[tuple[float, Push]] = []
    for direction in DIRECTIONS:
        grid = StrokeGrid.of(occupancy, chosen, cell.table.work_area, direction, around)
        scored += _Strokes(grid, cell, sides).best(effort)
    ranked = [push for _, push in sorted(scored, key=lambda pair: -pair[0])]
    return [push for push in ranked if not any(map(push.is_like, futile))][:TRIED]


class _Strokes:
    """Every stroke in one direction: arrays have an entry for each place at which one can land."""

    def __init__(self, grid: StrokeGrid, cell: Cell, sides: SideMargins) -> None:
        self._grid, self._cell = grid, cell
        self._margin = sides.widest + TRACKING
        width, thickness, _ = cell.tool.finger
        self._finger = np.array([width / 2, thickness + cell.gripper.min_width / 2])
        self._rows, self._first = np.nonzero(self._landings())

    def best(self, effort: Effort) -> Iterator[tuple[float, Push]]:
        """The best one of each length, with its score."""
        grid, first = self._grid, self._first
        if not len(first):
            return
        best_load = max(BEST_LOAD, BEST_SHARE * grid.wanted.sum() * PITCH**2)
        least = LEAST_SHARE * min(best_load, grid.wanted.sum() * PITCH**2 / 2)
        wanted, loose = (self._area_along(across(each, DRAG)) for each in (grid.wanted, grid.loose))
        crowd = self._area_along(across(grid.loose, WAKE))
        safe = self._safety()
        all_lifts, all_speeds = self._lifts_and_speeds()
        for length in LENGTHS:
            steps = round(length / PITCH)
            last, lifts, speeds = first + steps, all_lifts[:, steps], all_speeds[:, steps]
            load, moved = wanted(first, last), loose(first, last)
            # The load must end clear of the rest, or it has only been pressed into that.
            jam = crowd(last - round(DRAG / PITCH), last + round(TRAIN / PITCH))
            usable, trains = safe(last)
            usable &= {
                Effort.CLEAN: (lifts == 0) & (load > least) & (jam < MOST_JAM * load),
                Effort.SKIM: (lifts > 0) & (load > least),
                Effort.ANY: (lifts == 0) & (load > 0),
            }[effort]
            waste = 2 * jam + moved - load + 0.7 * (moved - best_load).clip(0) * (lifts == 0)
            freed = np.minimum(load, best_load * (1 + (lifts > 0))) / (best_load + waste)
            scores = usable * freed / (SECONDS_TO_LAND + length / np.maximum(speeds, DEEP_SPEED))
            if scores[k := int(scores.argmax())] > 0:
                yield float(scores[k]), self._stroke(k, length, lifts[k], trains[k], speeds[k])

    def _landings(self) -> Array:
        """Where the fingers have bare table, just before what is to be raked."""
        grid = self._grid
        blocked = widened(grid.taken, self._finger + self._margin) > 0
        half = RUN_UP / 2
        ahead = (
            np.roll(
                widened(grid.wanted, self._finger + np.array([half, 0])), -round(half / PITCH), 1
            )
            > 0
        )
        return ~blocked & np.roll(blocked, -1, axis=1) & ahead & (grid.depth > -SURROUND)

    def _area_along(self, cells: Array) -> Callable[[Array, Array], Array]:
        """Gives the m² that each stroke's row counts, between two columns."""
        sums, limit = np.cumsum(cells, axis=1) * PITCH**2, cells.shape[1] - 1
        rows = self._rows
        return lambda begin, end: (
            sums[rows, end.clip(max=limit)] - sums[rows, begin.clip(max=limit)]
        )

    def _safety(self) -> Callable[[Array], tuple[Array, Array]]:
        """Gives whether each stroke to a column keeps its load in, and how long that load is."""
        grid, rows, first = self._grid, self._rows, self._first
        limit = grid.depth.shape[1] - 1
        in_line = self._area_along(widened(grid.loose, self._finger * (0, 1)))
        inwards, loose = np.gradient(grid.depth, PITCH, axis=1), grid.loose > 0
        beside = loose & (grid.depth < EDGE_ROOM) & (inwards < 0.5)
        ahead = loose & (grid.depth < WAKE) & (inwards < -0.3)  # a pile goes along as a whole
        hazards = self._area_along(
            widened(beside, np.array([0, WAKE]))
            + widened(ahead, np.array([WAKE, 2 * WAKE]))
            + widened(grid.fixed, np.array([0, WAKE + self._margin]))
        )

        def safe(last: Array) -> tuple[Array, Array]:
            trains = np.minimum(in_line(first, last + round(TRAIN / PITCH)) / PITCH, TRAIN)
            front = last + np.rint((self._finger[0] + trains + EDGE_ROOM) / PITCH).astype(int)
            inside = grid.depth[rows, front.clip(max=limit)] > 0
            inside &= (grid.depth[rows, last.clip(max=limit)] > WAKE) & (front <= limit)
            return inside & (hazards(first, front) == 0), trains

        return safe

    def _lifts_and_speeds(self) -> tuple[Array, Array]:
        """Up to each step (strokes, steps): how high the tips must stay, and how fast they go."""
        ceiling, tool, steps = self._grid.ceiling, self._cell.tool, round(LENGTHS[-1] / PITCH)
        pads, thickest = tool.finger_root or (tool.finger[2], tool.finger[1])
        lane, body = (
            so_far(widened(ceiling, half), self._rows, self._first, steps)
            for half in (np.array([0, DRAG]), np.array(tool.body) / 2 + self._margin + 2 * MARGIN)
        )
        deep = lane > pads + SLACK + 1e-6
        roots = widened(ceiling, np.array([self._finger[0], thickest]) + self._margin)
        over_roots = roots[self._rows, self._first, None] - pads
        lifts = (
            np.maximum(body + MARGIN + GROWTH * deep - tool.finger[2], over_roots) + HEADROOM
        ).clip(0)
        return lifts, np.where(lifts > 0, SKIM_SPEED, np.where(deep, DEEP_SPEED, LOW_SPEED))

    def _stroke(self, index: int, length: float, lift: float, train: float, speed: float) -> Push:
        start = self._grid.to_table(np.array([self._first[index], self._rows[index]]))
        forward = self._grid.turn[:, 0]
        height = least_tip_height(self._cell, [start, start + length * forward]).max() + lift
        reach = length + train + self._finger[0]
        swept = rectangle(
            start + forward * reach / 2, (reach, 2 * DRAG), np.arctan2(*forward[::-1])
        )
        rise = CLIMB * length if lift > 0 else 0.0
        return Push(start, length * forward, float(height), False, swept, float(speed), True, rise)


def _deposit(push: Push) -> Array:
    """Points on the patch where a stroke leaves its load."""
    ahead = push.stroke / np.hypot(*push.stroke)
    offsets = np.mgrid[-DRAG:DRAG:PITCH, -DRAG:DRAG:PITCH].reshape(2, -1).T
    return push.start + push.stroke + DRAG * ahead + offsets

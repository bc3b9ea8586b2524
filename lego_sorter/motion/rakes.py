"""Rakes: long strokes of the closed fingers, which drag part of a pile out on to bare table.

A pile is no rigid thing, so they are planned on a coarse grid of what lies where. Metres and
radians. Within a stroke's grid, columns run along it.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto

import cv2
import numpy as np

from lego_sorter.cell.cell import Cell
from lego_sorter.cell.geometry import Array, about_z, rectangle
from lego_sorter.cell.height_map import NOBODY
from lego_sorter.motion.collision import MARGIN
from lego_sorter.motion.margins import TRACKING, SideMargins, least_tip_height
from lego_sorter.motion.occupancy import HEADROOM, Occupancy
from lego_sorter.motion.pushes import SLACK, Push

PITCH = 0.003
DIRECTIONS = np.radians(np.arange(0, 360, 22.5))
LENGTHS = np.arange(0.06, 0.241, 0.03)
SURROUND = 0.03  # of the work area, on which the fingers may land
DRAG = 0.018  # to each side of a stroke: what lies this near goes along
WAKE = 0.036  # and what lies this near may be shoved aside
TRAIN = 0.075  # the longest row of pieces that stays ahead of the fingers
EDGE_ROOM = 0.025  # between the front of that row and the edge of the work area
RUN_UP = 0.045  # from where the fingers land to the first piece, at most
OVERLOAD = 0.35  # what each share of a load beyond the best takes away
BEST_LOAD = 0.002  # m²: about five bricks. More stays a heap, in another place.
LEAST_LOAD = 0.00005
GROWTH = 0.005  # by which pieces that lie deep may climb as they are ploughed, beyond the margins
BITE = 0.016  # below a peak's ceiling, at which lifted tips take its top piece, and no more
SECONDS_TO_LAND = 0.9
# In m/s. What is shed at speed slides on, and so spreads. But a piece that leans can wedge under a
# finger's root or a lifted tip, with a force that grows with the speed and the load.
LOW_SPEED, HIGH_SPEED = 0.45, 0.1
MOST_LOAD, MOST_JAM = 2.5, 0.5  # of BEST_LOAD in a high stroke, and of a load at the stroke's end
TRIED = 6  # strokes that are offered, for a route


class Effort(Enum):
    """What a stroke must achieve, the best first."""

    CLEAN = auto()  # it leaves a modest load clear of the rest
    SKIM = auto()  # with the tips lifted, it knocks off a peak that keeps the gripper's body away
    ANY = auto()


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
    made: Sequence[Push] = (),
    effort: Effort = Effort.CLEAN,
) -> list[Push]:
    """The strokes that free the most of the `wanted` objects for their time, the best first.

    None is like one of the `futile` strokes, nor ends where those `made` since the look did.
    """
    chosen = np.isin(occupancy.owners, list(wanted)) & ~occupancy.unseen
    if effort is Effort.SKIM:
        peak = occupancy.ceilings[chosen].max(initial=0) - BITE / 2
        chosen &= occupancy.ceilings > max(peak, cell.tool.finger[2] - MARGIN - HEADROOM - GROWTH)
    if not chosen.any():
        return []
    if made:
        occupancy = occupancy.with_loose(np.vstack([_deposit(push) for push in made]))
    chosen = np.append(chosen, np.zeros(len(occupancy.points) - len(chosen), bool))
    scored = [
        found
        for direction in DIRECTIONS
        for found in _Grid(occupancy, chosen, cell, sides, direction).best_strokes(effort)
        if not any(found[1].is_like(other) for other in futile)
    ]
    return [push for _, push in sorted(scored, key=lambda pair: -pair[0])[:TRIED]]


class _Grid:
    """The table, turned so that strokes in one direction run along its rows."""

    def __init__(
        self, occupancy: Occupancy, chosen: Array, cell: Cell, sides: SideMargins, direction: float
    ) -> None:
        self._cell, self._turn = cell, about_z(direction)[:2, :2]
        self._peak = float(occupancy.ceilings[chosen].max())
        self._margin = sides.widest + TRACKING
        self._body_margin = sides.widest + 2 * MARGIN
        local, reach = occupancy.points @ self._turn, max(cell.tool.body) / 2 + self._body_margin
        self._low = local[chosen].min(axis=0) - reach - (TRAIN, 0)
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
            loose=layer((occupancy.owners != NOBODY) & ~occupancy.unseen),
            wanted=layer(chosen),
            # What is low and unseen may be the rim of the map, or a piece's own shadow.
            fixed=layer(fixed & ~occupancy.unseen),
            ceiling=layer(everywhere, occupancy.ceilings),
            depth=cell.table.work_area.depth_of(places),
        )

    def best_strokes(self, effort: Effort) -> Iterator[tuple[float, Push]]:
        """The best one of each length, with its score."""
        layers, tool = self._layers, self._cell.tool
        finger = np.array([tool.finger[0] / 2, tool.finger[1] + self._cell.gripper.min_width / 2])
        rows, first = np.nonzero(self._landings(finger, effort))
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
        tops = _so_far(_widened(layers.ceiling * layers.wanted, finger * (0, 0.5)), rows, first)
        highest = _so_far(_widened(layers.ceiling, np.array([0, DRAG])), rows, first)
        pads = tool.finger_root[0] if tool.finger_root else tool.finger[2]
        for length in LENGTHS:
            steps = round(length / PITCH)
            last, lift = (first + steps).clip(max=limit), lifts[:, steps]
            if effort is Effort.SKIM:
                lift = np.maximum(lift, self._peak - BITE)
            far = last + round(TRAIN / PITCH)
            train = np.minimum(in_line(first, far) * PITCH, TRAIN)
            front = last + np.rint((finger[0] + train + EDGE_ROOM) / PITCH).astype(int)
            load, others = wanted(first, last) * PITCH**2, loose(first, last) * PITCH**2
            usable = (front <= limit) & (hazards(first, front) == 0) & (load > LEAST_LOAD)
            usable &= (layers.depth[rows, front.clip(max=limit)] > 0) & (
                layers.depth[rows, last] > WAKE
            )
            low = highest[:, steps] <= pads + SLACK + 1e-6
            if effort is not Effort.SKIM:
                lift = np.where(low, lift, lift + GROWTH)
            lift = lift.clip(0)
            speeds = np.where(low & (lift == 0), LOW_SPEED, HIGH_SPEED)
            usable &= tops[:, steps] > lift + BITE / 2 if effort is Effort.SKIM else lift == 0
            # The load must end clear of the rest, or it has only been pressed into that.
            jam = crowd(np.maximum(last - round(DRAG / PITCH), first), far) * PITCH**2
            if effort is Effort.CLEAN:
                usable &= (jam < MOST_JAM * load) & (low | (others < MOST_LOAD * BEST_LOAD))
            overload = OVERLOAD * (others - BEST_LOAD).clip(0)
            worth = np.minimum(load, BEST_LOAD) / (
                BEST_LOAD + 2 * jam + others - load + 2 * overload
            )
            if effort is Effort.SKIM:
                worth = load / BEST_LOAD
            scores = usable * worth / (SECONDS_TO_LAND + length / speeds)
            if scores[best := scores.argmax()] > 0:
                start = self._to_table(np.array([first[best], rows[best]]))
                yield (
                    float(scores[best]),
                    self._stroke(start, length, lift[best], train[best], speeds[best]),
                )

    def _landings(self, finger: Array, effort: Effort) -> Array:
        """Where fingers of these half extents have bare table, just before what is to be raked.

        To skim, they need only stop well above what lies there.
        """
        layers, taken = self._layers, self._layers.taken
        if effort is Effort.SKIM:
            clear = self._peak - BITE - MARGIN
            taken = ((layers.ceiling > clear) | (layers.fixed > 0)).astype(np.float32)
        blocked = _widened(taken, finger + self._margin) > 0
        run_up = np.ones((1, round(RUN_UP / PITCH)))
        ahead = cv2.dilate(_widened(layers.loose, finger), run_up, anchor=(0, 0)) > 0
        return ~blocked & np.roll(blocked, -1, axis=1) & ahead & (layers.depth > -SURROUND)

    def _lifts(self, finger: Array, rows: Array, first: Array) -> Array:
        """How high (strokes, steps) the tips must stay, for the gripper to clear the pile."""
        ceiling, tool = self._layers.ceiling, self._cell.tool
        above, thickest = tool.finger_root or (tool.finger[2], tool.finger[1])
        roots = _widened(ceiling, np.array([finger[0], thickest]) + self._margin) - above
        body = _widened(ceiling, np.array(tool.body) / 2 + self._body_margin) - tool.finger[2]
        lifts = _so_far(body, rows, first) + MARGIN + HEADROOM
        landing = roots[rows, first, None] + HEADROOM
        return np.where(landing > 0, np.maximum(lifts, landing), lifts)

    def _hazards(self) -> Array:
        """Where a stroke would shove a piece into what is fixed, or over the work area's edge."""
        layers = self._layers
        inwards, loose = np.gradient(layers.depth, PITCH, axis=1), layers.loose > 0
        beside = loose & (layers.depth < EDGE_ROOM) & (inwards < 0.5)
        ahead = loose & (layers.depth < WAKE) & (inwards < -0.3)  # a pile goes along as a whole
        near = _widened(beside.astype(np.float32), np.array([0, WAKE]))
        near += _widened(ahead.astype(np.float32), np.array([WAKE, 2 * WAKE]))
        return near + _widened(layers.fixed, np.array([0, WAKE + self._margin]))

    def _stroke(self, start: Array, length: float, lift: float, train: float, speed: float) -> Push:
        stroke, direction = self._turn[:, 0] * length, np.arctan2(*self._turn[::-1, 0])
        height = float(least_tip_height(self._cell, [start, start + stroke]).max() + lift)
        reach = length + train + self._cell.tool.finger[0] / 2
        swept = rectangle(start + self._turn[:, 0] * reach / 2, (reach, 2 * DRAG), direction)
        return Push(start, stroke, height, False, swept, float(speed), is_rake=True)

    def _to_table(self, cells: Array) -> Array:
        return (self._low + cells * PITCH) @ self._turn.T


def _deposit(push: Push) -> Array:
    """Points on the patch where a stroke leaves its load."""
    ahead = push.stroke / np.hypot(*push.stroke)
    offsets = np.mgrid[-DRAG:DRAG:PITCH, -DRAG:DRAG:PITCH].reshape(2, -1).T
    return push.start + push.stroke + DRAG * ahead + offsets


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

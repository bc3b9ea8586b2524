"""Rakes: strokes of the closed fingers, which drag part of a pile out on to bare table.

A pile is no rigid thing, so they are planned on a coarse grid of what lies where. Metres and
radians. In a stroke's grid it runs along a row.

A piece that rolls or rears under a level finger jams there like a sprag, with a force that has no
bound. It seldom does under one that climbs about as steeply as friction lets the piece lean. So
climbing strokes shove a pile's upper layers off, and level ones drag away what lies flat.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from enum import Enum, auto

import cv2
import numpy as np

from lego_sorter.cell.cell import Cell
from lego_sorter.cell.geometry import Array, rectangle
from lego_sorter.cell.layout import Area
from lego_sorter.motion.collision import MARGIN
from lego_sorter.motion.lanes import DRAG, TRAIN, WAKE, Lanes
from lego_sorter.motion.margins import SideMargins, least_tip_height
from lego_sorter.motion.occupancy import Occupancy
from lego_sorter.motion.pushes import Push
from lego_sorter.motion.stroke_grid import PITCH, StrokeGrid, across, widened

DIRECTIONS = np.radians(np.arange(0, 360, 22.5))
LENGTHS = np.array([0.04, 0.06, 0.08, 0.1, 0.125, 0.15, 0.18, 0.21, 0.25])
GRAZE = 0.003  # an outline is this generous, so fingers that go no deeper take nothing along
BITE = 0.005  # and from this deep they are likely to
SURFACE = 0.007  # by which a pile lies below its ceiling
BRICK = 0.01  # high
EDGE_ROOM = 0.027  # as a rule
# In m²: five bricks are the best load. More stays a heap, and from MOST_LOAD it climbs on itself.
BEST_LOAD, MOST_LOAD = 0.002, 0.0028
LEAST_LOAD = 0.0003  # m² that are worth a stroke while there may be a better way
# Crowding is the share of the table that is covered, in squares of these two sizes.
NEIGHBOURHOODS = 0.06, 0.16
OFF_THE_AREA = 0.35  # counts as so crowded
THINNER = 0.65  # a clean stroke leaves its load where crowding is less, by this factor
LEAST_CUT = 0.00004  # m², as a rule
# In m/s. What is shed at speed slides on, and so spreads. But at 0.45 a piece that is driven up a
# slope leaps as high as the gripper's body.
SPEED = 0.3
ACCELERATION = 3.0  # m/s², about, that the arm gives the fingers
TURNING = 1.3  # added to the cosine from the last heading: going back is worth a sixtieth
ABREAST = 0.6  # the least cosine between two climbing strokes of one look
THROW = 0.02  # by which a climbing stroke's load flies on
# More headroom under the body, for what a level stroke shifts and what a climbing one throws.
REARING, THROWN = 0.003, 0.005
SECONDS_TO_LAND = 1.2
# The share of their way by which the tips climb. At 0.5 they pass over a pile, whose flank is as
# steep. At 0.3 one stroke in 400 jams, and at 0.18 one in 50.
SKIM = 0.34
# A cut spreads a pile by the pile's mean depth around it, less this share of its own depth.
PLOUGHING = 0.8
TRIED = 6  # strokes that are offered, for a route

# For strokes of so many steps: each one's gain, the tips' lift at its end, and the steps for
# which it shoves.
Worth = Callable[[int], tuple[Array, Array, Array]]


class Effort(Enum):
    """The kinds of stroke, the best first."""

    CLEAN = auto()  # level, and leaves a fair load clear of the rest
    SKIM = auto()  # climbs, and shoves the upper layers off the lower
    TOPPLE = auto()  # climbs, and takes only the tip of a peak that bars deeper cuts
    ANY = auto()  # level, and moves something
    SPILL = auto()  # skims a pile at the edge, which a piece may then overhang

    @property
    def climb(self) -> float:
        """The share of their way by which the tips rise; 0 if they stay level."""
        return 0.0 if self in (Effort.CLEAN, Effort.ANY) else SKIM

    @property
    def edge_room(self) -> float:
        """Metres to keep between whatever is shoved and the edge of the work area."""
        return {Effort.ANY: 0.01, Effort.SPILL: -0.02}.get(self, EDGE_ROOM)

    @property
    def least_cut(self) -> float:
        """Of a pile's section, in m², that is worth a climbing stroke."""
        return 0.0 if self is Effort.TOPPLE else LEAST_CUT


def rake_options(
    occupancy: Occupancy,
    wanted: Collection[int],
    cell: Cell,
    sides: SideMargins,
    futile: Sequence[Push] = (),
    made: Sequence[Push] = (),
    effort: Effort = Effort.CLEAN,
    heading: Array | None = None,
) -> list[Push]:
    """The strokes that free the most of the `wanted` objects for their time, the best first.

    None is like one of the `futile` strokes, nor ends where those `made` since the look did.
    Climbing strokes keep to the `heading` (2,) of the last: from all sides they would only heap a
    pile up.
    """
    if made:
        occupancy = occupancy.with_loose(np.vstack(list(map(_deposit, made))))
    chosen = np.isin(occupancy.owners, list(wanted)) & ~occupancy.unseen & ~occupancy.stirred
    lowest = 2 * BRICK if effort.climb else 0
    if not (occupancy.ceilings[chosen] >= lowest).any():
        return []
    reach = max(cell.tool.body) / 2 + sides.widest + 2 * MARGIN
    around = np.array([(reach, reach), (LENGTHS[-1], reach)])
    scored: list[tuple[float, Push]] = []
    for direction in DIRECTIONS:
        favour = 1.0
        if effort.climb and heading is not None:
            cosine = np.cos(direction - np.arctan2(heading[1], heading[0]))
            favour = (TURNING + cosine) ** 2
            if cosine < ABREAST and any(push.rise for push in made):
                continue
        grid = StrokeGrid.of(occupancy, chosen, cell.table.work_area, direction, around)
        for broadside in (False,) if effort.climb else (False, True):
            lanes = Lanes(grid, cell, sides, round(LENGTHS[-1] / PITCH), broadside)
            scored += [(favour * score, push) for score, push in _best(lanes, cell, effort)]
    ranked = [push for _, push in sorted(scored, key=lambda pair: -pair[0])]
    return [push for push in ranked if not any(map(push.is_like, [*futile, *made]))][:TRIED]


def _best(lanes: Lanes, cell: Cell, effort: Effort) -> Iterator[tuple[float, Push]]:
    """The best stroke of each length, with its score."""
    if not len(lanes.first):
        return
    worth_of = _cuts(lanes, cell.table.work_area, effort) if effort.climb else _loads(lanes, effort)
    safe = lanes.safety(effort.edge_room)
    for length in LENGTHS:
        gains, lifts, shoving = worth_of(round(length / PITCH))
        usable, trains = safe(shoving)
        scores = usable * gains / (SECONDS_TO_LAND + length / SPEED)
        if scores[k := int(scores.argmax())] > 0:
            start, forward = lanes.start_of(k), lanes.grid.turn[:, 0]
            height = least_tip_height(cell, [start, start + length * forward]).max()
            reach = shoving[k] * PITCH + trains[k] + lanes.finger[0]
            swept = rectangle(start + forward * reach / 2, (reach, 2 * DRAG), lanes.grid.yaw)
            rise = min(lifts[k], effort.climb * length)
            height += lifts[k] - rise
            push = Push(
                start,
                length * forward,
                float(height),
                lanes.broadside,
                swept,
                SPEED,
                is_rake=True,
                rise=rise,
                climb=effort.climb,
            )
            yield float(scores[k]), push


def _loads(lanes: Lanes, effort: Effort) -> Worth:
    """Level strokes gain their load, times how much less crowded it ends."""
    grid, first = lanes.grid, lanes.first
    crowding = _crowding(grid)
    bite = BITE if effort is Effort.CLEAN else GRAZE
    bitten = widened(-widened(-grid.loose, np.full(2, bite)), lanes.finger * (1, 0.5))
    wanted, loose, crowded = (
        lanes.area_along(across(each, DRAG) * bitten)
        for each in (grid.wanted, grid.loose, grid.wanted * crowding)
    )
    in_the_way, ahead = lanes.area_along(across(grid.loose, WAKE)), round(DRAG / PITCH)
    level = ~np.maximum.accumulate(lanes.deep() | (lanes.lifts(REARING) > 0), axis=1)

    def worth(steps: int) -> tuple[Array, Array, Array]:
        last = first + steps
        load, moved = wanted(first, last), loose(first, last)
        before = crowded(first, last) / load.clip(1e-6)
        after = crowding[lanes.rows, (last + ahead).clip(max=crowding.shape[1] - 1)]
        # The load must end clear of the rest, or it has only been pressed into that.
        jam = in_the_way(last, last + ahead + round(TRAIN / 2 / PITCH))
        usable = level[:, steps] & (moved < MOST_LOAD)
        if effort is Effort.CLEAN:
            usable = usable & (load > LEAST_LOAD) & (after < THINNER * before)
        waste = 2 * jam + moved - load
        freed = np.minimum(load, BEST_LOAD) / (BEST_LOAD + waste)
        gains = usable * freed * (before - after).clip(0.01)
        return gains, np.zeros(len(first)), np.full(len(first), steps)

    return worth


def _cuts(lanes: Lanes, area: Area, effort: Effort) -> Worth:
    """Climbing strokes gain what they cut off a pile's section, where it lies deep."""
    grid = lanes.grid
    bitten = -widened(-grid.relief * grid.wanted, np.full(2, GRAZE))
    tops = lanes.on_the_way(bitten) - SURFACE
    side = round(NEIGHBOURHOODS[0] / PITCH) | 1
    depths = lanes.on_the_way(cv2.blur((grid.relief * grid.loose - SURFACE).clip(0), (side, side)))
    crowding = lanes.on_the_way(_crowding(grid))
    room = np.sqrt(area.way_out(lanes.start_of(slice(None)), grid.yaw, 0))
    climbed = effort.climb * PITCH * np.arange(tops.shape[1])
    # Each line is given by its height at the landing. Where it is below the table, tips are level.
    needed = lanes.lifts(THROWN)
    needed = np.where((needed > 0) | lanes.deep(), needed.clip(0) - climbed, -climbed[-1])
    lines = np.maximum.accumulate(needed, axis=1)

    def worth(steps: int) -> tuple[Array, Array, Array]:
        tips = (lines[:, steps, None] + climbed[: steps + 1]).clip(0)
        cuts = (tops[:, : steps + 1] - tips).clip(0)
        from_rest = PITCH * np.minimum(np.arange(steps + 1), np.arange(steps, -1, -1))
        speeds = np.sqrt(2 * ACCELERATION * from_rest).clip(SPEED / 3, SPEED)
        gains = (cuts * (depths[:, : steps + 1] - PLOUGHING * cuts) * speeds).sum(axis=1)
        # Its load is let go where the tips pass above it.
        shoving = (tips < tops.max(axis=1, keepdims=True) - BRICK / 2).sum(axis=1)
        ahead = (shoving + round(TRAIN / 2 / PITCH)).clip(max=tops.shape[1] - 1)
        free = 1 - crowding[np.arange(len(tips)), ahead] / 2
        usable = (cuts.sum(axis=1) * PITCH > effort.least_cut) & (tips[:, -1] > 0)
        return usable * gains * free * room, tips[:, -1], shoving + round(THROW / PITCH)

    return worth


def _crowding(grid: StrokeGrid) -> Array:
    covered = np.maximum(grid.loose, np.float32(OFF_THE_AREA) * (grid.depth < 0))
    sizes = [(round(side / PITCH) | 1,) * 2 for side in NEIGHBOURHOODS]
    return np.mean([cv2.blur(covered, size) for size in sizes], axis=0)


def _deposit(push: Push) -> Array:
    """Points on the patch where a stroke leaves its load."""
    ahead = push.stroke / np.hypot(*push.stroke)
    offsets = np.mgrid[-DRAG:DRAG:PITCH, -DRAG:DRAG:PITCH].reshape(2, -1).T
    return push.start + push.stroke + DRAG * ahead + offsets

"""Plan a checked, timed motion from wherever the arm is to one of several goals."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from lego_sorter.cell.cell import Cell
from lego_sorter.cell.geometry import Array
from lego_sorter.cell.iiwa import JOINT_RANGE
from lego_sorter.motion.blending import Column, blend
from lego_sorter.motion.body import Hand
from lego_sorter.motion.collision import MARGIN, SAMPLE_STEP, CollisionChecker
from lego_sorter.motion.drops import DROP_HEIGHT
from lego_sorter.motion.failures import NoPosture, NoRoute, Obstruction, StartPastLimit
from lego_sorter.motion.kinematics import USABLE_RANGE, Kinematics
from lego_sorter.motion.margins import SideMargins
from lego_sorter.motion.rrt import rrt_connect
from lego_sorter.motion.terrain import Terrain
from lego_sorter.motion.throws import Launch, flight_times, throw
from lego_sorter.motion.timing import Limits, Path
from lego_sorter.motion.trajectory import Trajectory

ARM_ANGLES = np.radians(np.arange(-70, 71, 5))
# Among the objects the fingers move only straight up and down, to within this many metres.
COLUMN_RADIUS = 0.0007
# Metres above the rims of the bins at which to cross over, tried from the lowest.
CRUISE_HEIGHTS = (DROP_HEIGHT, 0.035, 0.07, 0.14, 0.25)
PATIENCES = (0.0, 0.15, 0.4, 0.9)  # see blend()
ALREADY_THERE = 0.001  # radians: too short a way to have a shape
LOAD_ROOM = 0.03  # metres above the objects to which the arm must be able to rise from a landing
GOALS_TIMED, GOALS_TRIED = 40, 3
OTHER_JOINTS = 0.2  # how much the mean joint's time counts beside the slowest's
SEARCHES = 3  # for a detour that is still free once its corners are rounded
DETOUR_STEP = 0.03  # radians between a detour's corners, which keeps that rounding small
COLUMN_STEP = 0.04  # metres between the postures that a column is drawn through


@dataclass(frozen=True)
class _Scope:
    """What a route is checked with."""

    hand: Hand
    terrain: Terrain
    landing: bool


class RoutePlanner:
    """Collision-free, time-optimal motions. Joints are radians, and poses in the base frame."""

    def __init__(self, cell: Cell) -> None:
        self.kinematics = Kinematics(cell)
        self.limits = Limits.of(cell)
        self.checker = CollisionChecker(cell)
        self._cell = cell
        self._low = Terrain.low(cell)
        self._rim = max(container.height for container in cell.bins)

    @cached_property
    def sides(self) -> SideMargins:
        """Made on demand, since it needs a look pose, and the checks plan without one."""
        return SideMargins(self._cell)

    def postures(self, tool_poses: Array) -> Array:
        """Every way (n, 7) of holding the tool at any of the poses (m, 4, 4)."""
        joints = self.kinematics.solve(tool_poses[:, None], ARM_ANGLES).reshape(-1, 7)
        return joints[~np.isnan(joints[:, 0])]

    def travel_times(self, starts: Array, ends: Array) -> Array:
        """Rough seconds (n, m) from each start to each end: enough to rank them."""
        change = np.abs(starts[:, None] - ends)
        cruising = change / self.limits.velocity
        bang_bang = (change / self.limits.acceleration).max(axis=-1)
        slowest = np.maximum(cruising.max(axis=-1), np.sqrt(bang_bang) + 1e-9)
        # Between equals, prefer the one that moves the other joints less.
        return slowest + bang_bang / slowest + 0.1 * cruising.mean(axis=-1)

    def route(
        self,
        start: Array,
        goals: Array,
        hand: Hand,
        onward: Array | None = None,
        terrain: Terrain | None = None,
        landing: bool = False,
    ) -> Trajectory:
        """To whichever of the goals (n, 7) is quickest, counting the way on to one of `onward`.

        Without a `terrain`, only low things lie on the table. With `landing`, the caller has
        checked the fingers' way straight down to the goal against the full height map.
        """
        scope = _Scope(hand, terrain or self._low, landing)
        beyond = np.abs(start) > JOINT_RANGE
        if beyond.any():
            raise NoRoute(StartPastLimit(int(beyond.argmax())))
        problem: Obstruction = NoPosture()
        clash: Obstruction | None
        clear = []
        for goal in self._quickest_first(start, goals, onward, scope):
            if clash := self._clash_at(goal, scope):
                problem = clash
                continue
            if landing and not self.can_rise(goal, scope.terrain):
                continue
            if np.abs(goal - start).max() < ALREADY_THERE:
                stay = Trajectory(np.array([0, 0.05]), np.array([start, goal]), np.zeros((2, 7)))
                return self.limits.enforced(stay)
            clear.append(goal)
            if len(clear) > GOALS_TRIED:
                break
            for corners in self._crossings(start, goal, scope):
                path = Path(corners, self._cell.arm.spec.max_velocity)
                if not (clash := self._clash(self._samples(path), scope)):
                    return self.limits.fastest(path)
                problem = clash
        for corners in self._detours(start, clear[0], scope) if clear else ():
            path = Path(corners, self._cell.arm.spec.max_velocity)
            if not self._clash(self._samples(path), scope):
                return self.limits.fastest(path)
        raise NoRoute(problem)

    def straight(
        self,
        start: Array,
        offset: Array,
        hand: Hand,
        tool_speed: float = np.inf,
        probing: bool = False,
    ) -> Trajectory:
        """Move the tool along a straight line, without turning it.

        With `probing` the fingers may meet the table, so the caller must feel for it.
        """
        steps = np.linspace(0, 1, 4 + int(np.linalg.norm(offset) / 0.02))[1:, None]
        return self.along(start, steps * offset, hand, tool_speed, probing)

    def along(
        self,
        start: Array,
        offsets: Array,
        hand: Hand,
        tool_speed: float,
        probing: bool = False,
        terrain: Terrain | None = None,
    ) -> Trajectory:
        """Likewise, by way of `offsets` (n, 3). All but the fingers clears the `terrain`."""
        corners = np.vstack([start, self.kinematics.shifted(start, offsets)])
        if not (np.abs(corners) <= USABLE_RANGE).all():
            raise NoRoute(NoPosture())
        path = Path(corners, self._cell.arm.spec.max_velocity)
        samples = self._samples(path)
        clash: Obstruction | None = self.checker.clash(samples, hand, probing)
        if terrain and not clash:
            everywhere = np.ones(len(samples), bool)
            clash = self.checker.terrain_clash(samples, hand, terrain, everywhere, everywhere)
        if clash:
            raise NoRoute(clash)
        slower = min(tool_speed, self.limits.tool_speed)
        return replace(self.limits, tool_speed=slower).fastest(path)

    def can_rise(self, joints: Array, terrain: Terrain) -> bool:
        """Whether the tool can go straight up out of a terrain, with every joint in its range."""
        height = terrain.level + LOAD_ROOM
        above = self.kinematics.shifted(joints, np.outer((0.5, 1), (0, 0, height)))
        return bool((np.abs(above) <= USABLE_RANGE).all())

    def _quickest_first(
        self, start: Array, goals: Array, onward: Array | None, scope: _Scope
    ) -> Array:
        """The goals by rough times, and the best of them by those of a throw."""
        later = np.zeros(len(goals))
        if onward is not None and len(onward):
            later = self.travel_times(goals, onward).min(axis=1)
        order = np.argsort(self.travel_times(start[None], goals)[0] + later)
        best, rest = np.split(order, [GOALS_TIMED])
        feet = np.vstack([start, goals[best]])
        tops = feet + self.kinematics.rise_rates(feet) * self._clear_rises(feet, scope)[:, None]
        up, down = Launch(start, tops[0]), Launch(feet[1:], tops[1:])
        flights = flight_times(up, down, self._cell.arm.spec.max_velocity)
        costs = down.seconds + flights.max(axis=1) + OTHER_JOINTS * flights.mean(axis=1)
        return goals[np.append(best[np.argsort(costs + later[best])], rest)]

    def _clear_rises(self, joints: Array, scope: _Scope) -> Array:
        """By how much the hand must rise from joints (n, 7) to be above the low objects."""
        return (scope.terrain.level + MARGIN - self.checker.heights(joints, scope.hand)).clip(0)

    def _clash_at(self, goal: Array, scope: _Scope) -> Obstruction | None:
        return self.checker.clash(goal[None], scope.hand) or self.checker.terrain_clash(
            goal[None], scope.hand, scope.terrain, np.array([True]), np.array([scope.landing])
        )

    def _clash(self, samples: Array, scope: _Scope) -> Obstruction | None:
        """What obstructs a route, if anything: a collision, or a sweep among the objects."""
        tips = self.kinematics.base_from_tool(samples)[:, :2, 3]
        leaving, arriving = np.linalg.norm(tips - tips[[0, -1], None], axis=-1) < COLUMN_RADIUS
        # Straight up from where they are, the fingers meet nothing that stands on the table.
        vetted = leaving | (arriving & scope.landing)
        return self.checker.terrain_clash(
            samples, scope.hand, scope.terrain, leaving | arriving, vetted
        ) or self.checker.clash(samples, scope.hand)

    def _is_free(self, first: Array, second: Array, scope: _Scope) -> bool:
        """Whether the straight way between two joint vectors is clear, all above the objects."""
        arm = self._cell.arm
        # No joint is farther from any part of the robot.
        reach = arm.spec.upper_arm + arm.spec.forearm + arm.flange + self._cell.tool.length
        levers = reach - np.array([0, 0, 1, 1, 2, 2, 2]) * arm.spec.forearm
        count = 2 + int(np.abs(second - first) @ levers / SAMPLE_STEP)
        samples, nowhere = np.linspace(first, second, count), np.zeros(count, bool)
        return not (
            self.checker.terrain_clash(samples, scope.hand, scope.terrain, nowhere, nowhere)
            or self.checker.clash(samples, scope.hand)
        )

    def _samples(self, path: Path) -> Array:
        """Joints along the path, so close that no part moves more than SAMPLE_STEP between two."""
        skeleton, flange = self.kinematics.skeleton(path(path.grid))
        shifts = np.linalg.norm(np.diff(skeleton, axis=0), axis=-1).max(axis=1)
        turns = np.linalg.norm(np.diff(flange[:, :3, :3], axis=0), axis=(1, 2)) / np.sqrt(2)
        travel = np.append(0, np.cumsum(shifts + turns * (self._cell.tool.length + 0.05)))
        even = np.interp(np.arange(0, travel[-1], SAMPLE_STEP), travel, path.grid)
        return path(np.union1d(even, path.grid))

    def _column(self, joints: Array, cruise: float, scope: _Scope) -> Column:
        """From `joints` straight up to `cruise` above the table, or as far as the arm can go."""
        height = self.kinematics.base_from_tool(joints)[2, 3] - self._cell.table.height
        clear = self._clear_rises(joints[None], scope)[0]
        # The first three, in line, hold a spline in the column until it is above the objects.
        rises = np.array([0.4 * clear, 0.8 * clear, clear + min(0.25 * clear, 0.01)])
        top = max(cruise - height, rises[-1])
        count = max(3, 1 + int((top - rises[-1]) / COLUMN_STEP))
        rises = np.append(rises, np.linspace(rises[-1], top, count))
        rises = np.unique(rises[rises > 0.002].round(5))
        above = self.kinematics.shifted(joints, np.outer(rises, (0, 0, 1)))
        usable = (np.abs(above) <= USABLE_RANGE).all(axis=1)
        return Column(np.vstack([joints, above[usable]]), np.append(0, rises[usable]), clear)

    def _crossings(self, start: Array, goal: Array, scope: _Scope) -> Iterator[Array]:
        """Corners of a throw, and then of blended lifts, transfers and descents, ever higher."""
        for height in CRUISE_HEIGHTS:
            cruise = max(self._rim, scope.terrain.level) + height
            up, down = self._column(start, cruise, scope), self._column(goal, cruise, scope)
            if height == CRUISE_HEIGHTS[0]:
                yield throw(up, down, self._cell.arm.spec.max_velocity)
            for patience in PATIENCES:
                yield blend(up, down, patience, self._cell.arm.spec.max_velocity)

    def _detours(self, start: Array, goal: Array, scope: _Scope) -> Iterator[Array]:
        """Corners of paths that rise, go wherever RRT-Connect finds room, and descend."""
        up, down = self._way_up(start, scope), self._way_up(goal, scope)
        if up is None or down is None:
            return
        for seed in range(SEARCHES):
            way = rrt_connect(up[-1], down[-1], lambda a, b: self._is_free(a, b, scope), seed)
            if way is None:
                return
            legs = [
                np.linspace(first, second, 2 + int(np.abs(second - first).max() / DETOUR_STEP))
                for first, second in pairwise(way)
            ]
            yield np.vstack([up, *legs, down[::-1]])

    def _way_up(self, joints: Array, scope: _Scope) -> Array | None:
        """Joints up a column for as long as it is free; None unless that is above the objects."""
        cruise = max(self._rim, scope.terrain.top) + 2 * CRUISE_HEIGHTS[1]
        column = self._column(joints, cruise, scope)
        way = column.at(np.linspace(0, 1, 2 + int(column.rises[-1] / SAMPLE_STEP)))
        for end in range(len(way), 0, -1):
            top = way[end - 1]
            if self._is_free(top, top, scope) and not self._clash(way[:end], scope):
                return way[:end]
        return None

"""Plan a checked, timed motion from wherever the arm is to one of several goals."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from lego_sorter.cell.cell import Cell
from lego_sorter.cell.geometry import Array
from lego_sorter.cell.iiwa import JOINT_RANGE
from lego_sorter.motion.blending import Column, blend
from lego_sorter.motion.body import Hand
from lego_sorter.motion.collision import MARGIN, SAMPLE_STEP, CollisionChecker
from lego_sorter.motion.drops import DROP_HEIGHT
from lego_sorter.motion.failures import LowSweep, NoPosture, NoRoute, Obstruction, StartPastLimit
from lego_sorter.motion.kinematics import USABLE_RANGE, Kinematics
from lego_sorter.motion.timing import Limits, Path
from lego_sorter.motion.trajectory import Trajectory

ARM_ANGLES = np.radians(np.arange(-50, 51, 10))
# Among the objects the fingers move only straight up and down, to within this many metres.
COLUMN_RADIUS = 0.0007
# Metres above the rims of the bins at which to cross over, tried from the lowest.
CRUISE_HEIGHTS = (DROP_HEIGHT, 0.035, 0.07, 0.14, 0.25)
PATIENCES = (0.0, 0.15, 0.4, 0.9)  # see blend()
ALREADY_THERE = 0.001  # radians: too short a way to have a shape
GOALS_TRIED = 3
DETOURS_TRIED = 60
DETOUR_CENTRE = np.radians([0, -10, 0, -60, 0, 70, 0])  # drawn in and upright
DETOUR_SPREAD = np.radians([60, 30, 30, 30, 20, 30, 20])


class RoutePlanner:
    """Collision-free, time-optimal motions. Joints are radians, and poses in the base frame."""

    def __init__(self, cell: Cell) -> None:
        self.kinematics = Kinematics(cell)
        self.limits = Limits.of(cell)
        self.checker = CollisionChecker(cell)
        self._cell = cell
        # The tallest that an object stands: a brick on its side is nearly two bricks high.
        self.object_top = 2 * cell.table.object_height + MARGIN
        self._rim = max(container.height for container in cell.bins)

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
        self, start: Array, goals: Array, hand: Hand, onward: Array | None = None
    ) -> Trajectory:
        """To whichever of the goals (n, 7) is quickest, counting the way on to one of `onward`."""
        beyond = np.abs(start) > JOINT_RANGE
        if beyond.any():
            raise NoRoute(StartPastLimit(int(beyond.argmax())))
        costs = self.travel_times(start[None], goals)[0]
        if onward is not None and len(onward):
            costs += self.travel_times(goals, onward).min(axis=1)
        problem: Obstruction = NoPosture()
        clash: Obstruction | None
        clear = []
        for goal in goals[np.argsort(costs)]:
            if clash := self.checker.clash(goal[None], hand):
                problem = clash
                continue
            if np.abs(goal - start).max() < ALREADY_THERE:
                stay = Trajectory(np.array([0, 0.05]), np.array([start, goal]), np.zeros((2, 7)))
                return self.limits.enforced(stay)
            clear.append(goal)
            if len(clear) > GOALS_TRIED:
                break
            for corners in self._crossings(start, goal):
                path = Path(corners, self._cell.arm.spec.max_velocity)
                if not (clash := self.clash(path, hand)):
                    return self.limits.fastest(path)
                problem = clash
        for corners in self._detours(start, clear[0]) if clear else ():
            path = Path(corners, self._cell.arm.spec.max_velocity)
            if not self.clash(path, hand):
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
        corners = np.vstack([start, self.kinematics.shifted(start, steps * offset)])
        if not (np.abs(corners) <= USABLE_RANGE).all():
            raise NoRoute(NoPosture())
        path = Path(corners, self._cell.arm.spec.max_velocity)
        if clash := self.checker.clash(self._samples(path), hand, probing):
            raise NoRoute(clash)
        slower = min(tool_speed, self.limits.tool_speed)
        return replace(self.limits, tool_speed=slower).fastest(path)

    def clash(self, path: Path, hand: Hand) -> Obstruction | None:
        """What obstructs a path, if anything: a collision, or a sweep among the objects."""
        samples = self._samples(path)
        tips = self.kinematics.base_from_tool(samples)[:, :2, 3]
        off_column = np.linalg.norm(tips[:, None] - tips[[0, -1]], axis=-1).min(axis=1)
        low = self.checker.heights(samples, hand) < self.object_top
        if (low & (off_column > COLUMN_RADIUS)).any():
            return LowSweep()
        return self.checker.clash(samples, hand)

    def _samples(self, path: Path) -> Array:
        """Joints along the path, so close that no part moves more than SAMPLE_STEP between two."""
        skeleton, flange = self.kinematics.skeleton(path(path.grid))
        shifts = np.linalg.norm(np.diff(skeleton, axis=0), axis=-1).max(axis=1)
        turns = np.linalg.norm(np.diff(flange[:, :3, :3], axis=0), axis=(1, 2)) / np.sqrt(2)
        travel = np.append(0, np.cumsum(shifts + turns * (self._cell.tool.length + 0.05)))
        even = np.interp(np.arange(0, travel[-1], SAMPLE_STEP), travel, path.grid)
        return path(np.union1d(even, path.grid))

    def _column(self, joints: Array, cruise: float) -> Column:
        """From `joints` straight up to `cruise` above the table, or as far as the arm can go."""
        height = self.kinematics.base_from_tool(joints)[2, 3] - self._cell.table.height
        clear = max(self.object_top - height, 0)
        # The first three, in line, hold a spline in the column until it is above the objects.
        rises = clear * np.array([0.4, 0.8, 1.25])
        rises = np.append(rises, np.linspace(rises[-1], max(cruise - height, rises[-1]), 3))
        rises = np.unique(rises[rises > 0.002].round(5))
        above = self.kinematics.shifted(joints, np.outer(rises, (0, 0, 1)))
        usable = (np.abs(above) <= USABLE_RANGE).all(axis=1)
        return Column(np.vstack([joints, above[usable]]), np.append(0, rises[usable]), clear)

    def _crossings(self, start: Array, goal: Array) -> Iterator[Array]:
        """Corners of blended lift, transfer and descent paths, the lowest and quickest first."""
        for height in CRUISE_HEIGHTS:
            cruise = max(self._rim, self.object_top) + height
            up, down = self._column(start, cruise), self._column(goal, cruise)
            for patience in PATIENCES:
                yield blend(up, down, patience, self._cell.arm.spec.max_velocity)

    def _detours(self, start: Array, goal: Array) -> Iterator[Array]:
        rng = np.random.default_rng(0)
        cruise = max(self._rim, self.object_top) + CRUISE_HEIGHTS[1]
        up, down = self._column(start, cruise).joints, self._column(goal, cruise).joints[::-1]
        for attempt in range(DETOURS_TRIED):
            vias = DETOUR_CENTRE + DETOUR_SPREAD * rng.normal(size=(2, 7)) * min(attempt / 10, 1)
            vias[:, 0] += start[0], goal[0]
            yield np.vstack([up, vias.clip(-USABLE_RANGE, USABLE_RANGE), down])

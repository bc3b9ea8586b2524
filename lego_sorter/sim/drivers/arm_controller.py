"""The arm's driver: accepts, interpolates and aborts as joint_trajectory_controller does."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Literal

import numpy as np
from scipy.interpolate import BPoly, CubicHermiteSpline, make_interp_spline

from lego_sorter.cell.errors import Fault
from lego_sorter.cell.geometry import Array
from lego_sorter.cell.iiwa import JOINT_RANGE, MAX_ACCELERATION
from lego_sorter.sim.physics.world import STEP, World

Ending = Literal["succeeded", "cancelled", "preempted", "path_tolerance", "goal_tolerance"]
Rows = Sequence[Sequence[float]]
CHUNK = 250  # steps of a trajectory that are sampled at once
FLOAT_EPSILON = float(np.finfo(np.float32).eps)


@dataclass
class ArmGoal:
    """A FollowJointTrajectory goal without ROS, in seconds and radians, a row for each point."""

    names: Sequence[str]
    times: Sequence[float]
    positions: Rows
    velocities: Rows  # a row may be empty
    accelerations: Rows
    has_efforts: bool = False
    stamp: float = 0.0  # zero means now
    path_tolerance: dict[str, float] = field(default_factory=dict)
    goal_tolerance: dict[str, float] = field(default_factory=dict)
    goal_time: float = 0.0  # zero waits for ever
    on_end: Callable[[Ending], None] = lambda ending: None


class ArmController:
    """Follows one trajectory at a time. `lag` is its smoothing's time constant, in seconds."""

    def __init__(self, world: World, lag: float) -> None:
        self._world, self._names = world, world.cell.arm.joints
        self._smoothing = 1.0 if lag == 0 else 1 - np.exp(-STEP / lag)
        self._running: Iterator[Ending | None] | None = None
        self.goal: ArmGoal | None = None
        self.hold()

    @property
    def moving(self) -> bool:
        return self.goal is not None or self._settling

    @property
    def commanded(self) -> Array:
        """The joint positions that the motors were last given."""
        return self._smoothed

    def rejection(self, goal: ArmGoal) -> str | None:
        """Why the controller would reject a goal; None if it would accept it."""
        if sorted(goal.names) != sorted(self._names):
            return f"the joints should be {', '.join(self._names)}"
        if not len(goal.times):
            return "there are no points"
        sizes = {len(row) for rows in (goal.velocities, goal.accelerations) for row in rows}
        if sizes - {0, 7} or any(len(row) != 7 for row in goal.positions):
            return "a point does not have one value for each joint"
        if goal.has_efforts:
            return "there is no effort interface"
        if (np.diff(goal.times) <= 0).any():
            return "the times do not strictly increase"
        if np.abs(goal.velocities[-1]).max(initial=0) > FLOAT_EPSILON:
            return "the last point's velocity is not zero"
        if goal.stamp and goal.stamp + goal.times[-1] < self._world.time:
            return "it ends in the past"
        return None

    def start(self, goal: ArmGoal) -> None:
        self.end("preempted")
        self.goal, self._running = goal, self._follow(goal)

    def end(self, ending: Ending) -> None:
        """End the running goal, if there is one, and report `ending` to its sender."""
        goal, self.goal, self._running = self.goal, None, None
        if goal:
            if ending not in ("succeeded", "preempted"):
                self.hold()
            goal.on_end(ending)

    def hold(self) -> None:
        """Stay where the arm is now."""
        self._wanted = self._smoothed = self._world.robot.joint_state()[0]
        self._settling = False
        self._world.robot.drive_arm(self._wanted, np.zeros(7))

    def step(self) -> None:
        """Command the motors for the next physics step."""
        if self._running and (ending := next(self._running)):
            self.end(ending)
        if self.moving:
            change = (self._wanted - self._smoothed) * self._smoothing
            # PyBullet's motor aims at position + velocity × STEP.
            self._world.robot.drive_arm(self._smoothed, change / STEP)
            self._smoothed = self._smoothed + change
            self._settling = np.abs(change).max() > 1e-8

    def _follow(self, goal: ArmGoal) -> Iterator[Ending | None]:
        """Advance the setpoint by a physics step at each iteration; yields the ending when due."""
        delay = max(goal.stamp - self._world.time, -goal.times[-1]) if goal.stamp else 0.0
        spline, duration = self._spline(goal, delay), goal.times[-1] + delay
        on_path, at_goal = map(self._tolerances, (goal.path_tolerance, goal.goal_tolerance))
        for first in count(1, CHUNK):
            times = STEP * np.arange(first, first + CHUNK)
            positions = spline(times.clip(max=duration))
            broken = self._first_broken_limit(positions, spline, times[times < duration])
            for index, time in enumerate(times):
                if broken and index == broken[0]:
                    raise Fault(broken[1])
                if time >= duration or index % 5 == 0:
                    error = np.abs(self._world.robot.joint_state()[0] - self._wanted)
                    if time < duration and (error > on_path).any():
                        yield "path_tolerance"
                    # A smoothing driver runs open loop, and takes its commands for the truth.
                    if time >= duration + STEP and (
                        self._smoothing < 1 or (error <= at_goal).all()
                    ):
                        yield "succeeded"
                    if goal.goal_time and time > duration + goal.goal_time:
                        yield "goal_tolerance"
                self._wanted = positions[index]
                yield None

    def _tolerances(self, stated: dict[str, float]) -> Array:
        return np.array([max(stated.get(name, 0), 0) or np.inf for name in self._names])

    def _spline(self, goal: ArmGoal, delay: float) -> Callable[..., Array]:
        """Joint positions over time: linear, cubic or quintic, by the derivatives given."""
        order = [list(goal.names).index(name) for name in self._names]
        times = np.array(goal.times) + delay
        orders = [np.array(goal.positions)[:, order]]
        for rows in (goal.velocities, goal.accelerations):
            if not all(len(row) for row in rows):
                break
            orders.append(np.array(rows)[:, order])
        states = np.stack(orders, axis=1)
        if not np.isfinite(states).all():
            raise Fault("the arm was sent a trajectory with NaN in it")
        if times[0] > 0 or len(times) == 1:
            now = np.zeros_like(states[:1])
            now[0, 0] = self._wanted
            times = np.append(min(0, times[0] - STEP), times)
            states = np.concatenate([now, states])
        if len(orders) == 1:
            return make_interp_spline(times, states[:, 0], k=1)
        if len(orders) == 2:
            return CubicHermiteSpline(times, states[:, 0], states[:, 1])
        return BPoly.from_derivatives(times, states)

    def _first_broken_limit(
        self, positions: Array, spline: Callable[..., Array], times: Array
    ) -> tuple[int, str] | None:
        """The first step that breaks a joint limit, with its message.

        The controller checks no limit. The robot behind it does, and drops the connection.
        """
        velocities = np.diff(positions, axis=0, prepend=self._wanted[None]) / STEP
        found = []
        for kind, values, limit in (
            ("position", positions, JOINT_RANGE),
            ("velocity", velocities, self._world.cell.arm.spec.max_velocity),
            ("acceleration", spline(times, 2), MAX_ACCELERATION),
        ):
            over = np.argwhere(np.abs(values) > limit * (1 + 1e-6))
            if len(over):
                step, joint = over[0]
                found.append((int(step), f"joint A{joint + 1} was commanded past its {kind} limit"))
        return min(found, default=None)

"""The gripper's driver: ends a goal when the jaws arrive or stall, as ros2_control's does."""

import math
from collections.abc import Callable
from typing import Literal

import numpy as np

from lego_sorter.execution.joint_states import Stillness
from lego_sorter.execution.supervisor import JAW_COUNT
from lego_sorter.sim.drivers.quirks import Quirks
from lego_sorter.sim.physics.world import World

Ending = Literal["reached", "stalled", "cancelled"]
GOAL_TOLERANCE = 0.0002  # metres
STALL_BAND = 0.0001  # metres: jaws that stay within this are not moving
ROUNDING_ERROR = 1e-9  # counts: the end of the stroke is its last count, not the one before


class GripperController:
    """Drives the jaws to one goal at a time, and reports how it ended."""

    def __init__(self, world: World, quirks: Quirks) -> None:
        self._world, self._quirks = world, quirks
        self._rng = np.random.default_rng(world.seed)
        self._on_end: Callable[[Ending], None] | None = None
        self._target, self._began = 0.0, 0.0
        self._stillness = Stillness(STALL_BAND)
        self._travel = float(np.ptp([point.position for point in world.cell.gripper.stroke]))
        self.moving = False

    @property
    def position(self) -> float:
        """What its joint state says, in the driver's own unit."""
        jitter = self._quirks.finger_jitter * self._rng.uniform(-1, 1)
        return self._reading(self._world.robot.jaw_width() + jitter)

    def _reading(self, width: float) -> float:
        gripper, quirks = self._world.cell.gripper, self._quirks
        if quirks.shuts_short:
            width = max(width, quirks.shuts_short * JAW_COUNT)
        return self._in_counts(gripper.position_at(width), round)

    def _in_counts(self, position: float, whole: Callable[[float], int]) -> float:
        """A position as the gripper's register holds it, if it has one; `whole` rounds a count."""
        if not self._quirks.stroke_counts:
            return position
        count = self._travel / self._quirks.stroke_counts
        return whole(position / count + ROUNDING_ERROR) * count

    def _flickers(self, width: float) -> bool:
        """Whether jitter shows in the readings, so that the controller never sees a stall."""
        jitter = self._quirks.finger_jitter
        return self._reading(width - jitter) != self._reading(width + jitter)

    def rejection(self) -> str | None:
        """Why the driver would reject a goal now; None if it would accept one."""
        return "another goal is running" if self._on_end and self._quirks.one_at_a_time else None

    def start(self, position: float, effort: float, on_end: Callable[[Ending], None]) -> None:
        """Replace the running goal. `position` and `effort` are in the driver's units."""
        self._end("cancelled")
        position = self._in_counts(position, math.floor)
        self._target, self._began = self._world.cell.gripper.width_at(position), self._world.time
        self._on_end, self._stillness, self.moving = on_end, Stillness(STALL_BAND), True
        if self._quirks.effort_grips and effort:
            self._target = self._world.cell.gripper.min_width
        self._world.robot.drive_jaws(self._target)

    def cancel(self) -> None:
        if self._on_end:
            self._world.robot.drive_jaws(self._world.robot.jaw_width())
            self.moving = False
            self._end("cancelled")

    def step(self) -> None:
        """Check, once a physics step, whether the jaws have arrived or stalled."""
        if not self.moving:
            return
        quirks, width, now = self._quirks, self._world.robot.jaw_width(), self._world.time
        if abs(width - self._target) < GOAL_TOLERANCE:
            self.moving = False
            self._end("reached")
        elif self._stillness.seconds(width, now) > quirks.stall_time:
            self.moving = False
            if not self._flickers(width):
                self._end("stalled")
        elif quirks.early_stall and now > self._began + quirks.stall_time / 2:
            self._end("stalled")

    def _end(self, ending: Ending) -> None:
        on_end, self._on_end = self._on_end, None
        if on_end:
            on_end(ending)

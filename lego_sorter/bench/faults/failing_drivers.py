"""Drivers that fail on cue, and that note every command that they get."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.cell.lens import Frame
from lego_sorter.sim.drivers import arm_controller, gripper_controller
from lego_sorter.sim.drivers.driver_set import Drivers, JointReport
from lego_sorter.sim.physics.world import World

DRIVER_FAILURES = (
    "frozen camera",
    "stale camera",
    "silent joint states",
    "stuck joint states",
    "reordered joint states",
    "rejected trajectory",
    "aborted trajectory",
    "mute gripper",
    "silent torques",
)
STALE_BY = 30.0  # seconds


class FailingDrivers(Drivers):
    def __init__(
        self, world: World, failure: str, after: float, note: Callable[[str], None]
    ) -> None:
        """`failure` sets in `after` seconds past the first motion, and lasts until cleared."""
        super().__init__(world)
        self.failure, self.note = failure, note
        self.arm = _Arm(self)
        self.gripper = _Gripper(self)
        self.struck = False
        self._after = after
        self._began: float | None = None
        self._last_frame: Frame | None = None
        self._last_report: JointReport | None = None
        self.on_tick.append(self._strike)

    def suffers(self, failure: str) -> bool:
        return self.struck and self.failure == failure

    def _strike(self) -> None:
        if self._began is None and self.moving:
            self._began = self.world.time
        if not self.struck and self._began and self.world.time >= self._began + self._after:
            self.struck = True
            self.note("struck")
        if self.suffers("aborted trajectory"):
            self.arm.end("path_tolerance")

    def expose(self) -> tuple[float, Frame]:
        if self._last_frame and self.suffers("frozen camera"):
            return self.world.time, self._last_frame
        if self._last_frame and self.suffers("stale camera"):
            noisy = self._last_frame.image.copy()
            noisy[0, 0] = self.world.steps % 256  # so that only its stamp gives it away
            return self.world.time - min(STALE_BY, self.world.time), replace(
                self._last_frame, image=noisy
            )
        stamp, self._last_frame = super().expose()
        return stamp, self._last_frame

    def torque_report(self) -> Array | None:
        return None if self.suffers("silent torques") else super().torque_report()

    def joint_reports(self) -> list[JointReport]:
        if self.suffers("silent joint states"):
            return []
        last = self._last_report
        if last and self.suffers("stuck joint states"):
            return [JointReport(self.world.time, last.joints)]
        if self.suffers("reordered joint states"):
            self.order = np.random.default_rng(self.world.steps).permutation(7)
        (self._last_report,) = reports = super().joint_reports()
        return [*reports, last] if last and self.suffers("reordered joint states") else reports


class _Arm(arm_controller.ArmController):
    def __init__(self, drivers: FailingDrivers) -> None:
        super().__init__(drivers.world, drivers.quirks.arm_lag)
        self._drivers = drivers

    def rejection(self, goal: arm_controller.ArmGoal) -> str | None:
        self._drivers.note("goal")
        if self._drivers.suffers("rejected trajectory"):
            self._drivers.note("refused")
            return "the controller is not active"
        return super().rejection(goal)

    def end(self, ending: arm_controller.Ending) -> None:
        if self.goal and ending != "succeeded":
            self._drivers.note("cancel" if ending == "cancelled" else "refused")
        super().end(ending)


class _Gripper(gripper_controller.GripperController):
    def __init__(self, drivers: FailingDrivers) -> None:
        super().__init__(drivers.world, drivers.quirks)
        self._drivers = drivers

    def start(
        self, position: float, effort: float, on_end: Callable[[gripper_controller.Ending], None]
    ) -> None:
        self._drivers.note("goal")
        if not self._drivers.suffers("mute gripper"):
            super().start(position, effort, on_end)

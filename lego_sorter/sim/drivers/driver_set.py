"""A world with its drivers: what the simulator's node and the in-process cell both run."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.cell.lens import Frame
from lego_sorter.sim.drivers.arm_controller import ArmController
from lego_sorter.sim.drivers.gripper_controller import GripperController
from lego_sorter.sim.drivers.quirks import quirks_of
from lego_sorter.sim.drivers.torque_sensors import TorqueSensors
from lego_sorter.sim.physics.world import STEP, World
from lego_sorter.sim.rendering.board import Board
from lego_sorter.sim.rendering.camera import SimulatedCamera

STEPS_PER_TICK = 5  # the drivers report at 100 Hz


@dataclass(frozen=True)
class JointReport:
    """One joint state message, stamped in simulated seconds."""

    stamp: float
    joints: dict[str, tuple[float, float]]  # position and velocity, by name


class Drivers:
    """The simulated arm, gripper and camera of a world, with their drivers' quirks."""

    def __init__(self, world: World) -> None:
        self.world, self.quirks = world, quirks_of(world.cell)
        self.arm = ArmController(world, self.quirks.arm_lag)
        self.gripper = GripperController(world, self.quirks)
        self.camera = SimulatedCamera(world)
        self.board = Board(world, self.camera) if world.scene.board else None
        self.torque_sensors: TorqueSensors | None = None
        if world.cell.arm.external_torques:
            self.torque_sensors = TorqueSensors(
                world, STEP * STEPS_PER_TICK, self.quirks.torque_lag
            )
        self.on_tick: list[Callable[[], None]] = []
        self.order = np.arange(7)
        if self.quirks.shuffled_joints:
            self.order = np.random.default_rng(world.seed).permutation(7)

    @property
    def moving(self) -> bool:
        return self.arm.moving or self.gripper.moving

    @property
    def in_contact(self) -> bool:
        """Whether the arm's torque sensors bear a real force."""
        return self.torque_sensors is not None and self.torque_sensors.in_contact

    def tick(self) -> None:
        """Advance the controllers and the physics by one reporting period, then call `on_tick`."""
        for _ in range(STEPS_PER_TICK):
            self.arm.step()
            self.gripper.step()
            self.world.step()
        if self.torque_sensors:
            self.torque_sensors.update()
        for callback in self.on_tick:
            callback()

    def expose(self) -> tuple[float, Frame]:
        """A frame of the world as it is now, and the stamp that the driver will give it."""
        if self.board:
            self.board.place()
        return self.world.time + self.quirks.stamp_delay, self.camera.capture()

    def torque_report(self) -> Array | None:
        """The external torques that are due now, in N·m, A1 first."""
        return self.torque_sensors.reading if self.torque_sensors else None

    def joint_reports(self) -> list[JointReport]:
        """The messages that are due now: the arm's joints in the driver's order, then the jaws'."""
        cell = self.world.cell
        positions, velocities = self.world.robot.joint_state()[:, self.order]
        if self.quirks.open_loop:
            positions = self.arm.commanded[self.order]
        if self.quirks.nan_velocities:
            velocities[:] = np.nan
        names = [*(cell.arm.joints[index] for index in self.order), cell.gripper.joint]
        states = zip([*positions, self.gripper.position], [*velocities, np.nan], strict=True)
        return [JointReport(self.world.time, dict(zip(names, states, strict=True)))]

"""A world with its drivers: what the simulator's node and the in-process cell both run."""

from collections.abc import Callable

import numpy as np

from lego_sorter.sim.arm_controller import ArmController
from lego_sorter.sim.camera import SimulatedCamera
from lego_sorter.sim.gripper_controller import GripperController
from lego_sorter.sim.habits import habits_of
from lego_sorter.sim.world import World

STEPS_PER_TICK = 5  # the drivers report at 100 Hz


class Drivers:
    def __init__(self, world: World) -> None:
        self.world, self.habits = world, habits_of(world.cell)
        self.arm = ArmController(world, self.habits.arm_lag)
        self.gripper = GripperController(world, self.habits)
        self.camera = SimulatedCamera(world)
        self.on_tick: list[Callable[[], None]] = []
        self._order = np.arange(7)
        if self.habits.shuffled_joints:
            self._order = np.random.default_rng(world.seed).permutation(7)

    @property
    def moving(self) -> bool:
        return self.arm.moving or self.gripper.moving

    def tick(self) -> None:
        for _ in range(STEPS_PER_TICK):
            self.arm.step()
            self.gripper.step()
            self.world.step()
        for callback in self.on_tick:
            callback()

    def arm_state(self) -> tuple[list[str], list[float], list[float]]:
        """Names, positions and velocities, in the driver's own order."""
        positions, velocities = self.world.robot.joint_state()[:, self._order]
        if self.habits.nan_velocities:
            velocities[:] = np.nan
        names = [self.world.cell.arm.joints[index] for index in self._order]
        return names, positions.tolist(), velocities.tolist()

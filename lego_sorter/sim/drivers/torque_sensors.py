"""The arm's external torques as its controller estimates them: the true ones, and its errors.

KUKA publishes no figures for these errors. The ranges are assumptions, as shares of each joint's
greatest torque; the bias is what users of the older LWR report.
"""

import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.sim.physics.world import World

TORQUE_STREAM = 23  # keeps these draws apart from the others of the seed
BIAS = 0.005  # at most, either way: 1.6 N·m at an iiwa 14's A2
DRIFT, DRIFT_PERIOD = (0.0005, 0.002), (60, 300)  # an amplitude, and seconds
RIPPLE, RIPPLE_CYCLES = (0.0004, 0.0012), (200, 320)  # an amplitude, and cycles per turn
NOISE = (0.0002, 0.0006)  # a standard deviation
# No driver's application declares a tool, so all of it shows: kg, and where along its length.
TOOL_MASS, TOOL_CENTRE = (0.8, 1.6), (0.25, 0.6)
GRAVITY = np.array([0, 0, -9.81])
ARM_LINKS = list(range(7))


class TorqueSensors:
    """`reading` is N·m, A1 first. `lag` is the time constant of the driver's filter, in seconds."""

    def __init__(self, world: World, period: float, lag: float) -> None:
        self._world, self._period = world, period
        self._smoothing = 1.0 if lag == 0 else 1 - np.exp(-period / lag)
        self._rng = rng = np.random.default_rng([world.seed, TORQUE_STREAM])
        rated = world.cell.arm.spec.max_torque
        self._bias = rated * rng.uniform(-BIAS, BIAS, 7)
        self._drift, self._ripple, self._noise = (
            rated * rng.uniform(*shares, 7) for shares in (DRIFT, RIPPLE, NOISE)
        )
        self._drift_rate = 2 * np.pi / rng.uniform(*DRIFT_PERIOD, 7)
        self._ripple_rate = rng.uniform(*RIPPLE_CYCLES, 7)
        self._drift_phase, self._ripple_phase = rng.uniform(0, 2 * np.pi, (2, 7))
        self._mass = rng.uniform(*TOOL_MASS)
        origins, _ = self._joint_axes()
        to_flange = np.linalg.norm(world.robot.base_from_flange()[:3, 3] - origins[6])
        self._centre = to_flange + rng.uniform(*TOOL_CENTRE) * world.cell.tool.length
        self.in_contact = False
        self.reading = self._sample(None)

    def update(self) -> None:
        """Take the next sample. Call it once a period."""
        sample = self._sample(self._velocity)
        self.reading = self.reading + self._smoothing * (sample - self.reading)

    def _sample(self, velocity_before: Array | None) -> Array:
        joints, speeds = self._world.robot.joint_state()
        origins, axes = self._joint_axes()
        levers = origins[6] + self._centre * axes[6] - origins
        # The cross product, written out: NumPy's own takes as long as all the rest.
        ahead, behind = [1, 2, 0], [2, 0, 1]
        jacobian = axes[:, ahead] * levers[:, behind] - axes[:, behind] * levers[:, ahead]
        self._velocity: Array = speeds @ jacobian
        load = GRAVITY
        if velocity_before is not None:
            load = GRAVITY - (self._velocity - velocity_before) / self._period
        contact = self._world.external_torques()
        self.in_contact = bool(np.abs(contact).max() > self._noise.max())
        drift = self._drift * np.sin(self._drift_rate * self._world.time + self._drift_phase)
        ripple = self._ripple * np.sin(self._ripple_rate * joints + self._ripple_phase)
        noise = self._noise * self._rng.standard_normal(7)
        return contact + self._mass * (jacobian @ load) + self._bias + drift + ripple + noise

    def _joint_axes(self) -> tuple[Array, Array]:
        """A point on each joint's axis and its direction, (7, 3) each, in the base frame."""
        bullet = self._world.bullet
        links = bullet.getLinkStates(self._world.robot.body, ARM_LINKS, False, True)
        rotation_of = bullet.getMatrixFromQuaternion
        frames = np.array([(link[4], rotation_of(link[5])[2::3]) for link in links])
        return frames[:, 0], frames[:, 1]

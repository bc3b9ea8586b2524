"""A timed motion, as the cubic spline that joint_trajectory_controller makes of its points."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.interpolate import CubicHermiteSpline

from lego_sorter.cell.geometry import Array


@dataclass(frozen=True, eq=False)
class Trajectory:
    times: Array  # (n,), from 0
    positions: Array  # (n, 7)
    velocities: Array  # (n, 7), zero at both ends

    @property
    def duration(self) -> float:
        return float(self.times[-1])

    @property
    def end(self) -> Array:
        return self.positions[-1]

    @cached_property
    def spline(self) -> CubicHermiteSpline:
        return CubicHermiteSpline(self.times, self.positions, self.velocities)

    def peaks(self) -> tuple[Array, Array]:
        """Each joint's greatest speed and acceleration: exact, between the points too."""
        cubic, square, linear, _ = self.spline.c
        spans = np.diff(self.times)[:, None]
        turning = np.divide(-square, 3 * cubic, out=np.zeros_like(cubic), where=cubic != 0)
        turning = turning.clip(0, spans)
        speeds = np.vstack([3 * cubic * turning**2 + 2 * square * turning + linear, linear])
        accelerations = np.vstack([2 * square, 6 * cubic * spans + 2 * square])
        return np.abs(speeds).max(axis=0), np.abs(accelerations).max(axis=0)

    def slowed(self, factor: float) -> "Trajectory":
        return Trajectory(self.times * factor, self.positions, self.velocities / factor)

    def then(self, other: "Trajectory") -> "Trajectory":
        """Followed at once by a motion that starts where it ends."""
        return Trajectory(
            np.append(self.times, self.duration + other.times[1:]),
            np.vstack([self.positions, other.positions[1:]]),
            np.vstack([self.velocities, other.velocities[1:]]),
        )

    def starting_at(self, joints: Array) -> "Trajectory":
        """The same motion from a start that is a little off; the offset fades on the way."""
        offset = joints - self.positions[0]
        share = (self.times / self.duration)[:, None]
        return Trajectory(
            self.times,
            self.positions + offset * (1 - share**2 * (3 - 2 * share)),
            self.velocities - offset * 6 * share * (1 - share) / self.duration,
        )

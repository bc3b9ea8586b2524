"""Estimate the force on the tool from the external joint torques, along one motion.

The torques are zeroed at rest, which removes their bias and drift. What then changes without any
contact is the load of a tool that the arm's controller was not told of. Its mass is estimated from
the zero, its weight is subtracted, and its inertia widens the limit while the arm accelerates.
"""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import maximum_filter1d

from lego_sorter.cell.cell import Cell
from lego_sorter.cell.geometry import Array
from lego_sorter.motion.kinematics import NUDGE, Kinematics

GRAVITY = 9.81  # m/s²
MEDIAN_OF = 3  # samples: one outlier stops nothing, for one sample's delay
# Standard deviations of what the mass is estimated against, and how many of them are allowed for.
TORQUE_BIAS, TOOL_MASS, SIGMAS = 1.0, 2.0, 2.0  # N·m, kg
# Metres. A direction in which the joints have less leverage reads low, rather than noisy.
SHORTEST_LEVER = 0.2
INERTIA_LAG = 0.1  # seconds by which the torques may lead or trail the positions


class ForceEstimator:
    """Forces are newtons on the fingertips, in the base frame. `index` is a point of the path."""

    def __init__(self, cell: Cell, times: Array, path: Array, at_rest: Sequence[Array]) -> None:
        """`path` is joints (n, 7) at even `times`, and `at_rest` are torques at its start."""
        nudged = path[:, None] + np.vstack([np.zeros(7), NUDGE * np.eye(7)])
        flanges = Kinematics(cell).base_from_flange(nudged)
        reach = flanges[..., :3, 2] * cell.tool.length
        tips, middles = flanges[..., :3, 3] + reach, flanges[..., :3, 3] + reach / 2
        self._force_from_torques = _bounded_inverse((tips[:, 1:] - tips[:, :1]) / NUDGE)

        torques_per_kg = -GRAVITY * (middles[:, 1:, 2] - middles[:, :1, 2]) / NUDGE
        zero = np.mean(at_rest, axis=0)
        mass, mass_error = _tool_mass(torques_per_kg[0], zero)
        change_per_kg = torques_per_kg - torques_per_kg[0]
        self._expected = zero + mass * change_per_kg

        force_per_kg = (self._force_from_torques @ change_per_kg[..., None])[..., 0]
        self._weight_error = mass_error * np.linalg.norm(force_per_kg, axis=-1)
        self._inertia = (abs(mass) + mass_error) * _acceleration(times, middles[:, 0])

    def force(self, index: int, samples: Sequence[Array]) -> Array:
        """The force that the newest torque samples show."""
        newest = np.sort(samples[-MEDIAN_OF:], axis=0)
        median = newest[len(newest) // 2]
        return self._force_from_torques[index] @ (median - self._expected[index])

    def allowance(self, index: int, moving: bool) -> float:
        """How much of that force the tool's own weight and inertia may explain."""
        return float(self._weight_error[index] + (self._inertia[index] if moving else 0))


def _bounded_inverse(transposed_jacobians: Array) -> Array:
    """The least-squares inverses (n, 3, 7) of (n, 7, 3), damped only near a singularity."""
    left, levers, right = np.linalg.svd(transposed_jacobians, full_matrices=False)
    gains = levers / np.maximum(levers, SHORTEST_LEVER) ** 2
    return (right.swapaxes(1, 2) * gains[:, None]) @ left.swapaxes(1, 2)


def _tool_mass(torques_per_kg: Array, torques: Array) -> tuple[float, float]:
    """The undeclared mass in kg, and a bound on its error. An upright arm cannot weigh it."""
    precision = torques_per_kg @ torques_per_kg / TORQUE_BIAS**2 + 1 / TOOL_MASS**2
    mass = torques_per_kg @ torques / TORQUE_BIAS**2 / precision
    return float(mass), float(SIGMAS / np.sqrt(precision))


def _acceleration(times: Array, points: Array) -> Array:
    """The greatest acceleration, in m/s², within INERTIA_LAG of each of the points (n, 3)."""
    if len(times) < 2:
        return np.zeros(len(times))
    step = times[1] - times[0]
    from_rest_to_rest = np.pad(points, ((1, 1), (0, 0)), mode="edge")
    sizes = np.linalg.norm(np.diff(from_rest_to_rest, 2, axis=0), axis=-1) / step**2
    return maximum_filter1d(sizes, 2 * min(int(INERTIA_LAG / step), len(times)) + 1)

"""Smooth a path and time it to the arm's limits."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import toppra
from scipy.interpolate import BSpline

from lego_sorter.cell.cell import Cell
from lego_sorter.cell.geometry import Array
from lego_sorter.cell.iiwa import MAX_ACCELERATION
from lego_sorter.motion.failures import UntimedPath
from lego_sorter.motion.kinematics import Kinematics
from lego_sorter.motion.trajectory import Trajectory

# The shares of the limits that are used. The rest absorbs tracking error, and the spline's
# overshoot between the points at which it was timed.
VELOCITY_SHARE = 0.99
ACCELERATION_SHARE = 0.96
AT_REST = 0.03  # of the limits: what uses less only holds the arm where it is
GRID_STEP = 0.01  # seconds at full speed between the points of a trajectory
MIN_POINTS = 60  # about: the shortest motion is timed as finely as a long one


class Path(toppra.interpolator.AbstractGeometricPath):
    """A cubic B-spline that leaves and ends along its first and last legs, and rounds the corners.

    It never leaves the convex hull of its corners, so it keeps every joint limit that they keep.
    """

    dof = 7

    def __init__(self, corners: Array, max_velocity: Array) -> None:
        moved = np.abs(np.diff(corners, axis=0)).max(axis=1) > 1e-7
        corners = corners[np.append(moved, True)]
        while len(corners) < 4:
            corners = np.insert(corners, 1, corners[:2].mean(axis=0), axis=0)
        legs = np.linalg.norm(np.diff(corners, axis=0) / max_velocity, axis=1)
        along = np.append(0, legs.cumsum())
        inner = (along[1:-3] + along[2:-2] + along[3:-1]) / 3
        self._spline = BSpline(np.r_[[0] * 4, inner, [along[-1]] * 4], corners, 3)
        fewest = max(2, MIN_POINTS // len(corners))
        spans = [
            np.linspace(start, end, max(fewest, int((end - start) / GRID_STEP)), endpoint=False)
            for start, end in pairwise(self._spline.t[3:-3])
        ]
        grid = np.concatenate([*spans, along[-1:]])
        # From and to rest, equal steps of path take ever longer, so the ends get finer ones.
        finer = np.array([0.08, 0.25, 0.55])
        self.grid = np.union1d(grid, [*(grid[1] * finer), *(grid[-1] - np.diff(grid)[-1] * finer)])

    def __call__(self, positions: Array, order: int = 0) -> Array:
        return self._spline(positions, order)

    @property
    def path_interval(self) -> Array:
        return self.grid[[0, -1]]


class _PaceLimit(toppra.constraint.LinearConstraint):
    """An upper bound on the speed along the path, at each point of its grid."""

    def __init__(self, pace: Array) -> None:
        super().__init__()
        self.dof = 7
        self._bounds = np.column_stack([np.zeros_like(pace), pace**2])

    def compute_constraint_params(self, path: Path, gridpoints: Array) -> tuple[Array | None, ...]:
        return None, None, None, None, None, None, self._bounds


@dataclass(frozen=True, eq=False)
class Limits:
    """What a motion may use: rad/s and rad/s² of each joint, and m/s at the fingertips."""

    velocity: Array
    acceleration: Array
    tool_speed: float
    kinematics: Kinematics

    @classmethod
    def of(cls, cell: Cell) -> "Limits":
        arm = cell.arm
        velocity, acceleration = arm.spec.max_velocity * arm.speed, MAX_ACCELERATION * arm.speed
        return cls(velocity, acceleration, arm.tool_speed, Kinematics(cell))

    def fastest(self, path: Path) -> Trajectory:
        """The time-optimal motion along `path`, from rest to rest."""
        positions, tangents = path(path.grid), path(path.grid, 1)
        slowness = np.maximum(
            (np.abs(tangents) / self.velocity).max(axis=1),
            self._tool_speeds(positions, tangents) / self.tool_speed,
        )
        constraints = [
            _PaceLimit(VELOCITY_SHARE / slowness.clip(1e-3)),
            toppra.constraint.JointAccelerationConstraint(self.acceleration * ACCELERATION_SHARE),
        ]
        solver = toppra.algorithm.TOPPRA(constraints, path, path.grid, solver_wrapper="seidel")
        pace = solver.compute_parameterization(0, 0)[1]
        if pace is None or not np.isfinite(pace).all():
            raise UntimedPath
        pace[[0, -1]] = 0
        times = np.append(0, np.cumsum(2 * np.diff(path.grid) / (pace[1:] + pace[:-1])))
        return self.enforced(Trajectory(times, positions, tangents * pace[:, None]))

    def enforced(self, trajectory: Trajectory) -> Trajectory:
        """`trajectory`, slowed as much as it takes for its spline to keep the limits."""
        return trajectory.slowed(max(1.0, self._excess(trajectory) * 1.005))

    def retimed(self, trajectory: Trajectory) -> Trajectory:
        """A fastest trajectory as it is or, if it was timed for other limits, scaled to these."""
        factor = self._excess(trajectory) / ACCELERATION_SHARE
        return trajectory if factor < AT_REST or 0.9 < factor < 1.1 else trajectory.slowed(factor)

    def _excess(self, trajectory: Trajectory) -> float:
        """How many times slower it would have to run, to just keep the limits."""
        velocity, acceleration = trajectory.peaks()
        count = len(trajectory.times)
        times = np.interp(np.linspace(0, count - 1, 4 * count), range(count), trajectory.times)
        tool = self._tool_speeds(trajectory.spline(times), trajectory.spline(times, 1)).max()
        return max(
            (velocity / self.velocity).max(),
            np.sqrt((acceleration / self.acceleration).max()),
            tool / self.tool_speed,
        )

    def _tool_speeds(self, positions: Array, velocities: Array) -> Array:
        moment = 1e-6
        before, after = self.kinematics.base_from_tool(
            np.array([positions, positions + velocities * moment])
        )[..., :3, 3]
        return np.linalg.norm(after - before, axis=-1) / moment

"""`bench picks`: our cycle against stopping at each waypoint, and against the joints' limits."""

from collections import Counter
from itertools import pairwise
from typing import Any

import numpy as np

from lego_sorter.bench.scenes import random_scene
from lego_sorter.bench.trials import OnTrial, Trial, in_parallel, sort_in, sort_over_ros
from lego_sorter.cell.cell import Cell
from lego_sorter.cell.geometry import Array
from lego_sorter.cell.iiwa import MAX_ACCELERATION
from lego_sorter.execution.ports import Request
from lego_sorter.motion.look_pose import look_pose
from lego_sorter.motion.routes import RoutePlanner
from lego_sorter.motion.timing import Path
from lego_sorter.motion.trajectory import Trajectory
from lego_sorter.sim.drivers.driver_set import Drivers
from lego_sorter.sim.local_cell import LocalCell
from lego_sorter.sim.physics.world import World
from lego_sorter.sim.scenes.cell import simulated_cell
from lego_sorter.sim.scenes.scene import Scene

BRICKS, CLASSES, GAP = 24, 4, 0.012
APPROACH = 0.1  # metres from each grasp and each drop up to its waypoint


class _Recording(LocalCell):
    def __init__(self, drivers: Drivers) -> None:
        super().__init__(drivers)
        self.legs: list[Trajectory] = []

    def move_arm(self, trajectory: Trajectory) -> Request[None]:
        self.legs.append(trajectory)
        return super().move_arm(trajectory)


def bench_picks(seeds: range, over_ros: int, on_trial: OnTrial) -> dict[str, dict[str, Any]]:
    cases = [(random_scene(seed, BRICKS, CLASSES, GAP), seed) for seed in seeds]
    timed = in_parallel(_timed_sort, cases, on_trial)
    trials = [trial for trial, _ in timed]
    placed = sum(trial.claimed for trial in trials)
    each = {key: sum(times[key] for _, times in timed) / placed for key in timed[0][1]}
    figures: dict[str, dict[str, Any]] = {
        "seconds of motion per pick": {key: round(value, 3) for key, value in each.items()},
        "ours as a share of": {
            key: round(each["ours"] / value, 3) for key, value in each.items() if key != "ours"
        },
        "in-process": _summary(trials),
    }
    if over_ros:
        remote = []
        for scene, seed in cases[:over_ros]:
            remote.append(sort_over_ros(scene, seed, time_scale=1.0))
            on_trial()
        figures["over ROS in real time"] = _summary(remote)
    return figures


def _timed_sort(scene: Scene, seed: int) -> tuple[Trial, dict[str, float]]:
    with World(simulated_cell(scene), scene, seed) as world:
        cell = _Recording(Drivers(world))
        trial = sort_in(cell)
    planner, times = cell.sorter.planner, dict.fromkeys(("baseline", "bound"), 0.0)
    fastest = cell.cell.arm.spec.max_velocity
    for leg in cell.legs:
        ends = leg.positions[0], leg.end
        waypoints = [
            ends[0],
            *(_above(planner, end, cell.cell) for end in ends),
            ends[1],
        ]
        for start, end in pairwise(waypoints):
            if np.abs(end - start).max() > 1e-4:
                path = Path(np.array([start, end]), fastest)
                times["baseline"] += planner.limits.fastest(path).duration
        times["bound"] += least_time(np.abs(ends[1] - ends[0]), fastest, MAX_ACCELERATION)
    return trial, {"ours": trial.report["spent"]["arm"], **times}


def least_time(angles: Array, velocity: Array, acceleration: Array) -> float:
    """From rest to rest, if each joint turns by its angle within its own two limits alone."""
    peak = np.minimum(velocity, np.sqrt(angles * acceleration))
    return float((angles / np.maximum(peak, 1e-9) + peak / acceleration).max())


def _above(planner: RoutePlanner, joints: Array, cell: Cell) -> Array:
    if np.abs(joints - look_pose(cell)).max() < 0.01:
        return joints
    return planner.kinematics.shifted(joints, np.array([[0, 0, APPROACH]]))[0]


def _summary(trials: list[Trial]) -> dict[str, Any]:
    placed = sum(trial.claimed for trial in trials)
    seconds = sum(trial.report["seconds"] for trial in trials)
    spent: Counter[str] = Counter()
    for trial in trials:
        spent.update(trial.report["spent"])
    shares = {f"seconds_per_pick_waiting_for_{key}": value / placed for key, value in spent.items()}
    # Planning runs while the arm moves, so over ROS most of this is motion too.
    shares["seconds_per_pick_computing"] = (seconds - sum(spent.values())) / placed
    return {
        "sorts": len(trials),
        "bricks": sum(len(trial.truth) for trial in trials),
        "in_their_bin": sum(trial.right for trial in trials),
        "released_but_not_in_a_bin": sum(max(t.claimed - t.in_bins, 0) for t in trials),
        "limits_broken_or_collisions": sum(bool(trial.crash) for trial in trials),
        "picks_per_hour": round(3600 * placed / seconds),
        **{key: round(value, 3) + 0.0 for key, value in shares.items()},
    }

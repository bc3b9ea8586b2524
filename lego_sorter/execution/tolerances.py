"""The tolerances that every trajectory carries: a controller checks none unless it is told to."""

from lego_sorter.motion.trajectory import Trajectory

AT_GOAL = 0.002  # radians
GOAL_TIME = 1.0  # seconds past the end to get within that; zero would wait for ever
ON_PATH = 0.02  # radians, plus what the arm covers in DRIVER_LAG
DRIVER_LAG = 0.08  # seconds: twice the smoothing of the slowest driver


def on_path(trajectory: Trajectory) -> list[float]:
    """The path tolerance of each joint, in radians."""
    return (ON_PATH + DRIVER_LAG * trajectory.peaks()[0]).tolist()

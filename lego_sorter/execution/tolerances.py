"""The tolerances that every trajectory carries: a controller checks none unless it is told to."""

from lego_sorter.motion.trajectory import Trajectory

AT_GOAL = 0.002  # radians
GOAL_TIME = 1.0  # seconds past the end to get within that; zero would wait for ever
ON_PATH = 0.02  # radians, plus what the arm covers in DRIVER_LAG
DRIVER_LAG = 0.15  # seconds: lbr_fri_ros2_stack up to 2.1.2 trails its commands by 0.1


def on_path(trajectory: Trajectory) -> list[float]:
    """The path tolerance of each joint, in radians."""
    return (ON_PATH + DRIVER_LAG * trajectory.peaks()[0]).tolist()

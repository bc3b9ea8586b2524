"""Driver quirks: how each real driver departs from the ideal, for the simulator to imitate."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from lego_sorter.cell.cell import Cell


class TorqueMessage(Enum):
    """The kind of message that carries the external torques."""

    DYNAMIC_JOINT_STATE = auto()
    ARRAY = auto()
    JOINT_STATE = auto()


@dataclass(frozen=True)
class Quirks:
    """The behaviour of a cell's drivers. The defaults apply where a preset has no quirk."""

    arm_lag: float = 0.0  # time constant, in seconds, with which commands are smoothed
    open_loop: bool = False  # its joint states are its smoothed commands
    shuffled_joints: bool = False
    nan_velocities: bool = False
    torque_message: TorqueMessage = TorqueMessage.JOINT_STATE
    torque_lag: float = 0.0  # time constant, in seconds, of the filter on the external torques
    stall_aborts: bool = True  # ros2_control's grippers, unless allow_stalling is set
    stall_time: float = 0.04  # seconds without motion until a stall is reported
    early_stall: bool = False  # reported while the fingers still move
    finger_jitter: float = 0.0  # metres of noise, which keeps a stall from ever being reported
    stroke_counts: int = 0  # steps in which the jaws are read and, truncated, commanded; 0 is exact
    shuts_short: int = 0  # counts: shut jaws report that they are this far from it
    effort_grips: bool = False  # any goal with an effort closes the jaws
    one_at_a_time: bool = False  # a goal during another is rejected
    encoding: str = "rgb8"
    stamp_delay: float = 0.0  # seconds by which an image's stamp trails its exposure
    latched_images: bool = False  # a late subscriber can be given an old frame
    depth_encoding: str = "16UC1"
    depth_skew: float = 0.0  # seconds from a colour image's stamp to its depth's


DRIVER_QUIRKS: dict[str | None, dict[str, Any]] = {
    "lbr_fri_ros2_stack": {
        "arm_lag": 0.04,
        "open_loop": True,
        "shuffled_joints": True,
        "torque_message": TorqueMessage.DYNAMIC_JOINT_STATE,
        "torque_lag": 0.016,
    },
    "iiwa_ros2": {"torque_message": TorqueMessage.ARRAY},
    "kuka_drivers": {"shuffled_joints": True, "nan_velocities": True},
    "robotiq_2f_85": {"stall_aborts": False, "finger_jitter": 0.0001, "stroke_counts": 227},
    "robotiq_2f_85_parallel": {
        "stall_aborts": False,
        "early_stall": True,
        "stroke_counts": 227,
        "shuts_short": 2,
    },
    "robotiq_hande": {"early_stall": True, "stroke_counts": 255},
    "schunk_egk": {"effort_grips": True, "one_at_a_time": True},
    "realsense": {"latched_images": True},
    "realsense_rgbd": {"latched_images": True},
    "orbbec": {"depth_skew": 0.004},
    "zed": {"encoding": "bgra8", "depth_encoding": "32FC1"},
    "usb_cam": {"encoding": "yuv422_yuy2", "stamp_delay": 0.15},
}


def quirks_of(cell: Cell) -> Quirks:
    """The combined quirks of the arm's, the gripper's and the camera's presets."""
    quirks: dict[str, Any] = {}
    for part in (cell.arm, cell.gripper, cell.camera):
        quirks |= DRIVER_QUIRKS.get(part.driver, {})
    return Quirks(**quirks)

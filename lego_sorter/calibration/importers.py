"""Import a camera's pose from an easy_handeye2 file."""

from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel
from scipy.spatial.transform import Rotation

from lego_sorter.cell.errors import BadInput
from lego_sorter.cell.fields import Coordinate, Number
from lego_sorter.cell.files import read_yaml, validated
from lego_sorter.cell.geometry import Array, transform
from lego_sorter.cell.hardware import Arm


class _Parameters(BaseModel):
    calibration_type: Literal["eye_in_hand", "eye_on_base"]
    robot_base_frame: str
    robot_effector_frame: str
    tracking_base_frame: str


class _Translation(BaseModel):
    x: Coordinate
    y: Coordinate
    z: Coordinate


class _Quaternion(BaseModel):
    x: Number
    y: Number
    z: Number
    w: Number


class _Transform(BaseModel):
    translation: _Translation
    rotation: _Quaternion


class _File(BaseModel):
    parameters: _Parameters
    transform: _Transform


def read_handeye(path: Path, arm: Arm, mount: str, trust_frames: bool) -> Array:
    """The 4 × 4 transform for `camera.pose` from an easy_handeye2 file.

    `mount` is "wrist" or "fixed". A file whose frames may not be the cell's is refused, unless
    `trust_frames` is set.
    """
    file = validated(_File, read_yaml(path), path)
    stated = file.parameters
    if (stated.calibration_type == "eye_in_hand") != (mount == "wrist"):
        raise BadInput(f"{path}: is {stated.calibration_type}, but camera.mount is {mount}")
    parent, ours = stated.robot_base_frame, arm.base_frame
    if mount == "wrist":
        parent, ours = stated.robot_effector_frame, arm.flange_frame
    if not trust_frames and "optical" not in stated.tracking_base_frame:
        raise BadInput(
            f"{path}: '{stated.tracking_base_frame}' may not be the camera's optical frame "
            "(x right, y down, z forward); calibrate to that one, or add --trust-frames if it is"
        )
    if not trust_frames and parent != ours:
        raise BadInput(
            f"{path}: is relative to '{parent}', and the cell's frame is '{ours}'; calibrate "
            "to that one, or add --trust-frames if they are the same"
        )
    quaternion = list(file.transform.rotation.model_dump().values())
    if not abs(np.linalg.norm(quaternion) - 1) < 0.01:
        raise BadInput(f"{path}: transform.rotation is not a unit quaternion")
    xyz = list(file.transform.translation.model_dump().values())
    return transform(xyz, Rotation.from_quat(quaternion).as_matrix())

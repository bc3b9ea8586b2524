"""Import a camera's pose from a file of easy_handeye (ROS 1) or easy_handeye2."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel
from scipy.spatial.transform import Rotation

from lego_sorter.calibration.plausibility import why_implausible
from lego_sorter.cell.cell import Cell
from lego_sorter.cell.errors import BadInput
from lego_sorter.cell.fields import Coordinate, Number
from lego_sorter.cell.files import parsed_yaml, read_bytes, validated
from lego_sorter.cell.geometry import Array, transform


class _Frames(BaseModel):
    robot_base_frame: str = ""
    robot_effector_frame: str = ""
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


class _Parameters(_Frames):
    calibration_type: Literal["eye_in_hand", "eye_on_base"]


class _Ros2File(BaseModel):
    parameters: _Parameters
    transform: _Transform


class _Transformation(_Translation):
    qx: Number
    qy: Number
    qz: Number
    qw: Number


class _Ros1File(_Frames):
    eye_on_hand: bool
    transformation: _Transformation


@dataclass(frozen=True)
class _Stated:
    on_hand: bool
    frames: _Frames
    values: list[float]  # x, y, z, and the quaternion's x, y, z, w


def read_handeye(path: Path, cell: Cell, trust_frames: bool) -> Array:
    """The 4 × 4 transform for `camera.pose`, true for the flange that the cell file states.

    A file whose frames may not be the cell's is refused, unless `trust_frames` is set.
    """
    data = read_bytes(path)
    if b"static_transform_publisher" in data:
        raise BadInput(
            f"{path}: is a launch file, as MoveIt's calibration saves; write its translation and "
            "rotation into camera.pose, or import a file of easy_handeye or easy_handeye2"
        )
    stated = _stated_in(parsed_yaml(data, path), path)
    if stated.on_hand != (cell.camera.mount == "wrist"):
        kind = "eye_in_hand" if stated.on_hand else "eye_on_base"
        raise BadInput(f"{path}: is {kind}, but camera.mount is {cell.camera.mount}")
    if not trust_frames:
        _require_our_frames(stated, cell, path)
    if not abs(np.linalg.norm(stated.values[3:]) - 1) < 0.01:
        raise BadInput(f"{path}: its rotation is not a unit quaternion")
    pose = transform(stated.values[:3], Rotation.from_quat(stated.values[3:]).as_matrix())
    true = cell.arm.flange_from_frame @ pose if stated.on_hand else pose
    if why := why_implausible(cell, pose) or why_implausible(cell, true):
        raise BadInput(f"{path}: {why}, so its calibration has failed; calibrate again")
    return true


def _stated_in(content: dict[str, Any], path: Path) -> _Stated:
    if "transformation" in content:
        parameters = content.get("parameters")  # older releases have them at the top
        old = validated(_Ros1File, content | (parameters if type(parameters) is dict else {}), path)
        return _Stated(old.eye_on_hand, old, list(old.transformation.model_dump().values()))
    new = validated(_Ros2File, content, path)
    values = [value for part in new.transform.model_dump().values() for value in part.values()]
    return _Stated(new.parameters.calibration_type == "eye_in_hand", new.parameters, values)


def _require_our_frames(stated: _Stated, cell: Cell, path: Path) -> None:
    frames = stated.frames
    parent, ours = frames.robot_base_frame, cell.arm.base_frame
    if stated.on_hand:
        parent, ours = frames.robot_effector_frame, cell.arm.flange_frame
    if "optical" not in frames.tracking_base_frame:
        raise BadInput(
            f"{path}: '{frames.tracking_base_frame}' may not be the camera's optical frame "
            "(x right, y down, z forward); calibrate to that one, or add --trust-frames if it is"
        )
    if parent.lstrip("/") != ours:
        raise BadInput(
            f"{path}: is relative to '{parent}', and the cell's frame is '{ours}'; calibrate "
            "to that one, or add --trust-frames if they are the same"
        )

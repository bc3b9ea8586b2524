"""Measure a frame, knowing where the robot stood: the same for the node, a replay and a test."""

from lego_sorter.cell.cell import Cell
from lego_sorter.cell.geometry import Array
from lego_sorter.cell.lens import Frame
from lego_sorter.motion.body import occluders
from lego_sorter.motion.kinematics import Kinematics
from lego_sorter.vision.detection import View
from lego_sorter.vision.table import measure_table


def camera_pose(cell: Cell, joints: Array) -> Array:
    """`base_from_camera`, the optical frame's pose, with the arm at `joints` (radians)."""
    return cell.camera.base_from_camera(Kinematics(cell).base_from_flange(joints))


def measure(
    cell: Cell,
    frame: Frame,
    joints: Array,
    opening: float,
    empty: Frame | None = None,
    side: Frame | None = None,
) -> View:
    """Measure the table, with the robot masked out. `opening` is the jaws' width in metres.

    `empty` is the survey's picture of the bare table, and `side` a second view of this one.
    """
    return measure_table(frame, cell, occluders(cell, joints, opening), empty, side)

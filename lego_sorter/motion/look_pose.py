"""Where the arm stands while the camera looks."""

import numpy as np

from lego_sorter.cell.cell import Cell
from lego_sorter.cell.errors import Fault
from lego_sorter.cell.geometry import Array, pointing_down
from lego_sorter.motion.kinematics import USABLE_RANGE, Kinematics

# Folded back over its own base, where a fixed camera above the table does not see it.
PARKED = np.radians([0, -35, 0, -100, 0, 90, 0])
BASELINE = 0.06  # metres between the two views from which a plain camera measures heights


def look_pose(cell: Cell) -> Array:
    """Its joints, in radians. Raises Fault if the arm cannot hold the camera there."""
    if cell.look_pose.joints_deg is not None:
        return np.radians(cell.look_pose.joints_deg)
    if cell.camera.mount == "fixed":
        return PARKED
    area = cell.table.work_area
    along_long_side = np.radians(area.yaw_deg) + (np.pi / 2 if area.size[1] > area.size[0] else 0)
    above = (*area.centre, cell.table.height + cell.look_pose.height)
    cameras = np.array([pointing_down(above, along_long_side + turn) for turn in (0, np.pi)])
    camera_from_tool = np.linalg.inv(cell.camera.pose.matrix) @ cell.tool.flange_from_tool
    solutions = Kinematics(cell).solve(cameras @ camera_from_tool)
    if np.isnan(solutions).all():
        raise Fault(
            f"the arm cannot hold the camera {cell.look_pose.height * 1000:.0f} mm above the work "
            "area; change look_pose.height, or state look_pose.joints_deg"
        )
    return solutions[np.nanargmin(np.abs(solutions[:, 6]))]


def side_poses(cell: Cell) -> Array:
    """Joints (n, 7) that shift the wrist camera either way along its image's rows, unturned."""
    kinematics, joints = Kinematics(cell), look_pose(cell)
    along = cell.camera.base_from_camera(kinematics.base_from_flange(joints))[:3, 0]
    found = kinematics.shifted(joints, np.outer((BASELINE, -BASELINE), along))
    return found[(np.abs(found) <= USABLE_RANGE).all(axis=1)]

"""The checks before any motion that need only the cell file: reach and field of view."""

from functools import partial

import numpy as np

from lego_sorter.cell.cell import Cell
from lego_sorter.cell.errors import Fault
from lego_sorter.cell.geometry import Box, pointing_down
from lego_sorter.cell.lens import Frame, Lens
from lego_sorter.execution.checks import Check, checked
from lego_sorter.motion.body import Hand
from lego_sorter.motion.drops import drop_poses
from lego_sorter.motion.failures import NoRoute
from lego_sorter.motion.kinematics import USABLE_RANGE
from lego_sorter.motion.look_pose import look_pose
from lego_sorter.motion.margins import least_tip_height
from lego_sorter.motion.routes import RoutePlanner
from lego_sorter.task.perception import camera_pose


def check_reach(cell: Cell) -> list[Check]:
    """Whether the arm can take its look pose, and reach the work area and every bin."""
    planner = RoutePlanner(cell)
    looking = checked("look pose", partial(_look_pose, cell, planner))
    checks = [looking, checked("work area", partial(_work_area, cell, planner))]
    if looking.passed:
        for index in range(len(cell.bins)):
            checks.append(checked(f"bin {index}", partial(_bin, cell, planner, index)))
    return checks


def view_of_work_area(cell: Cell, lens: Lens) -> str:
    """What the lens sees from the look pose. Raises Fault unless that is the whole work area."""
    looking = Frame(np.empty(0), lens, camera_pose(cell, look_pose(cell)))
    if not looking.pixels_of(cell.table.work_area.edge(cell.table.height, 8))[1].all():
        raise Fault(
            "part of the work area lies outside the image; shrink table.work_area, or take the "
            "camera higher (look_pose.height)"
        )
    return "the whole work area, from the look pose"


def _look_pose(cell: Cell, planner: RoutePlanner) -> str:
    joints = look_pose(cell)
    beyond = np.abs(joints) > USABLE_RANGE
    if beyond.any():
        raise Fault(f"A{beyond.argmax() + 1} is at or past its limit; change look_pose.joints_deg")
    if clash := planner.checker.clash(joints[None], Hand(cell.gripper.max_width)):
        raise Fault(f"{clash}; change look_pose")
    return "joints at " + ", ".join(f"{round(angle)}°" for angle in np.degrees(joints))


def _work_area(cell: Cell, planner: RoutePlanner) -> str:
    area = cell.table.work_area
    height = float(least_tip_height(cell, area.centre))
    for at in [*area.edge(height, 8), (*area.centre, height)]:
        if not len(planner.postures(np.array([pointing_down(at, yaw) for yaw in (0, np.pi)]))):
            raise Fault(
                f"the fingers cannot reach ({at[0]:.3f}, {at[1]:.3f}) m; "
                "shrink or move table.work_area"
            )
    return "within reach"


def _bin(cell: Cell, planner: RoutePlanner, index: int) -> str:
    nothing = Box("the object", np.eye(4), np.zeros(3))
    goals = planner.postures(drop_poses(cell, index, nothing, 0))
    try:
        planner.route(look_pose(cell), goals, Hand(cell.gripper.max_width))
    except NoRoute as problem:
        raise Fault(f"{problem}; move the bin") from None
    return "within reach"

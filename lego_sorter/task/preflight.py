"""The checks before any motion that need only the cell file: reach, view and survey."""

from functools import partial

import numpy as np

from lego_sorter.calibration.plausibility import why_implausible
from lego_sorter.calibration.survey import load_empty_table, require_same_lens
from lego_sorter.cell.cell import Cell
from lego_sorter.cell.errors import BadInput, Fault
from lego_sorter.cell.geometry import Array, Box, about_z, apply, pointing_down, transform
from lego_sorter.cell.lens import Frame, Lens
from lego_sorter.cell.survey import Survey
from lego_sorter.execution.checks import Check, checked
from lego_sorter.motion.body import Hand, occluders
from lego_sorter.motion.drops import BinContents
from lego_sorter.motion.failures import NoRoute
from lego_sorter.motion.kinematics import USABLE_RANGE
from lego_sorter.motion.look_pose import look_pose
from lego_sorter.motion.margins import SideMargins, least_tip_height, thinnest
from lego_sorter.motion.routes import RoutePlanner
from lego_sorter.task.perception import camera_pose

SIGHT_LINES = 41  # along each side of the work area: about a finger's thickness apart
LENS_SLACK = 0.003  # metres


def check_reach(cell: Cell) -> list[Check]:
    """Whether the arm can take its look pose, and reach the work area and every bin."""
    planner = RoutePlanner(cell)
    looking = checked("look pose", partial(_look_pose, cell, planner))
    checks = [looking, checked("work area", partial(_work_area, cell, planner))]
    if looking.passed:
        for index in range(len(cell.bins)):
            checks.append(checked(cell.bin_label(index), partial(_bin, cell, planner, index)))
    return checks


def view_of_work_area(cell: Cell, lens: Lens) -> str:
    """What the lens sees from the look pose. Raises Fault unless that is the whole work area."""
    joints = look_pose(cell)
    looking = Frame(np.empty(0), lens, camera_pose(cell, joints))
    if not looking.pixels_of(cell.table.work_area.edge(cell.table.height, 8))[1].all():
        raise Fault(
            "part of the work area lies outside the image; shrink table.work_area, or take the "
            "camera higher (look_pose.height)"
        )
    for box in (*occluders(cell, joints, cell.gripper.max_width), *cell.obstacles()):
        if _hides_work_area(box, looking.base_from_camera[:3, 3], cell):
            raise Fault(
                f"from the look pose, part of the work area is behind {box.name}; shrink or move "
                "table.work_area, change look_pose, or mount the camera further from what hides it"
            )
    try:
        if empty := load_empty_table(cell):
            require_same_lens(empty, lens)
    except BadInput as error:
        raise Fault(str(error)) from None
    return "the whole work area, from the look pose"


def check_survey(cell: Cell) -> Check:
    """What the cell's survey gives, or would give. A cell sorts without one, so this passes."""
    surveyed = cell.model_copy(update={"survey": cell.survey or Survey(height=cell.table.height)})
    now, then = (f"{thinnest(each) * 1000:.1f} mm" for each in (cell, surveyed))
    sides = [f"{SideMargins(each).widest * 1000:.1f} mm" for each in (cell, surveyed)]
    if cell.survey is None:
        found = (
            f"NONE. With one, objects down to {then} thin could be picked anywhere (now {now}), "
            f"the fingers would need {sides[1]} beside them (now {sides[0]}), and marks on the "
            "table would be no objects; run `lego-sorter calibrate`"
        )
    else:
        found = f"objects down to {now} thin can be picked anywhere"
        if cell.survey.empty_table is None:
            found += (
                "; it has no picture, so marks on the table count as objects; run "
                "`lego-sorter calibrate --survey-only`"
            )
    return Check("survey", True, found)


def _hides_work_area(box: Box, lens_at: Array, cell: Cell) -> bool:
    """Whether a line of sight from the lens to the work area passes through the box."""
    area, box_from_base = cell.table.work_area, np.linalg.inv(box.pose)
    start, half = apply(box_from_base, lens_at), box.size / 2
    if (np.abs(start) <= half + LENS_SLACK).all():  # the camera's own housing, or its mount
        return False
    shares = np.linspace(-0.5, 0.5, SIGHT_LINES)
    local = np.stack(np.meshgrid(shares * area.size[0], shares * area.size[1], 0), axis=-1)
    base_from_area = transform((*area.centre, cell.table.height), about_z(np.radians(area.yaw_deg)))
    lines = apply(box_from_base @ base_from_area, local.reshape(-1, 3)) - start
    with np.errstate(divide="ignore", invalid="ignore"):
        crossings = np.array([(-half - start) / lines, (half - start) / lines])
    enters, leaves = crossings.min(axis=0).max(axis=1), crossings.max(axis=0).min(axis=1)
    return bool((np.maximum(enters, 0) < np.minimum(leaves, 1)).any())


def _look_pose(cell: Cell, planner: RoutePlanner) -> str:
    if why := why_implausible(cell, cell.camera.pose.matrix):
        raise Fault(f"camera.pose cannot be right: {why}; measure it, and calibrate")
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
    goals = planner.postures(next(BinContents(cell, index).drop_poses(nothing)))
    try:
        planner.route(look_pose(cell), goals, Hand(cell.gripper.max_width))
    except NoRoute as problem:
        raise Fault(f"{problem}; move the bin") from None
    return "within reach"

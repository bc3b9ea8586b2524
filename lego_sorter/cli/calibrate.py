"""`lego-sorter calibrate`: find the camera's pose, and survey the table."""

from math import atan, degrees, hypot
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lego_sorter.cell.errors import BadInput, Fault
from lego_sorter.cli.display import print_checks, say
from lego_sorter.cli.operator import TerminalOperator
from lego_sorter.cli.options import CellFile, Namespace, UseSimTime
from lego_sorter.ros.names import Place
from lego_sorter.ros.signals import Interrupted, catch_signals

if TYPE_CHECKING:
    from lego_sorter.calibration.hand_eye import Calibration
    from lego_sorter.calibration.touch import TablePlane
    from lego_sorter.cell.cell import Cell
    from lego_sorter.cell.geometry import Array
    from lego_sorter.cell.lens import Frame
    from lego_sorter.cell.survey import Survey
    from lego_sorter.ros.nodes.commissioning import CommissioningNode

PLACEMENT = {
    "wrist": "Clear the work area, and tape the board flat in its middle.",
    "fixed": "Clamp the board between the fingers by the white border of a short side.",
}
CLEAR = "Is everyone clear, and the emergency stop at hand?"
HEIGHT_TOLERANCE = 0.002  # metres


def calibrate(
    cell_file: CellFile,
    board: Annotated[
        Path | None, typer.Option(help="Only write the board to print, as this PDF.")
    ] = None,
    handeye: Annotated[
        Path | None, typer.Option("--import", help="Take the pose from easy_handeye's file.")
    ] = None,
    trust_frames: Annotated[
        bool, typer.Option("--trust-frames", help="Import whatever its frames are called.")
    ] = False,
    survey: Annotated[
        bool | None,
        typer.Option(
            "--survey/--no-survey", help="Then survey the table. By default, unless --import."
        ),
    ] = None,
    survey_only: Annotated[
        bool, typer.Option("--survey-only", help="Keep the camera's pose, and renew the survey.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Move without asking first.")] = False,
    out: Annotated[
        Path | None, typer.Option(help="Folder for the results; by default a new one in runs/.")
    ] = None,
    namespace: Namespace = "/",
    use_sim_time: UseSimTime = False,
) -> None:
    """Find the camera's pose, survey the table, and write a copy of the cell file with both."""
    from lego_sorter.cell.cell import load_cell
    from lego_sorter.report.folders import make_folder, new_folder, unused

    if board:
        return _write_board(board)
    if survey_only and (handeye or survey is False):
        raise BadInput("--survey-only goes with neither --import nor --no-survey; drop one")
    cell, pose = (
        _imported(cell_file, handeye, trust_frames) if handeye else (load_cell(cell_file), None)
    )
    folder = make_folder(out) if out else new_folder("calibration")
    interrupted, place = catch_signals(), Place(namespace, use_sim_time)
    if survey_only and cell.survey is None:
        say("A surveyed cell gets narrower margins, so camera.pose must come from a calibration.")
    # An earlier survey's picture does not go with a new pose. Its plane does.
    plane = cell.with_empty_table(None).survey
    cell = cell.model_copy(update={"survey": None})
    if not (handeye or survey_only):
        _write_board(unused(folder / "board.pdf"))
        pose = _measure(cell, place, yes, interrupted)
    if pose is not None:
        cell = _with_pose(cell, pose)
        say(f"camera.pose: {cell.camera.pose.model_dump_json()}")
    picture = None
    try:
        if survey_only or survey or (survey is None and not handeye):
            board_in_place = not (handeye or survey_only)
            plane, picture = _survey(cell, place, yes, board_in_place, interrupted)
    finally:  # a survey that fails does not cost the pose
        if picture or pose is not None:
            _write_results(cell_file, folder, cell, pose, plane, picture)
    return None


def _imported(cell_file: Path, handeye: Path, trust_frames: bool) -> tuple["Cell", "Array | None"]:
    from lego_sorter.calibration.importers import read_handeye
    from lego_sorter.cell.cell import cell_from
    from lego_sorter.cell.files import read_yaml

    content = read_yaml(cell_file)
    if isinstance(content.get("camera"), dict):  # the pose need not be stated yet
        content["camera"]["pose"] = {"xyz": (0, 0, 0), "rpy_deg": (0, 0, 0)}
    cell = cell_from(content, cell_file)
    return cell, read_handeye(handeye, cell, trust_frames)


def _with_pose(cell: "Cell", pose: "Array") -> "Cell":
    from lego_sorter.cell.cell import stated_pose

    camera = cell.camera.model_copy(update={"pose": stated_pose(pose)})
    return cell.model_copy(update={"camera": camera})


def _write_results(
    cell_file: Path,
    folder: Path,
    cell: "Cell",
    pose: "Array | None",
    plane: "Survey | None",
    picture: "Frame | None",
) -> None:
    from lego_sorter.calibration.survey import save_empty_table
    from lego_sorter.cell.cell import with_camera_pose
    from lego_sorter.report.folders import unused

    copy = unused(folder / cell_file.name)
    file = unused(folder / f"{copy.stem}-empty-table.npz")
    try:
        if plane and picture:
            save_empty_table(picture, file, cell.camera.pose.matrix)
            plane = plane.model_copy(update={"empty_table": file.name})
        copy.write_text(with_camera_pose(cell_file, pose, plane), encoding="utf-8")
    except OSError as error:
        raise BadInput(f"cannot write in {folder}: {error.strerror}") from None
    if picture:
        say(f"{copy} is your cell file, surveyed. Use it from now on, with {file.name} beside it.")
    else:
        say(f"{copy} is your cell file with that pose. Use it from now on.")
        say(f"It has no picture of the table. Next: lego-sorter calibrate {copy} --survey-only")


def _write_board(path: Path) -> None:
    from lego_sorter.calibration.board import write_board

    if path.exists():
        raise BadInput(f"--board: {path} exists; give a new name")
    try:
        write_board(path)
    except OSError as error:
        raise BadInput(f"--board: {path}: {error.strerror}") from None
    say(f"The board to print is {path}")


def _require_checks(node: "CommissioningNode", but: str = "") -> None:
    checks = [each for each in node.check_drivers() if each.name != but]
    if not all(each.passed for each in checks):
        print_checks(checks)
        raise Fault("a check failed, so the arm was not moved")


def _measure(cell: "Cell", place: Place, yes: bool, interrupted: Interrupted) -> "Array":
    from lego_sorter.calibration.routine import VIEWS
    from lego_sorter.ros.nodes.commissioning import SimulatedOperator, with_drivers

    say(PLACEMENT[cell.camera.mount])
    moves = f"The arm will move through {len(VIEWS)} poses at {cell.arm.speed:.0%} speed."
    if not (yes or TerminalOperator(interrupted).agrees(f"{moves} {CLEAR}")):
        raise Fault("nothing has moved")

    def work(node: "CommissioningNode") -> "Calibration":
        _require_checks(node, but="camera view")  # it is judged by the pose that is yet to be found
        if cell.is_simulated:
            SimulatedOperator(node, say).place_board(True)
        return node.calibrate(say)

    try:
        fit = with_drivers(cell, place, interrupted, work)
    finally:
        say("Take the board away before any other goal: the planner does not know of it.")
    residual = f"{fit.residual * 1000:.2f} mm ({fit.residual_pixels:.2f} px)"
    say(f"Residual {residual} over {fit.views} views; the board is at {fit.scale:.1%} of its size.")
    above = fit.holder_from_board[2, 3] - cell.table.height
    if cell.camera.mount == "wrist" and abs(above) > HEIGHT_TOLERANCE:
        say(
            f"The board's face is {above * 1000:+.1f} mm from table.height. Unless that is its "
            "thickness, correct table.height before you sort."
        )
    return fit.mount_from_camera


def _survey(
    cell: "Cell", place: Place, yes: bool, board_in_place: bool, interrupted: Interrupted
) -> tuple["Survey", "Frame"]:
    from lego_sorter.ros.nodes.commissioning import SimulatedOperator, with_drivers

    operator = TerminalOperator(interrupted)
    say("For the survey, the jaws must be empty and the table bare. The fingertips will touch it.")
    # Only a person can say that a real board is gone: no look shows one in the jaws for certain.
    must_ask = not yes or (board_in_place and not cell.is_simulated)
    if must_ask and not operator.agrees(f"Is the board gone? {CLEAR}"):
        raise Fault("the table was not surveyed")

    def work(node: "CommissioningNode") -> tuple["TablePlane", "Frame"]:
        _require_checks(node)
        if not cell.is_simulated:
            return node.survey(operator)
        say("The simulator takes the board away, and stands in for you at the table.")
        stand_in = SimulatedOperator(node, say)
        stand_in.place_board(False)
        return node.survey(stand_in)

    plane, picture = with_drivers(cell, place, interrupted, work)
    above, tilt = plane.survey.height - cell.table.height, degrees(atan(hypot(*plane.survey.slope)))
    say(
        f"The table is {above * 1000:+.2f} mm from table.height, and tilts by {tilt:.3f}°. "
        f"All {plane.spots} spots are within {plane.residual * 1000:.2f} mm of that plane."
    )
    return plane.survey, picture

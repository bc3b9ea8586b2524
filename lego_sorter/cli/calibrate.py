"""`lego-sorter calibrate`: find the camera's pose."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lego_sorter.cell.errors import BadInput, Fault
from lego_sorter.cli.display import print_checks, say
from lego_sorter.cli.options import CellFile, Namespace
from lego_sorter.ros.signals import catch_signals

if TYPE_CHECKING:
    from lego_sorter.calibration.hand_eye import Calibration
    from lego_sorter.cell.cell import Cell
    from lego_sorter.cell.geometry import Array

PLACEMENT = {
    "wrist": "Clear the work area, and tape the board flat in its middle.",
    "fixed": "Clamp the board between the fingers by the white border of a short side.",
}
HEIGHT_TOLERANCE = 0.002  # metres


def calibrate(
    cell_file: CellFile,
    board: Annotated[
        Path | None, typer.Option(help="Only write the board to print, as this PDF.")
    ] = None,
    handeye: Annotated[
        Path | None, typer.Option("--import", help="Take the pose from an easy_handeye2 file.")
    ] = None,
    trust_frames: Annotated[
        bool, typer.Option("--trust-frames", help="Import whatever its frames are called.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Move without asking first.")] = False,
    out: Annotated[
        Path | None, typer.Option(help="Folder for the results; by default a new one in runs/.")
    ] = None,
    namespace: Namespace = "/",
) -> None:
    """Find the camera's pose from a printed board, and write a copy of the cell file with it."""
    from lego_sorter.calibration.importers import read_handeye
    from lego_sorter.cell.cell import cell_from, load_cell, with_camera_pose
    from lego_sorter.cell.files import read_yaml
    from lego_sorter.report.folders import make_folder, new_folder, unused

    if board:
        return _write_board(board)
    if handeye:
        content = read_yaml(cell_file)
        if isinstance(content.get("camera"), dict):  # the pose need not be stated yet
            content["camera"]["pose"] = {"xyz": (0, 0, 0), "rpy_deg": (0, 0, 0)}
        cell = cell_from(content, cell_file)
        pose = read_handeye(handeye, cell.arm, cell.camera.mount, trust_frames)
    else:
        cell = load_cell(cell_file)
    folder = make_folder(out) if out else new_folder("calibration")
    if not handeye:
        _write_board(unused(folder / "board.pdf"))
        pose = _measure(cell, namespace, yes)
    copy = unused(folder / cell_file.name)
    copy.write_text(with_camera_pose(cell_file, pose), encoding="utf-8")
    say(f"camera.pose: {load_cell(copy).camera.pose.model_dump_json()}")
    return say(f"{copy} is your cell file with that pose. Use it from now on.")


def _write_board(path: Path) -> None:
    from lego_sorter.calibration.board import write_board

    if path.exists():
        raise BadInput(f"--board: {path} exists; give a new name")
    try:
        write_board(path)
    except OSError as error:
        raise BadInput(f"--board: {path}: {error.strerror}") from None
    say(f"The board to print is {path}")


def _measure(cell: "Cell", namespace: str, yes: bool) -> "Array":
    from lego_sorter.calibration.routine import VIEWS
    from lego_sorter.ros.nodes.commissioning import CommissioningNode, with_drivers

    say(PLACEMENT[cell.camera.mount])
    moves = f"The arm will move through {len(VIEWS)} poses at {cell.arm.speed:.0%} speed."
    if not (yes or typer.confirm(f"{moves} Is everyone clear, and the emergency stop at hand?")):
        raise Fault("nothing has moved")

    def work(node: CommissioningNode) -> "Calibration":
        # The view is judged by the very pose that is about to be found.
        checks = [each for each in node.check_drivers() if each.name != "camera view"]
        if not all(each.passed for each in checks):
            print_checks(checks)
            raise Fault("a check failed, so nothing has moved")
        return node.calibrate(say)

    try:
        fit = with_drivers(cell, namespace, catch_signals(), work)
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

"""`lego-sorter check`: whether a cell is ready, without moving it."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lego_sorter.cell.errors import Fault
from lego_sorter.cli.display import print_checks, say
from lego_sorter.cli.options import CellFile, Namespace, UseSimTime
from lego_sorter.ros.names import Place
from lego_sorter.ros.signals import catch_signals

if TYPE_CHECKING:
    from lego_sorter.cell.cell import Cell
    from lego_sorter.cell.lens import Frame
    from lego_sorter.ros.drivers.camera import Shot


def check(
    cell_file: CellFile,
    out: Annotated[
        Path | None, typer.Option(help="Folder for the picture; by default a new one in runs/.")
    ] = None,
    namespace: Namespace = "/",
    use_sim_time: UseSimTime = False,
) -> None:
    """Check the drivers, the camera and the arm's reach, and save a picture. Moves nothing."""
    interrupted = catch_signals()
    from lego_sorter.calibration.survey import load_empty_table
    from lego_sorter.cell.cell import load_cell
    from lego_sorter.execution.checks import checked
    from lego_sorter.ros.nodes.commissioning import CommissioningNode, with_drivers
    from lego_sorter.task.preflight import check_reach, check_survey

    cell = load_cell(cell_file)
    checks = check_reach(cell)
    empty = None
    if checks[0].passed:  # the look pose, by which the margins and the picture are judged
        checks.append(check_survey(cell))
        empty = load_empty_table(cell)

    def ask_drivers(node: CommissioningNode) -> None:
        checks.extend(node.check_drivers())
        passed = {each.name for each in checks if each.passed}
        if {"arm clock", "gripper clock", "camera calibration", "camera encoding"} <= passed:
            checks.append(checked("picture", lambda: _save_picture(cell, node.shoot(), empty, out)))

    with_drivers(cell, Place(namespace, use_sim_time), interrupted, ask_drivers)
    print_checks(checks)
    if failed := sum(not each.passed for each in checks):
        say(f"{failed} of {len(checks)} checks failed.")
        raise typer.Exit(1)
    say("All checks passed. Approve the picture yourself: the dots must lie on the real work area")
    say("and on the bins' rims, and each object must have its true size.")


def _save_picture(cell: "Cell", shot: "Shot", empty: "Frame | None", out: Path | None) -> str:
    from PIL import Image

    from lego_sorter.calibration.survey import is_same_view
    from lego_sorter.report.approval import approval_picture
    from lego_sorter.report.folders import make_folder, new_folder, unused
    from lego_sorter.sorting.descriptions import counted
    from lego_sorter.task.perception import measure
    from lego_sorter.vision.detection import View

    if empty and not is_same_view(empty.base_from_camera, shot.frame.base_from_camera):
        empty = None
    try:
        view = measure(cell, shot.frame, shot.joints, shot.opening, empty)
    except Fault as fault:
        # The arm may stand anywhere, so a poor view from here says nothing of the look pose.
        view = View((), str(fault))
    file = unused((make_folder(out) if out else new_folder("check")) / "check.png")
    Image.fromarray(approval_picture(cell, shot.frame, view)).save(file)
    note = f"; from where the arm stands now, {view.hidden}" if view.hidden else ""
    return f"{file}, with {counted(len(view.objects), 'object')}{note}"

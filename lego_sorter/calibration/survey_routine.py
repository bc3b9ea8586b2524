"""The survey: see that the table is clear, find its plane, and take its picture."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from shapely import MultiPoint, Polygon

from lego_sorter.calibration.board import find_corners
from lego_sorter.calibration.survey import photograph_empty_table
from lego_sorter.calibration.touch import TablePlane, TableProbe
from lego_sorter.cell.cell import Cell
from lego_sorter.cell.errors import Fault
from lego_sorter.cell.lens import Frame
from lego_sorter.execution.supervisor import JAWS_ARRIVED, Supervisor
from lego_sorter.motion.body import Hand, occluders
from lego_sorter.motion.look_pose import look_pose
from lego_sorter.motion.routes import RoutePlanner
from lego_sorter.vision.table import measure_table

MAX_LISTED = 8  # things that a question names


class Operator(Protocol):
    """The person at the cell."""

    def tell(self, line: str) -> None: ...

    def agrees(self, question: str) -> bool: ...

    def gauge(self) -> float:
        """The gap between the fingertips and the table, in metres."""


@dataclass(eq=False)
class TableNotClear(Fault):
    why: str

    def __str__(self) -> str:
        return f"the table is not clear, so it was not touched: {self.why}"


@dataclass(eq=False)
class JawsNotShut(Fault):
    width: float  # metres

    def __str__(self) -> str:
        return f"the jaws stop {self.width * 1000:.1f} mm apart; take out what they hold"


def survey_cell(
    cell: Cell, supervisor: Supervisor, shoot: Callable[[], Frame], operator: Operator
) -> tuple[TablePlane, Frame]:
    """The table's plane and its picture. `shoot` takes a frame with the arm at rest."""
    planner, gripper = RoutePlanner(cell), cell.gripper

    def go_and_look() -> None:
        goal, hand = look_pose(cell)[None], Hand(gripper.max_width)
        supervisor.move_arm(planner.route(supervisor.joints(), goal, hand))
        supervisor.open_jaws(gripper.max_width)

    go_and_look()
    marks = _marks_in(shoot(), cell, supervisor, operator)
    if (width := supervisor.close_jaws()) > gripper.min_width + JAWS_ARRIVED:
        raise JawsNotShut(width)
    probe = TableProbe(cell, supervisor, operator.tell)
    if supervisor.feels_contact:
        plane = probe.by_touch(marks)
    else:
        operator.tell("The arm reports no external torques, so measure each gap with a gauge.")
        plane = probe.by_gauge(marks, operator.gauge)
    go_and_look()
    # A hand or a gauge that is still there would become part of the table.
    _marks_in(shoot(), cell, supervisor, operator, accepted=marks)
    return plane, photograph_empty_table(shoot)


def _marks_in(
    frame: Frame,
    cell: Cell,
    supervisor: Supervisor,
    operator: Operator,
    accepted: list[Polygon] | None = None,
) -> list[Polygon]:
    """The outlines of what shows on the table. Raises unless the operator says they are marks."""
    if find_corners(frame.image) is not None:
        raise TableNotClear("take the board away")
    view = measure_table(frame, cell, occluders(cell, supervisor.joints(), supervisor.jaw_width()))
    if view.blocked:
        raise TableNotClear(view.hidden)
    things = (*view.objects, *view.beyond)
    outlines = [MultiPoint([*each.footprint, each.position]).convex_hull for each in things]
    new = [each for each in outlines if not any(map(each.intersects, accepted or ()))]
    if new:
        places = ", ".join(f"({o.centroid.x:.3f}, {o.centroid.y:.3f})" for o in new[:MAX_LISTED])
        seen = f"something shows at {places} m{', and more' if len(new) > MAX_LISTED else ''}"
        if not operator.agrees(f"On the table, {seen}. Are those only marks, such as stains?"):
            raise TableNotClear(f"{seen}; take it away")
    return outlines

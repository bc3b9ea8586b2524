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

    def finds_table_bare(self, seen: str) -> bool:
        """Whether what the camera has `seen` is only marks and shadows."""

    def gauge(self) -> float:
        """The gap between the fingertips and the table, in metres."""


@dataclass(eq=False)
class TableNotClear(Fault):
    why: str

    def __str__(self) -> str:
        return f"the table is not clear: {self.why}"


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
    inspection = _Inspection(cell, supervisor, operator)
    inspection.require_clear(shoot())
    if (width := supervisor.close_jaws()) > gripper.min_width + JAWS_ARRIVED:
        raise JawsNotShut(width)
    probe = TableProbe(cell, supervisor, operator.tell)
    if supervisor.feels_contact:
        plane = probe.by_touch(inspection.marks)
    else:
        operator.tell("The arm reports no external torques, so measure each gap with a gauge.")
        plane = probe.by_gauge(inspection.marks, operator.gauge)
    go_and_look()
    # A hand or a gauge that is still there would become part of the table.
    inspection.require_clear(shoot())
    return plane, photograph_empty_table(shoot)


class _Inspection:
    """Looks at whether the table is clear. A first look cannot tell a stain from a thin object."""

    def __init__(self, cell: Cell, supervisor: Supervisor, operator: Operator) -> None:
        self._cell, self._supervisor, self._operator = cell, supervisor, operator
        self._excused = ""  # why the view was blocked, if the operator found the table bare anyway
        self.marks: list[Polygon] = []  # outlines, in the base frame

    def require_clear(self, frame: Frame) -> None:
        """Raises TableNotClear unless the operator says that whatever is new is only a mark."""
        if find_corners(frame.image) is not None:
            raise TableNotClear("take the board away")
        robot = occluders(self._cell, self._supervisor.joints(), self._supervisor.jaw_width())
        view = measure_table(frame, self._cell, robot)
        if view.blocked and view.hidden != self._excused:
            self._ask(view.hidden)
            self._excused = view.hidden
        things = (*view.objects, *view.beyond)
        outlines = [MultiPoint([*each.footprint, each.position]).convex_hull for each in things]
        if new := [each for each in outlines if not any(map(each.intersects, self.marks))]:
            places = [f"({each.centroid.x:.3f}, {each.centroid.y:.3f})" for each in new]
            more = ", and elsewhere" if len(places) > MAX_LISTED else ""
            self._ask(f"something shows at {', '.join(places[:MAX_LISTED])} m{more}")
            self.marks += new

    def _ask(self, seen: str) -> None:
        if not self._operator.finds_table_bare(seen):
            raise TableNotClear(f"{seen}; clear it, or answer y if that is a mark or a shadow")

"""Find the table's plane as the shut fingertips meet it: by touch, or with a gauge.

Heights are the tool's z in the base frame, in metres, so an error of `tool.length` is in them.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from shapely import Point, Polygon

from lego_sorter.cell.cell import Cell
from lego_sorter.cell.errors import Fault
from lego_sorter.cell.geometry import Array, pointing_down
from lego_sorter.cell.survey import Survey
from lego_sorter.execution.supervisor import Supervisor
from lego_sorter.motion.body import Hand
from lego_sorter.motion.failures import NoRoute
from lego_sorter.motion.routes import RoutePlanner
from lego_sorter.motion.trajectory import Trajectory

# Metres above the stated table from which the fingers go slowly. The drivers' models of the flange
# differ by 28 mm, so that is how wrong a cell file can easily be.
HOVER = 0.035
MAX_OFFSET = 0.005  # metres from `table.height`: any further, and the file is wrong
PRESS = 0.004  # metres that a compliant table and arm may yield to a touch
TOUCH_SPEED, CLOSING_SPEED = 0.003, 0.05  # m/s: near the table, and down to there once it is found
SPREADS = (0.85, 0.7, 0.5)  # shares of the way to a corner, or to a side, at which to try a spot
FEWEST_SPOTS = 6  # twice the unknowns of a plane, so that a bad one shows
MAX_RESIDUAL = 0.0004  # metres: no spot may be further from the plane than a survey's accuracy
FIT_STEP = 0.00001  # metres


@dataclass(eq=False)
class TableElsewhere(Fault):
    spot: Array
    offset: float | None  # metres above `table.height`; None if it was not met

    def __str__(self) -> str:
        where = f"over {MAX_OFFSET * 1000:.0f} mm below"
        if self.offset is not None:
            where = f"{abs(self.offset) * 1000:.1f} mm {'above' if self.offset > 0 else 'below'}"
        return (
            f"at ({self.spot[0]:.3f}, {self.spot[1]:.3f}) m the fingertips find the table {where} "
            "table.height; clear it, and correct table.height, tool.length or arm.flange"
        )


@dataclass(eq=False)
class PoorPlane(Fault):
    residual: float  # metres

    def __str__(self) -> str:
        return (
            f"the fit is poor: a spot is {self.residual * 1000:.2f} mm off the plane, and "
            f"{MAX_RESIDUAL * 1000:.1f} is allowed; the table must be bare, flat and firm"
        )


@dataclass(eq=False)
class TooFewSpots(Fault):
    count: int

    def __str__(self) -> str:
        return (
            f"the fingers can reach only {self.count} spots of the work area, and {FEWEST_SPOTS} "
            "are needed; move it, or the bins and keep-out boxes beside it"
        )


@dataclass(frozen=True)
class TablePlane:
    survey: Survey
    residual: float  # metres, of the worst spot
    spots: int


def contact_height(heights: Array, forces: Array) -> float:
    """Where a spring's force begins: the h of the best fit of `force = zero + k max(h - z, 0)`.

    That takes out the compliance. The samples run down and back up at one speed, which takes out
    the torques' lag, and how far the arm went before it stopped plays no part.
    """
    candidates = heights.min() + np.arange(FIT_STEP, 2 * PRESS, FIT_STEP)
    candidates = candidates[candidates < heights.max()]
    pressed = np.maximum(candidates[:, None] - heights, 0)
    pressed -= pressed.mean(axis=1, keepdims=True)
    correlation = pressed @ forces / np.linalg.norm(pressed, axis=1)
    return float(candidates[correlation.argmax()])


def fit_plane(cell: Cell, points: Array) -> TablePlane:
    """The least-squares plane through points (n, 3). Raises Fault if they do not lie on one."""
    if len(points) < FEWEST_SPOTS:
        raise TooFewSpots(len(points))
    terms = np.column_stack([np.ones(len(points)), points[:, :2] - cell.table.work_area.centre])
    plane = np.linalg.lstsq(terms, points[:, 2], rcond=None)[0]
    residual = float(np.abs(terms @ plane - points[:, 2]).max())
    if residual > MAX_RESIDUAL:
        raise PoorPlane(residual)
    height, along_x, along_y = plane.round(5).tolist()
    return TablePlane(Survey(height=height, slope=(along_x, along_y)), residual, len(points))


class TableProbe:
    """Takes the shut fingers to the middle, the corners and the sides of the work area."""

    def __init__(self, cell: Cell, supervisor: Supervisor, tell: Callable[[str], None]) -> None:
        self._cell, self._supervisor, self._tell = cell, supervisor, tell
        self._planner = RoutePlanner(cell)
        self._shut = Hand(cell.gripper.min_width)

    def by_touch(self, keep_off: list[Polygon]) -> TablePlane:
        """Feel for the table at each spot, outside the polygons `keep_off`."""
        points: list[Array] = []
        for tips in self._spots(keep_off):
            if points:  # the table is now known to be near its stated height
                self._move_to_height(points[0][2] + MAX_OFFSET, CLOSING_SPEED)
            points.append(self._checked(np.append(tips[:2], self._touch(tips[:2]))))
            self._move_to_height(tips[2], CLOSING_SPEED)
        return fit_plane(self._cell, np.array(points))

    def by_gauge(self, keep_off: list[Polygon], gauge: Callable[[], float]) -> TablePlane:
        """Hover over each spot while `gauge` gives the gap under the fingertips, in metres."""
        points = [self._checked(tips - (0, 0, gauge())) for tips in self._spots(keep_off)]
        return fit_plane(self._cell, np.array(points))

    def _spots(self, keep_off: list[Polygon]) -> Iterator[Array]:
        """Hover over each spot that can be reached, and yield the tool's position there."""
        area = self._cell.table.work_area
        centre, reach = np.array(area.centre), max(self._cell.tool.finger[:2])
        outwards = area.edge(0, 2)[:, :2] - centre
        around = outwards[np.argsort(np.arctan2(outwards[:, 1], outwards[:, 0]))]
        for direction in (np.zeros(2), *around):
            for spot in centre + np.outer(SPREADS, direction):
                clear = all(each.distance(Point(spot)) > reach for each in keep_off)
                if clear and self._hover(spot):
                    yield self._tips()
                    break

    def _hover(self, spot: Array) -> bool:
        """Go above a spot, if the fingers can come down there."""
        at, planner = (*spot, self._cell.table.height + HOVER), self._planner
        down = np.array([0, 0, -HOVER - MAX_OFFSET - PRESS])
        along = np.radians(self._cell.table.work_area.yaw_deg)
        for yaw in along + np.array([0, np.pi / 2]):
            goals = planner.postures(np.array([pointing_down(at, yaw + t) for t in (0, np.pi)]))
            try:
                route = planner.route(self._supervisor.joints(), goals, self._shut)
                planner.straight(route.end, down, self._shut, probing=True)
            except NoRoute:
                continue
            self._supervisor.move_arm(route)
            return True
        return False

    def _touch(self, spot: Array) -> float:
        def back_from(joints: Array) -> Trajectory:
            return self._vertical(joints, PRESS, TOUCH_SPEED)

        lowest = self._cell.table.height - MAX_OFFSET - PRESS
        down = self._vertical(self._supervisor.joints(), lowest - self._tips()[2], TOUCH_SPEED)
        felt = self._supervisor.probe(down, back_from)
        if felt is None:
            raise TableElsewhere(spot, None)
        return contact_height(felt[:, 2], felt[:, 3])

    def _checked(self, point: Array) -> Array:
        offset = point[2] - self._cell.table.height
        if abs(offset) > MAX_OFFSET:
            raise TableElsewhere(point[:2], offset)
        self._tell(f"({point[0]:.3f}, {point[1]:.3f}) m: {offset * 1000:+.2f} mm from table.height")
        return point

    def _move_to_height(self, height: float, speed: float) -> None:
        rise = height - self._tips()[2]
        self._supervisor.move_arm(self._vertical(self._supervisor.joints(), rise, speed))

    def _vertical(self, start: Array, rise: float, speed: float) -> Trajectory:
        offset = np.array([0, 0, rise])
        return self._planner.straight(start, offset, self._shut, speed, probing=True)

    def _tips(self) -> Array:
        return self._planner.kinematics.base_from_tool(self._supervisor.joints())[:3, 3]

"""Pick selection: from one look, what to pick next, what to push, and why the rest must stay."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial.distance import cdist

from lego_sorter.cell.cell import Cell
from lego_sorter.cell.geometry import Array
from lego_sorter.motion import grasps
from lego_sorter.motion.drops import capacity, drop_poses
from lego_sorter.motion.grasps import FINGER_CLEARANCE, JAW_CLEARANCES, Grasp, Shape
from lego_sorter.motion.margins import least_tip_height
from lego_sorter.motion.pushes import Push, push_options
from lego_sorter.motion.routes import RoutePlanner
from lego_sorter.state.reasons import BinFull, PicksFailed, Plain, Reason
from lego_sorter.state.tracker import Track, Tracker
from lego_sorter.vision.detection import Detection

MAX_FAILED_PICKS = 3
MAX_PUSHES = 10
NEARLY_SQUARE = 1.2  # up to this ratio of its sides, an object is gripped either way round
# A pick can shove or drag what lies against its object: this near, and by up to this far.
IN_CONTACT, NUDGE = 0.004, 0.012  # metres


@dataclass(eq=False)
class Pick:
    """One way to grasp a target, and the objects that must be gone first."""

    target: Track
    grasp: Grasp
    blockers: set[Track]
    nearby: set[Track]  # these too are in the way, once they may have been nudged
    planner: RoutePlanner
    height: float  # of the fingertips, in metres in the base frame

    @cached_property
    def postures(self) -> Array:
        return self.planner.postures(self.grasp.tool_poses(self.height))


class PickSelector:
    """Ranks the grasps and pushes of one look.

    Valid for as long as nothing on the table moves but what is picked, and what touches that.
    """

    def __init__(
        self,
        cell: Cell,
        planner: RoutePlanner,
        tracker: Tracker,
        beyond: Sequence[Detection],
    ) -> None:
        """`beyond` lie outside the work area: they are in the way, and stay."""
        self._cell, self._planner, self._tracker = cell, planner, tracker
        self._beyond = [Track(-1, measured) for measured in beyond]
        seen = tracker.in_state("seen")
        self._outlines = {
            each: grasps.outline_points(each.measured.footprint) for each in seen + self._beyond
        }
        self._neighbours = {each: self._neighbours_of(each) for each in seen}
        self._options = {each: self._picks_of(each) for each in seen}

    def next_pick(self, starts: Array, taken: Track | None = None) -> Pick | None:
        """The best pick for an arm at one of `starts`, once `taken` has left the table."""
        on_table = {*self._tracker.in_state("seen"), *self._beyond} - {taken}
        waiting = [each for each in self._options if each in on_table and self._may_go(each)]
        nudged = self.nudged(taken)
        free = {
            each: self._free_picks(each, on_table, nudged) for each in waiting if each not in nudged
        }
        blocked = [each for each, picks in free.items() if not picks]
        unblockers = {other for each in blocked for other in self._around(each)}

        def rank(pick: Pick) -> tuple[float, ...]:
            tightness = round(pick.grasp.width - pick.grasp.opening, 4)
            seconds = self._planner.travel_times(starts, pick.postures).min()
            return pick.target.failed_picks, tightness, pick.target not in unblockers, seconds

        return min((pick for picks in free.values() for pick in picks), key=rank, default=None)

    def nudged(self, taken: Track | None = None) -> set[Track]:
        """What may no longer lie where it was seen, because a pick's object lay against it."""
        gone = {each for each in self._neighbours if each is taken or each.state != "seen"}
        touched = {
            other
            for each in gone
            for other, gap in self._neighbours[each].items()
            if gap < IN_CONTACT
        }
        return touched - gone

    def strike(self, pick: Pick, reason: Reason) -> None:
        """Rule out gripping an object this way round; `reason` holds if no other way is left."""
        options = self._options[pick.target]
        options[:] = [other for other in options if other.grasp.yaw != pick.grasp.yaw]
        if not options:
            pick.target.reason = reason

    def pushes(self) -> list[tuple[Track, Push]]:
        """Strokes for what no pick can free: heaps, and objects that are hemmed in."""
        on_table = self._tracker.in_state("seen")
        for each in sorted(on_table, key=lambda each: each.pushes):
            if not (each.measured.whole and (each.is_heap or self._may_go(each))):
                continue
            each.reason = Plain.HEMMED_IN
            if each.pushes < MAX_PUSHES and (found := self._pushes_of(each, on_table)):
                return [(each, push) for push in found]
        return []

    def _pushes_of(self, each: Track, on_table: list[Track]) -> list[Push]:
        others = [self._outlines[other] for other in on_table + self._beyond if other is not each]
        # Parts that lie end to end come apart one way, and side by side the other.
        turn, lengthwise = divmod(each.pushes, 2)
        own = self._outlines[each]
        options = push_options(_shape(each), own, others, self._cell, bool(lengthwise))
        return options[turn : turn + 3] or options[:1]

    def drop_postures(self, target: Track, grasp: Grasp) -> Iterator[Array]:
        """Joints (n, 7) for each drop spot: the next in turn, then the middle, then two more."""
        assert target.bin is not None
        turn = len(self._tracker.in_bin(target.bin))
        for spot in dict.fromkeys((turn, 0, turn + 1, turn + 2)):
            poses = drop_poses(self._cell, target.bin, grasp.carried, spot)
            if len(postures := self._planner.postures(poses)):
                yield postures

    def free_spot(self) -> tuple[Array, float]:
        """The point of the work area that is farthest from every object and edge, and how far."""
        area = self._cell.table.work_area
        first, second, _, last = area.corners
        shares = np.mgrid[0:1:21j, 0:1:21j].reshape(2, -1).T
        spots = first + shares @ np.array([second - first, last - first])
        room = area.depth_of(spots)
        for points in self._outlines.values():
            centre = points.mean(axis=0)
            radius = np.linalg.norm(points - centre, axis=1).max()
            room = np.minimum(room, np.linalg.norm(spots - centre, axis=1) - radius)
        return spots[room.argmax()], float(room.max())

    def why_not(self, each: Track) -> Reason | None:
        """Why an object cannot go to its bin, however it is gripped."""
        measured = each.measured
        if not measured.whole:
            return Plain.OUTSIDE_WORK_AREA
        if not grasps.fits_jaws(_shape(each), self._cell):
            return Plain.TOO_BIG_FOR_GRIPPER
        if each.stuck:
            return each.stuck
        if each.failed_picks >= MAX_FAILED_PICKS:
            return PicksFailed(each.failed_picks)
        assert each.bin is not None
        contents = [each, *self._tracker.in_bin(each.bin)]
        area = sum(other.measured.length * other.measured.width for other in contents)
        if area * self._cell.table.object_height > capacity(self._cell.bins[each.bin]):
            return BinFull(each.bin)
        return None

    def _may_go(self, each: Track) -> bool:
        if each.is_heap and each.measured.whole:
            return False
        each.reason = each.reason or self.why_not(each)
        return each.reason is None

    def _neighbours_of(self, each: Track) -> dict[Track, float]:
        """Whatever could be near the fingers at any grasp of an object, with its gap to that."""
        if not each.is_single:
            return {}
        finger_width, thickness, _ = self._cell.tool.finger
        room = np.hypot(finger_width / 2, JAW_CLEARANCES[0] + thickness) + FINGER_CLEARANCE + NUDGE
        reach = np.hypot(each.measured.length, each.measured.width) / 2 + room
        return {
            other: cdist(points, self._outlines[each]).min()
            for other, points in self._outlines.items()
            if other is not each
            and np.abs(points - each.measured.position).max(axis=1).min() < reach
        }

    def _picks_of(self, each: Track) -> list[Pick]:
        if not each.is_single:
            return []
        near = {other: self._outlines[other] for other in self._neighbours[each]}
        height = float(least_tip_height(self._cell, each.measured.position))
        picks = []
        for grasp in grasps.grasp_options(_shape(each), self._cell):
            room = {other: grasps.spare_room(grasp, near[other], self._cell) for other in near}
            blockers = {other for other in near if room[other] < 0}
            nearby = {other for other in near if room[other] < NUDGE}
            picks.append(Pick(each, grasp, blockers, nearby, self._planner, height))
        return picks

    def _free_picks(self, each: Track, on_table: set[Track], nudged: set[Track]) -> list[Pick]:
        """The surest grasp that nothing blocks and, for a square, the one across it."""
        free = [
            pick
            for pick in self._options[each]
            if not (pick.blockers & on_table or pick.nearby & nudged)
        ]
        first = next((pick for pick in free if len(pick.postures)), None)
        if first is None:
            each.reason = Plain.OUT_OF_REACH if free else None
            return []
        twins = [pick for pick in free[1:2] if pick.grasp.yaw != first.grasp.yaw]
        square = each.measured.length < NEARLY_SQUARE * each.measured.width
        return [first, *(pick for pick in twins if square and len(pick.postures))]

    def _around(self, each: Track) -> set[Track]:
        """The neighbours whose going would free an object soonest."""
        return min((pick.blockers for pick in self._options[each]), key=len, default=set())


def _shape(each: Track) -> Shape:
    measured = each.measured
    return Shape(measured.position, measured.yaw, measured.length, measured.width)

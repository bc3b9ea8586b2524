"""Pick selection: from one look, what to pick next, and why the rest must stay."""

from collections.abc import Iterator

import numpy as np

from lego_sorter.cell.cell import Cell
from lego_sorter.cell.geometry import Array
from lego_sorter.motion.drops import fits_bin
from lego_sorter.motion.failures import TooTall
from lego_sorter.motion.grasps import (
    SPARE_CLEARANCES,
    WIDE_CLEARANCES,
    Grasp,
    grasp_options,
    skewed,
)
from lego_sorter.motion.occupancy import Occupancy
from lego_sorter.motion.routes import RoutePlanner
from lego_sorter.state.ambiguity import TWO_PLATES, gaps
from lego_sorter.state.reasons import BinFull, NoApproach, PicksFailed, Plain, Reason
from lego_sorter.state.track import Track
from lego_sorter.task.picks import Pick, Surroundings
from lego_sorter.task.table_model import IN_CONTACT, NUDGE, TableModel, shape_of
from lego_sorter.vision.appearance.studs import is_whole_studs

MAX_FAILED_PICKS = 3
PUSHES_FOR_ROOM = 3  # before a possible slope is gripped by its ends
# Metres, as a slope is measured: however it lies, and on its base or its face. A square that is
# higher may be a brick on a tile, which a low grip would take along.
HIGHEST_SLOPE, HIGHEST_FLAT_SLOPE = 0.014, 0.011
HIGHER = 0.0012  # metres: most of the least by which a piece that overhangs another is higher
NEARLY_SQUARE = 1.2  # up to this ratio of its sides, an object is gripped either way round


class PickSelector:
    """Ranks the grasps of one look.

    Valid for as long as nothing on the table moves but what is picked, and what touches that.
    """

    def __init__(self, cell: Cell, planner: RoutePlanner, table: TableModel) -> None:
        self._cell, self._planner, self.table = cell, planner, table
        measured = [each.measured for each in table.tracks]
        self._in_contact = gaps(measured, measured) < IN_CONTACT
        self._options = {each: self._picks_of(each) for each in table.tracks}

    def next_pick(self, starts: Array, taken: Track | None = None) -> Pick | None:
        """The best pick for an arm at one of `starts`, once `taken` has left the table."""
        on_table = {each for each in self._options if each.state == "seen"} - {taken}
        waiting = [each for each in self._options if each in on_table and self._may_go(each)]
        waiting = [each for each in waiting if not self.table.waits(each)]
        nudged = self.nudged(taken)
        free = {
            each: self._free_pick(each, on_table, nudged) for each in waiting if each not in nudged
        }
        blocked = [each for each, pick in free.items() if pick is None]
        unblockers = {other for each in blocked for other in self._around(each)}

        def rank(pick: Pick) -> tuple[float, ...]:
            seconds = self._planner.travel_times(starts, pick.postures).min()
            return (
                pick.target.failed_picks,
                pick.grasp.spare == 0,
                pick.target not in unblockers,
                seconds,
            )

        return min(filter(None, free.values()), key=rank, default=None)

    def nudged(self, taken: Track | None = None) -> set[Track]:
        """What may no longer lie where it was seen, because a pick's object lay against it.

        A picked object counts too if it was shrouded: it stands for what may have lain beside it.
        """
        tracks = self.table.tracks
        gone = np.array([each is taken or each.state != "seen" for each in tracks], bool)
        touched = self._in_contact[gone].any(axis=0) & ~gone
        touched |= gone & np.array([each.shrouded for each in tracks], bool)
        return {tracks[index] for index in np.flatnonzero(touched)}

    def strike(self, pick: Pick, reason: Reason) -> None:
        """Rule out a grasp; `reason` holds if no other is left.

        Those of the same yaw go with it, unless a tall thing was in the way, which they may miss.
        """
        options = self._options[pick.target]
        options.remove(pick)
        if not _is_crowded(reason):
            options[:] = [other for other in options if other.grasp.yaw != pick.grasp.yaw]
        if not any(self._clear_picks(pick.target)):
            pick.target.reason = reason

    def in_need_of_a_stroke(self) -> list[Track]:
        """What no pick can free: heaps, what is hemmed in, and what has strayed over the edge."""
        targets = []
        for each in self.table.tracks:
            if each.state != "seen" or each.unfit:
                continue
            if self.table.waits(each) and not (each.next_test or each.is_no_evidence):
                continue
            strayed = not (each.measured.whole or each.is_kept)
            must_move = each.is_heap or strayed or each.is_no_evidence
            if not (must_move or self._may_go(each) or _is_crowded(each.reason)):
                continue
            freeable = each.is_heap or any(self._clear_picks(each))
            each.reason = (
                each.reason or each.stuck or (Plain.OUTSIDE_WORK_AREA if strayed else None)
            )
            each.reason = each.reason or (Plain.HEMMED_IN if freeable else Plain.BESIDE_OBSTACLE)
            if not each.stuck:
                targets.append(each)
        return targets

    def why_not(self, each: Track) -> Reason | None:
        """Why an object cannot go to its bin, however it is gripped."""
        if reason := each.unfit or each.stuck:
            return reason
        if not each.measured.whole:
            return Plain.OUTSIDE_WORK_AREA
        if each.failed_picks >= MAX_FAILED_PICKS:
            return PicksFailed(each.failed_picks)
        if each.is_kept or each.bin is None:
            return Plain.KEPT if each.is_kept else Plain.NO_BIN
        return None if self.table.has_room(each) else BinFull(self.table.label_of(each))

    def _may_go(self, each: Track) -> bool:
        if (each.is_heap or each.awaits_evidence) and each.measured.whole and not each.unfit:
            return False
        each.reason = each.reason or self.why_not(each)
        return each.reason is None

    def _picks_of(self, each: Track) -> list[Pick]:
        """Every grasp, the surest first."""
        if not each.is_single or each.unfit:
            return []
        tracks, others = self.table.tracks, self._near(each)
        own = tracks.index(each)
        options = self._grasps_of(each, wide=own in others.owners)
        if (
            shape_of(each).outline is None
            and (others.ceilings > self._cell.tool.finger[2] - NUDGE).any()
        ):
            options += self._skewed(each, options, others)
        beside = np.flatnonzero(self._in_contact[own]).tolist()
        leaning = {k for k in beside if _may_overhang(tracks[k], each)}
        around = Surroundings(self._cell, tracks, own, others, leaning)
        return [Pick(grasp, around, self._planner) for grasp in options]

    def _clear_picks(self, each: Track) -> Iterator[Pick]:
        return (pick for pick in self._options[each] if pick.is_clear)

    def _grasps_of(self, each: Track, wide: bool) -> list[Grasp]:
        """A slope that is gripped by its ends slips, unless it is upright and held by its foot."""
        shape, sides = shape_of(each), self._planner.sides
        may_slope = shape.outline is None and shape.height < HIGHEST_SLOPE
        square_slope = may_slope and _is_square(each) and shape.height < HIGHEST_FLAT_SLOPE
        deep = each.failed_picks > 0 or square_slope
        usual = grasp_options(shape, self._cell, sides, deep, wide)
        across = [grasp for grasp in usual if grasp.yaw == shape.yaw]
        on_its_face = is_whole_studs(shape.width) and not is_whole_studs(shape.length)
        if may_slope and across and (on_its_face or not _is_square(each)):
            usual = across
            if is_whole_studs(shape.length) or each.pushes > PUSHES_FOR_ROOM:  # or it may slip
                low = grasp_options(shape, self._cell, sides, True, wide)
                usual += [grasp for grasp in low if grasp.yaw != shape.yaw]
            usual.sort(key=lambda grasp: (grasp.spare != SPARE_CLEARANCES[0], grasp.spare))
        return [grasp for grasp in usual if self._can_be_dropped(grasp)] or usual

    def _can_be_dropped(self, grasp: Grasp) -> bool:
        """A long object that is held near an end needs a longer bin."""
        size = grasp.carried.size[:2]
        return any(fits_bin(container, *size) for container in self._cell.bins)

    def _skewed(self, each: Track, options: list[Grasp], others: Occupancy) -> list[Grasp]:
        """Grasps that turn the gripper's body from a tall thing, if the object has room to turn."""
        seen, own = each.measured, self.table.tracks.index(each)
        distances = np.linalg.norm(others.points[others.owners != own] - seen.position, axis=1)
        if distances.min(initial=np.inf) < np.hypot(seen.length, seen.width) / 2 + IN_CONTACT:
            return []
        tight = [grasp for grasp in options if grasp.spare == 0]
        return [skew for grasp in tight for skew in skewed(grasp, shape_of(each), self._cell)]

    def _near(self, each: Track) -> Occupancy:
        """The cells around an object that the gripper could be near at any grasp of it."""
        measured, tool = each.measured, self._cell.tool
        reach = measured.length / 2 + 2 * self._planner.sides.widest + WIDE_CLEARANCES[-1]
        near = self.table.occupancy(each).around(
            measured.position, reach + np.hypot(*tool.body) / 2
        )
        thickest = tool.finger_root[1] if tool.finger_root else tool.finger[1]
        reach += np.hypot(tool.finger[0] / 2, thickest)
        by_fingers = np.abs(near.points - measured.position).max(axis=1) < reach
        others = near.unseen | (near.owners != self.table.tracks.index(each))
        return near.where(others & (by_fingers | (near.ceilings > tool.finger[2] - NUDGE)))

    def _free_pick(self, each: Track, on_table: set[Track], nudged: set[Track]) -> Pick | None:
        """The surest grasp that nothing blocks."""

        def free() -> Iterator[Pick]:
            for pick in self._clear_picks(each):
                if not (pick.blockers & on_table or pick.nearby & nudged):
                    yield pick

        first = _reachable(free())
        if first is None:
            each.reason = Plain.OUT_OF_REACH if any(free()) else None
        elif _is_square(each) and (failed := each.failed_yaw) is not None:
            # A slope slips one way, and holds the other.
            return _reachable(pick for pick in free() if _crosses(pick, failed)) or first
        return first

    def _around(self, each: Track) -> set[Track]:
        """The neighbours whose going would free an object soonest."""
        return min((pick.blockers for pick in self._clear_picks(each)), key=len, default=set())


def _reachable(picks: Iterator[Pick]) -> Pick | None:
    return next((pick for pick in picks if len(pick.postures)), None)


def _crosses(pick: Pick, yaw: float) -> bool:
    return bool(abs(np.sin(pick.grasp.yaw - yaw)) > 0.7)


def _may_overhang(neighbour: Track, each: Track) -> bool:
    """What is not known to lie flat may lean over an object, and what is higher may lie on more."""
    floor = max(each.measured.height + HIGHER, TWO_PLATES)
    return neighbour.is_heap or (neighbour.measured.height > floor and not neighbour.unfit)


def _is_crowded(reason: Reason | None) -> bool:
    """Whether a tall thing keeps the gripper from an object, so that a push might free it."""
    return isinstance(reason, NoApproach) and isinstance(reason.obstruction, TooTall)


def _is_square(each: Track) -> bool:
    return each.measured.length < NEARLY_SQUARE * each.measured.width

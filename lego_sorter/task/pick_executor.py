"""Carry out the selected picks and pushes. Each motion is planned while the one before it runs."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.execution.supervisor import Supervisor
from lego_sorter.motion.body import Hand
from lego_sorter.motion.drops import LOOSENING
from lego_sorter.motion.failures import NoRoute
from lego_sorter.motion.grasps import Grasp
from lego_sorter.motion.pushes import Push
from lego_sorter.motion.trajectory import Trajectory
from lego_sorter.state.reasons import NoApproach, NoCarry, Plain
from lego_sorter.state.track import Track
from lego_sorter.task import events
from lego_sorter.task.faults import HeldObjectStuck
from lego_sorter.task.pick_selection import PickSelector
from lego_sorter.task.picks import Pick
from lego_sorter.task.primitives import JAWS_SET_OFF, Primitives
from lego_sorter.task.sorter import Sorter
from lego_sorter.task.stroke_selection import StrokeHistory, StrokeSelector
from lego_sorter.task.table_model import NUDGE


@dataclass(frozen=True)
class Approach:
    pick: Pick
    motion: Trajectory


class PickExecutor:
    """Runs the picks of one look. `regroup` asks the clusterer again for every object's bin."""

    def __init__(
        self,
        sorter: Sorter,
        selector: PickSelector,
        supervisor: Supervisor,
        primitives: Primitives,
        record: Callable[[events.Event], None],
        regroup: Callable[[], None],
    ) -> None:
        self._planner, self._ledger, self._cell = sorter.planner, sorter.ledger, sorter.cell
        self._selector, self._supervisor, self._primitives = selector, supervisor, primitives
        self._table = selector.table
        self._record, self._regroup = record, regroup
        self._next: Approach | None = None
        self._mishap = False

    def pick_all(self, limit: float) -> int:
        """Pick until nothing more can be, or the table may have changed. Returns how many tried."""
        tried = 0
        self._next = self._plan_approach(self._supervisor.joints(), self._supervisor.jaw_width())
        while self._next and tried < limit and not self._mishap:
            tried += 1
            self._mishap = not self._pick_and_place(self._next)
        return tried

    def push_all(self, limit: float, history: StrokeHistory) -> int:
        """Push and rake wherever the last look still holds, but not as before. Returns how many."""
        for each in self._selector.nudged():
            self._table.disturb(each.measured.footprint, NUDGE)
        targets = self._selector.in_need_of_a_stroke()
        if self._mishap or limit <= 0:
            return 0
        selector = StrokeSelector(self._cell, self._planner.sides, self._table, targets, history)
        start, hand = self._supervisor.joints(), self._primitives.hand()
        under_way: list[Trajectory] = []
        for candidates in selector.strokes():
            if stroke := self._plan_stroke(candidates, start, hand):
                self._primitives.finish_push(under_way)
                under_way = self._begin_stroke(*stroke)
                start, hand = under_way[-1].end, Hand(self._cell.gripper.min_width)
            if len(self._table.strokes) >= limit:
                break
        self._primitives.finish_push(under_way)
        return len(self._table.strokes)

    def _plan_stroke(
        self, candidates: Iterable[tuple[Track, Push]], start: Array, hand: Hand
    ) -> tuple[Track, Push, list[Trajectory]] | None:
        """The first that has a route from the joints `start`, with its motions."""
        terrain = self._table.terrain()
        for target, push in candidates:
            with suppress(NoRoute):
                return target, push, self._primitives.plan_push(push, start, hand, terrain)
        return None

    def _begin_stroke(
        self, target: Track, push: Push, motions: list[Trajectory]
    ) -> list[Trajectory]:
        event = events.RakeStarted if push.is_rake else events.PushStarted
        self._record(event(target, base_from_tool=self._end_pose(motions[0])))
        terrain = self._table.terrain()
        self._table.expect_stroke(target, push)
        self._primitives.start_descent(motions[0], self._cell.gripper.min_width, terrain)
        return motions

    def hover_over_all(self, limit: float) -> int:
        """Pause above each object that could be picked. Returns how many were visited."""
        count = 0
        while count < limit and (pick := self._selector.next_pick(self._supervisor.joints()[None])):
            target, pose = pick.target, pick.grasp.tool_poses()[0]
            self._record(events.Hovering(target, base_from_tool=pose))
            try:
                self._primitives.hover(pick.grasp, self._table.terrain())
                target.reason = Plain.ONLY_HOVERED
                count += 1
            except NoRoute as problem:
                target.reason = NoApproach(problem.obstruction)
        return count

    def still_holds_interrupted_pick(self) -> bool:
        """Find out what became of the object that an earlier sort left in the jaws."""
        grip = self._ledger.grip
        target, grasp = grip.target, grip.grasp
        assert target and grasp
        self._record(events.PickResumed(target))
        if grip.width is not None and grip.released_at is None:
            holds, over_bin = self._primitives.still_holds(), False
        else:  # the jaws were stopped on their way, in or out: see what they close on
            over_bin = self._primitives.is_at_release()
            holds = self._primitives.close_on(target, grasp)
        if holds:
            return True
        if over_bin:
            self.placed(target)
        elif target.state == "held":
            self._dropped(target)
        else:
            self._ledger.jaws_emptied()
        return False

    def deliver_held(self) -> None:
        """Take what is in the jaws to its bin."""
        target, grasp = self._ledger.grip.target, self._ledger.grip.grasp
        assert target and grasp
        self._regroup()
        carry = self._plan_carry(target, grasp, self._supervisor.joints())
        if carry is None:
            raise HeldObjectStuck(target)
        self._table.expect_drop(target, self._end_pose(carry)[:2, 3])
        self._supervisor.move_arm(carry)
        self._let_go(target)

    def placed(self, target: Track) -> None:
        """Count an object as released over its bin."""
        assert target.bin is not None
        self._ledger.placed()
        self._record(events.Placed(target, self._cell.bin_label(target.bin)))

    def _pick_and_place(self, approach: Approach) -> bool:
        """False if the table may no longer be as it was seen."""
        target, grasp = approach.pick.target, approach.pick.grasp
        motion = self._planner.limits.retimed(approach.motion)  # the speed may have been changed
        target.failed_yaw = grasp.yaw  # unless it is placed
        self._primitives.start_descent(motion, grasp.opening, self._table.terrain())
        self._record(events.PickStarted(target, base_from_tool=self._end_pose(approach.motion)))
        self._regroup()
        carry = self._plan_carry(target, grasp, approach.motion.end)
        if carry is None:
            self._supervisor.finish_arm()
            self._primitives.rise(self._table.terrain())
            self._next = self._plan_approach(self._supervisor.joints(), grasp.opening)
            return True

        self._supervisor.near_end(JAWS_SET_OFF)
        if not self._primitives.close_on(target, grasp):
            self._ledger.jaws_emptied()
            target.count_failed_pick()
            self._record(events.Missed(target))
            return False

        self._supervisor.start_arm(self._planner.limits.retimed(carry))
        self._table.expect_drop(target, self._end_pose(carry)[:2, 3])
        self._next = self._plan_approach(carry.end, grasp.width + LOOSENING)
        self._supervisor.finish_arm()  # a load that is let go any sooner is thrown
        return self._let_go(target)

    def _let_go(self, target: Track) -> bool:
        if not self._primitives.still_holds():
            self._dropped(target)
            self._primitives.release()  # it may only have slipped, and must not ride on
            return False
        self._ledger.releasing(self._supervisor.joints())
        self._primitives.release()
        self.placed(target)
        return True

    def _dropped(self, target: Track) -> None:
        self._ledger.dropped()
        target.count_failed_pick()
        self._record(events.Dropped(target))

    def _plan_approach(self, start: Array, opening: float) -> Approach | None:
        """The best pick that has a route from the joints `start`, with jaws `opening` m wide."""
        terrain = self._table.terrain()
        while pick := self._selector.next_pick(start[None]):
            drops = next(self._table.drop_postures(pick.target, pick.grasp), None)
            if drops is None:
                self._selector.strike(pick, self._table.why_no_drop(pick.target, pick.grasp))
                continue
            hand = Hand(max(opening, pick.grasp.opening))
            try:
                motion = self._planner.route(
                    start, pick.postures, hand, drops, terrain, landing=True
                )
                return Approach(pick, motion)
            except NoRoute as problem:
                self._selector.strike(pick, NoApproach(problem.obstruction))
        return None

    def _plan_carry(self, target: Track, grasp: Grasp, start: Array) -> Trajectory | None:
        """The motion from the grasp to the bin; None, with the target's reason set, if none."""
        target.reason = self._selector.why_not(target)
        if target.reason:
            return None
        hand = Hand(grasp.width + LOOSENING, grasp.carried)
        why, terrain = (
            self._table.why_no_drop(target, grasp),
            self._table.terrain_for_carry(target, grasp),
        )
        for drops in self._table.drop_postures(target, grasp):
            following = self._selector.next_pick(drops[:: max(1, len(drops) // 8)], taken=target)
            try:
                onward = following.postures if following else None
                return self._planner.route(start, drops, hand, onward, terrain)
            except NoRoute as problem:
                why = NoCarry(self._table.label_of(target), problem.obstruction)
        target.stuck = target.reason = why
        return None

    def _end_pose(self, motion: Trajectory) -> Array:
        return self._planner.kinematics.base_from_tool(np.asarray(motion.end))

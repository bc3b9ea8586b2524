"""Carry out an agenda. Each motion is planned while the one before it runs."""

from dataclasses import dataclass

import numpy as np

from lego_sorter.cell.errors import Fault
from lego_sorter.cell.geometry import Array
from lego_sorter.motion.body import Hand
from lego_sorter.motion.grasps import JAW_CLEARANCES, Grasp
from lego_sorter.motion.routes import NoRoute
from lego_sorter.motion.trajectory import Trajectory
from lego_sorter.state.tracker import Track
from lego_sorter.task.context import Context
from lego_sorter.task.pick_selection import Pick, PickSelector


@dataclass(frozen=True)
class Approach:
    pick: Pick
    motion: Trajectory


class PickExecutor:
    def __init__(self, context: Context, agenda: PickSelector) -> None:
        self._context, self._agenda = context, agenda
        self._planner, self._grip = context.sorter.planner, context.sorter.grip
        self._supervisor, self._handling = context.supervisor, context.handling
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

    @property
    def table_is_as_seen(self) -> bool:
        """But for what was picked."""
        return not (self._mishap or self._agenda.nudged())

    def push_apart(self) -> bool:
        for target, push in self._agenda.pushes():
            try:
                motions = self._handling.plan_push(push)
            except NoRoute:
                continue
            target.pushes += 1
            self._context.tell("push", f"pushing {target.name} apart", target, self._at(motions[0]))
            self._handling.push(motions)
            return True
        return False

    def hover_over_all(self, limit: float) -> int:
        count = 0
        while count < limit and (pick := self._agenda.next_pick(self._supervisor.joints()[None])):
            target, pose = pick.target, pick.grasp.tool_poses(pick.height)[0]
            self._context.tell("hover", f"hovering over {target.name}", target, pose)
            try:
                self._handling.hover(pick.grasp)
                target.reason = "it was only hovered over"
                count += 1
            except NoRoute as problem:
                target.reason = f"it cannot be reached: {problem}"
        return count

    def finish_interrupted_pick(self) -> None:
        """Take what an earlier sort left in the jaws to its bin."""
        grip = self._grip
        target, grasp = grip.target, grip.grasp
        assert target and grasp
        self._context.tell("note", f"first finishing the pick of {target.name}", target)
        if self._handling.has_let_go():
            return self.placed(target)
        if grip.width is None or grip.released_at is not None:
            # The jaws were stopped on their way, in or out: see what they close on.
            over_bin, grip.released_at = self._handling.is_at_release(), None
            if not self._handling.close_on(target, grasp):
                if over_bin:
                    return self.placed(target)
                return self._dropped(target) if target.state == "held" else None
        target.state = "held"
        if not self._handling.still_holds():
            return self._dropped(target)
        if target not in self._context.sorter.tracker.objects:
            self._context.sorter.tracker.objects.append(target)
        self._context.group()
        carry = self._plan_carry(target, grasp, self._supervisor.joints())
        if carry is None:
            raise Fault(f"{target.name} cannot go to its bin: {target.reason}")
        self._supervisor.move_arm(carry)
        self._let_go(target)
        return None

    def placed(self, target: Track) -> None:
        self._grip.clear()
        target.state, target.reason = "placed", None
        self._context.tell("placed", f"{target.name} → bin {target.bin}", target)

    def _pick_and_place(self, approach: Approach) -> bool:
        """False if the table may no longer be as it was seen."""
        target, grasp = approach.pick.target, approach.pick.grasp
        self._handling.start_descent(approach.motion, grasp.opening)
        self._context.tell("pick", f"picking {target.name}", target, self._at(approach.motion))
        self._context.group()
        carry = self._plan_carry(target, grasp, approach.motion.end)
        self._supervisor.finish_arm()
        if carry is None:
            self._handling.rise()
            self._next = self._plan_approach(self._supervisor.joints(), grasp.opening)
            return True

        if not self._handling.close_on(target, grasp):
            target.failed_picks += 1
            self._context.tell("missed", f"missed {target.name}", target)
            return False
        target.state = "held"

        self._supervisor.start_arm(carry)
        self._next = self._plan_approach(carry.end, grasp.width + 2 * JAW_CLEARANCES[0])
        self._supervisor.finish_arm()
        return self._let_go(target)

    def _let_go(self, target: Track) -> bool:
        if not self._handling.still_holds():
            self._dropped(target)
            return False
        self._grip.released_at = self._supervisor.joints()
        self._handling.release()
        self.placed(target)
        return True

    def _dropped(self, target: Track) -> None:
        self._grip.clear()
        target.state, target.reason = "lost", "it fell from the fingers and was not seen again"
        target.failed_picks += 1
        self._context.tell("dropped", f"dropped {target.name}", target)

    def _plan_approach(self, start: Array, opening: float) -> Approach | None:
        while pick := self._agenda.next_pick(start[None]):
            drops = next(self._agenda.drop_postures(pick.target, pick.grasp), None)
            if drops is None:
                pick.target.reason = f"it is too big for bin {pick.target.bin}"
                continue
            hand = Hand(max(opening, pick.grasp.opening))
            try:
                return Approach(pick, self._planner.route(start, pick.postures, hand, drops))
            except NoRoute as problem:
                self._agenda.strike(pick, f"it cannot be reached: {problem}")
        return None

    def _plan_carry(self, target: Track, grasp: Grasp, start: Array) -> Trajectory | None:
        target.reason = self._agenda.why_not(target)
        if target.reason:
            return None
        hand = Hand(grasp.width + 2 * JAW_CLEARANCES[0], grasp.carried)
        why = f"it is too big for bin {target.bin}"
        for drops in self._agenda.drop_postures(target, grasp):
            following = self._agenda.next_pick(drops[:: max(1, len(drops) // 8)], taken=target)
            try:
                onward = following.postures if following else None
                return self._planner.route(start, drops, hand, onward)
            except NoRoute as problem:
                why = f"it cannot be carried to bin {target.bin}: {problem}"
        target.stuck = target.reason = why
        return None

    def _at(self, motion: Trajectory) -> Array:
        return self._planner.kinematics.base_from_tool(np.asarray(motion.end))

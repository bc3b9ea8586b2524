"""One sort, from its goal to its outcome."""

from collections.abc import Sequence

import numpy as np

from lego_sorter.cell.errors import Fault
from lego_sorter.execution.supervisor import Stopped
from lego_sorter.sorting.descriptions import counted
from lego_sorter.task.context import Context
from lego_sorter.task.pick_executor import PickExecutor
from lego_sorter.task.pick_selection import PickSelector
from lego_sorter.task.run import Goal, Journal, Outcome, Run
from lego_sorter.task.sorter import Sorter
from lego_sorter.vision.detection import Detection

MAX_FRUITLESS_LOOKS = 40  # in a row with nothing placed; each object has its own, lower limit
THINNEST_BRICK = 0.007  # metres
MAX_REMEMBERED = 2000  # objects since the bins were emptied


class SortTask:
    def __init__(self, sorter: Sorter, goal: Goal, journal: Journal) -> None:
        self._context = Context(sorter, goal, journal)
        self._sorter, self._goal, self._tracker = sorter, goal, sorter.tracker
        self.supervisor, self._handling = self._context.supervisor, self._context.handling
        self._hidden = ""

    def stop(self, why: str) -> None:
        """Hold still and keep the grip. Any thread may call this."""
        self.supervisor.halt(Stopped(why))

    def run(self) -> Run:
        run = self._context.run
        try:
            self._context.bring_up_to_date()
            self._preflight()
            run.outcome, run.message = self._pursue_goal()
        except (Stopped, Fault) as cause:
            run.outcome, run.message = self.supervisor.give_up(cause)
            self._account_for_interruption()
        finally:
            self.supervisor.halt(Fault("the sort has ended"))
        self._context.bring_up_to_date()
        return run

    def _preflight(self) -> None:
        self._tracker.start_over()
        drivers = self._sorter.ports.check_drivers(self.supervisor.raise_if_halted)
        for check in self._sorter.reach + drivers:
            if not check.passed:
                raise Fault(f"check failed: {check.name}: {check.detail}")
        self.supervisor.watching = True

    def _pursue_goal(self) -> tuple[Outcome, str]:
        limit = self._goal.picks or np.inf
        if self._goal.look_only:
            self._look(move=self._sorter.cell.camera.mount == "wrist")
            return "looked", f"saw {counted(len(self._tracker.in_state('seen')), 'object')}"
        if self._goal.hover:
            return self._hover(limit)
        self._empty_the_jaws()
        return self._verdict(self._sort_table(limit))

    def _hover(self, limit: float) -> tuple[Outcome, str]:
        if self._sorter.grip.target or self._handling.unknown_load():
            raise Fault("the jaws hold something; sort first, or take it out")
        picking = PickExecutor(self._context, self._look())
        if self._hidden:
            return "incomplete", self._hidden
        count = picking.hover_over_all(limit)
        self._handling.move_to_look_pose()
        return "looked", f"hovered over {counted(count, 'object')}"

    def _sort_table(self, limit: float) -> str:
        """Returns why it ended, for the objects that have no reason of their own."""
        run, tried, fruitless = self._context.run, 0, 0
        while True:
            picking, placed = PickExecutor(self._context, self._look()), run.placed
            if self._hidden:  # it may be a hand, and its height is unknown
                return "the arm keeps away while part of the work area is hidden"
            if tried >= limit:
                return f"the goal asked for only {counted(tried, 'pick')}"
            if fruitless >= MAX_FRUITLESS_LOOKS:
                return f"the sort gave up after {fruitless} tries in a row had placed nothing"
            picks = picking.pick_all(limit - tried)
            tried += picks
            pushed = tried < limit and picking.table_is_as_seen and picking.push_apart()
            if not picks and not pushed:
                return "it could not be freed from its neighbours"
            fruitless = 0 if run.placed > placed else fruitless + 1

    def _look(self, move: bool = True) -> PickSelector:
        context, supervisor = self._context, self.supervisor
        if move:
            self._handling.move_to_look_pose()
        request = self._sorter.ports.look()
        try:
            view = supervisor.ask(request, "the feature extractor", "looking").view
        except Fault:
            if request.accepted and request.error:  # keep the poor frame: it shows what went wrong
                context.journal.looked(request.answer, [], supervisor.joints(), 0)
            raise
        assert view is not None
        if len(self._tracker.in_state("placed")) + len(view.objects) > MAX_REMEMBERED:
            raise Fault(f"over {MAX_REMEMBERED} objects since the bins were emptied; empty them")
        objects, self._hidden = self._tracker.update(view.objects), view.hidden
        context.journal.looked(request.answer, objects, supervisor.joints(), supervisor.jaw_width())
        unseen = f"; {view.hidden}" if view.hidden else ""
        context.tell("look", f"{counted(len(objects), 'object')} on the table{unseen}")
        context.group()
        return self._agenda(view.beyond)

    def _agenda(self, beyond: Sequence[Detection] = ()) -> PickSelector:
        return PickSelector(self._sorter.cell, self._sorter.planner, self._tracker, beyond)

    def _empty_the_jaws(self) -> None:
        grip = self._sorter.grip
        if grip.target:
            PickExecutor(self._context, self._agenda()).finish_interrupted_pick()
        if width := self._handling.unknown_load():
            # Anything thinner is no brick, and may reach far past the fingers: a calibration card.
            if width < THINNEST_BRICK:
                raise Fault(f"the jaws hold something {width * 1000:.0f} mm thin; take it out")
            self._context.tell("note", "the jaws hold something unknown; setting it on the table")
            spot, room = self._look().free_spot()
            if self._hidden or room < self._sorter.cell.gripper.max_width / 2:
                raise Fault("the jaws hold something, and the table has no room; take it out")
            self._handling.set_down(spot)

    def _verdict(self, why_left: str) -> tuple[Outcome, str]:
        self._leave_the_rest(why_left)
        problems = [self._hidden] if self._hidden else []
        for state, words in (("left", "left on the table"), ("lost", "dropped and not found")):
            if objects := self._tracker.in_state(state):  # type: ignore[arg-type]
                problems.append(f"{counted(len(objects), 'object')} {words}")
        placed = f"{counted(self._context.run.placed, 'object')} placed"
        if problems:
            return "incomplete", "; ".join([placed, *problems])
        return "done", f"{placed}; the table is empty"

    def _account_for_interruption(self) -> None:
        target = self._sorter.grip.target
        if target and self.supervisor.watching and self._handling.has_let_go():
            PickExecutor(self._context, self._agenda()).placed(target)
        self._leave_the_rest("the sort ended before its turn")
        for each in self._tracker.in_state("held"):
            each.reason = "it is still in the jaws; the next sort takes it to its bin first"

    def _leave_the_rest(self, why: str) -> None:
        for each in self._tracker.in_state("seen"):
            each.state, each.reason = "left", each.reason or why

"""One sort, from its goal to its outcome."""

from collections.abc import Sequence

import numpy as np

from lego_sorter.cell.errors import Fault
from lego_sorter.execution.faults import Stopped
from lego_sorter.execution.supervisor import Supervisor
from lego_sorter.state.reasons import NoProgress, PickLimit, Plain, Reason
from lego_sorter.task import endings, events, faults
from lego_sorter.task.pick_executor import PickExecutor
from lego_sorter.task.pick_selection import PickSelector
from lego_sorter.task.primitives import Primitives
from lego_sorter.task.run import Goal, Journal, Run, RunRecorder
from lego_sorter.task.sorter import Sorter
from lego_sorter.vision.detection import Detection

MAX_FRUITLESS_LOOKS = 40  # in a row with nothing placed; each object has its own, lower limit
THINNEST_BRICK = 0.007  # metres
MAX_REMEMBERED = 2000  # objects since the bins were emptied


class SortTask:
    """Serves one goal: checks the cell, then looks, groups and picks until nothing is left."""

    def __init__(self, sorter: Sorter, goal: Goal, journal: Journal) -> None:
        self._sorter, self._goal, self._tracker = sorter, goal, sorter.tracker
        self._recorder = RunRecorder(goal, sorter.tracker, sorter.ports.now, journal)
        self._run = self._recorder.run
        self.supervisor = Supervisor(sorter.cell, sorter.ports, self._run.spent)
        self._primitives = Primitives(sorter.cell, sorter.planner, self.supervisor, sorter.grip)
        self._hidden = ""

    def stop(self, why: str) -> None:
        """Hold still and keep the grip. Any thread may call this."""
        self.supervisor.halt(Stopped(why))

    def run(self) -> Run:
        try:
            self._recorder.refresh()
            self._preflight()
            self._run.ending = self._pursue_goal()
        except (Stopped, Fault) as cause:
            self._run.ending = endings.CutShort(self.supervisor.give_up(cause))
            self._account_for_interruption()
        finally:
            self.supervisor.halt(Stopped("the sort has ended"))
        self._recorder.refresh()
        return self._run

    def _preflight(self) -> None:
        self._tracker.start_over()
        drivers = self._sorter.ports.check_drivers(self.supervisor.raise_if_halted)
        for check in self._sorter.reach + drivers:
            if not check.passed:
                raise faults.CheckFailed(check)
        self.supervisor.watching = True

    def _pursue_goal(self) -> endings.Ending:
        limit = self._goal.picks or np.inf
        if self._goal.look_only:
            self._look(move=self._sorter.cell.camera.mount == "wrist")
            return endings.OnlyLooked(len(self._tracker.in_state("seen")))
        if self._goal.hover:
            return self._hover(limit)
        self._empty_the_jaws()
        self._leave_the_rest(self._sort_table(limit))
        left, lost = self._tracker.in_state("left"), self._tracker.in_state("lost")
        return endings.Finished(self._run.placed, len(left), len(lost), self._hidden)

    def _hover(self, limit: float) -> endings.Ending:
        if self._sorter.grip.target or self._primitives.unknown_load():
            raise faults.JawsOccupied
        executor = self._executor(self._look())
        if self._hidden:
            return endings.HoverRefused(self._hidden)
        count = executor.hover_over_all(limit)
        self._primitives.move_to_look_pose()
        return endings.OnlyHovered(count)

    def _sort_table(self, limit: float) -> Reason:
        """Returns why it ended, for the objects that have no reason of their own."""
        tried = fruitless = 0
        while True:
            executor = self._executor(self._look())
            placed = self._run.placed
            if self._hidden:  # it may be a hand, and its height is unknown
                return Plain.VIEW_BLOCKED
            if tried >= limit:
                return PickLimit(tried)
            if fruitless >= MAX_FRUITLESS_LOOKS:
                return NoProgress(fruitless)
            picks = executor.pick_all(limit - tried)
            tried += picks
            pushed = tried < limit and executor.table_is_as_seen and executor.push_apart()
            if not picks and not pushed:
                return Plain.HEMMED_IN
            fruitless = 0 if self._run.placed > placed else fruitless + 1

    def _look(self, move: bool = True) -> PickSelector:
        """Measure the table, bring the tracks up to date, and group them."""
        journal, supervisor = self._recorder.journal, self.supervisor
        if move:
            self._primitives.move_to_look_pose()
        request = self._sorter.ports.look()
        try:
            view = supervisor.ask(request, "the feature extractor", "looking").view
        except Fault:
            if request.accepted and request.error:  # keep the poor frame: it shows what went wrong
                journal.looked(request.answer, [], supervisor.joints(), 0)
            raise
        assert view is not None
        if len(self._tracker.in_state("placed")) + len(view.objects) > MAX_REMEMBERED:
            raise faults.TooManyRemembered(MAX_REMEMBERED)
        tracks = self._tracker.update(view.objects)
        self._hidden = view.hidden
        journal.looked(request.answer, tracks, supervisor.joints(), supervisor.jaw_width())
        self._recorder.record(events.Looked(len(tracks), view.hidden))
        self._group()
        return self._selector(view.beyond)

    def _group(self) -> None:
        """Ask the clusterer, which may have been given new settings, for every object's bin."""
        items = self._tracker.items()
        request = self._sorter.ports.group(self._tracker.epoch, items)
        grouping = self.supervisor.ask(request, "the clusterer", "grouping")
        if max(grouping.groups, default=0) >= len(self._sorter.cell.bins):
            raise faults.BinsDisagree
        self._recorder.journal.grouped(items, grouping)
        self._tracker.assign(grouping.bins)
        self._recorder.record_grouping(grouping)

    def _selector(self, beyond: Sequence[Detection] = ()) -> PickSelector:
        return PickSelector(self._sorter.cell, self._sorter.planner, self._tracker, beyond)

    def _executor(self, selector: PickSelector) -> PickExecutor:
        return PickExecutor(
            self._sorter,
            selector,
            self.supervisor,
            self._primitives,
            record=self._recorder.record,
            regroup=self._group,
        )

    def _empty_the_jaws(self) -> None:
        """Deal with whatever an earlier sort, or an earlier planner, left in them."""
        if self._sorter.grip.target:
            self._executor(self._selector()).finish_interrupted_pick()
        if width := self._primitives.unknown_load():
            # Anything thinner is no brick, and may reach far past the fingers: a calibration card.
            if width < THINNEST_BRICK:
                raise faults.ThinLoad(width)
            self._recorder.record(events.SettingDownLoad())
            spot, room = self._look().free_spot()
            if self._hidden or room < self._sorter.cell.gripper.max_width / 2:
                raise faults.NoRoomForLoad
            self._primitives.set_down(spot)

    def _account_for_interruption(self) -> None:
        target = self._sorter.grip.target
        if target and self.supervisor.watching and self._primitives.has_let_go():
            self._executor(self._selector()).placed(target)
        self._leave_the_rest(Plain.SORT_ENDED)
        for each in self._tracker.in_state("held"):
            each.reason = Plain.STILL_HELD

    def _leave_the_rest(self, why: Reason) -> None:
        for each in self._tracker.in_state("seen"):
            each.state = "left"
            each.reason = each.reason or why

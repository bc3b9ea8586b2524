"""One sort, from its goal to its outcome."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from lego_sorter.cell.errors import Fault
from lego_sorter.cell.lens import Frame
from lego_sorter.execution.faults import Stopped
from lego_sorter.execution.supervisor import Supervisor
from lego_sorter.motion.terrain import Terrain
from lego_sorter.sorting.groups import Grouping, GroupingRequest
from lego_sorter.state.ledger_file import LedgerNotWritten
from lego_sorter.state.reasons import NoProgress, PickLimit, Plain, Reason
from lego_sorter.state.track import Track
from lego_sorter.task import endings, events, faults
from lego_sorter.task.pick_executor import PickExecutor
from lego_sorter.task.pick_selection import PickSelector
from lego_sorter.task.primitives import Primitives
from lego_sorter.task.run import Goal, Journal, Run, RunRecorder
from lego_sorter.task.sorter import Sorter
from lego_sorter.task.strays import with_strays
from lego_sorter.task.stroke_selection import StrokeHistory
from lego_sorter.task.table_model import TableModel, why_unfit
from lego_sorter.vision.appearance.crops import with_crops
from lego_sorter.vision.camera.lens_checks import ALIKE, confirm_lens
from lego_sorter.vision.detection import View

# Looks in a row with nothing placed: twice what frees a last piece, and what opens a big pile.
FRUITLESS_LOOKS = 20, 120
AREA_PER_LOOK = 0.0002  # m² that the pieces cover, for each look more than the fewest
PATIENCE = 6  # such looks, for which a lone object waits for what the heaps may hold
THINNEST_BRICK = 0.007  # metres
ASK_AGAIN = 0.1  # seconds, while the clusterer's model loads or works
MAX_REMEMBERED = 2000  # objects since the bins were emptied


def fruitless_looks_allowed(tracks: Sequence[Track]) -> float:
    """A lone piece that is measured anew after each stroke is not raked for as long as a pile."""
    fewest, most = FRUITLESS_LOOKS
    area = sum(each.measured.area for each in tracks if not each.unfit)
    return min(fewest + area / AREA_PER_LOOK, most)


class SortTask:
    """Serves one goal: checks the cell, then looks, groups and picks until nothing is left."""

    def __init__(self, sorter: Sorter, goal: Goal, journal: Journal) -> None:
        self._sorter, self._goal = sorter, goal
        self._ledger, self._tracker = sorter.ledger, sorter.ledger.tracker
        self._recorder = RunRecorder(goal, self._tracker, sorter.ports.now, journal)
        self._run = self._recorder.run
        self._run.bin_names = sorter.cell.bin_names
        self.supervisor = Supervisor(sorter.cell, sorter.ports, self._run.spent)
        self.supervisor.limits = sorter.planner.limits
        self._primitives = Primitives(sorter.cell, sorter.planner, self.supervisor, self._ledger)
        self._hidden = ""
        self._strokes = StrokeHistory()
        self._view: View | None = None  # of the last look
        self._table: TableModel | None = None  # None before the first look, and after a blocked one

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
            with suppress(Fault):  # the ledger or the run's folder, for a second time
                self._count_release()
            with suppress(Fault):
                self._ledger.sort_ended(Plain.SORT_ENDED)
            if isinstance(cause, LedgerNotWritten):
                self._recorder.refresh()
                cause.placed = self._run.placed
        finally:
            self.supervisor.halt(Stopped("the sort has ended"))
        self._recorder.refresh()
        return self._run

    def _preflight(self) -> None:
        self._ledger.sort_began()
        drivers = self._sorter.ports.check_drivers(self.supervisor.raise_if_halted)
        self._sorter.checks = self._sorter.reach + drivers
        for check in self._sorter.checks:
            if not check.passed:
                raise faults.CheckFailed(check)
        self.supervisor.watching = True
        self._ask_clusterer(self._ledger.grouping_request())  # the first look needs its `by`

    def _pursue_goal(self) -> endings.Ending:
        limit = self._goal.picks or np.inf
        self._count_release()
        if self._goal.look_only:
            self._look(move=self._sorter.cell.camera.mount == "wrist")
            return endings.OnlyLooked(len(self._tracker.in_state("seen")))
        if self._goal.hover:
            return self._hover(limit)
        self._empty_the_jaws()
        self._ledger.sort_ended(self._sort_table(limit))
        left, lost = self._tracker.in_state("left"), self._tracker.in_state("lost")
        gone = tuple(f"{each.name}: {each.reason}" for each in self._tracker.in_state("gone"))
        hidden = self._hidden or self._why_unproven()
        return endings.Finished(self._run.placed, len(left), len(lost), hidden, gone)

    def _why_unproven(self) -> str:
        """A surface is the table if objects lay on it, or if its picture says so."""
        cell = self._sorter.cell
        has_picture = cell.survey and (cell.survey.empty_table or cell.is_simulated)
        return "" if has_picture or self._run.objects else endings.NOTHING_SEEN

    def _hover(self, limit: float) -> endings.Ending:
        if self._ledger.grip.target or self._primitives.unknown_load():
            raise faults.JawsOccupied
        table = self._look()
        if table is None:
            return endings.HoverRefused(self._hidden)
        self._tracker.stop_waiting()
        self._group()
        count = self._executor(table).hover_over_all(limit)
        self._primitives.move_to_look_pose(table.terrain())
        return endings.OnlyHovered(count)

    def _sort_table(self, limit: float) -> Reason:
        """Returns why it ended, for the objects that have no reason of their own."""
        tried = fruitless = 0
        while True:
            table = self._look()
            if table is None:
                return Plain.VIEW_BLOCKED
            executor, placed = self._executor(table), self._run.placed
            if tried >= limit:
                return PickLimit(tried)
            if fruitless >= fruitless_looks_allowed(table.tracks):
                return NoProgress(fruitless)
            if fruitless >= PATIENCE:
                self._tracker.scrutiny.is_patient = False
            picks = executor.pick_all(limit - tried)
            actions = picks + executor.push_all(limit - tried - picks, self._strokes)
            if not actions and self._tracker.stop_waiting():
                self._group()
                actions = self._executor(table).pick_all(limit - tried)
            if not actions:
                return Plain.HEMMED_IN
            tried += actions
            fruitless = 0 if self._run.placed > placed else fruitless + 1

    def _look(self, move: bool = True) -> TableModel | None:
        """Measure the table, update the tracks and group them. None if the arm must keep away."""
        journal, supervisor = self._recorder.journal, self.supervisor
        side = self._side_view() if move and self._sorter.cell.camera.needs_side_view else None
        if move:
            self._primitives.move_to_look_pose(self._terrain())
        request = self._sorter.ports.look(side)
        try:
            view = supervisor.ask(request, "the feature extractor", "looking").view
        except Fault:
            if request.accepted and request.error:  # keep the poor frame: it shows what went wrong
                journal.looked(request.answer, [], supervisor.joints(), 0)
            raise
        assert view is not None
        self._view = view = with_strays(
            view, self._view, self._table.strokes if self._table else ()
        )
        if len(self._tracker.in_state("placed")) + len(view.objects) > MAX_REMEMBERED:
            raise faults.TooManyRemembered(MAX_REMEMBERED)
        if frame := request.answer.frame:
            view = replace(view, objects=with_crops(frame.image, view.objects))
        tracks = self._ledger.looked(view)
        for each in tracks:
            each.unfit = why_unfit(each, self._sorter.cell, self._sorter.planner.sides)
        self._sorter.height_map = None if view.blocked else view.height_map
        if self._table and self._sorter.height_map:
            self._strokes.note(self._table, self._sorter.height_map)
        self._table = self._model(tracks) if self._sorter.height_map else None
        self._hidden = view.hidden
        journal.looked(request.answer, tracks, supervisor.joints(), supervisor.jaw_width())
        self._recorder.record(events.Looked(len(tracks), view.hidden))
        has_pieces = not all(each.measured.obstacle for each in tracks)
        if has_pieces and (side or (move and self._table)):
            self._confirm_lens(request.answer.frame, side)
        self._group()
        return self._table

    def _confirm_lens(self, frame: Frame | None, side: Frame | None) -> None:
        """Before the first pick, if the second view is there or the lens gives cause for one."""
        sorter, known = self._sorter, self._sorter.confirmed_lens
        if frame is None or (known and known.apart_from(frame.lens) < ALIKE):
            return
        distorts = frame.lens.apart_from(frame.lens.pinhole) > ALIKE
        if side is None and distorts and sorter.cell.camera.mount == "wrist":
            side = self._side_view()
        if side and confirm_lens(sorter.cell, frame, side):
            sorter.confirmed_lens = frame.lens

    def _side_view(self) -> Frame | None:
        """A wrist camera's second view. None if there is no way to one."""
        if not self._primitives.move_to_side_pose(self._terrain()):
            return None
        return self.supervisor.ask(self._sorter.ports.snapshot(), "the camera", "looking")

    def _terrain(self) -> Terrain | None:
        return self._table.terrain() if self._table else None

    def _group(self) -> None:
        """Ask the clusterer, which may have been given new settings, for every object's bin."""
        question = self._ledger.grouping_request()
        while not (grouping := self._ask_clusterer(question)):
            if not any(isinstance(event, events.AwaitingModel) for event in self._run.events):
                self._recorder.record(events.AwaitingModel())
            self.supervisor.pause(ASK_AGAIN)
        if max(grouping.groups, default=0) >= len(self._sorter.cell.bins):
            raise faults.BinsDisagree
        self._recorder.journal.grouped(question, grouping)
        self._ledger.grouped(grouping)
        self._recorder.record_grouping(grouping)

    def _ask_clusterer(self, question: GroupingRequest) -> Grouping | None:
        """None while its model loads or works, which is for grouping by kind."""
        request = self._sorter.ports.group(question)
        grouping = self.supervisor.ask(request, "the clusterer", "grouping")
        self._tracker.scrutiny.by = grouping.settings.by if grouping else "kind"
        return grouping

    def _model(self, tracks: Sequence[Track] = ()) -> TableModel:
        """Of the last look, whose objects are `tracks`."""
        sorter = self._sorter
        return TableModel(sorter.cell, sorter.planner, self._tracker, sorter.height_map, tracks)

    def _executor(self, table: TableModel) -> PickExecutor:
        return PickExecutor(
            self._sorter,
            PickSelector(self._sorter.cell, self._sorter.planner, table),
            self.supervisor,
            self._primitives,
            record=self._recorder.record,
            regroup=self._group,
        )

    def _empty_the_jaws(self) -> None:
        """Deal with whatever an earlier sort, or an earlier planner, left in them."""
        if (
            self._ledger.grip.target
            and self._executor(self._model()).still_holds_interrupted_pick()
        ):
            # A planner that was restarted has no map, and anything may stand on the way.
            table = self._model() if self._sorter.height_map else self._look()
            if table is None:
                raise faults.CarryBlocked(self._hidden)
            self._executor(table).deliver_held()
        if width := self._primitives.unknown_load():
            # Anything thinner is no brick, and may reach far past the fingers: a calibration card.
            if width < THINNEST_BRICK:
                raise faults.ThinLoad(width)
            self._recorder.record(events.SettingDownLoad())
            table = self._look()
            spot = table.free_spot() if table else None
            if table is None or spot is None:
                raise faults.NoRoomForLoad
            self._primitives.set_down(spot, table.terrain())

    def _count_release(self) -> None:
        """Count the object that the jaws let go over its bin, just as a sort was cut short."""
        target = self._ledger.grip.target
        if target and self.supervisor.watching and self._primitives.has_let_go():
            self._executor(self._model()).placed(target)

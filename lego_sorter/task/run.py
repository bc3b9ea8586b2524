"""One sort's record: what was asked, and what came of it."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Protocol

from lego_sorter.cell.geometry import Array
from lego_sorter.execution.ports import Observation
from lego_sorter.sorting.groups import Grouping, GroupingRequest
from lego_sorter.state.track import Track
from lego_sorter.state.tracker import Tracker
from lego_sorter.task.endings import CutShort, Ending, Outcome
from lego_sorter.task.events import ClustererNote, Event, Grouped
from lego_sorter.task.faults import PlannerEnded


@dataclass(frozen=True)
class Goal:
    look_only: bool = False
    hover: bool = False
    picks: int = 0  # 0 clears the table


@dataclass
class Run:
    goal: Goal
    # What a record says if its writer is killed before the end.
    ending: Ending = field(default_factory=lambda: CutShort(PlannerEnded()))
    seconds: float = 0.0  # since the goal, on the cell's clock
    objects: list[Track] = field(default_factory=list)  # of this sort
    earlier: list[Track] = field(default_factory=list)  # in the bins before it
    grouping: Grouping | None = None
    bin_names: list[str] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    spent: dict[str, float] = field(default_factory=lambda: defaultdict(float))  # by activity

    @property
    def outcome(self) -> Outcome:
        return self.ending.outcome

    @property
    def placed(self) -> int:
        return sum(each.state == "placed" for each in self.objects)


class Journal(Protocol):
    """Is told what happens, as it happens."""

    def looked(
        self, observation: Observation, tracks: list[Track], joints: Array, opening: float
    ) -> None:
        """`tracks` are those of the view's objects, in its order."""

    def grouped(self, question: GroupingRequest, grouping: Grouping) -> None: ...

    def happened(self, event: Event, run: Run) -> None: ...


class RunRecorder:
    """Keeps a `Run` up to date, and passes each event on to a journal."""

    def __init__(
        self, goal: Goal, tracker: Tracker, clock: Callable[[], float], journal: Journal
    ) -> None:
        self.run = Run(goal, earlier=tracker.in_state("placed"))
        self.journal = journal
        self._tracker, self._clock = tracker, clock
        self._began: float | None = None

    def refresh(self) -> None:
        """Take the time from the clock, and the objects from the tracker."""
        now = self._clock()
        # A simulated clock reads zero until its first message.
        self._began = self._began or now or None
        self.run.seconds = now - (self._began or now)
        earlier = set(self.run.earlier)
        self.run.objects = [each for each in self._tracker.objects if each not in earlier]

    def record(self, event: Event) -> None:
        self.refresh()
        event.seconds = self.run.seconds
        self.run.events.append(event)
        self.journal.happened(event, self.run)

    def record_grouping(self, grouping: Grouping) -> None:
        """Make an event of whatever differs from the clusterer's last answer."""
        before = self.run.grouping or Grouping(grouping.settings)
        self.run.grouping = grouping
        # The descriptions and the weights change a little with every look, and are no news.
        same = replace(before, groups=grouping.groups, weights=grouping.weights)
        if grouping.groups and grouping != same:
            self.record(Grouped(grouping))
        for note in grouping.notes:
            if note not in before.notes:
                self.record(ClustererNote(note))

"""What the parts of one sort share."""

from dataclasses import replace

from lego_sorter.cell.errors import Fault
from lego_sorter.cell.geometry import Array
from lego_sorter.execution.supervisor import Supervisor
from lego_sorter.sorting.descriptions import counted, deciding_features
from lego_sorter.sorting.groups import Grouping
from lego_sorter.state.tracker import Track
from lego_sorter.task.primitives import Primitives
from lego_sorter.task.run import Event, Goal, Journal, Kind, Run
from lego_sorter.task.sorter import Sorter


class Context:
    def __init__(self, sorter: Sorter, goal: Goal, journal: Journal) -> None:
        self.sorter, self.journal = sorter, journal
        self.run = Run(goal, earlier=sorter.tracker.in_state("placed"))
        self.supervisor = Supervisor(sorter.cell, sorter.ports, self.run.spent)
        self.handling = Primitives(sorter.cell, sorter.planner, self.supervisor, sorter.grip)
        self._began: float | None = None

    def bring_up_to_date(self) -> None:
        now = self.sorter.ports.now()
        # A simulated clock reads zero until its first message.
        self._began = self._began or now or None
        self.run.seconds = now - (self._began or now)
        earlier = set(self.run.earlier)
        self.run.objects = [each for each in self.sorter.tracker.objects if each not in earlier]

    def tell(
        self, kind: Kind, text: str, about: Track | None = None, target: Array | None = None
    ) -> None:
        self.bring_up_to_date()
        event = Event(self.run.seconds, kind, text, about.id if about else None, target)
        self.run.events.append(event)
        self.journal.happened(event, self.run)

    def group(self) -> None:
        """Ask the clusterer, which may have been given new settings, for every object's bin."""
        tracker = self.sorter.tracker
        items = tracker.items()
        request = self.sorter.ports.group(tracker.epoch, items)
        grouping = self.supervisor.ask(request, "the clusterer", "grouping")
        if max(grouping.groups, default=0) >= len(self.sorter.cell.bins):
            raise Fault("the clusterer's cell file has more bins than the planner's")
        self.journal.grouped(items, grouping)
        tracker.assign(grouping.bins)
        before = self.run.grouping or Grouping(grouping.settings)
        self.run.grouping = grouping
        if replace(grouping, groups={}) != replace(before, groups={}) and grouping.groups:
            self.tell("group", _summary(grouping))
        for note in grouping.notes:
            if note not in before.notes:
                self.tell("note", note)


def _summary(grouping: Grouping) -> str:
    text = counted(len(grouping.groups), "group")
    if len(grouping.groups) > 1 and grouping.weights:
        text += f", by {deciding_features(*zip(*grouping.weights.items(), strict=True))}"
    if grouping.outliers:
        text += "; outliers: " + ", ".join(f"#{id}" for id in grouping.outliers)
    return text + "; this grouping is doubtful" * grouping.doubtful

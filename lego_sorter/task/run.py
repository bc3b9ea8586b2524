"""One sort: what was asked, and what came of it."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Literal, Protocol

from lego_sorter.cell.geometry import Array
from lego_sorter.execution.ports import Observation
from lego_sorter.sorting.groups import Grouping, Item
from lego_sorter.state.tracker import Track

Outcome = Literal["looked", "done", "incomplete", "stopped", "fault"]
Kind = Literal["look", "group", "pick", "placed", "missed", "dropped", "push", "hover", "note"]


@dataclass(frozen=True)
class Goal:
    look_only: bool = False
    hover: bool = False
    picks: int = 0  # 0 clears the table


@dataclass(frozen=True)
class Event:
    seconds: float  # since the goal
    kind: Kind
    text: str
    object: int | None = None
    target: Array | None = None  # the tool's pose at the table, for a pick, hover or push


@dataclass
class Run:
    goal: Goal
    # What a record says if its writer is killed before the end.
    outcome: Outcome = "fault"
    message: str = "the planner ended before this sort did"
    seconds: float = 0.0
    objects: list[Track] = field(default_factory=list)  # of this sort
    earlier: list[Track] = field(default_factory=list)  # in the bins before it
    grouping: Grouping | None = None
    events: list[Event] = field(default_factory=list)
    spent: dict[str, float] = field(default_factory=lambda: defaultdict(float))  # by activity

    @property
    def placed(self) -> int:
        return sum(each.state == "placed" for each in self.objects)


class Journal(Protocol):
    """Is told what happens, as it happens."""

    def looked(
        self, sight: Observation, objects: list[Track], joints: Array, opening: float
    ) -> None:
        """`objects` are the records of the view's, in its order."""

    def grouped(self, items: list[Item], grouping: Grouping) -> None: ...

    def happened(self, event: Event, run: Run) -> None: ...

"""The progress of a sort, as typed events. `text` gives the words that people read."""

from copy import copy
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar, Literal

from lego_sorter.cell.geometry import Array
from lego_sorter.sorting.descriptions import counted
from lego_sorter.sorting.explanation import explanation
from lego_sorter.sorting.groups import Grouping
from lego_sorter.state.track import Track

Kind = Literal["look", "group", "pick", "placed", "missed", "dropped", "push", "hover", "note"]


@dataclass(eq=False)
class Event:
    kind: ClassVar[Kind] = "note"  # its name in report.json and in the action's feedback
    seconds: float = field(default=0.0, kw_only=True)  # since the goal, on the cell's clock
    base_from_tool: Array | None = field(default=None, kw_only=True)  # where the arm is heading

    @property
    def object(self) -> int | None:
        """The id of the object that it is about."""
        return None

    @cached_property
    def text(self) -> str:
        """Worded once, since the report is written again after every event."""
        return str(self)


@dataclass(eq=False)
class Looked(Event):
    kind = "look"
    count: int
    hidden: str  # as the feature extractor worded it

    def __str__(self) -> str:
        seen = f"{counted(self.count, 'object')} on the table"
        return f"{seen}; {self.hidden}" if self.hidden else seen


@dataclass(eq=False)
class Grouped(Event):
    kind = "group"
    grouping: Grouping

    def __str__(self) -> str:
        grouping = self.grouping
        text = counted(len(grouping.groups), "group")
        if grouping.decided_by:
            text += f", by {explanation(grouping.decided_by, grouping.weights)}"
        if grouping.outliers:
            text += "; outliers: " + ", ".join(f"#{id}" for id in grouping.outliers)
        if grouping.doubtful:
            text += "; this grouping is doubtful"
        return text


@dataclass(eq=False)
class ClustererNote(Event):
    note: str

    def __str__(self) -> str:
        return self.note


class AwaitingModel(Event):
    def __str__(self) -> str:
        return "waiting for the clusterer's model, which is fetched at its first use"


class SettingDownLoad(Event):
    def __str__(self) -> str:
        return "the jaws hold something unknown; setting it on the table"


@dataclass(eq=False)
class ObjectEvent(Event):
    track: Track

    def __post_init__(self) -> None:
        self.track = copy(self.track)  # as it is now: a later look measures it anew

    @property
    def object(self) -> int:
        return self.track.id


class PickStarted(ObjectEvent):
    kind = "pick"

    def __str__(self) -> str:
        return f"picking {self.track.name}"


class PickResumed(ObjectEvent):
    def __str__(self) -> str:
        return f"first finishing the pick of {self.track.name}"


@dataclass(eq=False)
class Placed(ObjectEvent):
    kind = "placed"
    bin_label: str

    def __str__(self) -> str:
        return f"{self.track.name} → {self.bin_label}"


class Missed(ObjectEvent):
    kind = "missed"

    def __str__(self) -> str:
        return f"missed {self.track.name}"


class Dropped(ObjectEvent):
    kind = "dropped"

    def __str__(self) -> str:
        return f"dropped {self.track.name}"


class PushStarted(ObjectEvent):
    kind = "push"

    def __str__(self) -> str:
        if not self.track.measured.whole:
            return f"bringing {self.track.name} back from the edge"
        if self.track.next_test and not self.track.measured.clump:
            return f"pushing {self.track.name}, to see whether it is one piece"
        return f"pushing {self.track.name} apart"


class RakeStarted(PushStarted):
    def __str__(self) -> str:
        return f"raking through #{self.track.id}"


class Hovering(ObjectEvent):
    kind = "hover"

    def __str__(self) -> str:
        return f"hovering over {self.track.name}"

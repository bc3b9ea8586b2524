"""How a sort ended. Each ending has an outcome, and `str()` gives the words that people read."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from lego_sorter.execution.faults import Stopped
from lego_sorter.sorting.descriptions import counted

Outcome = Literal["looked", "done", "incomplete", "stopped", "fault"]
NOTHING_SEEN = (
    "nothing was seen, and with no picture of the empty table a cloth would look the same; "
    "run `lego-sorter calibrate --survey-only`"
)


@dataclass(frozen=True)
class OnlyLooked:
    outcome: ClassVar[Outcome] = "looked"
    seen: int

    def __str__(self) -> str:
        return f"saw {counted(self.seen, 'object')}"


@dataclass(frozen=True)
class OnlyHovered:
    outcome: ClassVar[Outcome] = "looked"
    visited: int

    def __str__(self) -> str:
        return f"hovered over {counted(self.visited, 'object')}"


@dataclass(frozen=True)
class HoverRefused:
    outcome: ClassVar[Outcome] = "incomplete"
    hidden: str

    def __str__(self) -> str:
        return self.hidden


@dataclass(frozen=True)
class Finished:
    """Nothing more could be picked, or the goal allowed no more."""

    placed: int
    left: int
    lost: int
    hidden: str  # why part of the work area was not seen in the last look
    gone: tuple[str, ...] = ()  # each object that left the table unpicked: its name and reason

    @property
    def outcome(self) -> Outcome:
        return "incomplete" if self.hidden or self.left or self.lost or self.gone else "done"

    def __str__(self) -> str:
        parts = [f"{counted(self.placed, 'object')} placed"]
        if self.hidden:
            parts.append(self.hidden)
        if self.left:
            parts.append(f"{counted(self.left, 'object')} left on the table")
        if self.lost:
            parts.append(f"{counted(self.lost, 'object')} dropped and not found")
        parts += self.gone
        if self.outcome == "done":
            parts.append("the table is empty")
        return "; ".join(parts)


@dataclass(frozen=True)
class CutShort:
    """By a stop or by a fault."""

    cause: Exception

    @property
    def outcome(self) -> Outcome:
        return "stopped" if isinstance(self.cause, Stopped) else "fault"

    def __str__(self) -> str:
        return str(self.cause)


Ending = OnlyLooked | OnlyHovered | HoverRefused | Finished | CutShort

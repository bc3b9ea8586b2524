"""Why the task itself cannot go on. `str()` gives the words that people read."""

from dataclasses import dataclass

from lego_sorter.cell.errors import Fault
from lego_sorter.execution.checks import Check
from lego_sorter.state.track import Track


@dataclass(eq=False)
class CheckFailed(Fault):
    check: Check

    def __str__(self) -> str:
        return f"check failed: {self.check.name}: {self.check.detail}"


class BinsDisagree(Fault):
    def __str__(self) -> str:
        return "the clusterer's cell file has more bins than the planner's"


@dataclass(eq=False)
class TooManyRemembered(Fault):
    limit: int

    def __str__(self) -> str:
        return f"over {self.limit} objects since the bins were emptied; empty them"


class JawsOccupied(Fault):
    def __str__(self) -> str:
        return "the jaws hold something; sort first, or take it out"


@dataclass(eq=False)
class ThinLoad(Fault):
    width: float  # metres

    def __str__(self) -> str:
        return f"the jaws hold something {self.width * 1000:.0f} mm thin; take it out"


class NoRoomForLoad(Fault):
    def __str__(self) -> str:
        return "the jaws hold something, and the table has no room; take it out"


@dataclass(eq=False)
class HeldObjectStuck(Fault):
    track: Track

    def __str__(self) -> str:
        return f"{self.track.name} cannot go to its bin: {self.track.reason}"


@dataclass(eq=False)
class CarryBlocked(Fault):
    hidden: str

    def __str__(self) -> str:
        return f"what is in the jaws cannot go to its bin yet: {self.hidden}"


class PlannerEnded(Fault):
    def __str__(self) -> str:
        return "the planner ended before this sort did"

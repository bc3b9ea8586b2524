"""Why an object is not in its bin. `str()` gives the words that people read."""

from dataclasses import dataclass
from enum import Enum

from lego_sorter.motion.failures import Obstruction
from lego_sorter.sorting.descriptions import counted


class Plain(Enum):
    """The reasons that need no detail."""

    OUTSIDE_WORK_AREA = "it lies partly outside the work area"
    TOO_BIG_FOR_GRIPPER = "it is too big for the gripper"
    OBSTACLE = "it is an obstacle, too big to be a few pieces; take it away by hand"
    SHEET = "it is a sheet, or a pattern on the table; take it away, or survey the table again"
    TOO_TALL = "it is too tall for the fingers to hold"
    TOO_BIG_FOR_BINS = "it is too big for every bin"
    TOO_THIN = "it is too thin to pick in a cell that is not surveyed; run lego-sorter calibrate"
    BURNT_OUT = "its colour is burnt out; shorten the camera's exposure, or state camera.exposure"
    UNMOVED = "pushes did not move it, so it may be a mark on the table; survey the table again"
    KEPT = "it is assigned to stay on the table"
    NO_BIN = "every bin is assigned to other objects; assign it too, or clear the assignments"
    OUT_OF_REACH = "it is out of reach"
    HEMMED_IN = "it could not be freed from its neighbours"
    BESIDE_OBSTACLE = "it lies too near to what must not be touched, or could not be seen"
    VIEW_BLOCKED = "the arm keeps away while something reaches into the work area or covers it"
    ONLY_HOVERED = "it was only hovered over"
    VANISHED = "it vanished from the table before its pick; look for it, and put it back"
    MOVED_OUT = "it was moved past the edge of the work area; put it back"
    NOT_SEEN_AGAIN = "it was not seen again, and may lie in the part that is hidden"
    DROPPED = "it fell from the fingers and was not seen again"
    SORT_ENDED = "the sort ended before its turn"
    STILL_HELD = "it is still in the jaws; the next sort takes it to its bin first"

    def __str__(self) -> str:
        return self.value


@dataclass(frozen=True)
class PicksFailed:
    count: int

    def __str__(self) -> str:
        return f"it slipped or was missed {self.count} times"


@dataclass(frozen=True)
class BinFull:
    bin: str  # its label

    def __str__(self) -> str:
        return f"{self.bin} is full"


@dataclass(frozen=True)
class TooBigForBin:
    bin: str

    def __str__(self) -> str:
        return f"it is too big for {self.bin}"


@dataclass(frozen=True)
class NoApproach:
    obstruction: Obstruction

    def __str__(self) -> str:
        return f"it cannot be reached: {self.obstruction}"


@dataclass(frozen=True)
class NoCarry:
    bin: str
    obstruction: Obstruction

    def __str__(self) -> str:
        return f"it cannot be carried to {self.bin}: {self.obstruction}"


@dataclass(frozen=True)
class PickLimit:
    picks: int

    def __str__(self) -> str:
        return f"the goal asked for only {counted(self.picks, 'pick')}, pushes included"


@dataclass(frozen=True)
class NoProgress:
    tries: int

    def __str__(self) -> str:
        return f"the sort gave up after {self.tries} tries in a row had placed nothing"


Reason = (
    Plain | PicksFailed | BinFull | TooBigForBin | NoApproach | NoCarry | PickLimit | NoProgress
)

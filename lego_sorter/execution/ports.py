"""What the task needs from a cell. ROS clients provide it, and so does the simulator in-process."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from lego_sorter.cell.lens import Frame
from lego_sorter.execution.checks import Check
from lego_sorter.execution.joint_states import JointStates
from lego_sorter.execution.torques import Torques
from lego_sorter.motion.trajectory import Trajectory
from lego_sorter.sorting.groups import Grouping, GroupingRequest
from lego_sorter.vision.detection import View

Answer = TypeVar("Answer")


class Request(Generic[Answer]):
    """Something asked of a driver or a node. Its provider fills it in; the task polls it."""

    def __init__(self, cancel: Callable[[], None] = lambda: None) -> None:
        self.cancel = cancel
        self.accepted = False
        self.done = False
        self.error = ""
        self.answer: Answer

    def finish(self, answer: Answer, error: str = "") -> None:
        self.answer, self.error = answer, error
        self.accepted = self.done = True

    def fail(self, error: str) -> None:
        self.error = error
        self.done = True


@dataclass(frozen=True)
class Observation:
    """The answer to a look: the frame, and what was measured in it."""

    frame: Frame
    view: View | None  # None if the frame was too poor to measure
    side: Frame | None = None  # the second view that heights were measured with


class MotionPorts(Protocol):
    """The arm, the gripper and the two clocks."""

    joint_states: JointStates
    torques: Torques

    def now(self) -> float:
        """Seconds on the cell's clock, which times motion."""

    def steady(self) -> float:
        """Seconds on a clock that runs whatever the cell does, which times liveness."""

    def rival_publisher(self) -> str:
        """Words for a second source of the joint states; empty if there is none."""

    def idle(self) -> None:
        """Let a few milliseconds pass."""

    def check_drivers(self, interrupt: Callable[[], None]) -> list[Check]:
        """Whether the drivers and nodes are there and sane. Calls `interrupt` while it waits."""

    def move_arm(self, trajectory: Trajectory) -> Request[None]: ...

    def move_jaws(self, width: float, gripping: bool) -> Request[None]:
        """A stall on an object finishes this without an error."""


class Ports(MotionPorts, Protocol):
    """Those, the feature extractor and the clusterer."""

    def look(self, side: Frame | None = None) -> Request[Observation]:
        """Measure a frame taken after this call. `side` is the same table from another pose."""

    def snapshot(self) -> Request[Frame]:
        """A frame taken after this call, not measured."""

    def group(self, question: GroupingRequest) -> Request[Grouping | None]:
        """Answers None while the model is loading or working, and is then asked again."""

"""Why the supervisor ends a sort. `str()` gives the words that people read."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from lego_sorter.cell.errors import Fault

Part = Literal["arm", "gripper"]


class Stopped(Exception):
    """Someone asked for the sort to end."""


@dataclass(eq=False)
class StaleJointStates(Fault):
    part: Part
    seconds: float

    def __str__(self) -> str:
        return f"the {self.part}'s joint states have been stale for {self.seconds} s"


@dataclass(eq=False)
class StaleTorques(Fault):
    seconds: float

    def __str__(self) -> str:
        return (
            f"the arm's external torques have not arrived for {self.seconds} s, so the contact "
            "guard is blind; restart their broadcaster"
        )


@dataclass(eq=False)
class UnexpectedContact(Fault):
    newtons: float
    position: tuple[float, float]  # of the fingertips, in metres in the base frame
    height: float  # metres above the table

    def __str__(self) -> str:
        x, y = self.position
        return (
            f"contact: an unexpected force of {self.newtons:.0f} N, with the fingertips at "
            f"({x:.3f}, {y:.3f}) m and {self.height * 1000:.0f} mm above the table; free the arm "
            "and remove what it met, or correct the cell file"
        )


@dataclass(eq=False)
class TrackingError(Fault):
    joint: int  # from 0
    radians: float

    def __str__(self) -> str:
        degrees = np.degrees(self.radians)
        return f"tracking error: joint A{self.joint + 1} is {degrees:.1f}° from where it should be"


class UncommandedMotion(Fault):
    def __str__(self) -> str:
        return "the arm moved while it had no goal; is something else commanding it?"


class RivalPublisher(Fault):
    """The joint states have a second source. The message names the publishers."""


class RequestFailed(Fault):
    """A driver or a node reported an error. The message is its own."""


@dataclass(eq=False)
class NoAnswer(Fault):
    node: str
    seconds: float

    def __str__(self) -> str:
        return f"{self.node} did not answer within {self.seconds:.0f} s"


@dataclass(eq=False)
class GoalNotAccepted(Fault):
    part: Part
    seconds: float

    def __str__(self) -> str:
        return f"the {self.part}'s driver did not answer a goal within {self.seconds:.0f} s"


@dataclass(eq=False)
class GoalNeverEnded(Fault):
    part: Part

    def __str__(self) -> str:
        goal = "a trajectory" if self.part == "arm" else "a goal"
        return f"the {self.part}'s driver never reported the end of {goal}"


class ArmNotArrived(Fault):
    def __str__(self) -> str:
        return "the arm did not arrive where its driver said that it had"


@dataclass(eq=False)
class JawsNotOpened(Fault):
    width: float  # metres

    def __str__(self) -> str:
        return f"the gripper did not open to {self.width * 1000:.0f} mm"


class JawsNotClosed(Fault):
    def __str__(self) -> str:
        return "the gripper did not close"


class JawsUnmoved(Fault):
    def __str__(self) -> str:
        return "the jaws did not move at all; check the gripper's cable, and that it is activated"


class JawsNotReady(Fault):
    def __str__(self) -> str:
        return "the jaws were not ready as the arm came down; is gripper.speed too high?"


@dataclass(eq=False)
class CancelUnconfirmed(Fault):
    cause: Exception  # of the cancel

    def __str__(self) -> str:
        return f"{self.cause}; the arm's driver did not confirm the cancel, so it may move"

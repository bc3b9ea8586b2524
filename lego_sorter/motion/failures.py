"""Why no motion was found."""

from dataclasses import dataclass

from lego_sorter.cell.errors import Fault


@dataclass(frozen=True)
class Clash:
    """A part of the robot that would come within its margin of an obstacle."""

    part: str
    obstacle: str

    def __str__(self) -> str:
        return f"{self.part} would hit {self.obstacle}"


@dataclass(frozen=True)
class LowSweep:
    """The hand would move sideways below the tops of the objects."""

    def __str__(self) -> str:
        return "the fingers would sweep through the objects on the table"


@dataclass(frozen=True)
class NoPosture:
    """Inverse kinematics has no solution within the joints' ranges."""

    def __str__(self) -> str:
        return "it is out of reach"


@dataclass(frozen=True)
class StartPastLimit:
    joint: int  # from 0

    def __str__(self) -> str:
        return f"joint A{self.joint + 1} is past its limit"


@dataclass(frozen=True)
class TooTall:
    """A part of the robot that would come within its margin of a ceiling of the height map."""

    part: str

    def __str__(self) -> str:
        return f"{self.part} would come too near to something tall"


Obstruction = TooTall | Clash | LowSweep | NoPosture | StartPastLimit


@dataclass(eq=False)
class NoRoute(Fault):
    obstruction: Obstruction

    def __str__(self) -> str:
        return str(self.obstruction)


class UntimedPath(Fault):
    def __str__(self) -> str:
        return "a path could not be timed within the joints' limits"

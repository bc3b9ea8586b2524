"""What the planner knows of the jaws. It outlasts a sort that was cut short, and a restart."""

from dataclasses import dataclass

from lego_sorter.cell.geometry import Array
from lego_sorter.motion.grasps import Grasp
from lego_sorter.state.track import Track


@dataclass(frozen=True, eq=False)
class Grip:
    known_empty: bool = False
    target: Track | None = None  # that they were told to close on
    grasp: Grasp | None = None
    width: float | None = None  # at which they settled on it
    released_at: Array | None = None  # the joints at which they were to open over its bin

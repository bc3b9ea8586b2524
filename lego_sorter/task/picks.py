"""A pick: one way to grasp an object, and what stands in its way."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from lego_sorter.cell.cell import Cell
from lego_sorter.cell.geometry import Array
from lego_sorter.cell.height_map import NOBODY
from lego_sorter.motion.grasps import Grasp, spare_room
from lego_sorter.motion.occupancy import Occupancy
from lego_sorter.motion.routes import RoutePlanner
from lego_sorter.state.track import Track
from lego_sorter.task.table_model import NUDGE


@dataclass(frozen=True, eq=False)
class Surroundings:
    """Of one object, as the look showed them."""

    cell: Cell
    tracks: Sequence[Track]  # that own the map's cells
    own: int  # the object's index among them
    cells: Occupancy  # that the gripper could come near
    leaning: set[int]  # the neighbours that may overhang it


@dataclass(eq=False)
class Pick:
    """An object has up to a hundred, and the first seldom fails, so each is judged on demand."""

    grasp: Grasp
    around: Surroundings
    planner: RoutePlanner

    @property
    def target(self) -> Track:
        return self.around.tracks[self.around.own]

    @cached_property
    def postures(self) -> Array:
        return self.planner.postures(self.grasp.tool_poses())

    @cached_property
    def is_clear(self) -> bool:
        """Of all but other pieces."""
        return not self._within(0) & {NOBODY, self.around.own}

    @cached_property
    def blockers(self) -> set[Track]:
        """The pieces that must be gone first."""
        return self._pieces(self._within(0) | self.around.leaning)

    @cached_property
    def nearby(self) -> set[Track]:
        """These too are in the way, once they may have been nudged."""
        return self._pieces(self._within(NUDGE))

    @cached_property
    def _room(self) -> Array:
        return spare_room(self.grasp, self.around.cells, self.around.cell, self.around.own)

    def _within(self, metres: float) -> set[int]:
        return set(self.around.cells.owners[self._room < metres].tolist())

    def _pieces(self, owners: set[int]) -> set[Track]:
        return {self.around.tracks[index] for index in owners - {NOBODY, self.around.own}}

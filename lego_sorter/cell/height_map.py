"""The model of the table that grasps, pushes, routes and `done` all consult."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
from typing_extensions import Self

from lego_sorter.cell.geometry import Array

BARE, OCCUPIED, UNKNOWN = 0, 1, 2  # the states of a cell
NOBODY = -1
TALLEST = 0.2  # metres: nothing on the table may stand higher
UNSEEN_CEILING = 0.025  # metres, where nothing can be measured: a Duplo brick with its studs


@dataclass(frozen=True, eq=False)
class HeightMap:
    """A grid over the work area and its surround, as one look found them.

    A cell is BARE only on evidence. Elsewhere something may reach up to its `ceiling`, which
    includes the error of the height, but not that of the camera's pose.
    """

    table_from_cells: Array  # 2 × 3, affine: (column, row) to x and y in the base frame
    state: Array  # (rows, columns) uint8
    ceiling: Array  # (rows, columns) float32, metres above the table; 0 where bare
    owner: Array  # (rows, columns) int16: the index of the view's object that stands there

    @property
    def pitch(self) -> float:
        """Metres from one cell to the next."""
        return float(np.linalg.norm(self.table_from_cells[:, 0]))

    def to_table(self, cells: Array) -> Array:
        """Columns and rows (..., 2) as x and y in the base frame."""
        return np.asarray(cells) @ self.table_from_cells[:, :2].T + self.table_from_cells[:, 2]

    def to_cells(self, points: Array) -> Array:
        """Points (..., 2) of the base frame as columns and rows, not rounded."""
        cells_from_table = np.linalg.inv(self.table_from_cells[:, :2])
        return (np.asarray(points) - self.table_from_cells[:, 2]) @ cells_from_table.T

    def without(self, owners: Collection[int]) -> Self:
        """The map once these objects have been lifted off. What they hid stays unknown."""
        freed = np.isin(self.owner, list(owners))
        return replace(
            self,
            state=np.where(freed, np.uint8(BARE), self.state),
            ceiling=np.where(freed, np.float32(0), self.ceiling),
            owner=np.where(freed, np.int16(NOBODY), self.owner),
        )

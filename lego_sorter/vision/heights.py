"""How tall a thing on the table is, and what every source of heights offers."""

from dataclasses import dataclass
from typing import Protocol

from lego_sorter.cell.geometry import Array
from lego_sorter.vision import masks


@dataclass(frozen=True)
class Height:
    """A measured height above the table, in metres."""

    value: float
    """Of the top face, less studs."""
    upper: float
    """What no part passes, studs and the measurement's own uncertainty included."""


class HeightSensor(Protocol):
    def height_of(self, window: masks.Window, silhouette: Array) -> Height | None:
        """The height of one thing, from its mask within a window. None if it cannot be told."""

    def raised(self) -> Array:
        """A mask of where something surely stands. It may miss much, plates above all."""

    def relief(self, where: Array) -> Array:
        """The height that shows in each coarse pixel, at least within a mask; NaN if unknown."""

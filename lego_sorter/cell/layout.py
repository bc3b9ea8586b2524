"""The sections of a cell file that describe what stands around the arm, in its base frame."""

from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, Field

from lego_sorter.cell.fields import Coordinate, Extent, InMetres, Number, Section
from lego_sorter.cell.geometry import Array, Box, about_z, rectangle, transform

BIN_WALL = 0.004  # metres, for walls and floor alike


class Area(Section):
    """A rectangle on the table, in metres in the base frame."""

    centre: tuple[Coordinate, Coordinate]
    size: tuple[Extent, Extent]
    yaw_deg: Number = 0

    @property
    def corners(self) -> Array:
        return rectangle(self.centre, self.size, np.radians(self.yaw_deg))

    def edge(self, height: float, per_side: int) -> Array:
        """`per_side` points along each side, as (n, 3) in the base frame with z = `height`."""
        shares = np.linspace(0, 1, per_side, endpoint=False)[:, None, None]
        points = (1 - shares) * self.corners + shares * np.roll(self.corners, -1, axis=0)
        return np.column_stack([points.reshape(-1, 2), np.full(4 * per_side, height)])

    def depth_of(self, points: Array) -> Array:
        """Metres from each point (n, 2) of the base frame to the nearest side; negative outside."""
        local = np.abs((np.asarray(points) - self.centre) @ self._axes)
        return np.minimum(self.size[0] / 2 - local[..., 0], self.size[1] / 2 - local[..., 1])

    def way_out(self, points: Array, yaw: float, margin: float) -> Array:
        """Metres that each point (n, 2) can go towards `yaw`, and stay `margin` from the sides.

        One that is nearer already may only go away from that side.
        """
        heading = np.array([np.cos(yaw), np.sin(yaw)]) @ self._axes
        ahead = (points - self.centre) @ self._axes * np.sign(heading)
        ways = (np.array(self.size) / 2 - margin - ahead) / np.maximum(np.abs(heading), 1e-9)
        return np.minimum(ways[:, 0], ways[:, 1]).clip(0)

    @property
    def _axes(self) -> Array:
        return about_z(np.radians(self.yaw_deg))[:2, :2]


class Table(Section):
    """The table's top, and the work area on it from which objects are picked."""

    height: Annotated[Number, Field(ge=-1, le=1), InMetres]  # of its top, above the arm's base
    work_area: Area
    # A brick's, less its studs.
    object_height: Annotated[Number, Field(ge=0.002, le=0.1), InMetres] = 0.0096


def _one_line(name: Any) -> str:
    """YAML reads `name: 10` as a number, and `name: true` as a flag."""
    if not isinstance(name, str | int | float):
        raise ValueError("should be a few words")
    words = " ".join(str(name).split())
    if not words.isprintable():
        raise ValueError("should have no control characters")
    return words


def bin_label(index: int, names: Sequence[str] = ()) -> str:
    """Such as "bin 2", or "bin 2 (reds)" if `names` has one for it."""
    name = names[index] if index < len(names) else ""
    return f"bin {index} ({name})" if name else f"bin {index}"


class Bin(Area):
    """An open box that stands on the table. `size` is its outside."""

    size: tuple[Annotated[Extent, Field(ge=0.04)], Annotated[Extent, Field(ge=0.04)]]
    height: Annotated[Extent, Field(ge=0.01, le=0.5)]
    name: Annotated[str, BeforeValidator(_one_line), Field(max_length=40)] | None = None

    def boxes(self, name: str, table_height: float) -> list[Box]:
        """Collision boxes for its floor and four walls, in the base frame."""
        pose = transform((*self.centre, table_height), about_z(np.radians(self.yaw_deg)))
        x, y, z = *self.size, self.height
        parts = [((0.0, 0.0, BIN_WALL / 2), (x, y, BIN_WALL))]
        for side in (-0.5, 0.5):
            parts.append(((side * (x - BIN_WALL), 0, z / 2), (BIN_WALL, y, z)))
            parts.append(((0, side * (y - BIN_WALL), z / 2), (x, BIN_WALL, z)))
        return [Box(name, pose @ transform(at), np.array(size)) for at, size in parts]


class KeepOut(Section):
    """A box that the arm must stay out of, in metres in the base frame."""

    name: str
    centre: tuple[Coordinate, Coordinate, Coordinate]
    size: tuple[Extent, Extent, Extent]
    yaw_deg: Number = 0

    @property
    def box(self) -> Box:
        pose = transform(self.centre, about_z(np.radians(self.yaw_deg)))
        return Box(f"the keep-out box '{self.name}'", pose, np.array(self.size))

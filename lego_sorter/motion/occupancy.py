"""The height map at full resolution, as the fingers meet it. Metres, in the base frame."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import shapely
from scipy.spatial import KDTree
from typing_extensions import Self

from lego_sorter.cell.cell import Cell
from lego_sorter.cell.geometry import Array
from lego_sorter.cell.height_map import BARE, NOBODY, UNKNOWN, UNSEEN_CEILING, HeightMap
from lego_sorter.motion.margins import table_error

LATTICE = 4  # cells between the samples inside a region: no finger fits between two
BORDER_STEP = 0.001  # metres between the samples along a border: a cell
HEADROOM = 0.001  # between a ceiling and what passes over it


@dataclass(frozen=True, eq=False)
class Occupancy:
    """The cells that are not bare: each region's whole border, and a lattice inside it."""

    points: Array  # (n, 2)
    ceilings: Array  # (n,) above the table
    owners: Array  # (n,); NOBODY for whatever must not be touched
    unseen: Array  # (n,): whether a cell is unknown, and low
    stirred: Array  # (n,): whether a stroke may have brought pieces there

    @classmethod
    def of(cls, height_map: HeightMap, movable: Collection[int]) -> Self:
        """Only the `movable` objects keep their index. Past the map nothing is known to be bare."""
        taken = height_map.state != BARE
        regions = np.pad(np.where(taken, height_map.owner, NOBODY - 1), 1, constant_values=-3)
        inner = regions[1:-1, 1:-1]
        kept = (inner != regions[:-2, 1:-1]) | (inner != regions[2:, 1:-1])
        kept |= (inner != regions[1:-1, :-2]) | (inner != regions[1:-1, 2:])
        kept[::LATTICE, ::LATTICE] = True
        kept &= taken
        kept[[0, -1]] = kept[:, [0, -1]] = True
        rows, columns = np.nonzero(kept)
        owners = height_map.owner[kept]
        owners = np.where(np.isin(owners, list(movable)), owners, NOBODY)
        points = height_map.to_table(np.column_stack([columns, rows]))
        ceilings = height_map.ceiling[kept]
        unseen = (height_map.state[kept] == UNKNOWN) & (ceilings <= np.float32(UNSEEN_CEILING))
        return cls(points, ceilings, owners, unseen, np.zeros_like(unseen))

    def where(self, kept: Array) -> Self:
        fields = self.points, self.ceilings, self.owners, self.unseen, self.stirred
        return type(self)(*(values[kept] for values in fields))

    def claimed_by(self, owner: int, hidden: shapely.Geometry) -> Self:
        """With the strip that an object itself hides as its own: whatever is there goes with it.

        The fingers may then close over that strip, or push it, but still never land on it.
        """
        owners = self.owners.copy()
        (unseen,) = np.nonzero(self.unseen)
        owners[unseen[shapely.contains_xy(hidden, self.points[unseen])]] = owner
        return replace(self, owners=owners)

    def with_unknown(
        self, region: shapely.Geometry, struck: shapely.Geometry, slide: float, growth: float
    ) -> Self:
        """With a region in which something may now lie anywhere, so that no finger lands there.

        What stands high where it was `struck` may have slid by `slide`, and reared by `growth`.
        """
        border = shapely.get_coordinates(region.boundary.segmentize(BORDER_STEP))
        left, bottom, right, top = region.bounds
        step = LATTICE * BORDER_STEP
        grid = np.mgrid[left:right:step, bottom:top:step].reshape(2, -1).T
        points = np.vstack([border, grid[shapely.contains_xy(region, grid)]])
        count, ceilings = len(points), np.full(len(points), UNSEEN_CEILING)
        high = (self.ceilings > np.float32(UNSEEN_CEILING)) & (self.owners != NOBODY)
        high[high] = shapely.contains_xy(struck, self.points[high])
        if high.any():
            near = KDTree(points).sparse_distance_matrix(
                KDTree(self.points[high]), slide, output_type="ndarray"
            )
            np.maximum.at(ceilings, near["i"], self.ceilings[high][near["j"]] + growth)
        return type(self)(
            np.vstack([self.points, points]),
            np.append(self.ceilings, ceilings),
            np.append(self.owners, np.full(count, NOBODY)),
            np.append(self.unseen, np.zeros(count, bool)),
            np.append(self.stirred, np.ones(count, bool)),
        )

    def with_loose(self, points: Array) -> Self:
        """With pieces at these points (n, 2), which are no object of the map's."""
        added = (UNSEEN_CEILING, self.owners.max() + 1, False, True)
        fields = self.ceilings, self.owners, self.unseen, self.stirred
        longer = (np.append(a, np.full(len(points), b)) for a, b in zip(fields, added, strict=True))
        return type(self)(np.vstack([self.points, points]), *longer)

    def outside(self, region: shapely.Geometry) -> Self:
        return self.where(~shapely.contains_xy(region, self.points) | (self.owners == NOBODY))

    def without(self, owners: Collection[int]) -> Self:
        return self.where(~np.isin(self.owners, list(owners)))

    def around(self, centre: Array | tuple[float, float], radius: float) -> Self:
        return self.where(np.abs(self.points - centre).max(axis=1) < radius)


def half_extents(cell: Cell, opening: float, broadside: bool = False) -> Array:
    """Of both fingers, their roots and the gripper's body (3, 2), along the tool's x and y.

    `broadside`, along its y and x.
    """
    width, thickness, _ = cell.tool.finger
    thickest = cell.tool.finger_root[1] if cell.tool.finger_root else thickness
    fingers = [(width / 2, opening / 2 + each) for each in (thickness, thickest)]
    halves = np.array([*fingers, np.divide(cell.tool.body, 2)])
    return halves[:, ::-1] if broadside else halves


def upper_tiers(
    cell: Cell, at: Array, height: float, opening: float, broadside: bool = False
) -> list[tuple[float, Array]]:
    """The gripper's body and any fingers' roots, with the tool at `at` and z = `height`.

    Each is the highest ceiling that it clears, and its `half_extents`.
    """
    _, roots, body = half_extents(cell, opening, broadside)
    tips = height - float(cell.touch_height(at) + table_error(cell, at)) - HEADROOM
    tiers = [(tips + cell.tool.finger[2], body)]
    if cell.tool.finger_root:
        tiers.append((tips + cell.tool.finger_root[0], roots))
    return tiers

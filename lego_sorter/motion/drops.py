"""How high a bin's contents stand, and where to let go above them. Metres and radians."""

from collections.abc import Iterable, Iterator
from itertools import product

import numpy as np
from scipy.spatial.transform import Rotation

from lego_sorter.cell.cell import Cell
from lego_sorter.cell.geometry import Array, Box, about_z, pointing_down
from lego_sorter.cell.height_map import OCCUPIED, HeightMap
from lego_sorter.cell.layout import BIN_WALL, Bin
from lego_sorter.motion.collision import MARGIN
from lego_sorter.motion.grasps import PLATE, Shape

DROP_HEIGHT = 0.018  # from the rim up to the fingertips, at least
LOAD_ROOM = 2 * MARGIN  # between the load, or the fingers, and what is below them
WALL_ROOM = 0.005  # between a falling object and a wall
LOOSENING = 0.008  # by which the jaws open to let go
YAWS = np.radians(np.arange(0, 360, 15))
# Tilting the tool away from the work area lets the quick wrist do some of the slow shoulder's way.
TILTS = np.radians([0, 12, 24])
CELLS = 15  # along each side of a bin; odd, so that one is in the middle
SPOTS_TRIED = 4
NEARER = 0.2  # metres of a heap's height that are worth a metre less to carry
# How dropped pieces lie. test_drops.py holds these against the physics.
PACKING = 0.29  # the share of a heap that its pieces' bounding boxes fill
# A piece this broad or tall lands as it was held. Laid along the bin, such pieces lie close.
BROAD, LAID_PACKING = 0.024, 0.55
SCATTER = 0.005  # standard deviation of where a small piece ends up, around its spot
SLUMP = 2 / 3  # the share of a mound that slides off it, to lower parts of the bin
LEAN = 0.8  # the share of its length by which a piece may stick out of a heap


def fits_bin(container: Bin, length: float, width: float) -> bool:
    """Whether an object can fall into the bin, turned some way."""
    return bool((_room(container, np.array([length, width])) >= 0).all(axis=1).any())


def _room(container: Bin, size: Array) -> Array:
    """At each of YAWS, how far (n, 2) from the bin's middle an object may be let go."""
    cos, sin = np.abs(np.cos(YAWS)), np.abs(np.sin(YAWS))
    extents = np.column_stack([cos * size[0] + sin * size[1], sin * size[0] + cos * size[1]])
    return (np.array(container.size) - extents) / 2 - BIN_WALL - WALL_ROOM


class BinContents:
    """A model of one bin's heap: each piece adds its share of loose volume around its spot."""

    def __init__(self, cell: Cell, index: int) -> None:
        self._bin, self._table = cell.bins[index], cell.table.height
        self._inside = np.array(self._bin.size) - 2 * BIN_WALL
        shares = (np.indices((CELLS, CELLS)).reshape(2, -1).T + 0.5) / CELLS - 0.5
        self._offsets = shares * self._inside  # of its cells, along its own sides
        turn = about_z(np.radians(self._bin.yaw_deg))[:2, :2]
        self._points = self._bin.centre + self._offsets @ turn.T
        self._apart = np.linalg.norm(self._offsets[:, None] - self._offsets, axis=-1)
        self._ways = np.linalg.norm(self._points - cell.table.work_area.centre, axis=1)
        self._levels = np.full(len(shares), BIN_WALL)  # above the table
        self._lean = self._measured = 0.0
        x, y = np.subtract(self._bin.centre, cell.table.work_area.centre)
        self._tilt_axis, self._finger = np.array([y, -x, 0]) / np.hypot(x, y), cell.tool.finger

    @property
    def top(self) -> float:
        """Above the table: nothing in the bin stands higher."""
        return max(_peak(self._levels) + self._lean, self._measured)

    def posts(self) -> Array:
        """For a `Terrain`: contents that the bin's own walls do not keep the arm from."""
        posts = np.column_stack([self._points, np.full(len(self._points), self.top)])
        return posts if self.top > self._bin.height else posts[:0]

    def fill(self, shapes: Iterable[Shape]) -> float:
        """The share of the bin, up to its rim, that these objects take up as they lie loosely."""
        room = self._inside.prod() * (self._bin.height - BIN_WALL)
        return min(sum(map(self._loose_volume, shapes)) / float(room), 1.0)

    def add(self, shape: Shape, spot: Array) -> None:
        """Count an object as let go above `spot`, x and y in the base frame."""
        self._levels = self._levels + self._mounds(shape, [self._cell_at(spot)])[0]
        self._lean = max(self._lean, _lean(shape))
        if self._measured:  # it may come to lie on the highest thing that was seen
            self._measured += max(shape.width, shape.max_height)

    def raise_to(self, height_map: HeightMap) -> None:
        """Take in what a look measured inside the bin, away from its walls."""
        columns, rows = height_map.to_cells(self._points).round().astype(int).T
        shape = height_map.state.shape
        (seen,) = np.nonzero(
            (rows >= 0) & (rows < shape[0]) & (columns >= 0) & (columns < shape[1])
        )
        seen = seen[self._bin.depth_of(self._points[seen]) > 3 * BIN_WALL]
        seen = seen[height_map.state[rows[seen], columns[seen]] == OCCUPIED]
        measured = height_map.ceiling[rows[seen], columns[seen]]
        self._measured = float(measured.max(initial=0))
        self._levels[seen] = np.maximum(self._levels[seen], measured - self._lean)

    def has_room(self, shape: Shape) -> bool:
        """Whether the object would come to rest below the rim, at some spot."""
        fitting = self._fitting(np.array([shape.length, shape.width]), shape).any(axis=0)
        return bool(np.isfinite(self._resting_levels(shape)[fitting]).any())

    def drop_poses(self, carried: Box, shape: Shape | None = None) -> Iterator[Array]:
        """Tool poses (n, 4, 4) from which `carried` falls in: the lowest spot, then others."""
        fitting = self._fitting(carried.size[:2], shape)
        levels = self._resting_levels(shape) if shape else np.zeros(len(self._levels))
        # Small pieces are let go nearer to the work area. Between equals, the middle.
        ways = NEARER * self._ways if shape and not self._is_laid(shape) else 0
        costs = np.where(fitting, levels + ways + 1e-4 * self._apart[len(levels) // 2], np.inf)
        for _ in range(SPOTS_TRIED):
            lowest = costs.min(axis=1)
            if np.isinf(lowest).all():
                return
            # Any yaw will do that finds a spot within half a piece's height of the lowest.
            (yaws,) = np.nonzero(lowest <= lowest.min() + (shape.height / 2 if shape else 1e-3))
            spots = costs[yaws].argmin(axis=1)
            z = self._table + self._release_height(carried, shape, spots)
            turns = np.radians(self._bin.yaw_deg) + YAWS[yaws]
            places = self._points[spots]
            yield np.array([pointing_down((*p, z), t) for p, t in zip(places, turns, strict=True)])
            costs[:, self._apart[spots].min(axis=0) < self._inside.min() / 4] = np.inf

    def tilted(self, poses: Array, carried: Box, shape: Shape) -> Array:
        """The `drop_poses` at each of TILTS, with the load over the same spot and no lower."""
        if self._is_laid(shape):
            return poses
        turns = Rotation.from_rotvec(np.outer(TILTS, self._tilt_axis)).as_matrix()
        tilted = np.tile(poses, (len(turns), 1, 1, 1))
        tilted[..., :3, :3] = turns[:, None] @ poses[:, :3, :3]
        tips = np.array(list(product((-0.5, 0.5), (-0.5, 0.5), [0])))
        tips *= (self._finger[0], carried.size[1] + 2 * self._finger[1] + LOOSENING, 0)
        lowest = (tilted[..., 2, :3] @ np.vstack([carried.corners, tips]).T).min(axis=-1)
        middles = tilted[..., :2, :3] @ carried.pose[:3, 3]
        tilted[..., :2, 3] += middles[0] - middles
        tilted[..., 2, 3] += lowest[0] - lowest
        return tilted.reshape(-1, 4, 4)

    def _release_height(self, carried: Box, shape: Shape | None, spots: Array) -> float:
        """The load clears the rim and the contents, and the fingers clear it once it lies there."""
        hanging = carried.pose[2, 3] + carried.size[2] / 2
        needed = max(self._bin.height, self.top) + hanging
        if shape:
            heap = max(map(_peak, self._levels + self._mounds(shape, spots)))
            needed = max(needed, heap + max(self._lean, _lean(shape)))
        return float(max(self._bin.height + DROP_HEIGHT, needed + LOAD_ROOM))

    def _fitting(self, size: Array, shape: Shape | None) -> Array:
        """Whether (yaws, cells) an object of this size along the tool's x and y may be let go."""
        clear = (np.abs(self._offsets) <= _room(self._bin, size)[:, None] + 1e-9).all(axis=-1)
        if shape and self._is_laid(shape):
            quarter = np.pi / 2 * (size.argmax() != self._inside.argmax())
            along = clear & (np.abs(np.sin(YAWS - quarter)) < 1e-6)[:, None]
            return along if along.any() else clear
        return clear

    def _is_laid(self, shape: Shape) -> bool:
        room = np.sort(self._inside) - 2 * WALL_ROOM
        is_big = max(shape.width, shape.height) >= BROAD
        return bool(is_big and shape.width <= room[0] and shape.length <= room[1])

    def _loose_volume(self, shape: Shape) -> float:
        packing = LAID_PACKING if self._is_laid(shape) else PACKING
        return shape.length * shape.width * max(shape.height, PLATE) / packing

    def _cell_at(self, spot: Array) -> int:
        return int(np.linalg.norm(self._points - spot, axis=1).argmin())

    def _mounds(self, shape: Shape, spots: Array | list[int] | slice) -> Array:
        """What the object adds (spots, cells) to the levels, if it is let go at each spot."""
        spread = np.exp(-0.5 * (self._apart[spots] / (shape.length / 3 + SCATTER)) ** 2)
        volume = self._loose_volume(shape)
        areas = spread.mean(axis=1, keepdims=True) * self._inside.prod()
        return spread * volume / areas

    def _resting_levels(self, shape: Shape) -> Array:
        """The level of the heap that the object would fall on at each spot; inf if too high."""
        mounds = self._mounds(shape, slice(None))
        levels = mounds @ self._levels / mounds.sum(axis=1)
        # Whatever has its middle below the rim stays in.
        middle = levels + np.minimum(mounds.max(axis=1), shape.height) / 2
        return np.where(middle <= self._bin.height, levels, np.inf)


def _peak(levels: Array) -> float:
    return float(levels.max() - SLUMP * (levels.max() - levels.mean()))


def _lean(shape: Shape) -> float:
    return max(LEAN * shape.length, shape.max_height)

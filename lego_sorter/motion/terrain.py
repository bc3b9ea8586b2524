"""The height map as routes meet it: a level for all that is low, and posts for what is taller."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace

import numpy as np
from typing_extensions import Self

from lego_sorter.cell.cell import Cell
from lego_sorter.cell.geometry import Array
from lego_sorter.cell.height_map import NOBODY, UNSEEN_CEILING, HeightMap

POOLING = 4  # cells of the map along each side of a post
# A bin's walls are obstacles already. So far past them, in metres, the map shows only them.
BIN_BLUR = 0.01


@dataclass(frozen=True, eq=False)
class Terrain:
    """Heights are metres above the table, and places are in the base frame."""

    level: float  # up to which something may stand anywhere
    posts: Array = field(default_factory=lambda: np.empty((0, 3)))  # x, y and ceiling
    owners: Array = field(default_factory=lambda: np.empty(0, int))
    radius: float = 0.0  # of a post, with the error of its place

    @classmethod
    def low(cls, cell: Cell) -> Self:
        """Where nothing is measured. A piece on its side is nearly two pieces high."""
        return cls(max(UNSEEN_CEILING, 2 * cell.table.object_height))

    @classmethod
    def of(cls, cell: Cell, height_map: HeightMap, error: float) -> Self:
        """`error` is how far to the side of its place on the map a thing may be."""
        level = cls.low(cell).level
        rows, columns = np.nonzero(height_map.ceiling > np.float32(level))
        ceilings, owners = height_map.ceiling[rows, columns], height_map.owner[rows, columns]
        blocks = np.array([columns // POOLING, rows // POOLING, owners - NOBODY])
        keys = np.ravel_multi_index(tuple(blocks), blocks.max(axis=1, initial=0) + 1)
        by_height = np.argsort(-ceilings)
        highest = by_height[np.unique(keys[by_height], return_index=True)[1]]
        places = height_map.to_table(blocks[:2, highest].T * POOLING + (POOLING - 1) / 2)
        posts = np.column_stack([places, ceilings[highest]])
        kept = np.ones(len(posts), bool)
        for container in cell.bins:
            beside = container.depth_of(places) < -BIN_BLUR
            kept &= beside | (posts[:, 2] > container.height + BIN_BLUR) | (owners[highest] >= 0)
        radius = error + POOLING * height_map.pitch / np.sqrt(2)
        return cls(level, posts[kept], owners[highest][kept], radius)

    @property
    def top(self) -> float:
        return float(self.posts[:, 2].max(initial=self.level))

    def top_near(self, point: Array, reach: float) -> float:
        """The highest ceiling within `reach` of a point (2,)."""
        near = np.linalg.norm(self.posts[:, :2] - point, axis=1) < reach + self.radius
        return float(self.posts[near, 2].max(initial=self.level))

    def without(self, owners: Collection[int]) -> Self:
        kept = ~np.isin(self.owners, list(owners))
        return replace(self, posts=self.posts[kept], owners=self.owners[kept])

    def with_posts(self, posts: Array) -> Self:
        owners = np.append(self.owners, np.full(len(posts), NOBODY))
        return replace(self, posts=np.vstack([self.posts, posts]), owners=owners)

    def meets_boxes(self, poses: Array, sizes: Array, margin: float) -> bool:
        """Whether a post comes within `margin` of any box: poses (n, 4, 4), z from the table."""
        axes, centres = poses[:, :3, :3], poses[:, :3, 3]
        halves = sizes / 2 + margin + self.radius * np.linalg.norm(axes[:, :2], axis=1)
        box, posts = self._within(centres, (np.abs(axes) @ halves[..., None])[..., 0])
        # A post is a ray down from its top, which meets a box if it is in all three slabs at once.
        tops = np.einsum("ni,nij->nj", posts - centres[box], axes[box])
        down = -axes[box, 2]
        down = np.where(np.abs(down) < 1e-9, 1e-9, down)
        middle, half = -tops / down, halves[box] / np.abs(down)
        return bool(((middle - half).max(axis=1).clip(0) <= (middle + half).min(axis=1)).any())

    def meets_spheres(self, centres: Array, radii: Array) -> bool:
        """Whether a post reaches into any sphere: centres (n, 3), z from the table."""
        sphere, posts = self._within(centres, radii[:, None] + (self.radius, self.radius, 0))
        offsets = centres[sphere] - posts
        aside = (np.linalg.norm(offsets[:, :2], axis=1) - self.radius).clip(0)
        return bool((np.hypot(aside, offsets[:, 2].clip(0)) < radii[sphere]).any())

    def _within(self, centres: Array, extents: Array) -> tuple[Array, Array]:
        """Each pair of an upright bounding box, by its index, and a post that reaches into it."""
        low, high = centres - extents, centres + extents
        (near,) = np.nonzero(low[:, 2] < self.top)
        x, y, ceiling = self.posts.T
        low, high = low[near, :, None], high[near, :, None]
        inside = (x > low[:, 0]) & (x < high[:, 0]) & (y > low[:, 1]) & (y < high[:, 1])
        box, post = np.nonzero(inside & (ceiling > low[:, 2]))
        return near[box], self.posts[post]

"""Check the whole robot against the table, what stands on it, the furniture and itself."""

from collections.abc import Iterator

import numpy as np

from lego_sorter.cell.cell import Cell
from lego_sorter.cell.geometry import Array
from lego_sorter.motion.body import (
    FINGERS,
    SPHERE_NAMES,
    SPHERE_RADII,
    Hand,
    hand_boxes,
    sphere_centres,
)
from lego_sorter.motion.distances import box_to_box, point_to_box
from lego_sorter.motion.failures import Clash, LowSweep, TooTall
from lego_sorter.motion.kinematics import Kinematics
from lego_sorter.motion.margins import TRACKING, table_error
from lego_sorter.motion.terrain import Terrain

MARGIN = 0.004  # metres kept from everything but the table
TABLE_MARGIN = TRACKING / 2  # from the highest that the table may be
# No point of the robot moves farther between two samples, so nothing can slip through a margin.
SAMPLE_STEP = 2 * MARGIN
# A robot that starts inside a margin may leave it, but not go in by more than this much further.
GIVE = 0.0002
# Deeper than this inside something, the cell file is wrong, and no way out can be trusted.
MAX_START_DEPTH = 0.01

# Names of parts (p) and of things (t), their gaps (samples, p, t), and the margin to keep.
Gaps = tuple[Array, Array, Array, float]


class CollisionChecker:
    def __init__(self, cell: Cell) -> None:
        self._cell = cell
        self._kinematics = Kinematics(cell)
        obstacles = cell.obstacles()
        self._names = np.array([box.name for box in obstacles])
        self._poses = np.array([box.pose for box in obstacles])
        self._sizes = np.array([box.size for box in obstacles])
        corners = np.array([box.corners for box in obstacles])
        self._low, self._high = corners.min(axis=1), corners.max(axis=1)

    def clash(self, samples: Array, hand: Hand, probing: bool = False) -> Clash | None:
        """What would hit what along a motion's samples (n, 7), or None. The last must be clear.

        With `probing`, the fingers may meet the table.
        """
        for parts, things, gaps, margin in self._gaps(samples, hand, probing):
            allowed = np.clip(gaps[0] - GIVE, -MAX_START_DEPTH, margin)
            hit = (gaps < allowed).any(axis=0) | (gaps[-1] < margin)
            if hit.any():
                part, thing = np.argwhere(hit)[0]
                return Clash(str(parts[part]), str(things[thing]))
        return None

    def heights(self, samples: Array, hand: Hand) -> Array:
        """How far above the table the lowest point past the flange is, at each sample."""
        _, poses, sizes = self._hand(self._kinematics.base_from_flange(samples), hand)
        return self._above_table(poses, sizes).min(axis=1)

    def terrain_clash(
        self, samples: Array, hand: Hand, terrain: Terrain, in_column: Array, vetted: Array
    ) -> LowSweep | TooTall | None:
        """What would meet the things on the table along a motion's samples (n, 7), or None.

        Where `in_column` (n,) the hand may be below the terrain's level. Where `vetted` (n,) the
        caller has checked the fingers and their load against the full map.
        """
        skeleton, flange = self._kinematics.skeleton(samples)
        names, poses, sizes = self._hand(flange, hand)
        low = self._above_table(poses, sizes).min(axis=1) < terrain.level + MARGIN
        if (low & ~in_column).any():
            return LowSweep()
        if not len(terrain.posts):
            return None
        table = self._cell.touch_height(self._cell.table.work_area.centre)
        poses[..., 2, 3] -= table
        bolted = len(self._cell.flange_boxes())
        for index, name in enumerate(names):
            checked = poses[:, index] if index < bolted else poses[~vetted, index]
            if terrain.meets_boxes(checked, sizes[index], MARGIN):
                return TooTall(str(name))
        moving = SPHERE_NAMES != "the base"
        centres = (sphere_centres(skeleton)[:, moving] - (0, 0, table)).reshape(-1, 3)
        radii = np.tile(SPHERE_RADII[moving] + MARGIN, len(samples))
        return TooTall("the arm") if terrain.meets_spheres(centres, radii) else None

    def _hand(self, flange: Array, hand: Hand) -> tuple[Array, Array, Array]:
        boxes = hand_boxes(self._cell, hand)
        poses = flange[:, None] @ np.array([box.pose for box in boxes])
        return np.array([box.name for box in boxes]), poses, np.array([box.size for box in boxes])

    def _above_table(self, poses: Array, sizes: Array) -> Array:
        half_height = (np.abs(poses[..., 2, :3]) * sizes / 2).sum(axis=-1)
        return poses[..., 2, 3] - half_height - self._cell.touch_height(poses[..., :2, 3])

    def _gaps(self, samples: Array, hand: Hand, probing: bool) -> Iterator[Gaps]:
        skeleton, flange = self._kinematics.skeleton(samples)
        centres = sphere_centres(skeleton)
        names, poses, sizes = self._hand(flange, hand)
        table = np.array(["the table"])
        gaps = self._above_table(poses, sizes) - table_error(self._cell, poses[..., :2, 3])
        kept = names != FINGERS if probing else slice(None)
        yield names[kept], table, gaps[:, kept, None], TABLE_MARGIN
        yield self._boxes_to_obstacles(names, poses, sizes)

        moving = SPHERE_NAMES != "the base"
        links, radii = SPHERE_NAMES[moving], SPHERE_RADII[moving, None]
        yield links, table, centres[:, moving, 2:] - radii - self._cell.table.height, MARGIN
        near = self._near(centres[:, moving], radii)
        gaps = point_to_box(centres[:, moving, None], self._poses[near], self._sizes[near])
        yield links, self._names[near], gaps - radii, MARGIN

        # The joints' own limits keep neighbouring links apart.
        wrist = SPHERE_NAMES == "the wrist"
        lower = np.isin(SPHERE_NAMES, ["the base", "the upper arm"])
        gaps = np.linalg.norm(centres[:, wrist, None] - centres[:, None, lower], axis=-1)
        gaps -= SPHERE_RADII[wrist, None] + SPHERE_RADII[lower]
        yield SPHERE_NAMES[wrist], SPHERE_NAMES[lower], gaps, MARGIN
        gaps = point_to_box(centres[:, None, ~wrist], poses[:, :, None], sizes[:, None])
        yield names, SPHERE_NAMES[~wrist], gaps - SPHERE_RADII[~wrist], MARGIN

    def _boxes_to_obstacles(self, names: Array, poses: Array, sizes: Array) -> Gaps:
        radii = np.linalg.norm(sizes, axis=1, keepdims=True) / 2
        near = self._near(poses[..., :3, 3], radii)
        other_poses, other_sizes = self._poses[near], self._sizes[near]
        gaps = point_to_box(poses[:, :, None, :3, 3], other_poses, other_sizes) - radii
        sample, box, other = np.nonzero(gaps < MARGIN)
        gaps[sample, box, other] = box_to_box(
            poses[sample, box], sizes[box], other_poses[other], other_sizes[other]
        )
        return names, self._names[near], gaps, MARGIN

    def _near(self, centres: Array, radii: Array) -> Array:
        """Which obstacles reach into the bounds of a path of spheres (samples, n, 3)."""
        low, high = centres.min(axis=0) - radii - MARGIN, centres.max(axis=0) + radii + MARGIN
        return ((self._low[:, None] < high) & (self._high[:, None] > low)).all(axis=2).any(axis=1)

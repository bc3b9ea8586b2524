"""Find pale nuts and overturned bricks. Their inside passes for table, but not their rim."""

from dataclasses import replace

import cv2
import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.vision import masks
from lego_sorter.vision.fitting import rectangles
from lego_sorter.vision.fitting.footprints import Footprint, as_convex, as_cuboid
from lego_sorter.vision.segmentation.background import BLACK_OFFSET, level_of
from lego_sorter.vision.segmentation.contrast import off_hue
from lego_sorter.vision.segmentation.patch import STUD, Patch

BRIGHTER = 1.08  # than the table
CREST = 0.88  # of the highest level nearby, which leaves out the side faces
WALL = 0.0014  # metres
BOXY = 0.88  # of the rectangle around it, that a cavity fills
CONVEX = 0.93  # of its hull, that a nut and its hole each fill
THIN = 0.5  # of the band outside a wall, at most, is as bright: more is bricks around a gap
PALE = 0.13  # radians from the table's hue


def rim_footprints(patch: Patch) -> list[Footprint]:
    """One for each thin, bright ring that has the table's hue: a cuboid if it is rectangular."""
    level = cv2.GaussianBlur(level_of(patch.image), (0, 0), 0.6) + BLACK_OFFSET
    bright = level > BRIGHTER * (level_of(patch.table) + BLACK_OFFSET)
    crests = masks.closed(bright & (level > CREST * cv2.dilate(level, masks.disc(3))), 1)
    enclosed, wall, found = masks.filled(crests), WALL / patch.pitch, []
    for cavity in masks.component_masks(masks.filled(enclosed & ~crests), STUD**2 / 2):
        box = rectangles.around(rectangles.outline_of(cavity))
        if cavity.sum() < BOXY * box.size.prod():
            found += _ring(patch, masks.reached_from(cavity, enclosed), cavity)
            continue
        top, near, far = (
            masks.rasterised(cavity.shape, box.moved(np.full(4, walls * wall)).corners)
            for walls in (1, 1.8, 2.8)
        )
        if crests[far & ~near].mean() < THIN and _is_pale(patch, top & crests):
            outer = box.moved(np.full(4, wall))
            found.append(
                as_cuboid(patch, rectangles.fitted(outer, rectangles.outline_of(enclosed), 2))
            )
    return found


def _ring(patch: Patch, whole: Array, cavity: Array) -> list[Footprint]:
    """The footprint of a convex ring that is too thin to be salient, if this mask is one."""
    ring = whole & ~cavity
    if patch.salient[ring].mean() > THIN or min(map(masks.solidity, (whole, cavity))) < CONVEX:
        return []
    if not _is_pale(patch, ring):
        return []
    height = patch.height_of(whole)
    base = patch.seen_at(height).lowered_mask(whole)
    if not base.any():  # a flank, or a neighbour's top, gave it a height that it cannot have
        return []
    return [replace(as_convex(rectangles.outline_of(base), whole | base), height=height)]


def _is_pale(patch: Patch, mask: Array) -> bool:
    own, table = (np.median(each[mask], axis=0) for each in (patch.image, patch.table))
    return bool(off_hue(own, table) < PALE * np.linalg.norm(own))

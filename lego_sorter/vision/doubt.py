"""Keep the fingers off the table around a piece whose outline may be too small.

A piece of the table's hue is fitted to faint edges, and a row of its studs can be missed. So the
table beside it is bare only where its grain or its depth shows that.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.cell.height_map import BARE, UNKNOWN, UNSEEN_CEILING, HeightMap
from lego_sorter.vision import masks
from lego_sorter.vision.detection import Detection
from lego_sorter.vision.look import Look
from lego_sorter.vision.segmentation.reference import hue_between

FAINT_TINT = 0.17  # colour off the table's hue, over the table's level: white, the greys and black
# Metres from the outline: one row of studs, and as far as the look shows anything that runs on.
NEAR, FAR = 0.008, 0.018
NO_SHADOW = 1.3  # of the table's level: no part of what is brighter passes for a shadow
BESIDE = 0.003  # metres around what shows, that may be a top which does not
DEPTH_TELLS = 0.007  # metres of height, from which a depth image outlines a piece
DEPTH_EDGE = 0.45  # of its height is read at a piece's edge
LEAST_DOUBT = 3  # cells: the radius of the smallest part that could be missed


def mark_doubts(grid: HeightMap, look: Look, objects: Sequence[Detection]) -> None:
    """Mark the doubtful cells as unknown, and as their object's: they are free once it has gone."""
    faint = [(index, item) for index, item in enumerate(objects) if _is_faint(item)]
    if not faint:
        return
    seeds, pitch = look.seeds, grid.pitch
    relief = seeds.marks | look.vetoed
    lit, shows = (masks.closed(masks.coarse(each), 3) for each in (relief, relief | seeds.differs))
    proven = masks.dilated(masks.coarse(look.comparison.bare), 1)
    heights = None if look.depth is None else cv2.resize(look.depth.heights, shows.shape[::-1])
    for index, item in faint:
        corners = grid.to_cells(item.footprint)
        low = np.maximum(corners.min(axis=0) - 2 * FAR / pitch, 0).astype(int)
        high = (corners.max(axis=0) + 2 * FAR / pitch).astype(int)
        window = np.s_[low[1] : high[1], low[0] : high[0]]
        own = masks.rasterised(shows[window].shape, corners - low)
        distance = masks.distance_to(own) * pitch
        others = (grid.state[window] != BARE) & ~own
        may_be_its = lit if sum(item.rgb) > NO_SHADOW * sum(item.table_rgb) else shows
        runs_on = masks.reached_from(own, (may_be_its[window] | own) & (distance < FAR) & ~others)
        doubt = (distance < NEAR) | masks.dilated(runs_on, round(BESIDE / pitch))
        doubt &= ~proven[window]
        if heights is not None and item.height > DEPTH_TELLS:
            doubt &= masks.dilated(~(heights[window] < DEPTH_EDGE * item.height), 1)
        doubt = masks.reached_from(own, doubt | own) & (grid.state[window] == BARE)
        doubt &= masks.dilated(_thick(doubt, distance, pitch), 2 * LEAST_DOUBT)
        grid.state[window][doubt] = UNKNOWN
        grid.ceiling[window][doubt] = min(item.max_height, UNSEEN_CEILING)
        grid.owner[window][doubt] = index


def _thick(doubt: Array, distance: Array, pitch: float) -> Array:
    """The doubt that lies further out than the blur of an edge."""
    return masks.opened(doubt, 1) & (distance > LEAST_DOUBT * pitch)


def _is_faint(item: Detection) -> bool:
    colour, table = np.array([item.rgb, item.table_rgb]) + 1.0
    tint = hue_between(colour, table) * colour.sum() / table.sum()
    return not item.obstacle and bool(tint < FAINT_TINT)

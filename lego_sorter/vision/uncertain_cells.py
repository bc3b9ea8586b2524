"""Keep the fingers off the table around a piece, wherever there may be more than was fitted.

A piece of the table's hue is fitted to faint edges, and a row of its studs can be missed. Beside
any piece, it can pass for that one's shadow. So the table there is bare only where its grain or
its depth shows that.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.cell.height_map import BARE, UNKNOWN, UNSEEN_CEILING, HeightMap
from lego_sorter.vision import masks
from lego_sorter.vision.detection import Detection
from lego_sorter.vision.look import Look

# Metres from the outline: one row of studs, and as far as the look shows anything that runs on.
NEAR, FAR = 0.008, 0.018
BLACK = 0.33  # of the table's level: a black brick is darker, and most shadows are not
BESIDE = 0.003  # metres around what shows, that may be a top which does not
DEPTH_TELLS = 0.007  # metres of height, from which a depth image outlines a piece
DEPTH_EDGE = 0.45  # of its height is read at a piece's edge
LEAST_DOUBT = 3  # cells: the radius of the smallest part that could be missed


def mark_uncertain(grid: HeightMap, look: Look, objects: Sequence[Detection]) -> None:
    """Mark the doubtful cells as unknown, and as their object's: they are free once it has gone."""
    if not objects:
        return
    seeds, pitch = look.seeds, grid.pitch
    relief = masks.closed(masks.coarse(seeds.marks | look.vetoed), 3)
    shaded = masks.closed(masks.coarse(seeds.differs), 3)
    background = seeds.background
    black = masks.opened(background.smooth[..., 1] < BLACK * background.colour[..., 1], 2)
    proven = masks.dilated(masks.coarse(look.comparison.bare), 1)
    heights = None if look.depth is None else cv2.resize(look.depth.heights, black.shape[::-1])
    for index, item in enumerate(objects):
        if item.obstacle:
            continue
        corners = grid.to_cells(item.footprint)
        low = np.maximum(corners.min(axis=0) - 2 * FAR / pitch, 0).astype(int)
        high = (corners.max(axis=0) + 2 * FAR / pitch).astype(int)
        window = np.s_[low[1] : high[1], low[0] : high[0]]
        own = masks.rasterised(black[window].shape, corners - low)
        distance, bare = masks.distance_to(own) * pitch, grid.state[window] == BARE
        shows = relief[window] & (distance < 2 * FAR)
        if item.is_like_shadow:
            shows |= shaded[window] & (distance < FAR)
        runs_on = masks.reached_from(own, (shows & bare) | own)
        doubt = runs_on | black[window] & (distance < FAR)
        if item.is_faint:
            doubt |= (distance < NEAR) | masks.dilated(runs_on, round(BESIDE / pitch))
        doubt &= ~proven[window]
        if heights is not None and item.height > DEPTH_TELLS:
            doubt &= masks.dilated(~(heights[window] < DEPTH_EDGE * item.height), 1)
        doubt = doubt & bare & masks.reached_from(own, masks.dilated(doubt | own, 2))
        doubt &= masks.dilated(_thick(doubt, distance, pitch), 2 * LEAST_DOUBT)
        if item.is_faint and item.clump:  # an outline that nothing was fitted to has blunt corners
            doubt |= bare & (distance < BESIDE) & ~proven[window]
        grid.state[window][doubt] = UNKNOWN
        grid.ceiling[window][doubt] = min(item.max_height, UNSEEN_CEILING)
        grid.owner[window][doubt] = index


def _thick(doubt: Array, distance: Array, pitch: float) -> Array:
    """The doubt that lies further out than the blur of an edge."""
    return masks.opened(doubt, 1) & (distance > LEAST_DOUBT * pitch)

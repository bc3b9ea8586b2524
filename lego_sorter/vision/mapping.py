"""Draw what a look found into the height map. A cell is COARSE pixels of the orthophoto."""

from collections.abc import Sequence

import cv2
import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.cell.height_map import BARE, NOBODY, OCCUPIED, UNKNOWN, UNSEEN_CEILING, HeightMap
from lego_sorter.vision import masks
from lego_sorter.vision.camera.orthophoto import Orthophoto
from lego_sorter.vision.detection import Detection
from lego_sorter.vision.masks import COARSE
from lego_sorter.vision.obstacles import Obstacle
from lego_sorter.vision.piles import Pile

DEPTH_SPILL = 0.007  # metres beyond a piece at which depth may still show it


def height_map(
    orthophoto: Orthophoto,
    unknown: Array,
    obstacles: Sequence[Obstacle],
    objects: Sequence[Detection],
    beyond: Sequence[Detection],
    readings: Array | None = None,
    piles: Sequence[Pile] = (),
) -> HeightMap:
    """Bare wherever nothing stands and the mask `unknown` is clear.

    `readings` is the height in metres that depth surely shows above each cell, or 0.
    """
    unknown = _cells(unknown)
    state = np.where(unknown, UNKNOWN, BARE).astype(np.uint8)
    ceiling = np.where(unknown, UNSEEN_CEILING, 0).astype(np.float32)
    owner = np.full(unknown.shape, NOBODY, np.int16)
    cells_from_pixels = np.array([[COARSE, 0, 0.5], [0, COARSE, 0.5], [0, 0, 1]])
    grid = HeightMap(orthophoto.table_from_pixels @ cells_from_pixels, state, ceiling, owner)
    pieces = [(index, item) for index, item in enumerate(objects)]
    pieces += [(NOBODY, item) for item in beyond]
    # Where two claim a cell the higher keeps it, so that lifting the lower frees nothing of it.
    for index, item in sorted(pieces, key=lambda pair: pair[1].max_height):
        if not item.obstacle:
            cells = masks.rasterised(unknown.shape, grid.to_cells(item.footprint))
            state[cells] = OCCUPIED
            ceiling[cells] = item.max_height
            owner[cells] = index
    for pile in piles:  # which is as high as its peak only there
        own = (pile.ceiling > 0) & (ceiling == pile.ceiling.max())
        rim = ~own & (ceiling == pile.ceiling.max())
        ceiling[own], ceiling[rim] = pile.ceiling[own], cv2.dilate(pile.ceiling, masks.disc(3))[rim]
    for obstacle in obstacles:
        room = obstacle.ceiling[obstacle.window]
        state[(room > 0) & (state == BARE)] = UNKNOWN
        state[obstacle.base[obstacle.window]] = OCCUPIED
        owner[room > ceiling] = NOBODY
        np.maximum(ceiling, room, out=ceiling)
    if readings is not None:
        # Depth smears each piece beyond its footprint, which colour has placed better.
        near = masks.disc(round(DEPTH_SPILL / grid.pitch))
        claimed = cv2.dilate(np.where(state == OCCUPIED, ceiling, 0), near)
        strays = readings > np.maximum(claimed, ceiling)
        state[strays & (state == BARE)] = UNKNOWN
        ceiling[strays] = readings[strays]
    return grid


def _cells(values: Array) -> Array:
    """The greatest of the values in each cell."""
    corners = [values[row::COARSE, column::COARSE] for row, column in np.ndindex(COARSE, COARSE)]
    return np.maximum.reduce(corners)

"""Draw a look's detections into the height map."""

from collections.abc import Sequence

import numpy as np

from lego_sorter.cell.height_map import BARE, NOBODY, OCCUPIED, UNKNOWN, HeightMap
from lego_sorter.vision import masks
from lego_sorter.vision.camera.orthophoto import Orthophoto
from lego_sorter.vision.detection import Detection

UNSEEN_CEILING = 0.025  # metres: a Duplo brick with its studs


def height_map(
    orthophoto: Orthophoto, objects: Sequence[Detection], beyond: Sequence[Detection]
) -> HeightMap:
    """At half the orthophoto's resolution."""
    seen = orthophoto.search_mask[::2, ::2]
    state = np.where(seen, BARE, UNKNOWN).astype(np.uint8)
    ceiling = np.where(seen, 0, UNSEEN_CEILING).astype(np.float32)
    owner = np.full(seen.shape, NOBODY, np.int16)
    grid = HeightMap(orthophoto.table_from_pixels * (2, 2, 1), state, ceiling, owner)
    for index, item in enumerate((*objects, *beyond)):
        cells = masks.rasterised(seen.shape, grid.to_cells(item.footprint))
        state[cells] = OCCUPIED
        ceiling[cells] = np.maximum(ceiling[cells], item.max_height)
        owner[cells] = index if index < len(objects) else NOBODY
    return grid

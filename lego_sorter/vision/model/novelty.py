"""How unlike the bare table each part of a photograph is, to the model. Nothing is fitted."""

import cv2
import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.vision.model.network import PATCH, network, unit

FEWEST_BARE = 20  # patches


def novelty(image: Array, bare: Array) -> Array | None:
    """For each pixel, 1 less the highest cosine of its patch with any that the mask `bare` fills.

    None if too little table shows.
    """
    grid = np.maximum(np.rint(np.divide(image.shape[1::-1], PATCH)), 1).astype(int)
    examples = (
        cv2.resize(bare.astype(np.float32), grid.tolist(), interpolation=cv2.INTER_AREA) > 0.99
    )
    if examples.sum() < FEWEST_BARE:
        return None
    tokens = unit(network().tokens(cv2.resize(image, (grid * PATCH).tolist())))
    unlike = 1 - (tokens @ tokens[examples].T).max(axis=2)
    return cv2.resize(unlike, image.shape[1::-1], interpolation=cv2.INTER_CUBIC)

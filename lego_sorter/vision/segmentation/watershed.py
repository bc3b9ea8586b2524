"""Split a mask at its necks, with markers from the distance transform.

Each pixel goes to the nearest marker. scikit-image's watershed takes 1.1 times as long, and
importing it would cost `lego-sorter photo` 90 ms, half of what a photograph takes.
"""

import cv2
import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.vision import masks

THINNEST = 3.5  # pixels from the middle to the outline; what is thinner is a stud or a fringe
NECK = 0.6  # between two objects in a photograph, of the thickness on its thinner side
COMPACT = 0.88  # of its hull
LOBE = 0.3  # and so is what has less than this share of the main part's thickness


def compact_lobes(shape: Array) -> list[Array]:
    """Split only between compact things: a spanner has a neck too."""
    lobes = split_at_necks(shape, NECK)
    return lobes if all(masks.solidity(lobe) > COMPACT for lobe in lobes) else [shape]


def split_at_necks(shape: Array, neck: float) -> list[Array]:
    """One mask for each part. A neck is at most `neck` times as thick as the thinner part."""
    depth = masks.depth(shape)
    for level in np.arange(1, neck * depth.max()):
        count, labels = cv2.connectedComponents((depth > level).view(np.uint8), connectivity=4)
        if count < 3:
            continue
        lobes = np.unique(labels[depth >= max(level / neck, THINNEST, LOBE * depth.max())])
        if len(lobes) > 1:
            nearest = np.argmin([masks.distance_to(labels == lobe) for lobe in lobes], axis=0)
            pieces = (shape & (nearest == index) for index in range(len(lobes)))
            return [part for piece in pieces for part in split_at_necks(piece, neck)]
    return [shape]

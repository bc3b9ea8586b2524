"""Split a shape where it narrows, as it does between two objects that touch."""

import cv2
import numpy as np
from scipy import ndimage

from lego_sorter.cell.geometry import Array
from lego_sorter.vision import masks

NECK = 0.55  # a neck is at most this share of the thickness on its thinner side
THINNEST = 3.5  # pixels from the middle to the outline; what is thinner is a stud or a fringe
LOBE = 0.3  # and so is what has less than this share of the main part's thickness


def split_at_necks(shape: Array, neck: float) -> list[Array]:
    depth = masks.depth(shape)
    for level in np.arange(1, neck * depth.max()):
        labels, count = ndimage.label(depth > level)
        if count < 2:
            continue
        peaks = ndimage.maximum(depth, labels, np.arange(count) + 1)
        lobes = np.flatnonzero(peaks >= max(level / neck, THINNEST, LOBE * depth.max())) + 1
        if len(lobes) > 1:
            nearest = np.argmin([_distance_to(labels == lobe) for lobe in lobes], axis=0)
            pieces = (shape & (nearest == index) for index in range(len(lobes)))
            return [part for piece in pieces for part in split_at_necks(piece, neck)]
    return [shape]


def _distance_to(mask: Array) -> Array:
    return cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, 5)

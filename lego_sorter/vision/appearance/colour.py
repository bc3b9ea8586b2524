"""The colour of an object, and of the table beside it."""

import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.vision import masks
from lego_sorter.vision.detection import Rgb

MOST_SAMPLES = 2000  # more pixels than this make a median slower and no better
LIT = (45, 85)  # percentiles of brightness: shaded faces lie below, highlights above


def own_colour(image: Array, mask: Array) -> Rgb:
    """The mean RGB of the lit inner pixels of an object's mask."""
    depth = masks.depth(mask)
    pixels = image[depth >= min(0.25 * depth.max() + 1, depth.max())]
    pixels = pixels[:: len(pixels) // MOST_SAMPLES + 1].astype(np.float32)
    level = pixels.sum(axis=1)
    low, high = np.sort(level)[np.rint(np.divide(LIT, 100) * (len(level) - 1)).astype(int)]
    return as_rgb(pixels[(level >= low) & (level <= high)].mean(axis=0))


def as_rgb(levels: Array) -> Rgb:
    red, green, blue = np.rint(levels).clip(0, 255).astype(int).tolist()
    return red, green, blue

"""The colour of an object, and of the table beside it."""

import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.vision import masks
from lego_sorter.vision.detection import Rgb

MOST_SAMPLES = 2000  # more pixels than this make a median slower and no better
LIT = (45, 85)  # percentiles of brightness: shaded faces lie below, highlights above
# An overturned brick is dark inside, and shows its colour only on its rim and its tubes.
RIM, RIM_INSET = (85, 96), 2.0  # percentiles, of all but so many pixels along the outline
HOLLOW, PEDESTAL = 1.1, 60  # how much brighter those are then, with levels added for black


def own_colour(image: Array, mask: Array) -> Rgb:
    """The mean RGB of the lit inner pixels of an object's mask."""
    return _inner_colour(image, masks.depth(mask))


def _inner_colour(image: Array, depth: Array) -> Rgb:
    return as_rgb(_mean_between(image[depth >= min(0.25 * depth.max() + 1, depth.max())], LIT))


def top_colour(image: Array, mask: Array) -> Rgb:
    """The same, of an object that is seen from above and may be hollow."""
    depth = masks.depth(mask)
    inner = np.array(_inner_colour(image, depth))
    rim = _mean_between(image[depth >= min(RIM_INSET, depth.max())], RIM)
    is_hollow = rim.sum() + PEDESTAL > HOLLOW * (inner.sum() + PEDESTAL)
    # A highlight or the table is brighter too, but paler.
    keeps_hue = np.ptp(rim) >= np.ptp(inner) * np.sqrt(rim.sum() / (inner.sum() + 1))
    is_grey = inner.max() > PEDESTAL and np.ptp(inner) < 0.25 * inner.max()
    return as_rgb(rim if is_hollow and (keeps_hue or is_grey) else inner)


def _mean_between(pixels: Array, percentiles: tuple[int, int]) -> Array:
    pixels = pixels[:: len(pixels) // MOST_SAMPLES + 1].astype(np.float32)
    level = pixels.sum(axis=1)
    low, high = np.sort(level)[np.rint(np.divide(percentiles, 100) * (len(level) - 1)).astype(int)]
    return pixels[(level >= low) & (level <= high)].mean(axis=0)


def as_rgb(levels: Array) -> Rgb:
    red, green, blue = np.rint(levels).clip(0, 255).astype(int).tolist()
    return red, green, blue

"""Tell a photograph's glare and stains from its objects."""

from collections.abc import Sequence

import cv2
import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.vision import masks
from lego_sorter.vision.segmentation.background import BLACK_OFFSET, gradient_magnitude
from lego_sorter.vision.segmentation.cues import HALO, sharpness
from lego_sorter.vision.segmentation.foreground import Foreground

Instance = tuple[Array, masks.Window]  # a mask, and the window of the picture that it fills

DULL = 0.25  # of an instance: with less of it in another hue than the table's, it may be a mark
STARK = 0.35  # of the table's level: what differs by more is an object
FAINT = 3.6  # the strength of the edge along half of an object's outline, at least
SOFT = 1.5  # times as wide as the edges of the picture's plain objects


def are_marks(instances: Sequence[Instance], foreground: Foreground) -> Array:
    """Whether each is dull, and has a faint outline or a softer one than the objects have."""
    dull = np.array([_is_dull(*each, foreground) for each in instances], bool)
    if not dull.any():
        return dull
    edges = foreground.background.edges
    faint = np.array([sharpness(mask, edges[window], 50) < FAINT for mask, window in instances])
    widths = np.array([_edge_width(*each, foreground) for each in instances])
    usual = np.median(widths[~dull]) if not dull.all() else np.inf
    return dull & (faint | (widths > SOFT * usual))


def _is_dull(mask: Array, window: masks.Window, foreground: Foreground) -> bool:
    background = foreground.background
    own, table = (
        np.median(each[window][mask], 0) for each in (background.smooth, background.colour)
    )
    stark = np.abs(own - table).max() > STARK * (table.mean() + BLACK_OFFSET)
    return bool(foreground.contrast.chromatic[window][mask].mean() < DULL and not stark)


def _edge_width(mask: Array, window: masks.Window, foreground: Foreground) -> float:
    """The pixels that the step takes, along the sharper part of the outline."""
    channels, rim = cv2.split(foreground.background.smooth[window]), masks.rim(mask)
    slope = cv2.dilate(np.max([gradient_magnitude(each) for each in channels], 0), masks.disc(HALO))
    step = np.max(
        [cv2.morphologyEx(each, cv2.MORPH_GRADIENT, masks.disc(6)) for each in channels], 0
    )
    return float(np.percentile(step[rim] / (slope[rim] + 1e-3), 35))

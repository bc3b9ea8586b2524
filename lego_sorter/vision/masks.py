"""Binary morphology and connected components, on boolean masks. Radii and areas are in pixels.

These wrap OpenCV because a frame takes hundreds of calls. On the masks of real frames, SciPy takes
9 times as long to erode or fill holes and 34 times to dilate; scikit-image takes over 40 times as
long to erode or dilate, and 21 times for a convex hull.
"""

from collections.abc import Iterator
from functools import cache

import cv2
import numpy as np

from lego_sorter.cell.geometry import Array

COARSE = 2  # colour is segmented in an orthophoto this much coarser than the one that is measured
Window = tuple[slice, slice]


@cache
def disc(radius: int) -> Array:
    rows, columns = np.ogrid[-radius : radius + 1, -radius : radius + 1]
    return (rows**2 + columns**2 <= radius * (radius + 1)).astype(np.uint8)


def dilated(mask: Array, radius: int) -> Array:
    return cv2.dilate(mask.view(np.uint8), disc(radius)).view(bool)


def eroded(mask: Array, radius: int) -> Array:
    return cv2.erode(mask.view(np.uint8), disc(radius)).view(bool)


def opened(mask: Array, radius: int) -> Array:
    return dilated(eroded(mask, radius), radius)


def closed(mask: Array, radius: int) -> Array:
    return eroded(dilated(mask, radius), radius)


def contours(mask: Array) -> list[Array]:
    """The outer pixels (n, 2), as x and y, of each connected part, the biggest part first."""
    found = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    return [each[:, 0] for each in sorted(found, key=cv2.contourArea, reverse=True)]


def rasterised(shape: tuple[int, ...], *polygons: Array) -> Array:
    """A mask of this `shape` with the polygons (n, 2), as x and y, filled in."""
    mask = np.zeros(shape[:2], np.uint8)
    for polygon in polygons:
        if len(polygon):
            cv2.fillPoly(mask, [np.rint(polygon).astype(np.int32)], 1)
    return mask.view(bool)


def filled(mask: Array) -> Array:
    """The mask with all its holes filled."""
    return rasterised(mask.shape, *contours(mask))


def hull(mask: Array) -> Array:
    return rasterised(mask.shape, cv2.convexHull(np.vstack(contours(mask)))[:, 0])


def solidity(mask: Array) -> float:
    """The share of its convex hull that the mask fills."""
    return np.count_nonzero(mask) / np.count_nonzero(hull(mask))


def without_specks(mask: Array, least: float) -> Array:
    """Only the connected parts of at least `least` pixels."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    return mask & (stats[:, cv2.CC_STAT_AREA] >= least)[labels]


def without_holes(mask: Array, least: float) -> Array:
    """With every hole of fewer than `least` pixels filled."""
    return ~without_specks(~mask, least)


def reached_from(seeds: Array, mask: Array) -> Array:
    """The connected parts of the mask that hold a seed."""
    count, labels = cv2.connectedComponents(mask.view(np.uint8))
    return mask & (np.bincount(labels[seeds], minlength=count) > 0)[labels]


def component_masks(mask: Array, least: float = 1) -> Iterator[Array]:
    """Each connected part of at least `least` pixels, in a mask of the same shape."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8), connectivity=4)
    return (labels == label + 1 for label in np.flatnonzero(stats[1:, cv2.CC_STAT_AREA] >= least))


def distance_to(mask: Array) -> Array:
    """Each pixel's distance from the nearest pixel of the mask."""
    return cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, 5)


def rim(mask: Array) -> Array:
    """The mask's outermost pixels, those at the array's edge too."""
    return mask & ~cv2.erode(mask.view(np.uint8), disc(1), borderValue=0).view(bool)


def depth(mask: Array) -> Array:
    """How far each pixel is from the nearest one outside the mask or the array."""
    return cv2.distanceTransform(np.pad(mask, 1).view(np.uint8), cv2.DIST_L2, 5)[1:-1, 1:-1]


def thickness(mask: Array) -> float:
    """The diameter of the biggest disc that fits."""
    return float(2 * depth(mask).max())


def components(mask: Array, least: float = 1, margin: int = 0) -> Iterator[tuple[Window, Array]]:
    """Each connected part of at least `least` pixels: a window around it, and its mask there."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8), connectivity=4)
    for label in np.flatnonzero(stats[1:, cv2.CC_STAT_AREA] >= least) + 1:
        left, top, width, height = stats[label, :4].tolist()
        window = np.s_[
            max(top - margin, 0) : top + height + margin,
            max(left - margin, 0) : left + width + margin,
        ]
        yield window, labels[window] == label


def fine(mask: Array) -> Array:
    """A coarse mask in the orthophoto's own pixels."""
    size = (mask.shape[1] * COARSE, mask.shape[0] * COARSE)
    return cv2.resize(mask.view(np.uint8), size, interpolation=cv2.INTER_NEAREST).view(bool)


def coarse(mask: Array) -> Array:
    """Every COARSE-th pixel of a mask."""
    return mask[::COARSE, ::COARSE].copy()

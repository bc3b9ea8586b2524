"""Part the bricks of different colours that touch in a photograph.

Bricks that are built together lie square to each other, along a whole side, and stay one object.
"""

from itertools import combinations

import cv2
import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from lego_sorter.cell.geometry import Array
from lego_sorter.vision import masks
from lego_sorter.vision.segmentation.cues import MIN_AREA
from lego_sorter.vision.segmentation.watershed import compact_lobes

HUES, HUE_BLUR = 90, 2.0  # bins of the histogram, and its smoothing
APART = 6  # bins between two colours, at least: red and orange
VIVID, LIT = 70, 35  # the least saturation and value, of 255, at which a hue tells anything
LEAST_SHARE = 0.2  # of the usual part's area: what is smaller is a print, a hole or a highlight
LEAST_THICKNESS = 9.0  # pixels
THIN = 0.45  # of a neighbour's thickness: what is thinner may be its side, or its shaft
SQUARE = np.radians(6)  # within which two parts lie square to each other
BROAD = 0.6  # of the thinner part's thickness: a seam that long holds built bricks together
HUG = 0.42  # of a part's outline: with more against one neighbour, it is a part of that
SHADOW_HUG = 0.3  # the same, for a part that could be a shadow
COMPACT = 0.75  # of its hull
WHOLE = 0.88  # likewise, for a part with no hue, which may be a shaded patch of its neighbour


def split_by_hue(
    shape: Array, image: Array, coloured: Array, plain: Array, least: float
) -> list[Array]:
    """A mask for each object of at least `least` pixels in a shape. `image` is RGB uint8.

    The mask `coloured` is surely no shadow by its hue, and `plain` by its brightness or its studs.
    """
    if shape.sum() < 2 * least:
        return [shape]
    parts = _parts(shape, cv2.cvtColor(image, cv2.COLOR_RGB2HSV), coloured, plain)
    if len(parts) < 2:
        return [shape]
    objects = DisjointSet(range(len(parts)))
    for first, second in combinations(range(len(parts)), 2):
        if _are_one(parts[first], parts[second], coloured):
            objects.merge(first, second)
    cores = [np.any([parts[index] for index in each], axis=0) for each in objects.subsets()]
    cores = [core for core in cores if core.sum() > least]
    if len(cores) < 2:
        return [shape]
    distances = np.array([masks.distance_to(core) for core in cores])
    nearest = np.where(shape, distances.argmin(axis=0), -1)
    return [
        masks.filled(masks.reached_from(core, (nearest == index) & (distance < reach)))
        for index, (core, distance) in enumerate(zip(cores, distances, strict=True))
        for reach in [masks.thickness(core) / 5 + 2]
    ]


def _parts(shape: Array, hsv: Array, coloured: Array, plain: Array) -> list[Array]:
    """The thick patches of one hue, and those of none."""
    vivid = shape & coloured & (hsv[..., 1] > VIVID) & (hsv[..., 2] > LIT)
    hues = hsv[..., 0] // (180 // HUES)
    layers = [shape & plain & ~masks.filled(masks.opened(vivid, 2))]
    if len(peaks := _peaks(hues[vivid])):
        around = np.abs((np.arange(HUES)[:, None] - peaks + HUES // 2) % HUES - HUES // 2)
        layers += [vivid & (around.argmin(axis=1)[hues] == k) for k in range(len(peaks))]
    if len(layers) < 2:
        return []
    parts = []
    for layer in layers:
        thick = masks.opened(masks.without_holes(masks.closed(layer, 1), 8 * MIN_AREA), 4)
        found = masks.component_masks(thick, 2 * MIN_AREA)
        parts += [each for each in found if layer is not layers[0] or masks.solidity(each) > WHOLE]
    if len(parts) < 2:
        return []
    parts = [lobe for part in parts for lobe in compact_lobes(part)]
    areas = np.array([part.sum() for part in parts])
    usual = np.median(areas[areas > areas.max() / 10])
    return [part for part, area in zip(parts, areas, strict=True) if area > LEAST_SHARE * usual]


def _peaks(hues: Array) -> Array:
    counts = np.tile(np.bincount(hues, minlength=HUES), 3).astype(np.float32)[None]
    smooth = cv2.GaussianBlur(counts, (0, 0), HUE_BLUR)
    highest = (smooth >= cv2.dilate(smooth, np.ones((1, 2 * APART - 1)))) & (smooth > MIN_AREA / 2)
    return np.flatnonzero(highest[0, HUES : 2 * HUES])


def _are_one(first: Array, second: Array, coloured: Array) -> bool:
    near = masks.dilated(first, 3) & masks.dilated(second, 3)
    if not near.any():
        return False
    small, big = sorted((first, second), key=np.count_nonzero)
    thin, thick = sorted(map(masks.thickness, (first, second)))
    hug = HUG if coloured[small].mean() > 0.9 else SHADOW_HUG
    if masks.dilated(big, 4)[masks.rim(small)].mean() > hug or masks.hull(big)[small].mean() > 0.7:
        return True
    if thin < max(LEAST_THICKNESS, THIN * thick) and masks.solidity(small) < COMPACT:
        return True
    seam = np.hypot(*np.ptp(np.argwhere(near), axis=0)) - 6
    turn = np.angle(_direction(first) / _direction(second)) / 4
    return bool(seam > BROAD * thin and abs(turn) < SQUARE)


def _direction(part: Array) -> complex:
    """Of its straight sides, with the angle times four, so that a quarter turn changes nothing."""
    corners = cv2.approxPolyDP(masks.contours(part)[0], 1.5, True)[:, 0] @ np.array([1, 1j])
    sides = corners - np.roll(corners, 1)
    return complex(np.sum(np.abs(sides) ** 2 * np.exp(4j * np.angle(sides)))) or 1

"""The background model: which pixels are bare table, and the table's colour under the rest.

Lengths are pixels of the working image, in which the narrowest object is NARROWEST across.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.vision import masks

NARROWEST = 8
SMOOTHING = 1.0  # the standard deviation of a blur that tames noise and keeps studs
# Rows: brightness and two colour differences, so that noise weighs the same in each.
OPPONENTS = np.array([[1, 1, 1], [1, -1, 0], [1, 1, -2]]) / np.sqrt([[9], [6], [18]])
EDGE_OVER_GRAIN = 3.2  # times the median slope nearby; Gaussian noise passes it once in 1000
FAINTEST_EDGE = 0.006  # slope per pixel over the level: a step of 2%, less than a JPEG keeps
BLACK_OFFSET = 15.0  # levels added before taking ratios, which mean nothing near black
EDGE_WIDTH = 9  # a slope that lasts longer is light changing, and no edge
GRAIN_CELL, GRAIN_CELLS = 4, 31  # grain is the median of this many samples each way, so far apart
PATTERN = 3.0  # edge strength: most of the lines on an object are stronger
SEAL = 3  # gaps in an outline of up to twice this are closed


@dataclass(frozen=True, eq=False)
class Background:
    smooth: Array  # the image, float32
    edges: Array  # how edge-like each pixel is; over 1 is an edge
    bare: Array  # 0 where no bare table shows, else the region's label; 1 is the biggest
    colour: Array  # of the table at every pixel, float32


def estimate_background(image: Array, search_mask: Array, max_area: float) -> Background:
    """Model the table in an RGB image, within the search mask.

    A region is table if it is free of edges, and has over `max_area` pixels or runs out of view.
    """
    smooth = cv2.GaussianBlur(image.astype(np.float32), (0, 0), SMOOTHING)
    edges = _edges(smooth, search_mask)
    if (patterned := _patterned(edges, search_mask, max_area)).any():
        # A median wipes out lines and keeps the steps at an object's outline.
        wiped = cv2.GaussianBlur(cv2.medianBlur(image, 7).astype(np.float32), (0, 0), SMOOTHING)
        edges = np.where(patterned, np.minimum(edges, _edges(wiped, search_mask) / 1.5), edges)
    lines = masks.without_specks(edges > 1, NARROWEST)
    bare = _table_regions(search_mask & ~masks.closed(lines, SEAL), search_mask, max_area)
    return Background(smooth, edges, bare, inpainted(smooth, masks.eroded(bare > 0, 1)))


def grain(values: Array, known: Array, level: Array) -> Array:
    """The local median of positive `values` over the `known` pixels: the table's noise floor.

    Sensor noise is the same in light and shade, and texture grows with the `level`. The larger of
    the two estimates is returned.
    """
    share = (level + BLACK_OFFSET) / 128
    every = np.s_[::GRAIN_CELL, ::GRAIN_CELL]
    size = values.shape[::-1]
    noise = cv2.resize(_local_median(values[every], known[every]), size)
    texture = cv2.resize(_local_median(values[every] / share[every], known[every]), size)
    return np.maximum(noise, texture * share)


def _local_median(samples: Array, known: Array) -> Array:
    typical = float(np.median(samples[known])) if known.any() else 0.0
    # OpenCV's wide median takes only bytes, so it gets roots, which keep small values fine.
    roots = np.sqrt(np.where(known, samples, typical)).clip(0, 8) * 31.8
    medians = (cv2.medianBlur(roots.astype(np.uint8), GRAIN_CELLS).astype(np.float32) / 31.8) ** 2
    return np.maximum(medians, typical * 0.7)


def inpainted(values: Array, known: Array) -> Array:
    """A smooth image that follows `values` where they are known and bridges the rest."""
    weight = known.astype(np.float32)
    weighted = [channel * weight for channel in cv2.split(values)]
    layers = [cv2.pyrDown(cv2.merge([*weighted, weight]))]
    while min(layers[-1].shape[:2]) > 1:
        layers.append(cv2.pyrDown(layers[-1]))
    guess = layers[-1][..., :-1] / np.maximum(layers[-1][..., -1:], 1e-9)
    for layer in layers[:0:-1]:
        rows = guess if len(guess) > 1 else guess[[0, 0]]  # OpenCV 4.5 refuses a single pixel
        coarse = cv2.resize(rows, layer.shape[1::-1]).reshape(*layer.shape[:2], -1)
        guess = (layer[..., :-1] + 0.05 * coarse) / (layer[..., -1:] + 0.05)
    return cv2.resize(guess, known.shape[::-1])


def level_of(image: Array) -> Array:
    """The mean of an image's three channels, as float32."""
    return cv2.transform(image.astype(np.float32, copy=False), np.full((1, 3), 1 / 3, np.float32))


def gradient_magnitude(channel: Array) -> Array:
    """The slope of a one-channel image, in levels per pixel."""
    along_x = cv2.Sobel(channel, -1, 1, 0, scale=1 / 8)
    along_y = cv2.Sobel(channel, -1, 0, 1, scale=1 / 8)
    return cv2.magnitude(along_x, along_y)


def _edges(smooth: Array, search_mask: Array) -> Array:
    """Edge strength in brightness or colour, as a multiple of the local threshold."""
    channels = cv2.split(cv2.transform(smooth, OPPONENTS))
    faintest = FAINTEST_EDGE * (channels[0] + BLACK_OFFSET)
    light, first, second = map(gradient_magnitude, channels)
    strength = np.zeros_like(light)
    for slope in (light, cv2.magnitude(first, second)):
        ridge = cv2.morphologyEx(slope, cv2.MORPH_TOPHAT, np.ones((EDGE_WIDTH, EDGE_WIDTH)))
        limit = np.maximum(EDGE_OVER_GRAIN * grain(ridge, search_mask, channels[0]), faintest)
        strength = np.maximum(strength, ridge / limit)
    return strength


def _patterned(edges: Array, search_mask: Array, max_area: float) -> Array:
    """Where the table has a pattern of its own, as squared paper or a cloth has.

    A pattern is a web of faint lines that spreads wider than any object, or out of view.
    """
    patterned, border = np.zeros_like(search_mask), masks.rim(search_mask)
    for window, web in masks.components(
        masks.closed(edges > 1, SEAL) & search_mask, max_area / 100
    ):
        wide = web.size > max_area / 2 or (web & border[window]).sum() > 4 * NARROWEST
        if wide and np.median(edges[window][web]) < PATTERN:
            patterned[window] |= web
    return masks.dilated(patterned, SEAL)


def _table_regions(free: Array, search_mask: Array, max_area: float) -> Array:
    """Label the edge-free regions that are table, from 1 in order of size; the rest is 0."""
    count, labels, stats, _ = cv2.connectedComponentsWithStats(free.view(np.uint8), connectivity=4)
    areas = stats[:, cv2.CC_STAT_AREA]
    contact = np.bincount(labels[masks.rim(search_mask)], minlength=count)
    around = 2 * (stats[:, cv2.CC_STAT_WIDTH] + stats[:, cv2.CC_STAT_HEIGHT])
    table = (areas > max_area) | (contact > np.maximum(4 * NARROWEST, 0.25 * around))
    order = np.argsort(-areas[1:]) + 1
    table[order[:1]] = True
    numbers = np.zeros(count, np.int32)
    numbers[order[table[order]]] = np.arange(table[order].sum()) + 1
    return numbers[labels]

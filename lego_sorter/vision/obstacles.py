"""Find what is too big to be a few pieces, and the room that it may take up.

Masks are in the orthophoto's pixels, where whatever stands high is displaced away from the nadir.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.cell.height_map import TALLEST
from lego_sorter.vision import masks
from lego_sorter.vision.height.depth import DepthHeights
from lego_sorter.vision.heights import Height
from lego_sorter.vision.segmentation.perspective import Perspective

TALLEST_PIECE = 0.042  # metres: a Duplo brick on its side is 0.032
DOUBT = 0.012  # metres by which the bound on a piece's height may pass that
SMEAR = 0.005  # metres by which depth may misplace an edge
LAYER = 0.004  # metres between the heights at which an obstacle's room is worked out
UPRIGHT = 1.25  # an outline runs straight out from the nadir to this multiple of where it began
STRAIGHT = 2.5  # pixels by which it may stray from that line


@dataclass(frozen=True, eq=False)
class Obstacle:
    silhouette: Array  # a mask
    height: Height
    cut: bool  # by the edge of the view, so that there may be more of it
    base: Array  # a mask of what it stands on or hangs over
    ceiling: Array  # metres that it, or anything that it hides, may reach at each pixel


def is_tall(height: Height) -> bool:
    """Whether a thing stands too high to be a piece, or may stand far too high."""
    return height.value > TALLEST_PIECE or height.upper > TALLEST_PIECE + DOUBT


def tall_by_depth(depth: DepthHeights, perspective: Perspective, pitch: float) -> Array:
    """The silhouettes of whatever reads higher than a piece, down to where it meets the table."""
    tall = masks.opened(depth.heights > TALLEST_PIECE, round(0.002 / pitch))
    if not tall.any():
        return tall
    below = np.zeros_like(tall)
    for part in masks.component_masks(tall):
        top = min(float(np.nanmax(depth.heights[part])), TALLEST)
        for height in np.arange(0, top + LAYER, LAYER):
            below |= perspective.at(height / pitch).lowered_mask(part)
    standing = ~(depth.heights < 3 * depth.noise)  # a hole may be any height
    return masks.dilated(masks.reached_from(tall, below & standing), round(SMEAR / pitch))


def obstacle_of(
    silhouette: Array,
    height: Height,
    unseen: Array,
    depth: DepthHeights | None,
    perspective: Perspective,
    pitch: float,
) -> Obstacle:
    """Carve the room that a thing can take up out of the cone from the lens through its outline."""
    cut = bool((masks.dilated(silhouette, 4) & unseen).any())
    upper = max(height.upper, TALLEST) if cut else height.upper
    ceiling = np.zeros(silhouette.shape, np.float32)
    outline = silhouette | (masks.dilated(unseen, 4) if cut else False)
    base = silhouette & perspective.at(height.value / pitch).lowered_mask(outline)
    if depth is None:
        # Only what no upright body explains, such as a handle, can hang over table that shows.
        upright = _swept(base, perspective, height.value / pitch)
        loose = masks.opened(silhouette & ~upright, 4)
        reach = np.where(loose, np.float32(upper), np.float32(0))
    else:
        readings = np.where(silhouette, np.nan_to_num(depth.heights, nan=upper), 0)
        reach = cv2.dilate(readings, masks.disc(round(SMEAR / pitch))) * silhouette
    for level in _layers(upper):
        at_level = perspective.at(level / pitch)
        hidden = silhouette & at_level.lowered_mask(outline)
        hanging = at_level.lowered_mask(reach > level)
        ceiling[hidden | hanging] = min(level + LAYER, upper)
    if cut:  # it may go on behind what shows of it
        ceiling[_swept(silhouette, perspective, TALLEST / pitch) & unseen] = upper
    return Obstacle(silhouette, Height(height.value, upper), cut, base, ceiling)


def stands_upright(silhouette: Array, nadir: Array) -> bool:
    """Whether both flanks of an outline point at the nadir, as upright edges do.

    That tells a bottle whose top is out of view from an arm that reaches in.
    """
    points = (np.vstack(masks.contours(silhouette)) - nadir) @ (1, 1j)
    radii, angles = np.abs(points), np.angle(points / points.mean())
    flanks = (np.abs(angles - side) * radii < STRAIGHT for side in (angles.min(), angles.max()))
    return all(radii[flank].max() > UPRIGHT * radii[flank].min() for flank in flanks)


def _layers(height: float) -> Iterator[float]:
    return iter(np.arange(0, height, LAYER).tolist())


def _swept(base: Array, perspective: Perspective, height: float) -> Array:
    """The silhouette of an upright body on `base`, `height` pixels high."""
    swept = base.copy()
    for level in np.linspace(0, height, 16)[1:]:
        swept |= perspective.at(level).raised_mask(base)
    return swept

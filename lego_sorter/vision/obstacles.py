"""Work out the room that an obstacle may take up. Masks are in the wide view's pixels."""

from dataclasses import dataclass

import cv2
import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.cell.height_map import TALLEST
from lego_sorter.vision import masks
from lego_sorter.vision.height.depth import DOUBT as DEPTH_DOUBT
from lego_sorter.vision.height.depth import RAISED, STUDS, DepthHeights
from lego_sorter.vision.heights import Height
from lego_sorter.vision.wide_view import WideView, pixels_of

TALLEST_PIECE = 0.042  # metres: a Duplo brick on its side is 0.032
DOUBT = 0.012  # metres by which the bound on a piece's height may pass that
EDGE_ERROR = 0.003  # metres by which depth may misplace an edge
LAYER = 0.004  # metres between the heights at which an obstacle's room is worked out
UNSEEN_REACH = 0.04  # metres from what shows of it
WRIST = 0.04  # metres across: more than a Duplo brick
FRINGE, PALE_FRINGE = 0.003, 0.011  # metres by which an outline may fall short
LOWEST_READING = 0.01  # metres: what is lower is left to the search for pieces
CUT = 3  # pixels from the edge of the view, within which a thing may go on beyond it


@dataclass(frozen=True, eq=False)
class Obstacle:
    silhouette: Array  # a mask
    height: Height
    cut: bool  # by the edge of the view, so that there may be more of it
    limb: bool  # cut so broadly that it may be an arm
    base: Array  # a mask of what it stands on or hangs over
    ceiling: Array  # metres that it, or anything that it hides, may reach at each pixel
    window: masks.Window  # the part of these arrays that the height map covers


def is_tall(height: Height) -> bool:
    """Whether a thing stands too high to be a piece, or may stand far too high."""
    return height.value > TALLEST_PIECE or height.upper > TALLEST_PIECE + DOUBT


def tall_by_depth(view: WideView, piled: Array) -> Array:
    """The silhouettes of whatever reads higher than a piece, down to where it meets the table."""
    if (depth := view.depth) is None:
        return np.zeros_like(view.mapped)
    tall = masks.opened((depth.heights > TALLEST_PIECE) & ~piled, round(0.002 / view.pitch))
    if not tall.any():
        return tall
    below, pixels, heights = tall.copy(), pixels_of(tall)[::3], depth.heights[tall][::3]
    for share in np.linspace(0, 1, 8)[1:]:
        x, y = view.lowered(pixels, share * heights).T
        below[y, x] = True
    standing = ~(depth.heights < 3 * depth.noise)  # a hole may be any height
    smear = round(EDGE_ERROR / view.pitch)
    sides = masks.reached_from(tall, masks.dilated(below, smear) & standing)
    return masks.filled(masks.dilated(sides, 1)) & ~view.unseen


def readings_above(view: WideView) -> Array | None:
    """The height in metres that depth surely shows above each cell of the map, or 0."""
    if (depth := view.depth) is None:
        return None
    sure = masks.opened(depth.heights > max(LOWEST_READING, RAISED * depth.noise), 1)
    return cv2.dilate(projected(view, sure, depth.heights[sure]), masks.disc(1))[view.window]


def by_depth(view: WideView, depth: DepthHeights, silhouette: Array) -> Obstacle:
    """The room under each reading, and behind it. Most of the silhouette must have readings."""
    known = silhouette & np.isfinite(depth.heights)
    readings, error = depth.heights[known], DEPTH_DOUBT * depth.noise + STUDS
    top, highest = np.percentile(readings, (90, 99.9)).clip(0).tolist()
    cut = is_cut(silhouette, view.unseen)
    upper = max(highest + error, TALLEST * cut)
    bounds = np.where(known, np.minimum(depth.heights, highest) + error, upper * silhouette)
    smear = masks.disc(round(EDGE_ERROR / view.pitch))
    bounds = cv2.dilate(bounds.astype(np.float32), smear) * silhouette
    if cut:
        bounds[masks.dilated(view.unseen, CUT)] = upper
    seen = projected(view, known, readings.clip(0, highest))
    ceiling = np.maximum(
        _hidden(view, silhouette, bounds), cv2.dilate(seen + error * (seen > 0), smear)
    )
    base = masks.opened(masks.closed(seen > TALLEST_PIECE / 2, 2), 1)
    if not is_tall(Height(top, top)):
        base = silhouette
    at_cut = depth.heights[known & masks.dilated(view.unseen, 4 * CUT)]
    nearness = 1 - np.percentile(at_cut, 25) / view.altitude if len(at_cut) else 1
    limb = is_limb(silhouette, view.unseen, view.pitch * nearness)  # what is near looks broad
    return Obstacle(silhouette, Height(top, upper), cut, limb, base, ceiling, view.window)


def by_outline(
    view: WideView,
    silhouette: Array,
    height: Height,
    unseen: Array,
    loose: list[tuple[Array, float]],
    pale: bool,
) -> Obstacle:
    """Carve the room that a thing can take up out of the cone from the lens through its outline.

    Only the `loose` parts, each a mask and its greatest height, can hang over table that shows.
    The sides of a `pale` thing, which has the table's hue, show only in patches.
    """
    cut, limb = is_cut(silhouette, unseen), is_limb(silhouette, unseen, view.pitch)
    generous = masks.dilated(
        masks.hull(silhouette) if pale else silhouette,
        round((PALE_FRINGE if pale else FRINGE) / view.pitch),
    )
    outline = generous | (masks.dilated(unseen, CUT) & cut)
    ceiling = _hidden(view, generous, outline * np.float32(height.upper))
    base = silhouette & (ceiling >= min(height.value, ceiling[silhouette].max()))
    for part, upper in loose:
        pixels = pixels_of(part)
        for level in np.arange(0, upper + LAYER, LAYER).clip(0, upper):
            x, y = view.lowered(pixels, level).T
            ceiling[y, x] = np.maximum(ceiling[y, x], min(level + LAYER, upper))
    return Obstacle(silhouette, height, cut, limb, base, ceiling, view.window)


def is_cut(silhouette: Array, unseen: Array) -> bool:
    return bool((masks.dilated(silhouette, CUT) & unseen).any())


def is_limb(silhouette: Array, unseen: Array, pitch: float) -> bool:
    """Whether it leaves the view broadly enough to be joined to a person, and not by a corner."""
    breadth = (masks.dilated(silhouette, CUT) & masks.rim(unseen)).sum() - 2 * CUT
    return bool(breadth > min(WRIST / pitch, masks.thickness(silhouette) / 2))


def projected(view: WideView, mask: Array, heights: Array) -> Array:
    """The highest point above each pixel, of those that a mask shows at `heights` (n,) metres."""
    highest = np.zeros(mask.shape, np.float32)
    x, y = view.lowered(pixels_of(mask), heights).T
    np.maximum.at(highest, (y, x), heights.astype(np.float32))
    return highest


def _hidden(view: WideView, silhouette: Array, bounds: Array) -> Array:
    """How high a post could stand on each pixel of a silhouette, and not show.

    `bounds` is the height in metres above which each pixel's ray is known to be clear.
    """
    ceiling = np.zeros(silhouette.shape, np.float32)
    feet = pixels_of(silhouette)
    if (bounds[view.unseen] > 0).any():  # its base may go on out of view
        near = masks.distance_to(silhouette) < UNSEEN_REACH / view.pitch
        feet = pixels_of(silhouette | (near & masks.dilated(view.unseen, CUT) & view.mapped))
    for level in np.arange(0, bounds.max(), LAYER):
        x, y = view.raised(feet, level).T
        limits = bounds[y, x]
        feet, limits = feet[limits > level], limits[limits > level]
        ceiling[feet[:, 1], feet[:, 0]] = np.minimum(limits, level + LAYER)
    return ceiling

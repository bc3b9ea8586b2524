"""Colour segmentation of a patch: label each pixel as one of its objects' colours, or table."""

from dataclasses import dataclass

import cv2
import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.vision import masks
from lego_sorter.vision.segmentation.background import BLACK_OFFSET
from lego_sorter.vision.segmentation.contrast import CLIPPED, chroma_residual
from lego_sorter.vision.segmentation.patch import Patch

SAME_TOP = 0.17  # of the colour's size: red and dark red differ by twice this
SHADES = (0.25, 1.3)  # the brightness of a side face, or of table in shadow, over the lit one's
TABLE_SHADES = (0.15, 1.05)
ANY_SHADE = (0.1, 3.0)  # where the edge of a big shadow crosses
DISTINCT = 0.14  # of the table's size: a colour nearer a shade of it cannot be told by colour
TINTED = 0.13  # radians from the table's hue, which every face of an object keeps
FAR_BRIGHTER = 2.2  # than the table: even a shaded side face of such an object outshines it
SAME_HUE, SAME_HUE_IN_SHADOW = 0.06, 0.25  # radians; a big shadow may have its own cast
BLURS = (0.7, 2.0)  # pixels; more would round the corners off a 1x1
GRADUAL = 0.4  # of the difference between two colours: two objects differ by more at a seam
TOP_SHADES = (0.95, 1.05)
NEARNESS = 0.003  # of a colour's size per pixel: what decides between two shades of one colour
RIM = 3  # pixels: the wall of a brick
SPECK = 30  # pixels: a smaller hole is noise or a highlight
MAX_COLOURS = 16  # in one cluster; a box of bricks has about as many colours


@dataclass(frozen=True, eq=False)
class ColourRegion:
    mask: Array  # top and side faces
    top: Array  # where it is as bright as its top is
    distinct: bool  # if not, its side faces look like table or shadow, and `mask` may lack them
    blur: float  # pixels by which noise made it necessary to smooth the image


def colour_regions(patch: Patch) -> list[ColourRegion]:
    """One region for each object colour. A pixel takes the colour with the least residual."""
    side = patch.perspective.widest_side(np.vstack(masks.contours(patch.salient)))
    smooth = cv2.medianBlur(cv2.GaussianBlur(patch.image, (0, 0), 1.0), 5)
    if not (seeds := _seeds(smooth, patch.salient, side)):
        return []
    shades = ANY_SHADE if patch.uneven else SHADES
    colours = [np.median(smooth[seed], axis=0) for seed in seeds]
    tables = [np.median(patch.table[seed], axis=0) for seed in seeds]
    distinct = list(map(_is_distinct, colours, tables))
    blur = _blur_needed(patch, max(map(_margin, colours, tables)))
    soft = cv2.GaussianBlur(patch.image, (0, 0), blur)
    distances = np.array([masks.distance_to(seed) for seed in seeds])
    further = distances - distances.min(axis=0)
    residuals = [_table_residual(soft, patch.table, ANY_SHADE if patch.uneven else TABLE_SHADES)]
    for colour, apart, distance in zip(colours, distinct, further, strict=True):
        residual = _colour_residual(soft, colour, shades if apart else TOP_SHADES)
        residuals.append(residual + NEARNESS * float(np.linalg.norm(colour)) * distance)
    reachable = masks.dilated(patch.salient, 3 + int(side)) | patch.covered
    labels = np.where(reachable, np.argmin(residuals, axis=0), 0)  # 0 is the table
    _merge_split_labels(labels, smooth, colours, patch)
    hollows = []
    for index, colour in enumerate(colours):
        own = labels == index + 1
        lit = own & (colour_distance(soft, colour) < SAME_TOP)
        hollows.append(_hollows(own) | _hollows(lit))
    for index, hollow in enumerate(hollows):
        labels[hollow] = index + 1
    regions = []
    for index, (colour, seed) in enumerate(zip(colours, seeds, strict=True)):
        mask = masks.opened(labels == index + 1, 1)
        if not distinct[index]:
            mask = masks.closed(masks.opened(mask | (seed & (labels == 0)), 2), 3)
        mask = masks.reached_from(np.any(seeds, axis=0), masks.without_holes(mask, SPECK))
        if mask.any():
            top = (colour_distance(smooth, colour) < SAME_TOP / 2) | masks.dilated(
                hollows[index], RIM
            )
            regions.append(ColourRegion(mask, top & mask, distinct[index], blur))
    return regions


def coverage(image: Array, mask: Array) -> Array:
    """How much of each pixel the masked object fills, from the colours on each side of its edge."""
    inner, outer = masks.eroded(mask, 1), ~masks.dilated(mask, 1)
    inside, outside = (_mean_nearby(image, where) for where in (inner, outer))
    step = inside - outside
    share = _dot(image - outside, step) / (_dot(step, step) + 1)
    return np.where(inner | outer, mask, share.clip(0, 1)).astype(np.float32)


def _hollows(own: Array) -> Array:
    """What a thin rim encloses: the shaded inner walls of an overturned brick, which may pass for
    table or for another colour. A gap between bricks has thicker walls all around.
    """
    return masks.filled(own) & ~own & ~masks.filled(masks.opened(own, RIM))


def _seeds(smooth: Array, salient: Array, side: float) -> list[Array]:
    """For each colour, where it covers a patch too thick to be a side face."""
    radius = max(4, round(side / 2 + 0.5))
    left = salient.copy()
    seeds: list[Array] = []
    for _ in range(2 * MAX_COLOURS):
        thick = masks.opened(left, radius if seeds else 3)
        if not thick.any() or len(seeds) == MAX_COLOURS:
            break
        samples = smooth[thick][:: np.count_nonzero(thick) // 100 + 1]
        alike = colour_distance(samples[:, None], samples[None]) < SAME_TOP / 2
        commonest = alike.sum(axis=1).argmax()
        colour = np.median(samples[alike[commonest]], axis=0)
        same = colour_distance(smooth, colour) < SAME_TOP
        seed = masks.opened(masks.closed(same & left, 1), radius if seeds else 3)
        left &= ~same
        if seed.any():
            seeds.append(seed)
    return seeds


def _merge_split_labels(labels: Array, smooth: Array, colours: list[Array], patch: Patch) -> None:
    """Merge, in place, labels that glare, a shadow's edge or a side face split off one object."""
    for second in range(len(colours), 1, -1):
        for first in range(1, second):
            pair = colours[first - 1], colours[second - 1]
            if _is_one_object((labels == first, labels == second), pair, smooth, patch):
                labels[labels == second] = first
                break


def _is_one_object(
    parts: tuple[Array, Array], colours: tuple[Array, Array], smooth: Array, patch: Patch
) -> bool:
    """Whether two regions blend gradually, or the darker is a side face of the other."""
    directions = [colour / (np.linalg.norm(colour) + 1e-6) for colour in colours]
    hue = np.linalg.norm(directions[0] - directions[1])
    if patch.uneven and hue < SAME_HUE_IN_SHADOW:
        return True
    # Not at the outline, where blur with the table looks like any paler colour.
    interior = masks.eroded(parts[0] | parts[1], 2)
    first, second = (masks.opened(part, 1) & interior for part in parts)
    pairs = (first, second), (second, first)
    sides = [one & masks.dilated(other, 3) & ~masks.dilated(other, 1) for one, other in pairs]
    if min(map(np.count_nonzero, sides)) < SPECK / 3:
        return False
    step = np.subtract(*(np.median(smooth[where], axis=0) for where in sides))
    if np.linalg.norm(step) < GRADUAL * np.linalg.norm(np.subtract(*colours)):
        return True
    return bool(hue < SAME_HUE)


def _is_distinct(colour: Array, table: Array) -> bool:
    """Whether colour alone separates every face of an object from the table and its shadows."""
    if colour.sum() > FAR_BRIGHTER * table.sum():
        return True
    if (colour > CLIPPED).all():
        return False  # its side faces are not clipped, and have the light's colour
    size, off = np.linalg.norm(colour), chroma_residual(colour[None, None], table[None, None])
    tinted = np.linalg.norm(off) > TINTED * (size + BLACK_OFFSET)
    return bool(tinted or _margin(colour, table) > DISTINCT * np.linalg.norm(table))


def _margin(colour: Array, table: Array) -> float:
    """The least distance, in levels, from a shade of the colour to a shade of the table."""
    faces = np.linspace(0.5, 1, 5, dtype=np.float32)[:, None, None] * colour
    return float(_table_residual(faces, np.broadcast_to(table, faces.shape), TABLE_SHADES).min())


def _blur_needed(patch: Patch, margin: float) -> float:
    """The Gaussian σ, in pixels, that brings the noise down to a ninth of `margin` (levels).

    A blur of σ leaves about 1 / (3.5 σ) of the noise.
    """
    noise = 1.5 * np.median(np.abs(np.diff(patch.image[::2], axis=1)))
    return float(np.clip(9 * noise / (3.5 * max(margin, 0.1 * patch.table.mean(), 1)), *BLURS))


def _table_residual(image: Array, table: Array, shades: tuple[float, float]) -> Array:
    """The distance, in levels, from each pixel to the nearest shade of the table."""
    off = chroma_residual(image, table)
    share = _dot(image, table) / (_dot(table, table) + 1)
    return np.sqrt(_dot(off, off) + (share - share.clip(*shades)) ** 2 * _dot(table, table))


def _colour_residual(image: Array, colour: Array, shades: tuple[float, float]) -> Array:
    """The distance, in levels, from each pixel to the nearest shade of a colour."""
    share = (image @ colour / (colour @ colour + 1)).clip(*shades)
    off = image - share[..., None] * colour
    return np.sqrt(_dot(off, off))


def colour_distance(image: Array, colour: Array) -> Array:
    """The RGB distance from each pixel to `colour`, relative to that colour's magnitude."""
    difference = image - colour
    magnitude = np.sqrt(_dot(colour, colour)) + 2 * BLACK_OFFSET
    return np.sqrt(_dot(difference, difference)) / magnitude


def _mean_nearby(image: Array, where: Array) -> Array:
    weight = where.astype(np.float32)
    total = cv2.GaussianBlur(image * weight[..., None], (9, 9), 1.2)
    return total / (cv2.GaussianBlur(weight, (9, 9), 1.2)[..., None] + 1e-6)


def _dot(first: Array, second: Array) -> Array:
    return np.einsum("...c,...c->...", first, second)

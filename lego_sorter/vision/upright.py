"""Tell a thing that stands on the table, with its top out of view, from an arm that reaches in.

It stands if its side rises straight from the table to above any hand that lies there. Masks are in
the wide view's pixels.
"""

from collections.abc import Iterator
from itertools import pairwise

import cv2
import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.vision import masks
from lego_sorter.vision.camera.plane import TablePlane
from lego_sorter.vision.segmentation.background import BLACK_OFFSET
from lego_sorter.vision.wide_view import WideView, pixels_of

THICKEST_HAND = 0.056  # metres: a wrist's 0.05, and the error of its height
RUNGS = (0.01, 0.022, 0.034, 0.046, 0.058)  # metres: a wall has readings between each two
PLUMB = 0.003  # metres by which those may stray from one vertical line
SMEARED = 0.004  # metres, half the width of the ramp that depth makes of any step
LEAST_WALL = 1e-4  # m² of table on which such lines stand

RAYS, STEP = 1440, 0.004  # round the nadir, and in the logarithm of the distance from it
NEAREST = 0.05  # metres from the nadir, within which an upright edge is too short to tell
FAINTEST_EDGE = 0.007  # of the level, a pixel
ASKEW = 0.2  # radians by which an edge's own direction may miss the nadir
MOST_RUNS = 30  # that are tried: each edge lies on several rays
FOOT_ERROR = 3  # pixels: a round thing shows each view another edge
ALIKE = 0.6  # the least likeness of an edge in the two views
BETTER = (0.008, 0.1)  # the least lead over a level edge: if that fits very well, and if badly


def has_wall(view: WideView, silhouette: Array, heights: Array) -> bool:
    """Whether depth readings lie plumb above each other, from the table to above a hand."""
    top = np.nanpercentile(heights[silhouette], 99)
    side = silhouette & (heights > RUNGS[0] / 2) & ~(heights > top - RUNGS[0] / 2)
    side = masks.opened(masks.closed(side, 1), round(SMEARED / view.pitch))
    wall = np.ones_like(side)
    for low, high in pairwise(RUNGS):
        rung, below = side & (heights > low) & (heights <= high), np.zeros_like(side)
        x, y = view.lowered(pixels_of(rung), heights[rung]).T
        below[y, x] = True
        wall &= masks.dilated(below, round(PLUMB / view.pitch))
    return bool(top > THICKEST_HAND and wall.sum() * view.pitch**2 > LEAST_WALL)


def upright_rise(view: WideView, silhouette: Array, second: TablePlane) -> float:
    """The metres through which a thing's tallest upright edge rises from the table.

    Such an edge points at the nadir in each view. A level one that does so in one view keeps its
    direction in the other.
    """
    ortho, nadir = view.orthophoto, view.nadir
    move = ortho.to_pixels(second.nadir) - nadir
    main, side = _slopes(ortho.image), _slopes(ortho.rectified(second))
    in_view = ortho.to_pixels(second.field_of_view()).clip(-3e4, 3e4)
    shared = masks.depth(masks.rasterised(silhouette.shape, in_view)) > FOOT_ERROR
    own = masks.dilated(silhouette, FOOT_ERROR)
    edges = _radial_edges(main, (own | ~view.mapped) & ~view.unseen, nadir)
    edges = masks.reached_from(own, masks.dilated(edges, 2)) & edges
    for ray, radii in _runs(edges, nadir, NEAREST / view.pitch):
        in_side = nadir + radii[:, None] * ray - (radii / radii[0] - 1)[:, None] * move
        x, y = np.rint(in_side).astype(int).clip(0, np.subtract(shared.shape[::-1], 1)).T
        both = radii[: np.append(shared[y, x], False).argmin()]
        if len(both) > len(radii) / 3 and _is_upright(main, side, nadir, move, ray, both):
            return float(view.altitude * (1 - radii[0] / radii[-1]))
    return 0.0


def _runs(edges: Array, nadir: Array, nearest: float) -> Iterator[tuple[Array, Array]]:
    """The longest unbroken edges along rays from the nadir: a unit vector, and radii along it."""
    farthest = np.linalg.norm(pixels_of(edges) - nadir, axis=1).max(initial=2 * nearest)
    radii = np.exp(np.arange(np.log(nearest), np.log(farthest), STEP))
    angles = np.linspace(0, 2 * np.pi, RAYS, endpoint=False)
    rays = np.column_stack([np.cos(angles), np.sin(angles)])
    polar = np.float32(nadir + rays[:, None] * radii[:, None])
    along = cv2.remap(edges.view(np.uint8), polar, None, cv2.INTER_NEAREST)
    along = cv2.morphologyEx(along, cv2.MORPH_CLOSE, np.ones((1, 5), np.uint8))
    counts = np.cumsum(along, axis=1, dtype=np.int32)
    lengths = counts - np.maximum.accumulate(np.where(along, 0, counts), axis=1)
    longest = lengths.max(axis=1)
    peaks = np.flatnonzero(longest >= np.maximum(np.roll(longest, 1), np.roll(longest, -1)))
    for index in peaks[np.argsort(-longest[peaks])][:MOST_RUNS]:
        end = lengths[index].argmax()
        if lengths[index, end] > 1:
            yield rays[index], radii[end + 1 - lengths[index, end] : end + 1]


def _is_upright(
    main: Array, side: Array, nadir: Array, move: Array, ray: Array, radii: Array
) -> bool:
    """Whether the side view shows an edge where it would if upright, and at no one height."""
    points, normal = nadir + radii[:, None] * ray, np.array([-ray[1], ray[0]])

    def across(slopes: Array, at: Array) -> Array:
        x, y = (cv2.remap(each, np.float32(at), None, cv2.INTER_LINEAR) for each in slopes)
        return normal[0] * x + normal[1] * y

    def likeness(shifts: Array) -> float:
        ours, theirs = across(main, points[None]), across(side, points + shifts)
        squares = (ours**2 + theirs**2).sum(axis=2) + 1e-9
        return float((2 * (ours * theirs).sum(axis=2) / squares).mean(axis=1).max())

    slack = np.arange(-FOOT_ERROR, FOOT_ERROR + 0.1, 0.5)[:, None, None] * normal
    upright = likeness(slack - (radii / radii[0] - 1)[:, None] * move)
    level = likeness(-np.linspace(0, 1, 120)[:, None, None] * move)
    return upright > max(ALIKE, level + np.clip(0.6 * (1 - level), *BETTER))


def _slopes(image: Array) -> Array:
    """Of the logarithm of each channel: along x, and along y."""
    levels = cv2.log(cv2.GaussianBlur(image.astype(np.float32), (0, 0), 1) + BLACK_OFFSET)
    return np.array([cv2.Sobel(levels, -1, *order, scale=1 / 8) for order in ((1, 0), (0, 1))])


def _radial_edges(slopes: Array, where: Array, nadir: Array) -> Array:
    """A mask of the crests of the edges that point at the nadir, within a mask."""
    dx, dy = slopes[:, where]
    outwards = pixels_of(where) - nadir
    x, y = (outwards / (np.linalg.norm(outwards, axis=1, keepdims=True) + 1e-6)).T[..., None]
    along = np.linalg.norm(dx * x + dy * y, axis=1)
    across = np.zeros(where.shape, np.float32)
    across[where] = np.linalg.norm(dy * x - dx * y, axis=1) / np.sqrt(3)
    edges = (across > FAINTEST_EDGE) & (across > 0.7 * cv2.dilate(across, masks.disc(2)))
    edges[where] &= along < ASKEW * np.sqrt(3) * across[where]
    return edges

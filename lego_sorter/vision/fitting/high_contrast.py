"""Where the objects stand that their colour sets apart, with their side faces taken away."""

from dataclasses import replace

import cv2
import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.vision import masks
from lego_sorter.vision.appearance.studs import stud_marks
from lego_sorter.vision.fitting import rectangles, tiling
from lego_sorter.vision.fitting.cuboid import FIRST_SIDE, TOP, Evidence, fit_cuboid
from lego_sorter.vision.fitting.footprints import Footprint, as_clump, as_drawn
from lego_sorter.vision.segmentation.colour_regions import ColourRegion, colour_regions, coverage
from lego_sorter.vision.segmentation.patch import STUD, Patch
from lego_sorter.vision.segmentation.perspective import Perspective

ZOOM = 2  # outlines are traced on a grid this much finer than the map
BAY = 2.6  # pixels: a deeper dent in an outline is more than noise
UNEXPLAINED = 0.12  # of a shape, at most, by the bricks fitted to it
LEAST_BASE = 0.2  # of a silhouette: with less left, the object is far flatter than it is said to be
ROUNDED = 0.012  # of the width, plus a pixel: a circle's outline strays further from any square


def footprints_in(patch: Patch) -> list[Footprint]:
    if not patch.plain.any():
        return []
    paints = colour_regions(patch)
    coloured = np.any([paint.mask for paint in paints], axis=0)
    found = []
    margin = round(patch.view.height + STUD / 2)  # room for side faces and a shadow
    for paint in paints:
        # Each shape in a window of its own, so that a heap's time grows only with its bricks.
        for window, shape in masks.parts(paint.mask, STUD**2 / 4, margin):
            own = replace(paint, mask=paint.mask[window], top=paint.top[window])
            part = patch.cropped(window)
            for each in _of_one_colour(part, own, shape, coloured[window] & ~shape):
                unsure = each.clump and not paint.distinct
                footprint = _with_unseen_sides(each, part.view) if unsure else each
                found.append(footprint.uncropped(window, coloured.shape))
    return found


def _with_unseen_sides(clump: Footprint, view: Perspective) -> Footprint:
    """Side faces that pass for table may be those of a brick on its side, twice as high."""
    slices = view.slices(view.lowered(clump.polygon))
    return as_clump(masks.painted(clump.seen.shape, *slices), clump.seen)


def _of_one_colour(
    patch: Patch, paint: ColourRegion, shape: Array, others: Array
) -> list[Footprint]:
    view = patch.view
    if not paint.distinct:
        if block := _as_block(patch, shape, others):
            return [block]
        shape = _top_if_convex(paint, shape)
    own = coverage(patch.image, shape)
    base = _traced(own, view, view.spread)
    # Above each point of a base is the top, and the point itself is hidden: by the object, or
    # by a neighbour. What is left over is side faces.
    if paint.distinct:
        hidden = _traced(own, view, 1.0)
        if others.any():
            hidden |= _traced(masks.grown(others, 2), view, 1.0) & _tops(patch, paint, shape)
        base &= hidden
    base = masks.opened(base, ZOOM)
    if np.count_nonzero(base) < LEAST_BASE * ZOOM**2 * np.count_nonzero(shape):
        base = _traced(shape, view, 1.0)
    outline = _unzoomed(rectangles.outline_of(base))
    if rectangles.deepest_bay(base) > BAY * ZOOM * max(1, 1.2 * paint.blur):
        return (
            _bricks_in(_halved(base & _tops(patch, paint, shape)), shape, view)
            or _bricks_in(_halved(base), shape, view)
            or [as_clump(_halved(base), shape)]
        )
    box = rectangles.fitted(rectangles.around(outline), outline, reach=4)
    if np.percentile(np.abs(box.outside(outline).max(axis=1)), 80) > 1 + ROUNDED * box.size.min():
        return [as_drawn(outline, shape)]
    return [Footprint(box, box.corners, shape)]


def _as_block(patch: Patch, shape: Array, others: Array) -> Footprint | None:
    """For a white or grey object, whose `shape` is its top and perhaps some of its sides."""
    block = fit_cuboid(Evidence.around(patch, shape, others), shape, shadowed=False)
    parts = block.drawn(shape.shape, patch.view)
    wrong = (shape & (parts < FIRST_SIDE)) | ((parts >= TOP) & ~shape)
    if masks.shrunk(wrong, 2).any() or wrong.sum() > UNEXPLAINED / 2 * shape.sum():
        return None
    return Footprint(block.base, block.base.corners, shape)


def _top_if_convex(paint: ColourRegion, shape: Array) -> Array:
    """Where some of an object's sides pass for table, the rest of them only make it ragged."""
    top = masks.filled(masks.opened(paint.top & shape, 2))
    convex = top.sum() > shape.sum() / 2 and masks.solidity(top) > 0.96
    return masks.grown(masks.hull(top), 1) & shape if convex else shape


def _tops(patch: Patch, paint: ColourRegion, shape: Array) -> Array:
    """On the fine grid, the points that have a top of this colour above them."""
    top = masks.grown(paint.top | (stud_marks(patch.image) > 0), 1) & shape
    return _traced(masks.without_holes(top, STUD**2), patch.view, patch.view.spread)


def _bricks_in(base: Array, shape: Array, view: Perspective) -> list[Footprint]:
    """The bricks that a shape of one colour is made of, or none if they do not add up to it."""
    bricks, doubtful = [], np.zeros_like(base)
    for part in masks.separated(tiling.cut_at_seams(base), STUD**2 / 3):
        boxes = tiling.tiled(part, STUD)
        for box, own in zip(boxes, tiling.shared_out(part, boxes), strict=True):
            if tiling.is_certain(box, boxes, own, base):
                bricks.append(box)
            else:
                doubtful |= own

    def silhouette_of(outline: Array) -> Array:
        return masks.painted(shape.shape, *view.slices(outline)) & shape

    found = [Footprint(box, box.corners, silhouette_of(box.corners)) for box in bricks]
    for clump in masks.separated(masks.closed(doubtful, 1), STUD**2 / 3):
        found.append(as_clump(clump, silhouette_of(masks.contours(clump)[0])))
    found = [each for each in found if each.seen.any()]
    explained = np.zeros_like(shape)
    for footprint in found:
        explained |= footprint.seen
    residual = shape & ~masks.grown(explained, 1)
    if residual.sum() > UNEXPLAINED * shape.sum() or masks.shrunk(residual, 3).any():
        return []
    return found


def _traced(values: Array, view: Perspective, spread: float) -> Array:
    """On the fine grid, whether `values` passes a half where each point falls when spread out."""
    offset = view.nadir + (_unzoomed(np.zeros(2)) - view.nadir) * spread
    matrix = np.column_stack([np.eye(2) * spread / ZOOM, offset])
    size = (values.shape[1] * ZOOM, values.shape[0] * ZOOM)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(values.astype(np.float32), matrix, size, flags=flags) > 0.5


def _unzoomed(points: Array) -> Array:
    return (points + 0.5) / ZOOM - 0.5


def _halved(mask: Array) -> Array:
    shares = mask.astype(np.float32)
    return cv2.resize(shares, None, fx=1 / ZOOM, fy=1 / ZOOM, interpolation=cv2.INTER_AREA) >= 0.5

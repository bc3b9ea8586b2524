"""Fit footprints to the objects that colour segments, with their side faces removed."""

from dataclasses import replace

import cv2
import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.vision import masks
from lego_sorter.vision.appearance.studs import stud_marks
from lego_sorter.vision.fitting import rectangles, tiling
from lego_sorter.vision.fitting.footprints import Footprint, as_clump, as_convex
from lego_sorter.vision.fitting.low_contrast import cuboid_at
from lego_sorter.vision.height.side_faces import side_face_height
from lego_sorter.vision.heights import Height
from lego_sorter.vision.segmentation.colour_regions import ColourRegion, colour_regions, coverage
from lego_sorter.vision.segmentation.patch import STUD, Patch
from lego_sorter.vision.segmentation.perspective import Perspective

ZOOM = 2  # outlines are traced on a grid this much finer than the orthophoto
CONCAVITY = 2.6  # pixels: a deeper dent in an outline is more than noise
# Metres. What is higher than the first may be Duplo on its side, with gaps between its studs.
DUPLO_ON_SIDE, DUPLO_STUD = 0.026, 0.0045
UNEXPLAINED = 0.12  # of a shape, at most, by the bricks fitted to it
NARROWEST_BRICK = 0.87  # studs: what is narrower may be a screw's shank, and the rest its head
LEAST_BASE = 0.2  # of a silhouette: with less left, the object is far flatter than it is said to be
LEAST_SHOWN = 0.3  # of a cuboid's silhouette, by a mask that may be its top alone
THINNEST = 0.002  # metres: what reads lower is taken to be this high
HEIGHT_DOUBT = 0.0045  # metres by which a sensor's height may be off
ROUNDED = 0.012  # of the width, plus a pixel: a circle's outline strays further from any square


def footprints_in(patch: Patch) -> list[Footprint]:
    """The footprints of every colour region in the patch, in its pixels."""
    if not patch.salient.any():
        return []
    regions = colour_regions(patch)
    coloured = np.any([region.mask for region in regions], axis=0)
    found = []
    margin = round(patch.perspective.height + STUD / 2)  # room for side faces and a shadow
    for region in regions:
        # Each shape in a window of its own, so that a heap's time grows only with its bricks.
        for window, shape in masks.components(region.mask, STUD**2 / 4, margin):
            own = replace(region, mask=region.mask[window], top=region.top[window])
            part = patch.cropped(window)
            fitted = _measured(part, own, shape, coloured[window] & ~shape)
            found += [each.uncropped(window, coloured.shape) for each in fitted]
    return found


def _measured(patch: Patch, region: ColourRegion, shape: Array, others: Array) -> list[Footprint]:
    """The footprints of one component of a region, each with its height."""
    if not region.distinct and (cuboid := _as_cuboid(patch, shape, others)):
        return [cuboid]
    shared = patch.height_of(shape)
    if shared:
        patch = patch.at(max(shared.value, THINNEST))
    footprints, fits = [], _of_one_colour(patch, region, shape, others)
    for each in fits:
        height = _own_height(patch, each, shared) if shared and len(fits) > 1 else shared
        if each.clump:
            # It may be of mixed heights, and side faces may pass for table.
            base = masks.rasterised(shape.shape, each.polygon) | each.silhouette
            footprints.append(as_clump(base, each.silhouette, height))
        elif region.distinct and len(each.polygon) == 4:
            footprints.append(_by_side_faces(patch, replace(each, height=height)))
        else:
            footprints.append(replace(each, height=height))
    return footprints


def _own_height(patch: Patch, fit: Footprint, shared: Height) -> Height:
    """Of one among several of a colour that touch: a plate is not as high as the bricks by it."""
    own = None if fit.clump else patch.height_of(fit.silhouette)
    return Height(own.value, max(own.upper, shared.upper)) if own else shared


def _by_side_faces(patch: Patch, footprint: Footprint) -> Footprint:
    """Correct a box's height, and with it the far sides, of which only the top shows."""
    before, box, height = patch.perspective, footprint.box, footprint.height
    if height is None:
        return footprint
    pixels = side_face_height(patch.image, box.corners, before, HEIGHT_DOUBT / patch.pitch)
    if pixels is None:
        return footprint
    beyond_nadir = np.maximum(-box.outside(before.nadir), 0)
    box = box.moved(beyond_nadir * (before.spread / before.at(pixels).spread - 1))
    value = pixels * patch.pitch
    height = Height(value, max(height.upper, height.upper + value - height.value))
    return replace(footprint, box=box, polygon=box.corners, height=height)


def _of_one_colour(
    patch: Patch, region: ColourRegion, shape: Array, others: Array
) -> list[Footprint]:
    """Fit a cuboid, a rectangle, several bricks or a polygon to one component of a region."""
    perspective = patch.perspective
    if not region.distinct:
        shape = _top_if_convex(region, shape)
    own = coverage(patch.image, shape)
    base = _traced(own, perspective, perspective.spread)
    # Above each point of a base is the top, and the point itself is hidden: by the object, or
    # by a neighbour. What is left over is side faces.
    if region.distinct:
        hidden = _traced(own, perspective, 1.0)
        if others.any():
            hidden |= _traced(masks.dilated(others, 2), perspective, 1.0) & _tops(
                patch, region, shape
            )
        base &= hidden
    base = masks.opened(base, ZOOM)
    if np.count_nonzero(base) < LEAST_BASE * ZOOM**2 * np.count_nonzero(shape):
        base = _traced(shape, perspective, 1.0)
    dent = CONCAVITY * max(1, 1.2 * region.blur)
    if perspective.height * patch.pitch > DUPLO_ON_SIDE:
        dent += DUPLO_STUD / patch.pitch
    if rectangles.deepest_concavity(ring := masks.filled(base)) <= dent * ZOOM:
        base = ring  # as of a washer or a nut: bricks around a gap have dents outside too
    outline = _unzoomed(rectangles.outline_of(base))
    if rectangles.deepest_concavity(base) > dent * ZOOM:
        return (
            _bricks_in(_halved(base & _tops(patch, region, shape)), shape, perspective)
            or _bricks_in(_halved(base), shape, perspective)
            or [as_clump(_halved(base), shape)]
        )
    box = rectangles.fitted(rectangles.around(outline), outline, reach=4)
    if np.percentile(np.abs(box.outside(outline).max(axis=1)), 80) > 1 + ROUNDED * box.size.min():
        return [as_convex(outline, shape)]
    return [Footprint(box, box.corners, shape)]


def _as_cuboid(patch: Patch, shape: Array, others: Array) -> Footprint | None:
    """Fit a cuboid to a white or grey object's mask. None if too large a residual is left."""
    cuboid = cuboid_at(patch, shape, others, plain=True)
    if cuboid is None or masks.eroded(shape & ~cuboid.silhouette, 2).any():
        return None
    return cuboid if shape[cuboid.silhouette].mean() > LEAST_SHOWN else None


def _top_if_convex(region: ColourRegion, shape: Array) -> Array:
    """The top face alone if it is convex, since half-segmented side faces make a ragged mask."""
    top = masks.filled(masks.opened(region.top & shape, 2))
    convex = top.sum() > shape.sum() / 2 and masks.solidity(top) > 0.96
    return masks.dilated(masks.hull(top), 1) & shape if convex else shape


def _tops(patch: Patch, region: ColourRegion, shape: Array) -> Array:
    """On the fine grid, the points that have a top of this colour above them."""
    top = masks.dilated(region.top | (stud_marks(patch.image) > 0), 1) & shape
    return _traced(masks.without_holes(top, STUD**2), patch.perspective, patch.perspective.spread)


def _bricks_in(base: Array, shape: Array, perspective: Perspective) -> list[Footprint]:
    """The bricks that a shape of one colour is made of, or none if they do not add up to it."""
    bricks, doubtful = [], np.zeros_like(base)
    for part in masks.component_masks(tiling.cut_at_seams(base), STUD**2 / 3):
        boxes = tiling.tiled(part, STUD)
        for box, own in zip(boxes, tiling.shared_out(part, boxes), strict=True):
            if tiling.is_certain(box, boxes, own, base):
                bricks.append(box)
            else:
                doubtful |= own
    if any(box.size.min() < NARROWEST_BRICK * STUD for box in bricks):
        return []

    def silhouette_of(outline: Array) -> Array:
        return masks.rasterised(shape.shape, *perspective.slices(outline)) & shape

    found = [Footprint(box, box.corners, silhouette_of(box.corners)) for box in bricks]
    for clump in masks.component_masks(masks.closed(doubtful, 1), STUD**2 / 3):
        found.append(as_clump(clump, silhouette_of(masks.contours(clump)[0])))
    found = [each for each in found if each.silhouette.any()]
    explained = np.zeros_like(shape)
    for footprint in found:
        explained |= footprint.silhouette
    residual = shape & ~masks.dilated(explained, 1)
    if residual.sum() > UNEXPLAINED * shape.sum() or masks.eroded(residual, 3).any():
        return []
    return found


def _traced(values: Array, perspective: Perspective, spread: float) -> Array:
    """Scale `values` by 1 / `spread` about the nadir onto the fine grid, and threshold at 0.5."""
    offset = perspective.nadir + (_unzoomed(np.zeros(2)) - perspective.nadir) * spread
    matrix = np.column_stack([np.eye(2) * spread / ZOOM, offset])
    size = (values.shape[1] * ZOOM, values.shape[0] * ZOOM)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(values.astype(np.float32), matrix, size, flags=flags) > 0.5


def _unzoomed(points: Array) -> Array:
    return (points + 0.5) / ZOOM - 0.5


def _halved(mask: Array) -> Array:
    shares = mask.astype(np.float32)
    return cv2.resize(shares, None, fx=1 / ZOOM, fy=1 / ZOOM, interpolation=cv2.INTER_AREA) >= 0.5

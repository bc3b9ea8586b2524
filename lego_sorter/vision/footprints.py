"""From a cluster of objects in a map of the table to where each one stands."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.sparse.csgraph import connected_components

from lego_sorter.cell.geometry import Array
from lego_sorter.vision import masks, rectangles
from lego_sorter.vision.block import TOP, Evidence, fit_block, stud_marks
from lego_sorter.vision.perspective import Perspective
from lego_sorter.vision.paints import Paint, coverage, paints_of
from lego_sorter.vision.rectangles import Rectangle

ZOOM = 2  # outlines are traced on a grid this much finer than the map
STUD = 15.0  # pixels across a brick one stud wide, in the finest map
BAY = 2.6  # pixels: a deeper dent in an outline is more than noise
EXPLAINED = 0.88  # of a shape, by the bricks fitted to it


@dataclass(frozen=True, eq=False)
class Patch:
    """A window of the map. Images are float32."""

    image: Array
    table: Array
    plain: Array  # masks, as in Findings
    faint: Array
    view: Perspective
    uneven: bool  # the edge of a big shadow crosses it


@dataclass(frozen=True, eq=False)
class Footprint:
    box: Rectangle
    polygon: Array  # covers the base
    seen: Array  # a mask of the object's pixels
    clump: bool = False


def footprints_in(patch: Patch) -> list[Footprint]:
    view = patch.view
    side = view.widest_side(np.vstack(masks.contours(patch.plain | patch.faint)))
    paints = (
        paints_of(patch.image, patch.table, patch.plain, side, patch.uneven)
        if patch.plain.any()
        else []
    )
    painted = np.any([paint.mask for paint in paints] or [np.zeros_like(patch.plain)], axis=0)
    found = []
    for paint in paints:
        for shape in masks.separated(paint.mask, STUD**2 / 4):
            found += _of_one_colour(patch, paint, shape, painted & ~shape)
    taken = np.any([each.seen for each in found] or [np.zeros_like(patch.plain)], axis=0)
    unpainted = patch.faint if found else patch.faint | patch.plain
    left = masks.opened(unpainted & ~masks.grown(taken, 3), 5 if found else 2)
    for blob in masks.separated(left, STUD**2 / 2):
        if not found or _has_studs(patch, blob):
            found += _camouflaged(patch, blob, taken)
    return found


def _of_one_colour(patch: Patch, paint: Paint, shape: Array, others: Array) -> list[Footprint]:
    view = patch.view
    if not paint.distinct:
        block = fit_block(_evidence(patch, shape, others), shape, shadowed=False)
        parts = block.drawn(shape.shape, view)
        wrong = (shape & (parts < 2)) | ((parts >= TOP) & ~shape)
        if not masks.shrunk(wrong, 2).any() and wrong.sum() < 0.12 * shape.sum():
            return [Footprint(block.base, block.base.corners, shape)]
    own = coverage(patch.image, shape)
    top = masks.without_holes(masks.grown(paint.top, 1) & shape, STUD**2)
    # A base pixel has the object over it and the object's top above it. A neighbour may hide it.
    under = _resampled(own, view, 1.0) | (
        _resampled(masks.grown(others, 2), view, 1.0) & _resampled(top, view, view.spread)
    )
    base = _resampled(own, view, view.spread) & (under if paint.distinct else True)
    base = masks.opened(base, 2)
    if np.count_nonzero(base) < 0.2 * ZOOM**2 * np.count_nonzero(shape):
        base = _resampled(own, view, 1.0) | _resampled(
            shape, view, 1.0
        )  # far flatter than the cell file says
    if rectangles.deepest_bay(base) > BAY * ZOOM:
        tops = _halved(base) & _halved(_resampled(top, view, view.spread))
        return (
            _bricks_in(tops, shape, view)
            or _bricks_in(_halved(base), shape, view)
            or [_as_drawn(base, shape, clump=True)]
        )
    outline = _unzoomed(rectangles.outline_of(base))
    box = rectangles.fitted(rectangles.around(outline), outline, 4)
    if np.percentile(np.abs(box.outside(outline).max(axis=1)), 80) > 1.0 + 0.012 * box.size.min():
        return [_as_drawn(base, shape, clump=False)]
    return [Footprint(box, box.corners, shape)]


def _bricks_in(base: Array, shape: Array, view: Perspective) -> list[Footprint]:
    """The bricks that a shape of one colour is made of, or none if they do not add up to it."""
    tilings = [
        rectangles.tiled(part, STUD)
        for part in masks.separated(rectangles.cut_at_seams(base), STUD**2 / 3)
    ]
    boxes = [box for tiling in tilings for box in tiling]
    parts = np.array([index for index, tiling in enumerate(tilings) for _ in tiling])
    covers = [masks.painted(shape.shape, view.silhouette(box.corners)) for box in boxes]
    if not boxes:
        return []
    left = shape & ~masks.grown(np.any(covers, axis=0), 1)
    if left.sum() > (1 - EXPLAINED) * shape.sum() or masks.shrunk(left, 3).any():
        return []
    _, groups = connected_components(
        np.array([[rectangles.flush(a, b) for b in boxes] for a in boxes])
        & (parts == parts[:, None])
    )
    found = []
    for group in np.unique(groups):
        members = np.flatnonzero(groups == group)
        seen = np.any([covers[i] for i in members], axis=0) & shape
        corners = np.vstack([boxes[i].corners for i in members])
        box = boxes[members[0]] if len(members) == 1 else rectangles.around(corners)
        if seen.any():
            found.append(
                Footprint(box, cv2.convexHull(np.float32(corners))[:, 0], seen, len(members) > 1)
            )
    return found


def _has_studs(patch: Patch, blob: Array) -> bool:
    """Next to other objects, this is what tells one more from their shadows and the gaps."""
    marks, core = stud_marks(patch.image), masks.shrunk(blob, 4)
    least = max(0.05 * patch.image[blob].mean(), 3 * np.percentile(marks, 70))
    return bool(np.count_nonzero(marks[core] > least) > max(12, 0.04 * core.sum()))


def _camouflaged(patch: Patch, blob: Array, others: Array) -> list[Footprint]:
    evidence = _evidence(patch, blob, others)
    block = fit_block(evidence, blob, shadowed=True)
    parts = block.drawn(blob.shape, patch.view)
    if masks.shrunk(blob & (parts == 0), 5).any() or not (parts >= TOP).any():
        return [
            _as_drawn(
                _resampled(blob, patch.view, 1.0),
                blob,
                clump=rectangles.deepest_bay(blob) > 2 * BAY,
            )
        ]
    return [Footprint(block.base, block.base.corners, parts >= TOP)]


def _evidence(patch: Patch, blob: Array, others: Array) -> Evidence:
    near = masks.distance_to(masks.hull(blob)) < 4 + patch.view.height / 2
    return Evidence(patch.image, patch.table, blob | (near & ~masks.grown(others, 2)), patch.view)


def _as_drawn(base: Array, seen: Array, clump: bool) -> Footprint:
    hull = cv2.convexHull(np.float32(_unzoomed(np.vstack(masks.contours(base)))))[:, 0]
    return Footprint(rectangles.around(hull), _covering(hull), seen, clump)


def _covering(hull: Array) -> Array:
    """A polygon of twelve sides at most that holds a convex one."""
    angles = rectangles.around(hull).angle + np.linspace(0, 2 * np.pi, 12, endpoint=False)
    normals = np.column_stack([np.cos(angles), np.sin(angles)])
    reach = (hull @ normals.T).max(axis=0)
    pairs = np.stack([normals, np.roll(normals, -1, axis=0)], axis=1)
    corners = np.linalg.solve(pairs, np.column_stack([reach, np.roll(reach, -1)])[..., None])
    return cv2.convexHull(np.float32(corners[..., 0]).round(1))[:, 0]


def _resampled(values: Array, view: Perspective, spread: float) -> Array:
    """On the fine grid, whether `values` passes a half where each point, spread out, falls."""
    offset = view.nadir + (_unzoomed(np.zeros(2)) - view.nadir) * spread
    matrix = np.column_stack([np.eye(2) * spread / ZOOM, offset])
    size = (values.shape[1] * ZOOM, values.shape[0] * ZOOM)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(values.astype(np.float32), matrix, size, flags=flags) > 0.5


def _unzoomed(points: Array) -> Array:
    return (points + 0.5) / ZOOM - 0.5


def _halved(mask: Array) -> Array:
    return (
        cv2.resize(np.float32(mask), None, fx=1 / ZOOM, fy=1 / ZOOM, interpolation=cv2.INTER_AREA)
        >= 0.5
    )

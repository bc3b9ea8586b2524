"""Tile a mask of one colour with rectangles, one for each touching brick. Lengths are pixels."""

from itertools import combinations

import cv2
import numpy as np
import shapely

from lego_sorter.cell.geometry import Array, about_z
from lego_sorter.vision import masks
from lego_sorter.vision.fitting.rectangles import Rectangle, fitted, outline_of

LEAST_SHOWN = 0.35  # of a brick's sides; a square in a round thing has less
STEP = 2.2  # pixels along one side: more than noise and the grid make of a straight one
JOINED_AREA = 30  # square pixels: corners that only touch overlap by less
MOST_PIECES = 12  # in one shape
PARALLEL = np.radians(4)  # straight stretches of outline nearer than this are one direction


def tiled(shape: Array, narrowest: float) -> list[Rectangle]:
    """The rectangles that the shape holds, biggest first, as far as they can be told."""
    outline, left = outline_of(shape), shape.copy()
    found: list[Rectangle] = []
    while len(found) < MOST_PIECES:
        left &= masks.dilated(masks.opened(left, int(narrowest / 3)), 3)
        options = [_inscribed(left, angle) for angle in _directions(left, narrowest)]
        options = [each for each in options if each.size.min() >= 0.7 * narrowest]
        if not options:
            break
        options = [fitted(each, outline, 2.5) for each in options]
        best = max(options, key=lambda each: each.size.prod() * _shown(each, outline) ** 3)
        if _shown(best, outline) < LEAST_SHOWN:
            break
        found.append(best)
        left &= ~masks.rasterised(shape.shape, best.moved(np.ones(4)).corners)
    return found


def cut_at_seams(shape: Array) -> Array:
    """Cut along each line that carries the outline straight on from one inner corner to another.

    That is the seam between two bricks that lie side against side, with their ends out of line.
    """
    cut, inner = shape.astype(np.uint8), []
    for contour in masks.contours(shape):
        polygon = cv2.approxPolyDP(contour, 1.2, True)[:, 0] @ np.array([1, 1j])
        before, after = polygon - np.roll(polygon, 1), polygon - np.roll(polygon, -1)
        for corner, one, other in zip(polygon, before, after, strict=True):
            if (one * np.conj(other)).imag > 0.5 * abs(one * other):  # it turns in by over 30°
                inner.append((corner, [side for side in (one, other) if abs(side) > 5]))
    for (start, arriving), (end, leaving) in combinations(inner, 2):
        chord = end - start
        if _carries_on(arriving, chord) and _carries_on(leaving, -chord):
            line = np.zeros_like(cut)
            ends = [(round(each.real), round(each.imag)) for each in (start, end)]
            cv2.line(line, *ends, 1)
            if shape[line > 0].mean() > 0.9:
                cut[line > 0] = 0
    return cut.view(bool)


def _carries_on(sides: list[complex], chord: complex) -> bool:
    slack = PARALLEL + 2 / max(abs(chord), 1)
    return any(abs(np.angle(chord / side)) < slack + 1 / abs(side) for side in sides)


def shared_out(shape: Array, boxes: list[Rectangle]) -> list[Array]:
    """For each rectangle, the pixels of the shape that are nearest to it."""
    points, shares = np.argwhere(shape)[:, ::-1], np.full(shape.shape, -1)
    if boxes:
        shares[shape] = np.argmin([box.outside(points).max(axis=1) for box in boxes], axis=0)
    return [shares == index for index in range(len(boxes))]


def is_certain(box: Rectangle, tiles: list[Rectangle], own: Array, shape: Array) -> bool:
    """Whether one of the `tiles`, with its `own` share of the shape, must be one whole brick."""
    others = [other for other in tiles if other is not box]
    if not own.any() or any(_joined(box, other) for other in others):
        return False
    if not others and _staggered(box, own):
        return False
    return _fits(box, own, shape) and not _continues(box, shape)


def _joined(first: Rectangle, second: Rectangle) -> bool:
    """Whether they overlap or lie side against side, so that no outline says where one ends."""
    turn = (first.angle - second.angle + np.pi / 4) % (np.pi / 2) - np.pi / 4
    margin = 2.0 if abs(turn) < 2 * PARALLEL else -1.0
    first_hull = shapely.multipoints(first.moved(np.full(4, margin)).corners).convex_hull
    second_hull = shapely.multipoints(second.moved(np.full(4, margin)).corners).convex_hull
    return bool(first_hull.intersection(second_hull).area > JOINED_AREA)


def _fits(box: Rectangle, own: Array, shape: Array) -> bool:
    """Whether the rectangle holds its share of the shape, and nothing but the shape."""
    outer = masks.rasterised(shape.shape, box.moved(np.full(4, STEP)).corners)
    inner = masks.rasterised(shape.shape, box.moved(np.full(4, -STEP)).corners)
    return not masks.eroded((own & ~outer) | (inner & ~shape), 1).any()


def _continues(box: Rectangle, shape: Array) -> bool:
    """Whether the colour goes on past the whole of one side, which may then be no side at all."""
    for side in np.eye(4):
        corners = box.moved(STEP * (2 * side - 1)).corners
        index = side.argmax()
        x, y = np.rint(np.linspace(corners[index - 1], corners[index], 10)).astype(int).T
        if shape[y.clip(0, shape.shape[0] - 1), x.clip(0, shape.shape[1] - 1)].all():
            return True
    return False


def _staggered(box: Rectangle, shape: Array) -> bool:
    """Whether two opposite sides each have a step: two bricks, just out of line, and not one."""
    beyond = box.outside(outline_of(shape))
    sides, errors = beyond.argmax(axis=1), beyond.max(axis=1)
    steps = np.zeros(4)
    for side in np.unique(sides):
        steps[side] = np.ptp(np.percentile(errors[sides == side], (25, 75)))
    return bool(np.minimum(steps[:2], steps[2:]).max() > STEP)


def _shown(box: Rectangle, outline: Array) -> float:
    """The share of the rectangle's sides that the outline runs along."""
    on_sides = np.count_nonzero(np.abs(box.outside(outline).max(axis=1)) < 1.2)
    return float(min(1, on_sides / (2 * box.size.sum() * np.abs(box.axes[0]).sum())))


def _directions(shape: Array, narrowest: float) -> list[float]:
    """Those of the outline's longest straight stretches."""
    polygons = [cv2.approxPolyDP(each, 1.5, True)[:, 0] for each in masks.contours(shape)]
    sides = [side for each in polygons for side in each - np.roll(each, 1, axis=0)]
    angles: list[float] = []
    for x, y in sorted(sides, key=lambda side: -np.hypot(*side))[:6]:
        angle = np.arctan2(y, x)
        new = all(abs(np.sin(2 * (angle - other))) > PARALLEL for other in angles)
        if new and np.hypot(x, y) > narrowest / 2:
            angles.append(angle)
    return angles


def _inscribed(shape: Array, angle: float) -> Rectangle:
    """The biggest rectangle at `angle` inside the shape."""
    axes = about_z(angle)[:2, :2]
    local = np.vstack(masks.contours(shape)) @ axes
    low, extent = local.min(axis=0) - 1, np.ptp(local, axis=0).astype(int) + 3
    turned = cv2.warpAffine(
        masks.dilated(shape, 1).view(np.uint8),
        np.column_stack([axes, axes @ low]),
        extent.tolist(),
        flags=cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP,
    )
    # `widths` is the run of pixels that ends at each one, in all of `height` rows from it down.
    columns = np.arange(turned.shape[1])
    widths = columns - np.maximum.accumulate(np.where(turned, -1, columns), axis=1)
    best, height = (0, 0, 0, 0, 0), 1
    while widths.size and widths.any():
        top, right = divmod(int(widths.argmax()), widths.shape[1])
        best = max(best, (widths[top, right] * height, widths[top, right], height, right, top))
        widths, height = np.minimum(widths[:-1], widths[1:]), height + 1
    _, width, height, right, top = best
    centre = axes @ (low + np.array([right - (width - 1) / 2, top + (height - 1) / 2]))
    return Rectangle(centre, np.array([width, height]) - 1.0, angle)

"""Fit a block and its shadow to the picture of an object that has the table's colour.

No single pixel says whether it is top, side, shadow or table. But each of those is even in
colour, so the right block is the one that leaves the least squared error within them.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.vision import masks
from lego_sorter.vision.perspective import Perspective
from lego_sorter.vision.rectangles import NORMALS, Rectangle

TABLE, SHADOW, FIRST_SIDE, TOP, STUDS = 0, 1, 2, 6, 7  # what a pixel shows
STUD_MARGIN = 3.0  # pixels from a top's edge to its nearest stud
SHADOW_DIRECTIONS = 8  # tried at the start
SHADOW_LENGTHS = (0.4, 0.8)  # likewise, in heights of the object
LONGEST_SHADOW = 2.0  # heights
PALEST_SHADOW = 0.95  # of the table's level
NARROWEST = 10.0  # pixels: two thirds of a 1x1
ROUGH, FINE = (4.0, 2.0), (1.0, 0.5)  # steps, in pixels
SUBPIXEL_BITS = 4
# A move changes the four sides, the turn, and the shadow. The last four keep a shadow's far edge.
_AXES = np.vstack([np.eye(7), np.hstack([np.eye(4), np.zeros((4, 1)), -NORMALS])])
MOVES = np.vstack([_AXES, -_AXES])
_PARTS = np.arange(STUDS + 1, dtype=np.uint8)[:, None]


@dataclass(frozen=True, eq=False)
class Block:
    base: Rectangle
    shadow: Array  # from a corner to the shadow of the corner above it, along the base's axes

    def moved(self, move: Array) -> "Block":
        turn = 2 * move[4] / self.base.size.max()
        return Block(self.base.moved(move[:4], turn), self.shadow + move[5:])

    def drawn(self, shape: tuple[int, ...], view: Perspective) -> Array:
        """What each pixel would show."""
        base, parts = self.base, np.zeros(shape[:2], np.uint8)
        low = base.corners
        high = view.raised(low)
        cast = np.vstack([low, low + base.axes @ self.shadow]).astype(np.float32)
        _fill(parts, cv2.convexHull(cast), SHADOW)
        for side in np.flatnonzero(base.outside(view.nadir) > 0).tolist():
            face = np.array([low[side - 1], low[side], high[side], high[side - 1]])
            _fill(parts, face, FIRST_SIDE + side)
        _fill(parts, high, TOP)
        inner = Rectangle(base.centre, base.size - 2 * STUD_MARGIN, base.angle)
        _fill(parts, view.raised(inner.corners), STUDS)
        return parts


class Evidence:
    """The `usable` pixels around one object, against which a block is scored."""

    def __init__(self, image: Array, table: Array, usable: Array, view: Perspective) -> None:
        self.view, self.shade = view, image.sum(axis=2) / (table.sum(axis=2) + 1)
        self._usable = np.flatnonzero(usable)
        change = (image - table)[usable] / (table[usable].mean() + 1)
        # Studs are no misfit on a top. They are all that shows of one in the table's own colour.
        marks = stud_marks(image)[usable] / (table[usable].mean() + 1)
        self._columns = np.column_stack([change, np.ones(len(change)), 6 * marks**2])
        self._columns = self._columns.astype(np.float32)
        self.total = float(np.square(change).sum())

    def explained(self, block: Block) -> float:
        """The squared error that the block takes away from a picture of bare table."""
        if block.base.size.min() < NARROWEST:
            return -np.inf
        if np.hypot(*block.shadow) > LONGEST_SHADOW * self.view.height:
            return -np.inf
        parts = block.drawn(self.shade.shape, self.view).take(self._usable)
        sums = (parts == _PARTS).astype(np.float32) @ self._columns
        sums[TOP] += sums[STUDS]
        gains = np.square(sums[:, :3]).sum(axis=1) / (sums[:, 3] + 1)
        shaded = sums[SHADOW, :3].mean() < (PALEST_SHADOW - 1) * sums[SHADOW, 3]
        return float(gains[FIRST_SIDE:STUDS].sum() + shaded * gains[SHADOW] + sums[STUDS, 4])


def stud_marks(image: Array) -> Array:
    """By how many levels each pixel is darker than the surface on both sides of it."""
    level = cv2.GaussianBlur(image.mean(axis=2), (3, 3), 0)
    return cv2.morphologyEx(level, cv2.MORPH_BLACKHAT, masks.disc(2))


def fit_block(evidence: Evidence, blob: Array, shadowed: bool) -> Block:
    """The best block for the mask `blob`, which takes in its shadow too if `shadowed`."""
    view = evidence.view
    box = _aligned(np.vstack(masks.contours(blob)), _direction(evidence.shade, blob))
    # How far each side of the top lies outside that of the base; inside, where it faces the lens.
    lean = -box.outside(view.nadir) * (1 - 1 / view.spread)
    starts = []
    for angle in np.linspace(0, 2 * np.pi, SHADOW_DIRECTIONS, endpoint=False):
        for length in SHADOW_LENGTHS:
            shadow = length * view.height * np.array([np.cos(angle), np.sin(angle)])
            outermost = np.maximum(np.maximum(lean, 0), NORMALS @ shadow * shadowed)
            starts.append(Block(box.moved(-outermost), shadow))
            if not shadowed:
                starts.append(Block(box.moved(-lean), shadow))
    best = sorted(starts, key=evidence.explained)[-3 if shadowed else -1 :]
    rough = max((_climb(evidence, start, ROUGH) for start in best), key=evidence.explained)
    fine = _climb(evidence, rough, FINE)
    # A filled polygon takes in every pixel that its edge crosses.
    return fine.moved(np.array([0.4, 0.4, 0.4, 0.4, 0, 0, 0]))


def _climb(evidence: Evidence, block: Block, steps: tuple[float, ...]) -> Block:
    most = evidence.explained(block)
    for step in steps:
        before = -np.inf
        while most > before + 0.002 * evidence.total:
            before = most
            for move in MOVES * step:
                while (explained := evidence.explained(trial := block.moved(move))) > most:
                    block, most = trial, explained
    return block


def _direction(shade: Array, blob: Array) -> float:
    """The angle that most edges run along or across."""
    smooth = cv2.GaussianBlur(shade, (0, 0), 1.2)
    slopes = cv2.Scharr(smooth, -1, 1, 0) + 1j * cv2.Scharr(smooth, -1, 0, 1)
    slopes = slopes[masks.grown(blob, 2)]
    return float(np.angle(np.sum(np.abs(slopes) ** 2 * np.exp(4j * np.angle(slopes)))) / 4)


def _aligned(points: Array, angle: float) -> Rectangle:
    axes = Rectangle(np.zeros(2), np.zeros(2), angle).axes
    low, high = (points @ axes).min(axis=0), (points @ axes).max(axis=0)
    return Rectangle(axes @ (low + high) / 2, high - low, angle)


def _fill(parts: Array, polygon: Array, part: int) -> None:
    corners = (polygon * 2**SUBPIXEL_BITS).astype(np.int32)
    cv2.fillConvexPoly(parts, corners, part, cv2.LINE_8, SUBPIXEL_BITS)

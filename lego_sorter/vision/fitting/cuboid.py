"""Fit a cuboid and its shadow to an object of the table's colour, in a patch's pixels.

No single pixel says whether it is top, side, shadow or table. But each of those is even in colour,
so the best cuboid is the one that leaves the least squared residual within them.
"""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.vision import masks
from lego_sorter.vision.appearance.studs import stud_marks
from lego_sorter.vision.fitting.rectangles import NORMALS, Rectangle
from lego_sorter.vision.segmentation.patch import Patch
from lego_sorter.vision.segmentation.perspective import Perspective

TABLE, SHADOW, FIRST_SIDE, TOP, STUDS = 0, 1, 2, 6, 7  # what a pixel shows
STUD_MARGIN = 3.0  # pixels from a top's edge to its nearest stud
SHADOW_DIRECTIONS = 8  # tried at the start
SHADOW_LENGTHS = (0.4, 0.8)  # likewise, in heights of the object
LONGEST_SHADOW = 2.0  # heights
FAINTEST_SHADOW = 0.05  # of the table's level
NARROWEST = 10.0  # pixels: two thirds of a 1x1
ROUGH, FINE = (7.0, 3.5), (2.0, 1.0, 0.5)  # steps, in pixels
TIE = 0.99  # what could as well be top as side or shadow is top
STUD_WEIGHT = 15.0  # their marks are thin and faint, and must outweigh an edge that is not there
SUBPIXEL_BITS = 4
FILL_BIAS = 0.4  # pixels: a filled polygon takes in every pixel that its edge crosses
# A move changes the four sides, the turn, and the shadow: one of them, or a side while its
# shadow's far edge stays, or two sides so that the cuboid slides.
_SLIDES = np.hstack([NORMALS.T, np.zeros((2, 3))])
_AXES = np.vstack([np.eye(7), np.hstack([np.eye(4), np.zeros((4, 1)), -NORMALS]), _SLIDES])
MOVES = np.vstack([_AXES, -_AXES])
_PARTS = np.arange(STUDS + 1, dtype=np.uint8)[:, None]


@dataclass(frozen=True, eq=False)
class Shadow:
    offset: Array  # from a corner to the shadow of the corner above it, in the orthophoto's axes
    depth: float  # the share of the table's level that it takes away


@dataclass(frozen=True, eq=False)
class Cuboid:
    base: Rectangle
    shadow: Array  # from a corner to the shadow of the corner above it, along the base's axes
    depth: float = FAINTEST_SHADOW  # of the shadow, at least

    def moved(self, move: Array) -> "Cuboid":
        turn = 2 * move[4] / self.base.size.max()
        return Cuboid(self.base.moved(move[:4], turn), self.shadow + move[5:], self.depth)

    def rendered(self, shape: tuple[int, ...], perspective: Perspective) -> Array:
        """Render a label image of this `shape`: TABLE, SHADOW, a side face, TOP or STUDS."""
        base, parts = self.base, np.zeros(shape[:2], np.uint8)
        low = base.corners
        high = perspective.raised(low)
        cast = np.vstack([low, low + base.axes @ self.shadow]).astype(np.float32)
        _fill(parts, cv2.convexHull(cast), SHADOW)
        for side in np.flatnonzero(base.outside(perspective.nadir) > 0).tolist():
            face = np.array([low[side - 1], low[side], high[side], high[side - 1]])
            _fill(parts, face, FIRST_SIDE + side)
        _fill(parts, high, TOP)
        inner = Rectangle(base.centre, base.size - 2 * STUD_MARGIN, base.angle)
        _fill(parts, perspective.raised(inner.corners), STUDS)
        return parts


class Evidence:
    """The `usable` pixels around one object, against which a cuboid is scored."""

    def __init__(self, image: Array, table: Array, usable: Array, perspective: Perspective) -> None:
        self.perspective, self.shade = perspective, image.sum(axis=2) / (table.sum(axis=2) + 1)
        self._usable = np.flatnonzero(usable)
        change = (image - table)[usable] / (table[usable].mean() + 1)
        # Studs are no residual on a top. They are all that shows of one in the table's own colour.
        marks = stud_marks(image)
        self.studded = marks > 0
        if marks.any():
            self.studded = marks > 0.4 * np.percentile(marks[marks > 0], 90)
        marks = marks[usable] / (table[usable].mean() + 1)
        self._columns = np.column_stack([change, np.ones(len(change)), STUD_WEIGHT * marks**2])
        self._columns = self._columns.astype(np.float32)
        self.total = float(np.square(change).sum())

    @classmethod
    def around(cls, patch: Patch, blob: Array, others: Array) -> Self:
        """The pixels of the mask `blob`, its shadow and the table nearby, less the `others`."""
        near = masks.distance_to(masks.hull(blob)) < 4 + patch.perspective.height
        usable = blob | (near & ~masks.dilated(others, 2))
        return cls(patch.image, patch.table, usable, patch.perspective)

    def explained(self, cuboid: Cuboid) -> float:
        """By how much the cuboid lowers the squared residual, against a model of bare table."""
        if cuboid.base.size.min() < NARROWEST:
            return -np.inf
        if np.hypot(*cuboid.shadow) > LONGEST_SHADOW * self.perspective.height:
            return -np.inf
        sums = self.sums(cuboid)
        sums[TOP] += sums[STUDS]
        totals, counts = sums[SHADOW:STUDS, :3], sums[SHADOW:STUDS, 3:4]
        means = totals / (counts + 1)
        # A shadow that should be there and is not counts against the cuboid.
        means[0] -= max(means[0].sum() / 3 + cuboid.depth, 0)
        gains = (means * (2 * totals - counts * means)).sum(axis=1)
        return float(TIE * gains[:-1].sum() + gains[-1] + sums[STUDS, 4])

    def sums(self, cuboid: Cuboid) -> Array:
        """For each part: its change from the table in three channels, its size, and its marks."""
        parts = cuboid.rendered(self.shade.shape, self.perspective).take(self._usable)
        return (parts == _PARTS).astype(np.float32) @ self._columns


def fit_cuboid(
    evidence: Evidence, blob: Array, shadowed: bool, shadow: Shadow | None = None
) -> Cuboid:
    """The best cuboid for the mask `blob`, which takes in its shadow too if `shadowed`.

    `shadow` is that of the other objects, if it is known.
    """
    perspective, angle = evidence.perspective, _direction(evidence.shade, blob)
    box = _aligned(np.vstack(masks.contours(blob)), angle)
    # How far each side of the top lies outside that of the base; inside, where it faces the lens.
    lean = -box.outside(perspective.nadir) * (1 - 1 / perspective.spread)
    bases = [box.moved(-np.maximum(lean, 0) if shadowed else -lean)]
    if shadowed and (studs := evidence.studded & masks.dilated(blob, 2)).any():
        top = _aligned(np.argwhere(studs)[:, ::-1], angle)
        bases.append(top.moved(STUD_MARGIN + 1 - lean))
    depth = FAINTEST_SHADOW if shadow is None else 0.7 * shadow.depth
    options = []
    guesses = _guesses(perspective) if shadow is None else [shadow.offset @ box.axes]
    for guess in guesses:
        outermost = np.maximum(lean, 0)
        if shadowed:
            outermost = np.maximum(outermost, NORMALS @ guess)
        starts = [box.moved(-outermost), *bases]
        if shadow is not None:  # all that shows may be the shadow
            starts.append(box.moved(np.maximum(-NORMALS @ guess, 0) * 1.5 - outermost))
        options.append([Cuboid(base, guess, depth) for base in starts])
    best = [max(starts, key=evidence.explained) for starts in zip(*options, strict=True)]
    moves = MOVES if shadow is None else MOVES[~MOVES[:, 5:].any(axis=1)]
    rough = max(
        (_hill_climb(evidence, start, ROUGH, moves) for start in best), key=evidence.explained
    )
    fine = _hill_climb(evidence, rough, FINE, moves)
    return fine.moved(np.array([*[FILL_BIAS] * 4, 0, 0, 0]))


def fit_shadow(evidence: Evidence, base: Rectangle) -> Shadow:
    """The shadow of a cuboid whose base is known."""
    start = max(
        (Cuboid(base, guess) for guess in _guesses(evidence.perspective)), key=evidence.explained
    )
    moves = MOVES[~MOVES[:, :5].any(axis=1)]
    cuboid = _hill_climb(evidence, start, ROUGH + FINE, moves)
    *change, count, _ = evidence.sums(cuboid)[SHADOW]
    return Shadow(base.axes @ cuboid.shadow, float(-np.mean(change) / (count + 1)))


def _guesses(perspective: Perspective) -> list[Array]:
    angles = np.linspace(0, 2 * np.pi, SHADOW_DIRECTIONS, endpoint=False)
    directions = np.column_stack([np.cos(angles), np.sin(angles)])
    return [length * perspective.height * each for each in directions for length in SHADOW_LENGTHS]


def _hill_climb(
    evidence: Evidence, cuboid: Cuboid, steps: tuple[float, ...], moves: Array
) -> Cuboid:
    """Hill-climb: apply each of the `moves` while the score rises, at each step size in turn."""
    most = evidence.explained(cuboid)
    for step in steps:
        before = -np.inf
        while most > before + 0.002 * evidence.total:
            before = most
            for move in moves * step:
                while (explained := evidence.explained(trial := cuboid.moved(move))) > most:
                    cuboid, most = trial, explained
    return cuboid


def _direction(shade: Array, blob: Array) -> float:
    """The dominant edge orientation around the blob, in radians, modulo a quarter turn."""
    smooth = cv2.GaussianBlur(shade, (0, 0), 1.2)
    slopes = cv2.Scharr(smooth, -1, 1, 0) + 1j * cv2.Scharr(smooth, -1, 0, 1)
    slopes = slopes[masks.dilated(blob, 2)]
    return float(np.angle(np.sum(np.abs(slopes) ** 2 * np.exp(4j * np.angle(slopes)))) / 4)


def _aligned(points: Array, angle: float) -> Rectangle:
    axes = Rectangle(np.zeros(2), np.zeros(2), angle).axes
    low, high = (points @ axes).min(axis=0), (points @ axes).max(axis=0)
    return Rectangle(axes @ (low + high) / 2, high - low, angle)


def _fill(parts: Array, polygon: Array, part: int) -> None:
    corners = (polygon * 2**SUBPIXEL_BITS).astype(np.int32)
    cv2.fillConvexPoly(parts, corners, part, cv2.LINE_8, SUBPIXEL_BITS)

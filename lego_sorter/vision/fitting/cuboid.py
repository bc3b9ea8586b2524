"""Fit a cuboid to an object whose hue is the table's, by its straight edges, in a patch's pixels.

Nothing is assumed of the light. The top face is the rectangle that has edges along its sides and
none across it, and that holds the most evidence of an object. Shadows have straight edges too, but
lack that evidence.
"""

from dataclasses import dataclass
from itertools import combinations

import cv2
import numpy as np

from lego_sorter.cell.geometry import Array, about_z
from lego_sorter.vision import masks
from lego_sorter.vision.fitting.rectangles import Rectangle
from lego_sorter.vision.segmentation.background import BLACK_OFFSET, level_of
from lego_sorter.vision.segmentation.perspective import Perspective

NARROWEST = 12  # pixels: three quarters of a 1x1
# Pixels for which an edge must run on: one between two faces, and a thin line, which could
# otherwise be the rims of a row of studs.
STRAIGHT, STRAIGHT_LINE = 9, 21
ON_STUD = 0.09  # the gain of a pixel beside a stud's rim
PLAIN_EDGE = 0.045  # the step, as a share of the level, from which an edge counts in full
MISSING_EDGE = 0.3  # the cost of a pixel of outline with no edge; one with an edge gains the rest
CROSSING = 0.6  # the cost of a pixel of edge across the top, which may be the rims of studs
BOLD_CROSSING, BOLD_EDGE = 2.0, 0.2  # and more for a step of this share, as to a side or a shadow
FOOT = 0.9  # the gain of a pixel of edge where a side face meets the table
RIM = 3  # pixels inside the outline that are still its own blur
START_LINES = 6  # the strongest edges each way, between pairs of which the search starts


@dataclass(frozen=True, eq=False)
class Studs:
    """What is known of an object's studs."""

    pitch: float  # pixels, on its top
    whole: float  # the gain of a pixel of side, if the length is of whole studs
    marks: Array  # a mask of thin dark lines, of which the curved ones are studs
    scale: int  # of their size: 2 for Duplo


@dataclass(frozen=True, eq=False)
class TopFace:
    rectangle: Rectangle
    outlined: float  # the share of its outline that has an edge
    score: float


def fit_top(
    image: Array, evidence: Array, seed: Array, perspective: Perspective, studs: Studs
) -> TopFace | None:
    """The best top face near the mask `seed`.

    `evidence` is what each pixel gains or costs as part of it, in pixels of edge.
    """
    level = np.log(level_of(image) + BLACK_OFFSET)
    top = _search(level, evidence, seed, _direction(level, seed), perspective, studs)
    if top is None:
        return None
    # The object's own edges give a truer direction than all that lies near the seed.
    outline = masks.rim(masks.rasterised(seed.shape, top.rectangle.corners))
    angle = _direction(level, outline, reach=2)
    if abs(np.sin(2 * (angle - top.rectangle.angle))) < 0.02:
        return top
    again = _search(level, evidence, seed, angle, perspective, studs)
    return again if again and again.score > top.score else top


@dataclass(frozen=True, eq=False)
class _Axis:
    """Running sums over the rows of an aligned window, for placing the left and right sides."""

    edges: Array  # (rows + 1, columns): of edges that run down the columns
    feet: tuple[Array, Array]  # of the gain of the foot of a left, or of a right, side face
    inside: Array  # of the cost of edges across the top
    evidence: Array
    across: Array  # (rows, columns), not summed: the gain of the other two sides' pixels
    lengths: Array  # (columns, columns): the gain, for each row, of sides at these two columns

    def side_score(self, left: int, right: int, top: int, bottom: int) -> float:
        """What the left and right sides gain beyond their own edges."""
        feet = (
            each[bottom, x] - each[top, x] for each, x in zip(self.feet, (left, right), strict=True)
        )
        return float(sum(feet) + (bottom - top) * self.lengths[left, right])

    def score(self, left: int, right: int, top: int, bottom: int) -> float:
        begin, end = self._ends(top, bottom)
        return float(begin[left] + end[right] + (bottom - top) * self.lengths[left, right])

    def best_sides(self, top: int, bottom: int) -> tuple[int, int]:
        begin, end = self._ends(top, bottom)
        scores = begin[:, None] + end + (bottom - top) * self.lengths
        return divmod(int(scores.argmax()), len(end))

    def _ends(self, top: int, bottom: int) -> tuple[Array, Array]:
        """For each column, its share of the score as the left side, and as the right."""
        plain = self.edges[bottom] - self.edges[top] - MISSING_EDGE * (bottom - top)
        left, right = (plain + each[bottom] - each[top] for each in self.feet)
        along = self.across[top] + self.across[bottom] + self.evidence[bottom] - self.evidence[top]
        along = np.cumsum(along)
        crossing = np.cumsum(self.inside[bottom - RIM + 1] - self.inside[top + RIM])
        return left - along + np.roll(crossing, 1 - RIM), right + along - np.roll(crossing, RIM)


def _search(
    level: Array,
    evidence: Array,
    seed: Array,
    angle: float,
    perspective: Perspective,
    studs: Studs,
) -> TopFace | None:
    """Turn the window to `angle`, and place two sides at a time, from several starts."""
    axes = about_z(angle)[:2, :2]
    height, width = level.shape
    corners = np.array([[0, 0], [width, 0], [0, height], [width, height]]) @ axes
    low = corners.min(axis=0)
    matrix, size = np.column_stack([axes, axes @ low]), np.ptp(corners, axis=0).astype(int).tolist()
    if min(size) <= 2 * NARROWEST:
        return None
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    level = cv2.warpAffine(level, matrix, size, None, flags, cv2.BORDER_REPLICATE)
    evidence = cv2.warpAffine(evidence, matrix, size, None, flags, cv2.BORDER_CONSTANT, -1)
    seed = cv2.warpAffine(seed.view(np.uint8), matrix, size, None, flags).view(bool)
    nadir = perspective.nadir @ axes - low
    faces = cv2.morphologyEx(level, cv2.MORPH_CLOSE, masks.disc(3 * studs.scale))
    faces = cv2.morphologyEx(faces, cv2.MORPH_OPEN, masks.disc(2))  # highlights on studs
    steps = (
        _straight_steps(level, faces, studs.scale),
        _straight_steps(level.T.copy(), faces.T.copy(), studs.scale),
    )
    down, across = (_ridges(each) for each in steps)
    marks = cv2.warpAffine(studs.marks.view(np.uint8), matrix, size, None, flags).view(bool)
    rims = masks.without_specks(marks & ~masks.dilated(np.maximum(down, across.T) > 0.5, 2), 4)
    evidence += ON_STUD * masks.dilated(masks.closed(rims, 6 * studs.scale), 2)
    lean = 1 - 1 / perspective.spread
    crossing = (
        down * (CROSSING + BOLD_CROSSING * np.minimum(steps[0] / BOLD_EDGE, 1))
        + (across * (CROSSING + BOLD_CROSSING * np.minimum(steps[1] / BOLD_EDGE, 1))).T
    ) / 2
    by_x = _axis(down, across.T, crossing, evidence, nadir[0], lean, studs)
    by_y = _axis(across, down.T, crossing.T, evidence.T, nadir[1], lean, studs)

    starts = {by_x.best_sides(*rows) for rows in _starts(across, seed.T)} | {*_starts(down, seed)}
    starts = {by_y.best_sides(*columns) for columns in starts}
    found = {_alternate(by_x, by_y, *rows) for rows in starts}
    found = {each for each in found if seed[each[3] : each[4], each[1] : each[2]].any()}
    if not found:
        return None
    score, left, right, top, bottom = max(found)
    support = (by_x.edges[bottom] - by_x.edges[top])[[left, right]].sum()
    support += (by_y.edges[right] - by_y.edges[left])[[top, bottom]].sum()
    xs = [_peak(steps[0][top:bottom], x) for x in (left, right)]
    ys = [_peak(steps[1][left:right], y) for y in (top, bottom)]
    centre = axes @ (low + np.array([np.mean(xs), np.mean(ys)]))
    rectangle = Rectangle(centre, np.array([xs[1] - xs[0], ys[1] - ys[0]]), angle)
    return TopFace(rectangle, float(support / (2 * (right - left + bottom - top))), score)


def _alternate(by_x: _Axis, by_y: _Axis, top: int, bottom: int) -> tuple[float, int, int, int, int]:
    """The score, and the left, right, top and bottom that two rows lead to."""
    top, bottom = by_y.best_sides(*by_x.best_sides(top, bottom))
    left, right = by_x.best_sides(top, bottom)
    score = by_x.score(left, right, top, bottom) + by_y.side_score(top, bottom, left, right)
    return score, left, right, top, bottom


def _axis(
    down: Array,
    across: Array,
    crossing: Array,
    evidence: Array,
    nadir: float,
    lean: float,
    studs: Studs,
) -> _Axis:
    columns = np.arange(down.shape[1])
    edges = _summed(down)
    # A side face shows on the nadir's side, and its foot is only roughly where the height says.
    feet = np.rint(columns + (nadir - columns) * lean).astype(int).clip(0, columns[-1])
    foot = FOOT * _summed(cv2.dilate(down, np.ones((1, 3), np.uint8)))[:, feet]
    sides = foot * (feet < columns - RIM), foot * (feet > columns + RIM)
    inside = _summed(crossing)
    off = np.abs(columns + 0.5 - studs.pitch * np.rint(columns / studs.pitch))
    gains = np.float32(studs.whole) * np.clip(2 - off, 0, 1, dtype=np.float32)
    gains[:NARROWEST] = -1e6
    lengths = gains[np.maximum(columns - columns[:, None], 0)]
    return _Axis(edges, sides, inside, _summed(evidence), across - MISSING_EDGE, lengths)


def _summed(values: Array) -> Array:
    return np.vstack([np.zeros_like(values[:1]), np.cumsum(values, axis=0)])


def _straight_steps(level: Array, faces: Array, scale: int) -> Array:
    """The size of the step across each pixel, where it runs straight down the column.

    `faces` is the image with no thin lines.
    """
    across, along = np.array([-1, -2, 0, 2, 1], np.float32) / 3, np.full(3, 1 / 3, np.float32)
    straight = np.zeros_like(level)
    for image, length in ((faces, STRAIGHT), (level, STRAIGHT_LINE)):
        steps, line = (
            cv2.sepFilter2D(image, -1, across, along),
            np.ones((length * scale | 1, 1), np.uint8),
        )
        for signed in (steps, -steps):
            np.maximum(straight, cv2.morphologyEx(signed, cv2.MORPH_OPEN, line), out=straight)
    return straight


def _ridges(steps: Array) -> Array:
    """Edges from 0 to 1, thinned to the two pixels nearest to each."""
    crest = steps / (cv2.dilate(steps, np.ones((1, 5), np.uint8)) + 1e-6)
    return np.minimum(steps / PLAIN_EDGE, 1) * np.clip(4 * crest - 3, 0, 1)


def _starts(edges: Array, seed: Array) -> list[tuple[int, int]]:
    """Pairs of columns: the seed's own ends, and the strongest edges beside it."""
    rows, columns = np.flatnonzero(seed.any(axis=1)), np.flatnonzero(seed.any(axis=0))
    if not len(rows):
        return []
    strength = edges[rows].sum(axis=0)
    strength *= strength >= cv2.dilate(strength[None], np.ones((1, 5), np.uint8))[0]
    lines = {*np.argsort(-strength)[:START_LINES].tolist(), int(columns[0]), int(columns[-1])}
    pairs = combinations(sorted(lines), 2)
    return [(a, b) for a, b in pairs if b - a >= NARROWEST and seed[:, a:b].any()]


def _peak(steps: Array, column: int) -> float:
    """Where between the pixels an edge lies that was found at `column`."""
    first = max(column - 1, 0)
    profile = steps[:, first : column + 2].mean(axis=0) ** 2 + 1e-5
    return float(first + np.average(np.arange(len(profile)), weights=profile))


def _direction(level: Array, near: Array, reach: int = 6) -> float:
    """The commonest direction of the edges near a mask, in radians, modulo a quarter turn."""
    smooth = cv2.GaussianBlur(level, (0, 0), 1.3)
    where = masks.dilated(near, reach)
    slopes = cv2.Scharr(smooth, -1, 1, 0)[where] + 1j * cv2.Scharr(smooth, -1, 0, 1)[where]
    weights, turns = np.abs(slopes) ** 1.5, np.exp(4j * np.angle(slopes))
    mean = np.sum(weights * turns)
    for _ in range(4):  # mean shift, away from the slanted edges of side faces and shadows
        closeness = np.exp(4 * (turns * np.conj(mean)).real / (abs(mean) + 1e-12))
        mean = np.sum(weights * closeness * turns)
    return float(np.angle(mean) / 4)

"""Match a silhouette's edges between two views, along the baseline. Lengths are in pixels."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lego_sorter.cell.geometry import Array
from lego_sorter.vision import masks

BLUR = 0.8  # quiets noise, and still parts a brick's top edge from its base
HALF = 2  # of the run of gradients that is compared, on either side of an edge
RIM = 3  # by which a silhouette may miss the true outline
BELOW = 4  # disparities below zero that are tried, for an error of registration
MOST_EDGES = 500
STRONG = 3.0  # times the bare table's gradient, for an edge
STEEP = 0.4  # the least cosine between an edge's normal and the baseline
ALIKE = 0.7  # the similarity of a match


@dataclass(frozen=True, eq=False)
class Matches:
    """Edge points of the main view, and how like each is to the side view at each disparity."""

    points: Array  # (n, 2), in the orthophoto
    normals: Array  # (n, 2), unit vectors; outward on the rim
    on_rim: Array  # (n,)
    strength: Array  # (n,), in the bare table's gradients
    similarity: Array  # (n, disparities), from -1 to 1; the first column is for -BELOW

    @classmethod
    def of(
        cls, views: tuple[Array, Array], outline: Array, direction: Array, reach: int, noise: float
    ) -> Self:
        """Match the edges within `outline` (n, 2), which move up to `reach` along `direction`.

        `noise` is the bare table's gradient, as `gradients` measures it.
        """
        turn = np.array([direction, [-direction[1], direction[0]]]).T
        local = outline @ turn
        margin = RIM + HALF + BELOW + 3
        corner = np.floor(local.min(axis=0)) - margin
        width, height = (np.ceil(local.max(axis=0)) + margin - corner).astype(int).tolist()
        from_strip = np.column_stack([turn, turn @ corner])
        main = gradients(_strip(views[0], from_strip, (width, height)))
        side = gradients(_strip(views[1], from_strip, (width + reach, height)))
        inside = masks.rasterised((height, width), local - corner)
        depth = masks.distance_to(~inside) - masks.distance_to(inside)

        rows, columns = _edges(main, depth >= -RIM, STRONG * noise)
        at_edge = main[rows, columns]
        along, across = at_edge[:, :3], at_edge[:, 3:]
        normals = np.column_stack([(along * along).sum(axis=1), (along * across).sum(axis=1)])
        normals /= np.linalg.norm(normals, axis=1, keepdims=True)
        smooth = cv2.blur(depth, (5, 5))
        inward = np.column_stack([each[rows, columns] for each in np.gradient(smooth)[::-1]])
        normals[(normals * inward).sum(axis=1) > 0] *= -1
        return cls(
            points=(np.column_stack([columns, rows]) + corner) @ turn.T,
            normals=normals @ turn.T,
            on_rim=depth[rows, columns] <= RIM,
            strength=np.linalg.norm(along, axis=1) / noise,
            similarity=_similarity(main, side, rows, columns, reach),
        )

    @property
    def disparities(self) -> Array:
        return np.arange(self.similarity.shape[1]) - BELOW

    def best_within(self, lowest: float, highest: float) -> Array:
        """Each point's disparity at its best match in a range, to a fraction; NaN without one."""
        before, middle, after = (self.similarity[:, each] for each in np.s_[:-2, 1:-1, 2:])
        disparities = self.disparities[1:-1]
        peaks = (middle >= before) & (middle > after) & (middle > ALIKE)
        peaks &= (disparities >= np.floor(lowest)) & (disparities <= np.ceil(highest))
        best = np.arange(len(peaks)), np.where(peaks, middle, 0).argmax(axis=1)
        curvature = np.maximum(2 * middle[best] - before[best] - after[best], 1e-6)
        found = disparities[best[1]] + (after[best] - before[best]) / (2 * curvature)
        return np.where(peaks[best], found, np.nan)


def gradients(image: Array) -> Array:
    """Of an RGB image: the three channels' slopes along x, then along y."""
    smooth = cv2.GaussianBlur(image.astype(np.float32), (5, 5), BLUR)
    slopes = [cv2.Sobel(smooth, -1, *order, scale=1 / 8) for order in ((1, 0), (0, 1))]
    return np.concatenate(slopes, axis=2)


def _strip(image: Array, from_strip: Array, size: tuple[int, int]) -> Array:
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(image, from_strip, size, None, flags, cv2.BORDER_REPLICATE)


def _edges(slopes: Array, where: Array, least: float) -> tuple[Array, Array]:
    """The rows and columns at which an edge that crosses the baseline is steepest."""
    along = np.einsum("rcs,rcs->rc", slopes[..., :3], slopes[..., :3])
    across = np.einsum("rcs,rcs->rc", slopes[..., 3:], slopes[..., 3:])
    crest = (along >= np.roll(along, 1, axis=1)) & (along > np.roll(along, -1, axis=1))
    steep = along > STEEP**2 * (along + across)
    rows, columns = np.nonzero(where & crest & steep & (along > least**2))
    every = len(rows) // MOST_EDGES + 1
    return rows[::every], columns[::every]


def _similarity(main: Array, side: Array, rows: Array, columns: Array, reach: int) -> Array:
    """Twice the product of two runs of gradients, over the sum of their squares."""
    taper = np.hanning(2 * HALF + 3)[1:-1].astype(np.float32)
    runs = main[rows[:, None], columns[:, None] + np.arange(-HALF, HALF + 1)]
    length = BELOW + reach + 2 * HALF + 1
    lines = sliding_window_view(side, length, axis=1)[rows, columns - BELOW - HALF]
    products = (runs * taper[:, None]) @ lines
    squares = np.einsum("nsd,nsd->nd", lines, lines)
    count = length - 2 * HALF
    shared = sum(products[:, at, at : at + count] for at in range(len(taper)))
    theirs = sum(weight * squares[:, at : at + count] for at, weight in enumerate(taper))
    ours = np.einsum("nws,nws,w->n", runs, runs, taper)
    return 2 * shared / (ours[:, None] + theirs)

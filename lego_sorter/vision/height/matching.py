"""Match a silhouette's edges between two views, along the baseline. Lengths are in pixels."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from typing_extensions import Self

from lego_sorter.cell.geometry import Array
from lego_sorter.vision import masks
from lego_sorter.vision.height.stereo_pair import StereoPair

HALF = 2  # of the run of gradients that is compared, on either side of an edge
RIM = 3  # by which a silhouette may miss the true outline
BELOW = 4  # disparities below zero that are tried, for an error of registration
MOST_EDGES = 500
STRONG = 3.0  # times the gradient of noise, for an edge
STEEP = 0.4  # the least cosine between an edge's normal and the baseline
HUE = 2.0  # times the gradient of noise, above which hue counts for more than brightness
ALIKE = 0.7  # the similarity of a match


@dataclass(frozen=True, eq=False)
class Matches:
    """Edge points of the main view, and how like each is to the side view at each disparity."""

    points: Array  # (n, 2), in the orthophoto
    normals: Array  # (n, 2), unit vectors; outward on the rim
    on_rim: Array  # (n,)
    strength: Array  # (n,), in gradients of noise
    similarity: Array  # (n, disparities), from -1 to 1; the first column is for -BELOW

    @classmethod
    def of(cls, pair: StereoPair, outline: Array, reach: int) -> Self:
        """Match the edges within `outline` (n, 2) at disparities up to `reach`."""
        direction = pair.direction
        turn = np.array([direction, [-direction[1], direction[0]]]).T
        local = outline @ turn
        margin = RIM + HALF + BELOW + 3
        corner = np.floor(local.min(axis=0)) - margin
        width, height = (np.ceil(local.max(axis=0)) + margin - corner).astype(int).tolist()
        from_strip = np.column_stack([turn, turn @ corner])
        main = pair.gradients(_strip(pair.main, from_strip, (width, height)))
        side = pair.gradients(_strip(pair.side, from_strip, (width + reach, height)))
        inside = masks.rasterised((height, width), local - corner)
        depth = masks.distance_to(~inside) - masks.distance_to(inside)

        rows, columns = _edges(main, depth >= -RIM, STRONG)
        return cls(
            points=(np.column_stack([columns, rows]) + corner) @ turn.T,
            normals=_normals(main, depth, rows, columns) @ turn.T,
            on_rim=depth[rows, columns] <= RIM,
            strength=np.linalg.norm(main[rows, columns, :3], axis=1),
            similarity=_similarity(main, side, rows, columns, reach),
        )

    @property
    def disparities(self) -> Array:
        return np.arange(self.similarity.shape[1]) - BELOW

    def beside(self, others: Array, direction: Array, distance: float) -> Array:
        """Which points have a stronger one of `others`, a mask, this near along `direction`."""
        along = self.points @ direction
        across = self.points @ (-direction[1], direction[0])
        near = np.abs(along[:, None] - along[others]) <= distance
        near &= np.abs(across[:, None] - across[others]) < 1.5
        return (near & (self.strength[:, None] < self.strength[others])).any(axis=1)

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


def _normals(slopes: Array, depth: Array, rows: Array, columns: Array) -> Array:
    """Unit vectors across the edges at these points, towards less `depth` in the silhouette."""
    around = sliding_window_view(slopes, (5, 5), (0, 1))[rows - 2, columns - 2]
    along, across = around[:, :3], around[:, 3:]
    normals = np.column_stack([(along * each).sum(axis=(1, 2, 3)) for each in (along, across)])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    inward = [each[rows, columns] for each in np.gradient(cv2.blur(depth, (5, 5)))[::-1]]
    return np.where((normals.T * inward).sum(axis=0)[:, None] > 0, -normals, normals)


def _similarity(main: Array, side: Array, rows: Array, columns: Array, reach: int) -> Array:
    """Twice the product of two runs of gradients, over the sum of their squares."""
    taper = np.hanning(2 * HALF + 3)[1:-1].astype(np.float32)
    runs = main[rows[:, None], columns[:, None] + np.arange(-HALF, HALF + 1)]
    length = BELOW + reach + 2 * HALF + 1
    lines = sliding_window_view(side, length, axis=1)[rows, columns - BELOW - HALF]
    # A thin shadow displaces an edge of brightness but not of hue, so hue leads where it shows.
    hue = np.linalg.norm(runs[:, HALF, 1:3], axis=1)
    weights = np.ones((len(runs), 6), np.float32)
    weights[:, ::3] = (HUE / np.maximum(hue, HUE))[:, None] ** 2
    weighted = runs * taper[:, None] * weights[:, None]
    products = weighted @ lines
    squares = (weights[:, None] @ lines**2)[:, 0]
    count = length - 2 * HALF
    shared = sum(products[:, at, at : at + count] for at in range(len(taper)))
    theirs = sum(weight * squares[:, at : at + count] for at, weight in enumerate(taper))
    ours = (weighted * runs).sum(axis=(1, 2))
    return 2 * shared / (ours[:, None] + theirs)

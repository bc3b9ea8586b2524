"""Sums over all pairs of points, a tile at a time, so that no n × n matrix ever exists.

Distance is symmetric, so only the tiles on and above the diagonal are computed, and each adds
to both its rows and its columns. Threads take a strip of tiles each. The strips are added up
in order, so the result does not depend on the number of threads.
"""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import numpy as np
from scipy.spatial.distance import cdist
from threadpoolctl import threadpool_limits

from lego_sorter.clustering.validation import Floats

# Points per side. Two float64 tiles then take 1 MB, a core's level-2 cache; smaller tiles
# spend their time waiting for the interpreter's lock.
TILE = 256

# Relative to the radius. On gridded data many pairs lie at exactly the radius, and rounding
# must not decide which of them are neighbours.
TIE = 1e-10

Result = TypeVar("Result")


def diameter(points: Floats, threads: int) -> float:
    """The largest distance between two points."""
    from_centre = np.linalg.norm(points - (points.min(axis=0) + points.max(axis=0)) / 2, axis=1)
    at_least = cdist(points[[from_centre.argmax()]], points).max()
    # By the triangle inequality, only points this far out can be further apart than that.
    rim = points[from_centre + from_centre.max() >= at_least * (1 - TIE)]

    def longest(start: int) -> float:
        rows = rim[start : start + TILE]
        firsts = range(start, len(rim), TILE)
        return max(cdist(rows, rim[first : first + TILE], "sqeuclidean").max() for first in firsts)

    return float(np.sqrt(max(_map_strips(longest, len(rim), threads))))


def neighbourhoods(points: Floats, radius: float, threads: int) -> tuple[Floats, Floats]:
    """For each point, how many others lie within `radius`, and the sum of their distances."""
    reach = radius * (1 + TIE)
    order, ends = _sweep(points, reach)
    points = points[order]

    def strip(start: int) -> Floats:
        rows, end = points[start : start + TILE], ends[start // TILE]
        sums = np.zeros((end - start, 2))
        for first in range(start, end, TILE):
            distances = cdist(rows, points[first : min(first + TILE, end)])
            near = distances <= reach
            distances *= near
            for column, tile in enumerate((near, distances)):
                sums[: len(rows), column] += tile.sum(axis=1)
                if first > start:
                    sums[first - start :][:TILE, column] += tile.sum(axis=0)
        return sums

    counts, distance_sums = _add_strips(strip, order, 2, threads).T
    return counts - 1, distance_sums


def attractions(
    points: Floats,
    radius: float,
    p: float,
    masses: Floats | None,
    likeness: Floats | None,
    threads: int,
) -> Floats:
    """For each i, the sum over j beyond `radius` of m_j r_ij d_ij^−p (x_j − x_i) / |x_j − x_i|₁.

    m is `masses`, and r_ij the smaller over the larger of two points' `likeness`; None makes
    either 1. d is in units of `radius`, so that no power of it overflows.
    """
    order, ends = _sweep(points, radius * (1 + TIE))
    points = (points[order] - points.mean(axis=0)) / radius
    alike = None if likeness is None else likeness[order]
    # Σ w (x_j − x_i) = Σ w x_j − x_i Σ w, and one product with [x, 1] gives both sums.
    sources = np.column_stack([points, np.ones(len(points))])
    if masses is not None:
        sources *= masses[order, None]

    def strip(start: int) -> Floats:
        rows = slice(start, start + TILE)
        sums = np.zeros_like(sources[start:])
        for first in range(start, len(points), TILE):
            columns = slice(first, first + TILE)
            tile = _pulls(points[rows], points[columns], p, first < ends[start // TILE])
            if alike is not None:
                tile *= _ratios(alike[rows], alike[columns])
            sums[:TILE] += tile @ sources[columns]
            if first > start:
                sums[first - start :][:TILE] += tile.T @ sources[rows]
        return sums

    sums = _add_strips(strip, order, sources.shape[1], threads)
    sums[order, :-1] -= points * sums[order, -1:]
    return sums[:, :-1]


def _pulls(rows: Floats, columns: Floats, p: float, may_be_near: bool) -> Floats:
    """d^−p over the L1 distance, and 0 within a distance of 1."""
    tile = cdist(rows, columns, "sqeuclidean")
    near = tile <= (1 + TIE) ** 2 if may_be_near else None
    # Too far overflows to infinity, whose reciprocal is right; too near is set to 0 below.
    with np.errstate(over="ignore", divide="ignore"):
        if p != 2:
            tile **= p / 2
        tile *= cdist(rows, columns, "cityblock")
        np.divide(1.0, tile, out=tile)
    if near is not None:
        tile[near] = 0
    return tile


def _ratios(rows: Floats, columns: Floats) -> Floats:
    """The smaller over the larger of each pair. Two zeros are alike, and give 1."""
    tiny = np.finfo(np.float64).tiny
    rows, columns = np.maximum(rows, tiny), np.maximum(columns, tiny)
    ratios = np.minimum.outer(rows, columns)
    ratios /= np.maximum.outer(rows, columns)
    return ratios


def _sweep(points: Floats, reach: float) -> tuple[np.ndarray, np.ndarray]:
    """An order along the widest feature, and where in it each strip's possible neighbours end."""
    along = points[:, np.ptp(points, axis=0).argmax()]
    order = np.argsort(along, kind="stable")
    lasts = np.minimum(np.arange(0, len(points), TILE) + TILE, len(points)) - 1
    return order, np.searchsorted(along[order], along[order[lasts]] + reach, side="right")


def _add_strips(
    strip: Callable[[int], Floats], order: np.ndarray, width: int, threads: int
) -> Floats:
    """Add up sums that each begin at their strip's first point, and undo `order`."""
    total = np.zeros((len(order), width))
    for index, sums in enumerate(_map_strips(strip, len(order), threads)):
        total[index * TILE :][: len(sums)] += sums
    return total[np.argsort(order)]


def _map_strips(strip: Callable[[int], Result], n_points: int, threads: int) -> Iterator[Result]:
    starts = range(0, n_points, TILE)
    # With a few strips, starting the threads costs more than they save.
    if threads == 1 or len(starts) <= 4:
        yield from map(strip, starts)
        return
    with threadpool_limits(1, user_api="blas"), ThreadPoolExecutor(threads) as pool:
        # Finished strips wait for their turn in memory, so only a few may run ahead.
        running: deque[Future[Result]] = deque()
        for start in starts:
            running.append(pool.submit(strip, start))
            if len(running) > 2 * threads:
                yield running.popleft().result()
        for future in running:
            yield future.result()

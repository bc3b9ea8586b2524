"""Register two orthophotos of one table on its grain and marks. Lengths are in pixels."""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from lego_sorter.cell.geometry import Array

TILE = 64
REACH = 7  # the largest shift that is sought: a cell measured by ruler is out by up to 4
GRAIN, SHADING = 0.9, 9  # the blur that quiets noise, and the width of the mean that is removed
STRONGEST = 2.0  # deviations at which contrast is clipped, so that no stray object rules a tile
DISTINCT = 4.0  # deviations of chance by which a tile's correlation must stand out
AGREEING = 0.6  # the residual within which a tile agrees with the fit
MIN_TILES, MIN_SHARE = 12, 0.4  # that agree, and their share of the distinct ones
TILE_ERROR = 0.25  # the deviation of a typical tile's shift
SURE = 0.3  # the deviation of the fit, above which the poses are as good


def register(main: Array, side: Array, table: Array) -> Array | None:
    """The homography from pixels of `main` to those of `side`, or None if the table is too plain.

    The images are RGB uint8, and `table` masks what is thought to be the table in both.
    """
    if min(table.shape) < TILE:
        return None
    places, shifts, sharpness = _tile_shifts(_texture(main, table), _texture(side, table))
    if len(places) < MIN_TILES:
        return None
    half = np.array(table.shape[::-1]) / 2
    design = _planar_flow(places / half - 1)
    sharpness /= np.median(np.trace(sharpness, axis1=1, axis2=2)) / 2

    residuals = shifts - np.median(shifts, axis=0)
    for tolerance in (2.0, 1.0, 0.5, 0.3, 0.3):
        misfit = np.einsum("ni,nij,nj->n", residuals, sharpness, residuals)
        weights = sharpness / (1 + misfit / tolerance**2)[:, None, None] ** 2
        weighted = (weights @ design).reshape(-1, 8)
        normal = weighted.T @ design.reshape(-1, 8) + 1e-6 * np.eye(8)
        flow = np.linalg.solve(normal, weighted.T @ shifts.ravel())
        residuals = shifts - design @ flow

    # Along wood's grain noise alone makes peaks, so a tile must agree in every direction.
    agreeing = np.linalg.norm(residuals, axis=1) < AGREEING
    if agreeing.sum() < max(MIN_TILES, MIN_SHARE * len(places)):
        return None
    rows = design[agreeing].reshape(-1, 8)
    covariance = np.linalg.inv(rows.T @ rows + 1e-6 * np.eye(8))
    corners = np.array([[-1.0, -1], [1, -1], [1, 1], [-1, 1]])
    inner = _planar_flow(0.7 * corners).reshape(-1, 8)
    deviation = TILE_ERROR * np.sqrt(np.diag(inner @ covariance @ inner.T).max())
    if deviation > SURE:
        return None
    pixels = (corners + 1) * half
    moved = pixels + _planar_flow(corners) @ flow
    return cv2.getPerspectiveTransform(pixels.astype(np.float32), moved.astype(np.float32))


def _texture(image: Array, table: Array) -> Array:
    """The fine detail of the table's brightness, in deviations of it; zero off the table."""
    grey = cv2.transform(image.astype(np.float32), np.ones((1, 3), np.float32))
    detail = cv2.GaussianBlur(grey, (5, 5), GRAIN) - cv2.blur(grey, (SHADING, SHADING))
    sample = np.abs(detail[::8, ::8][table[::8, ::8]])
    deviation = max(1.48 * float(np.median(sample)), 0.5) if len(sample) else 1.0
    return np.clip(detail / deviation, -STRONGEST, STRONGEST) * table


def _tile_shifts(main: Array, side: Array) -> tuple[Array, Array, Array]:
    """Of each tile with a distinct match: its centre, its shift and its peak's curvature (2, 2)."""
    stride = TILE - 2 * REACH
    first, second = (
        sliding_window_view(each, (TILE, TILE))[::stride, ::stride] for each in (main, side)
    )
    places = np.indices(first.shape[:2]).reshape(2, -1).T[:, ::-1] * stride + (TILE - 1) / 2
    first = first[..., REACH:-REACH, REACH:-REACH].reshape(-1, stride, stride)
    second = second.reshape(-1, TILE, TILE)
    spectra = fft.rfft2(first, (TILE, TILE)).conj() * fft.rfft2(second)
    correlation = fft.irfft2(spectra)
    chance = 1.48 * np.median(np.abs(correlation[:, ::4, ::4]), axis=(1, 2))

    span = 2 * REACH - 1
    peaks = correlation[:, 1 : span + 1, 1 : span + 1].reshape(len(places), -1).argmax(axis=1)
    rows, columns = np.divmod(peaks, span)
    near = sliding_window_view(correlation, (3, 3), (1, 2))[np.arange(len(places)), rows, columns]
    slope = np.column_stack([near[:, 1, 2] - near[:, 1, 0], near[:, 2, 1] - near[:, 0, 1]]) / 2
    xx = 2 * near[:, 1, 1] - near[:, 1, 0] - near[:, 1, 2]
    yy = 2 * near[:, 1, 1] - near[:, 0, 1] - near[:, 2, 1]
    xy = (near[:, 0, 2] + near[:, 2, 0] - near[:, 0, 0] - near[:, 2, 2]) / 4
    curvature = np.stack([xx, xy, xy, yy], axis=1).reshape(-1, 2, 2).astype(float)

    kept = (near[:, 1, 1] > DISTINCT * chance) & (xx > 0) & (xx * yy > 1.01 * xy**2)
    fraction = np.linalg.solve(curvature[kept], slope[kept, :, None])[..., 0]
    shifts = np.column_stack([columns, rows])[kept] + 1 - REACH + fraction
    return places[kept], shifts, curvature[kept]


def _planar_flow(points: Array) -> Array:
    """How points (n, 2) move with each of the 8 terms of a small homography: (n, 2, 8)."""
    x, y = points.T
    one, zero = np.ones_like(x), np.zeros_like(x)
    along_x = [one, x, y, zero, zero, zero, x * x, x * y]
    along_y = [zero, zero, zero, one, x, y, x * y, y * y]
    return np.array([along_x, along_y]).transpose(2, 0, 1)

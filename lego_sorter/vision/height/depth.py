"""Heights from a depth image that is aligned to the colour one.

A stereo camera's absolute error is as large as a brick, and a flat table comes out bowed. So
heights are taken against a surface that is fitted to the bare table in the same frame.
"""

import cv2
import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.vision import masks
from lego_sorter.vision.camera.orthophoto import Orthophoto
from lego_sorter.vision.camera.plane import TablePlane
from lego_sorter.vision.heights import Height

SAMPLE_STEP = 12  # pixels between the readings that the table's surface is fitted to
FINEST_STEP, SAMPLES = 4, 1000  # in a small orthophoto the step shrinks, to give this many
FEWEST_SAMPLES = 100
SURELY_RAISED = 0.02  # metres above the median reading: no bow or tilt accounts for this
OUTLIER = 2.5  # standard deviations off the surface, past which a reading is not of the table
LEAST_NOISE = 0.0004  # metres: readings come in whole millimetres
SMEAR = 0.0025  # metres, the σ over which block matching spreads a step
NOISE_CELL = 0.012  # metres across a patch within which the noise does not average out
SMALLEST_PIECE = 0.008  # metres
# Standard deviations of the noise. Bare table passes the first about once in 50 looks.
RAISED, DOUBT = 4.5, 3.0
STUDS = 0.002  # metres by which small parts, which the smear hides, may top the rest
LEAST_READ = 0.3  # of a silhouette: with more holes than that, its height is not known


class DepthHeights:
    """A depth image as metres above the table, at each pixel of the orthophoto."""

    def __init__(
        self, orthophoto: Orthophoto, plane: TablePlane, table: Array | bool = True
    ) -> None:
        """Only the readings within the mask `table` may be the table's."""
        self._pitch = orthophoto.pitch
        stated = _above_plane(orthophoto, plane)
        surface, self.noise = _table_surface(np.where(table, stated, np.float32("nan")))
        # The surface is an error of range, so it scales the distance from the lens.
        range_scale = plane.altitude / (plane.altitude - surface)
        self.heights = plane.altitude - (plane.altitude - stated) * range_scale  # NaN in holes

    def height_of(self, window: masks.Window, silhouette: Array) -> Height | None:
        """The height of one thing, from its mask within a window. None if it is mostly holes."""
        heights = self.heights[window]
        known = silhouette & np.isfinite(heights)
        if known.sum() < LEAST_READ * silhouette.sum():
            return None
        # The share of its height that each pixel reads, were it alone on the table.
        # Its root, since side faces and neighbours give some back, and noise is not smeared away.
        shares = np.sqrt(
            cv2.GaussianBlur(silhouette.astype(np.float32), (0, 0), SMEAR / self._pitch)
        )
        core = known & (shares >= 0.85 * shares[known].max())
        value = max(float(np.median(heights[core] / shares[core])), 0.0)
        cells = max(1.0, core.sum() * self._pitch**2 / NOISE_CELL**2)
        error = self.noise / np.sqrt(cells) / shares[core].mean()
        # A part that is higher than the rest shows by itself, if it is more than noise.
        peak = float(np.percentile(heights[known], 99)) + self.noise
        return Height(value, max(value + DOUBT * float(error), peak) + STUDS)

    def relief(self, where: Array) -> Array:
        """The height that shows in each coarse pixel; NaN in holes."""
        return masks.coarse(self.heights)

    def raised(self) -> Array:
        """A mask of where something stands, judged over squares the size of the smallest piece."""
        side = round(SMALLEST_PIECE / self._pitch / 2)
        known = np.isfinite(self.heights)
        total = cv2.blur(np.where(known, self.heights, 0), (side, side))
        share = cv2.blur(known.astype(np.float32), (side, side))
        return (total > RAISED * self.noise * share) & (share > 0.5)


def _above_plane(orthophoto: Orthophoto, plane: TablePlane) -> Array:
    """Each reading's height above the cell file's table, at the pixel whose ray it lies on."""
    assert plane.frame.depth is not None
    depth = orthophoto.sampled(plane.frame.depth)
    # The table's own depth is linear in its coordinates.
    camera_from_base = np.linalg.inv(plane.frame.base_from_camera)
    slope = camera_from_base[2, :2] @ orthophoto.table_from_pixels
    offset = slope[2] + camera_from_base[2, 2:] @ (plane.height, 1)
    rows, columns = (np.arange(count, dtype=np.float32) for count in depth.shape)
    table = np.float32(slope[0]) * columns + np.float32(slope[1]) * rows[:, None]
    heights = np.float32(plane.altitude) * (1 - depth / (table + np.float32(offset)))
    heights[~orthophoto.search_mask] = np.nan
    return heights


def _table_surface(heights: Array) -> tuple[Array, float]:
    """A quadratic through the table's readings, at every pixel, and their scatter about it."""
    rows, columns = (np.linspace(-1, 1, count, dtype=np.float32) for count in heights.shape)
    step = int(np.clip(np.sqrt(np.isfinite(heights).sum() / SAMPLES), FINEST_STEP, SAMPLE_STEP))
    samples = heights[::step, ::step]
    x, y = np.meshgrid(columns[::step], rows[::step])
    known = np.isfinite(samples)
    if known.sum() < FEWEST_SAMPLES:
        return np.full_like(heights, np.nan), np.inf
    x, y, samples = x[known], y[known], samples[known]
    terms = np.column_stack([np.ones_like(x), x, y, x * x, x * y, y * y])
    # Things only ever stand on the table, so the lower readings are its own.
    table = samples < np.percentile(samples, 25) + SURELY_RAISED
    for _ in range(5):
        a, b, c, d, e, f = weights = np.linalg.lstsq(terms[table], samples[table], rcond=None)[0]
        residuals = samples - terms @ weights
        # Half of a normal distribution lies within 0.6745 of its σ.
        noise = max(float(np.median(np.abs(residuals[table]))) / 0.6745, LEAST_NOISE)
        table = np.abs(residuals) < OUTLIER * noise
    u, v = columns, rows[:, None]
    return (a + b * u + d * u * u) + v * (c + e * u + f * v), noise

"""A coarse orthophoto of all that a frame shows: a tall thing's top lies far out from its base."""

from functools import cached_property

import cv2
import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.vision import masks
from lego_sorter.vision.camera.orthophoto import GRID, Orthophoto
from lego_sorter.vision.camera.plane import TablePlane
from lego_sorter.vision.height.depth import DepthHeights
from lego_sorter.vision.masks import COARSE
from lego_sorter.vision.segmentation.background import BLACK_OFFSET, gradient_magnitude
from lego_sorter.vision.segmentation.perspective import Perspective

FARTHEST = 0.25  # metres beyond the orthophoto: a slanted view runs on to the horizon
FAINTEST_EDGE = 0.02  # of the level, a pixel
BLUR = 4  # pixels on either side of an outline that are neither the thing nor the table


class WideView:
    """Its pixels are the height map's cells, which fill its `window`."""

    def __init__(self, narrow: Orthophoto, plane: TablePlane, clear: Array) -> None:
        self._plane, self.pitch = plane, COARSE * narrow.pitch
        size = np.array(narrow.image.shape[1::-1]) // COARSE
        view, reach = narrow.to_pixels(plane.field_of_view()) / COARSE, FARTHEST / self.pitch
        left, top = first = np.clip(-view.min(axis=0), 0, reach).astype(int) + GRID
        last = np.clip(view.max(axis=0), size, size + reach).astype(int) + first
        self.window = np.s_[top : top + size[1], left : left + size[0]]
        narrow_from_wide = np.diag([COARSE, COARSE, 1.0])
        narrow_from_wide[:2, 2] = (COARSE - 1) / 2 - COARSE * first
        self.orthophoto = Orthophoto.on_grid(
            plane,
            narrow.table_from_pixels @ narrow_from_wide,
            (last // GRID + 2) * GRID,
            self.pitch,
            clear,
        )
        self.mapped = self.widened(np.ones_like(narrow.search_mask))
        self.unseen = ~self.orthophoto.search_mask | masks.rim(np.ones_like(self.mapped))
        self.nadir, self.altitude = self.orthophoto.to_pixels(plane.nadir), plane.altitude

    @cached_property
    def depth(self) -> DepthHeights | None:
        if self._plane.frame.depth is None:
            return None
        return DepthHeights(self.orthophoto, self._plane, self.mapped)

    @property
    def perspective(self) -> Perspective:
        return Perspective(self.nadir, 2.0, self.altitude / self.pitch / 2)

    def widened(self, mask: Array) -> Array:
        """A mask of the narrow orthophoto in this view's pixels."""
        wide = np.zeros_like(self.orthophoto.search_mask)
        wide[self.window] = masks.coarse(mask)
        return wide

    def narrowed(self, mask: Array) -> Array:
        return masks.fine(mask[self.window].copy())

    def lowered(self, pixels: Array, heights: Array | float) -> Array:
        """The whole pixels (n, 2) below the points that show at `pixels`, `heights` metres up."""
        scale = np.reshape(1 - np.divide(heights, self.altitude), (-1, 1))
        return self._within(self.nadir + (pixels - self.nadir) * scale)

    def raised(self, pixels: Array, height: float) -> Array:
        """The whole pixels (n, 2) at which the points `height` metres above `pixels` show."""
        scale = max(1 - height / self.altitude, 0.1)
        return self._within(self.nadir + (pixels - self.nadir) / scale)

    def completed(self, silhouette: Array, table: Array) -> Array:
        """A silhouette with all that joins it beyond the window, and is not the mask `table`.

        The table goes on up to the first edge, so a sleeve counts with the hand that it ends at.
        """
        smooth = cv2.GaussianBlur(self.orthophoto.image, (0, 0), 1).astype(np.float32)
        slopes = [gradient_magnitude(each) / (each + BLACK_OFFSET) for each in cv2.split(smooth)]
        slope = np.maximum.reduce(slopes)
        table = masks.eroded(table, BLUR)
        grain = np.percentile(slope[table], 90) if table.any() else 0
        beyond = (masks.depth(self.mapped) < 4 * BLUR) & ~self.unseen
        plain = (slope < max(FAINTEST_EDGE, 1.5 * grain)) & beyond
        own = masks.reached_from(masks.depth(silhouette) > 2 * BLUR, plain)
        rest = beyond & (own | ~masks.reached_from(table, plain))
        whole = masks.reached_from(silhouette, silhouette | masks.opened(rest & ~table, BLUR))
        return masks.filled(whole)

    def _within(self, pixels: Array) -> Array:
        return np.rint(pixels).astype(int).clip(0, np.subtract(self.mapped.shape[::-1], 1))


def pixels_of(mask: Array) -> Array:
    """The x and y (n, 2) of a mask's pixels, in the order in which it indexes an array."""
    return np.column_stack(np.nonzero(mask)[::-1])

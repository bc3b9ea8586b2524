"""The orthophoto: a frame resampled onto the table's plane, with no distortion and one scale."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from typing_extensions import Self

from lego_sorter.cell.geometry import Array, about_z
from lego_sorter.cell.layout import Area
from lego_sorter.vision import masks
from lego_sorter.vision.camera.plane import TablePlane

FINEST_PITCH = 0.0005  # metres per pixel: a 1x1 brick is 16 pixels, and more only cost time
SURROUND = 0.04  # metres mapped beyond the work area, to see all of what lies across its edge
GRID = 8  # pixels between the points that are projected; the lens is smooth between them


@dataclass(frozen=True, eq=False)
class Orthophoto:
    image: Array
    search_mask: Array  # a mask of where the frame shows the table's plane
    pitch: float  # metres per pixel
    table_from_pixels: Array  # 2 × 3, affine
    sources: Array  # for each pixel, the x and y in the frame that it shows

    @classmethod
    def of(cls, plane: TablePlane, area: Area, clear: Array) -> Self:
        """Rectify `area` and its surround. `clear` masks the frame's unoccluded pixels."""
        native = plane.pixel_size(clear)
        pitch = max(FINEST_PITCH, 0.8 * native)
        cells = np.ceil((np.array(area.size) + 2 * SURROUND) / pitch / GRID).astype(int) + 2
        # Rows run against y, so that the orthophoto is not the table's mirror image.
        turn = about_z(np.radians(area.yaw_deg))[:2, :2] * (pitch, -pitch)
        origin = area.centre - turn @ ((cells * GRID - 1) / 2)
        # The outermost cells cannot be interpolated, and are left out.
        table_from_pixels = np.column_stack([turn, origin + turn @ (GRID, GRID)])
        return cls.on_grid(plane, table_from_pixels, (cells - 2) * GRID, pitch, clear)

    @classmethod
    def on_grid(
        cls, plane: TablePlane, table_from_pixels: Array, size: Array, pitch: float, clear: Array
    ) -> Self:
        """Rectify onto a grid whose `size`, in columns and rows, is a multiple of GRID."""
        turn, native = table_from_pixels[:, :2], plane.pixel_size(clear)
        sources = _sources(plane, table_from_pixels, size)
        search_mask = cv2.remap(clear.view(np.uint8), sources, None, cv2.INTER_NEAREST).view(bool)
        # Far outside the image, distortion models fold back into it.
        in_view = (plane.field_of_view() - table_from_pixels[:, 2]) @ np.linalg.inv(turn).T
        search_mask &= masks.rasterised(search_mask.shape, in_view.clip(-3e4, 3e4))
        image = _resampled(plane.frame.image, sources, pitch / native)
        return cls(image, search_mask, pitch, table_from_pixels, sources)

    def rectified(self, plane: TablePlane) -> Array:
        """The image of another frame, in this orthophoto's pixels."""
        sources = _sources(plane, self.table_from_pixels, np.array(self.image.shape[1::-1]))
        native = plane.pixel_size(np.ones(plane.frame.image.shape[:2], bool))
        return _resampled(plane.frame.image, sources, self.pitch / native)

    def sampled(self, values: Array) -> Array:
        """An array that is aligned to the frame, such as its depth, in this orthophoto's pixels."""
        return cv2.remap(values, self.sources, None, cv2.INTER_NEAREST, None, cv2.BORDER_REPLICATE)

    @cached_property
    def edge(self) -> Array:
        """A mask of the band along the search mask's border, in which an object may be cut off."""
        return masks.dilated(masks.rim(self.search_mask), 3)

    def to_table(self, pixels: Array) -> Array:
        """Orthophoto pixels (n, 2) as x and y in the base frame, in metres."""
        return np.asarray(pixels) @ self.table_from_pixels[:, :2].T + self.table_from_pixels[:, 2]

    def to_pixels(self, points: Array) -> Array:
        """Points (n, 2) of the base frame, in metres, as orthophoto pixels."""
        return (points - self.table_from_pixels[:, 2]) @ np.linalg.inv(
            self.table_from_pixels[:, :2]
        ).T


def _sources(plane: TablePlane, table_from_pixels: Array, size: Array) -> Array:
    """Where in a frame each pixel of an orthophoto of `size` (columns, rows) lies."""
    cells = size // GRID + 2
    nodes = (np.indices(cells).T.reshape(-1, 2) - 0.5) * GRID - 0.5
    points = nodes @ table_from_pixels[:, :2].T + table_from_pixels[:, 2]
    sources = plane.to_pixels(points).clip(-1e4, 1e5).reshape(cells[1], cells[0], 2)
    return cv2.resize(sources.astype(np.float32), None, fx=GRID, fy=GRID)[GRID:-GRID, GRID:-GRID]


def _resampled(image: Array, sources: Array, shrink: float) -> Array:
    if shrink > 1.5:
        image = cv2.GaussianBlur(image, (0, 0), 0.4 * shrink)
    return cv2.remap(image, sources, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)

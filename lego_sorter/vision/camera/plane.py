"""Project between a frame's pixels and the table's plane (metres, in the base frame)."""

from dataclasses import dataclass

import cv2
import numpy as np

from lego_sorter.cell.geometry import Array, Box, apply
from lego_sorter.cell.lens import Frame

NEAR = 0.005  # metres in front of the lens; what is nearer has no sensible image
HORIZON = 0.05  # the slope given to a ray that falls less steeply, or never meets the table
POINTS_PER_SIDE = 16  # along a straight side, which the lens bends


@dataclass(frozen=True, eq=False)
class TablePlane:
    frame: Frame
    height: float  # of the table's top in the base frame

    @property
    def nadir(self) -> Array:
        """The point of the table straight below the lens."""
        return self.frame.base_from_camera[:2, 3]

    @property
    def altitude(self) -> float:
        return float(self.frame.base_from_camera[2, 3] - self.height)

    def to_table(self, pixels: Array) -> Array:
        """Where the rays through pixels (n, 2) meet the table."""
        return self._meet(self.frame.lens.rays(pixels))

    def to_pixels(self, points: Array, above: float = 0.0) -> Array:
        """The pixels of points (n, 2) on the table, or `above` it."""
        return self.frame.lens.project(self._in_camera(self._lifted(points, above)))

    def pixel_size(self, where: Array) -> float:
        """The metres of table that a pixel spans, typically, within a mask of the image."""
        pixels = np.argwhere(where[::16, ::16])[::16, ::-1] * 16
        pixels = np.vstack([pixels, self.frame.lens.matrix[:2, 2]])
        steps = self.to_table(pixels + 1) - self.to_table(pixels)
        return float(np.median(np.linalg.norm(steps, axis=1)) / np.sqrt(2))

    def field_of_view(self) -> Array:
        """The polygon of the table's plane that the image shows."""
        rays = np.pad(self._border(margin=2.0), ((0, 0), (0, 1)), constant_values=1)
        return self._meet(rays)

    def spread(self, above: float) -> float:
        """How much bigger, about the nadir, a thing looks for being `above` the table."""
        return self.altitude / (self.altitude - above)

    def image_of_polygon(self, corners: Array, above: float = 0.0) -> Array:
        """The outline in pixels of as much of a convex polygon as is in view."""
        return self._image_of_hull(self._in_camera(self._lifted(corners, above)))

    def image_of_box(self, box: Box) -> Array:
        return self._image_of_hull(self._in_camera(box.corners))

    def sees(self, points: Array) -> bool:
        """Whether every point (n, 2) of the table is inside the image."""
        seen = self._in_camera(self._lifted(points, 0.0))
        if seen[:, 2].min() < NEAR:
            return False
        border = self._border(margin=0.0).astype(np.float32)
        flat = (seen[:, :2] / seen[:, 2:]).tolist()
        return all(cv2.pointPolygonTest(border, point, False) >= 0 for point in flat)

    def _meet(self, rays: Array) -> Array:
        """Where rays (n, 3) in the camera's frame meet the table."""
        rays = rays @ self.frame.base_from_camera[:3, :3].T
        return self.nadir + rays[:, :2] * self.altitude / np.maximum(-rays[:, 2:], HORIZON)

    def _lifted(self, points: Array, above: float) -> Array:
        return np.column_stack([points, np.full(len(points), self.height + above)])

    def _in_camera(self, points: Array) -> Array:
        return apply(np.linalg.inv(self.frame.base_from_camera), points)

    def _border(self, margin: float) -> Array:
        """The image's edge, without distortion, at z = 1."""
        low = -0.5 - margin
        right, bottom = self.frame.lens.width - 1 - low, self.frame.lens.height - 1 - low
        corners = np.array([[low, low], [right, low], [right, bottom], [low, bottom]])
        return self.frame.lens.rays(along_sides(corners))[:, :2]

    def _image_of_hull(self, points: Array) -> Array:
        # Clipped before it is projected: outside the image, distortion models fold back into it.
        front, behind = points[points[:, 2] >= NEAR], points[points[:, 2] < NEAR]
        cuts = [a + (b - a) * (a[2] - NEAR) / (a[2] - b[2]) for a in front for b in behind]
        points = np.vstack([front, *cuts])
        if len(points) < 3:
            return np.empty((0, 2))
        hull = cv2.convexHull(np.float32(points[:, :2] / points[:, 2:]))
        view = cv2.convexHull(np.float32(self._border(margin=2.0)))
        area, shared = cv2.intersectConvexConvex(hull, view)
        if area <= 0:
            return np.empty((0, 2))
        flat = along_sides(shared.reshape(-1, 2))
        return self.frame.lens.project(np.column_stack([flat, np.ones(len(flat))]))


def along_sides(corners: Array) -> Array:
    """Evenly spaced points on each side of a polygon."""
    steps = np.linspace(0, 1, POINTS_PER_SIDE, endpoint=False)[:, None]
    sides = np.roll(corners, -1, axis=0) - corners
    return (corners[:, None] + steps * sides[:, None]).reshape(-1, 2)

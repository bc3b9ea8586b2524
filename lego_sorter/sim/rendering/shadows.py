"""Shadow maps: where the pieces and the bins hide a lamp, from the table and from each other."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial import ConvexHull
from typing_extensions import Self

from lego_sorter.cell.geometry import Array
from lego_sorter.sim.rendering.light import Lamp
from lego_sorter.sim.rendering.pinhole import Pinhole

SUBPIXEL_BITS = 4
SOFTNESS = (0.6, 12.0)  # pixels: the least and the most standard deviation of a shadow's edge
GRAZING = 1e-3  # the cosine under which a face is edge-on to a lamp


@dataclass(frozen=True, eq=False)
class Caster:
    """A convex body in the base frame."""

    corners: Array  # (n, 3)
    faces: Array  # (m, 4): an outward normal and an offset, whose form is negative inside

    @classmethod
    def around(cls, points: Array) -> Self:
        faces = dict.fromkeys(map(tuple, ConvexHull(points).equations.round(7).tolist()))
        return cls(points, np.array(list(faces)))


class ShadowMap:
    """One lamp's shadows, over the pixels in which a camera would see the bare table.

    `shade` is how much of the lamp each pixel of the table loses, from 0 to 255.
    """

    def __init__(
        self, lamp: Lamp, casters: Sequence[Caster], camera: Pinhole, base_from_table: Array
    ) -> None:
        self.lamp, self._camera = lamp, camera
        # A point (x, y, z, 1) lies `_along` metres from the table, along the lamp's ray.
        height = np.linalg.inv(base_from_table)[2]
        self._along = height / (height[:3] @ lamp.direction)
        onto_table = np.eye(4) - np.outer([*lamp.direction, 0], self._along)
        self._pixel_from_point = camera.matrix @ (camera.camera_from_base @ onto_table)[:3]
        table_from_pixel = np.linalg.inv(camera.homography(base_from_table))
        self._point_from_pixel = base_from_table[:, [0, 1, 3]] @ table_from_pixel
        self._pixels_per_metre = camera.matrix[0, 0] / max(
            abs(height @ np.linalg.inv(camera.camera_from_base)[:, 3]), 0.05
        )
        self.shade = np.zeros((camera.height, camera.width), np.uint8)
        self._reach = np.zeros(self.shade.shape, np.float32)  # along the ray, to the last caster
        for caster in casters:
            self._cast(caster)

    def hides(self, points: Array) -> Array:
        """Whether a caster stands between the lamp and each of the points (3, n)."""
        forms = np.vstack([self._pixel_from_point, self._along]).astype(np.float32)
        x, y, z, along = forms[:, :3] @ points + forms[:, 3:]
        z = np.maximum(z, 1e-3)
        columns = np.clip(x / z + 0.5, 0, self._camera.width - 1).astype(np.int32)
        rows = np.clip(y / z + 0.5, 0, self._camera.height - 1).astype(np.int32)
        return self._reach.take(rows * self._camera.width + columns) > np.maximum(along, 0)

    def _cast(self, caster: Caster) -> None:
        along = np.maximum(caster.corners @ self._along[:3] + self._along[3], 0)
        pixels = self._camera.pixels(caster.corners - np.outer(along, self.lamp.direction))
        if not len(pixels):
            return
        # The further a shadow falls, the softer it is. One softness stands for the whole outline.
        softness = np.clip(self.lamp.spread * along.mean() * self._pixels_per_metre, *SOFTNESS)
        size = self.shade.shape[::-1]
        left, top = np.clip(pixels.min(axis=0) - 3 * softness, 0, size).astype(int)
        right, bottom = np.clip(pixels.max(axis=0) + 3 * softness + 2, 0, size).astype(int)
        if left >= right or top >= bottom:
            return
        window = np.s_[top:bottom, left:right]
        outline = np.int32(np.round((pixels - (left, top)) * 2**SUBPIXEL_BITS))
        hard = np.zeros_like(self.shade[window])
        cv2.fillConvexPoly(hard, cv2.convexHull(outline), 255, cv2.LINE_8, SUBPIXEL_BITS)
        self.shade[window] = cv2.add(self.shade[window], cv2.GaussianBlur(hard, (0, 0), softness))
        reach = self._exit(caster, np.arange(left, right), np.arange(top, bottom))
        np.maximum(self._reach[window], reach, out=self._reach[window], where=hard > 0)

    def _exit(self, caster: Caster, columns: Array, rows: Array) -> Array:
        """Metres from each pixel's point of the table to where its ray leaves the caster."""

        def evaluated(forms: Array) -> Iterator[Array]:
            for a, b, c in forms:
                yield np.add.outer(np.float32(b * rows), np.float32(a * columns + c))

        facing = caster.faces[:, :3] @ self.lamp.direction
        lit = facing > GRAZING
        exits = evaluated(-caster.faces[lit] / facing[lit, None] @ self._point_from_pixel)
        nearest = next(exits)
        for other in exits:
            np.minimum(nearest, other, out=nearest)
        return nearest / np.maximum(next(evaluated(self._point_from_pixel[3:])), 1e-3)

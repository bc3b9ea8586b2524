"""The ideal camera in which a frame is rendered before a lens distorts it."""

from dataclasses import dataclass, replace

import numpy as np
from typing_extensions import Self

from lego_sorter.cell.geometry import Array, apply

NEAR, FAR = 0.01, 5.0  # metres


@dataclass(frozen=True, eq=False)
class Pinhole:
    """A posed camera with no distortion. Pixel centres are whole numbers, as in a Lens."""

    width: int
    height: int
    matrix: Array
    camera_from_base: Array

    def window(self, left: int, top: int, width: int, height: int, zoom: float = 1) -> Self:
        """A camera that sees only these pixels, with `zoom` pixels to the side of each."""
        new_from_old = np.diag([zoom, zoom, 1.0])
        new_from_old[:2, 2] = zoom * (0.5 - np.array([left, top])) - 0.5
        matrix = new_from_old @ self.matrix
        return replace(self, width=round(width * zoom), height=round(height * zoom), matrix=matrix)

    def homography(self, base_from_plane: Array) -> Array:
        """Takes (x, y, 1) of a frame's plane z = 0 to pixels."""
        return self.matrix @ (self.camera_from_base @ base_from_plane)[:3, [0, 1, 3]]

    def plane_depth(self, base_from_plane: Array) -> Array:
        """Each pixel's z, in float32 metres, on a frame's plane z = 0; FAR if it misses it."""
        a, b, c = np.linalg.inv(self.homography(base_from_plane))[2]
        along_row = np.float32(a * np.arange(self.width) + c)
        along_column = np.float32(b * np.arange(self.height))
        return 1 / np.maximum(np.add.outer(along_column, along_row), 1 / FAR)

    def pixels(self, corners: Array) -> Array:
        """Project a convex body's corners (n, 3) from the base frame, clipped at the near plane.

        The convex hull of the pixels is the body's outline.
        """
        points = apply(self.camera_from_base, corners)
        ahead, behind = points[points[:, 2] >= NEAR], points[points[:, 2] < NEAR, None]
        share = (NEAR - behind[..., 2:]) / (ahead[:, 2:] - behind[..., 2:])
        points = np.vstack([ahead, (behind + share * (ahead - behind)).reshape(-1, 3)])
        return (points / points[:, 2:] @ self.matrix.T)[:, :2]

    def opengl_matrices(self) -> tuple[Array, Array]:
        """The view and the projection, column by column, for TinyRenderer.

        It samples a pixel at its lower left corner, and counts rows from the bottom.
        """
        (fx, _, cx), (_, fy, cy), _ = self.matrix
        projection = [
            [2 * fx / self.width, 0, 1 - 2 * cx / self.width, 0],
            [0, 2 * fy / self.height, 2 * (cy + 1) / self.height - 1, 0],
            [0, 0, (FAR + NEAR) / (NEAR - FAR), 2 * FAR * NEAR / (NEAR - FAR)],
            [0, 0, -1, 0],
        ]
        view = np.diag([1, -1, -1, 1]) @ self.camera_from_base
        return view.T.ravel(), np.array(projection).T.ravel()

"""Light the table and the bodies: the room's light, each lamp's, its shadows and its highlights."""

from collections.abc import Sequence

import cv2
import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.sim.rendering.light import Light
from lego_sorter.sim.rendering.pinhole import Pinhole
from lego_sorter.sim.rendering.shadows import Caster, ShadowMap

LIFT = 0.0007  # metres off its face at which a point asks for shadow, so as not to shade itself
SOFTENING = 0.01  # metres: how far a shadow typically falls from one piece to the next
RIM_SLOPE = (0.5, 0.87)  # a normal's z on the bevel that stands for a stud's rounded rim
RIM_SHININESS = 12  # some part of a rounded rim mirrors the lamp from almost anywhere


class Shader:
    """Lights what one camera sees. A level face that sees every lamp keeps its own colour."""

    def __init__(
        self, light: Light, casters: Sequence[Caster], camera: Pinhole, base_from_table: Array
    ) -> None:
        self.light, self.camera = light, camera
        self._shadows = [ShadowMap(lamp, casters, camera, base_from_table) for lamp in light.lamps]

    def shade_table(self, table: Array) -> Array:
        """The table's RGB uint8 image under the shadows, as float32 levels."""
        left = np.full(table.shape[:2], 255, np.uint8)
        for shadows in self._shadows:
            cv2.addWeighted(left, 1, shadows.shade, -shadows.lamp.share, 0, left)
        shaded = cv2.multiply(table, cv2.cvtColor(left, cv2.COLOR_GRAY2RGB), None, 1 / 255)
        return shaded.astype(np.float32)

    def shade(
        self, view: Pinhole, colours: Array, nearness: Array, solid: Array, glossy: Array
    ) -> Array:
        """The levels (n, 3) of the n `solid` pixels of a view, of which some are `glossy`.

        `colours` are the view's unlit RGB, and `nearness` its 1 / z.
        """
        light = self.light
        points, normals, to_camera = _surface(view, nearness, solid)
        lifted = points + LIFT * normals
        upright = 1 - np.abs(normals[2])
        diffuse = light.ambient * (1 + (light.side_fill - 1) * upright)
        on_rim = (normals[2] > RIM_SLOPE[0]) & (normals[2] < RIM_SLOPE[1])
        shininess = np.where(on_rim, np.float32(RIM_SHININESS), np.float32(light.shininess))
        facing_camera = (normals * to_camera).sum(axis=0)
        mirrored = np.zeros_like(diffuse)
        for shadows in self._shadows:
            lamp = shadows.lamp
            direction = lamp.direction.astype(np.float32)
            facing = np.maximum(direction @ normals, 0)
            softness = lamp.spread * SOFTENING * view.matrix[0, 0] * float(nearness.max())
            lit = _softened(~shadows.hides(lifted), facing > 0, solid, min(softness, 8))
            diffuse += lamp.share / direction[2] * facing * lit
            halfway = (facing + facing_camera) / np.sqrt(2.001 + 2 * direction @ to_camera)
            lobe = np.exp(np.maximum(shininess * (halfway - 1), -20))
            mirrored += lamp.share / (1 - light.ambient) * lobe * lit
        highlights = light.highlight * mirrored * glossy
        return colours[solid] * diffuse[:, None] + highlights[:, None]


def _surface(view: Pinhole, nearness: Array, solid: Array) -> tuple[Array, Array, Array]:
    """The solid pixels' points, normals and directions to the camera: (3, n), in the base frame.

    On a flat face 1 / z is linear in the pixel, and its slopes give the normal.
    """
    (fx, _, cx), (_, fy, cy), _ = view.matrix.tolist()
    rows, columns = np.nonzero(solid)
    x, y = (columns.astype(np.float32) - cx) / fx, (rows.astype(np.float32) - cy) / fy
    padded = cv2.copyMakeBorder(nearness, 1, 1, 1, 1, cv2.BORDER_CONSTANT).ravel()
    stride = view.width + 2
    index = (rows + 1) * stride + columns + 1
    near = padded.take(index)

    def slope(step: int) -> Array:
        """The gentler of the two sides, since the other may cross an edge."""
        before, after = near - padded.take(index - step), padded.take(index + step) - near
        return np.where(np.abs(before) < np.abs(after), before, after)

    along_x, along_y = fx * slope(1), fy * slope(stride)
    normals = -np.stack([along_x, along_y, near - along_x * x - along_y * y])
    rays = np.stack([x, y, np.ones_like(x)])
    base_from_camera = np.linalg.inv(view.camera_from_base).astype(np.float32)
    turn, origin = base_from_camera[:3, :3], base_from_camera[:3, 3:]
    rays = turn @ rays
    return origin + rays / near, _unit(turn @ normals), -_unit(rays)


def _unit(vectors: Array) -> Array:
    return vectors / np.sqrt((vectors * vectors).sum(axis=0))


def _softened(lit: Array, facing: Array, solid: Array, softness: float) -> Array:
    """Blur the solid pixels' `lit`, among those `facing` the lamp, by `softness` pixels."""
    if lit[facing].all():
        return facing

    def blurred(values: Array) -> Array:
        image = np.zeros(solid.shape, np.uint8)
        image[solid] = values * np.uint8(255)
        side = 2 * round(1.7 * softness) + 1  # the box with that standard deviation
        return cv2.blur(image, (side, side))[solid].astype(np.float32)

    return facing * blurred(lit & facing) / np.maximum(blurred(facing), 1)

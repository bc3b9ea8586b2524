"""The simulated camera. docs/lighting.md describes the rendering."""

import cv2
import numpy as np

from lego_sorter.cell.geometry import Array, about_z, apply, transform
from lego_sorter.cell.lens import Frame, Lens
from lego_sorter.sim.physics.world import World
from lego_sorter.sim.rendering.light import Light
from lego_sorter.sim.rendering.pinhole import FAR, Pinhole
from lego_sorter.sim.rendering.sensor import develop, ideal_camera
from lego_sorter.sim.rendering.solids import body_box, draw_solids
from lego_sorter.sim.rendering.textures import FLOOR_COLOUR, TEXEL, TILE_PIXELS, tile
from lego_sorter.sim.scenes.scene import Other

# A RealSense D435's colour stream: 69° across.
DEFAULT_LENS = Lens(1280, 720, np.array([[925.0, 0, 640], [0, 925, 359], [0, 0, 1]]))
CAMERA_STREAM = 2  # keeps these draws apart from the layout's and the light's
COARSE = 4  # the light varies slowly, so it is computed for one pixel in this many each way
PIECE_PENUMBRA = 1.2  # pixels, the standard deviation: half a millimetre from the look pose
SUBPIXEL_BITS = 4
RIM = np.linspace(0, 2 * np.pi, 24, endpoint=False)  # angles around a cylinder's shadow


class SimulatedCamera:
    """Renders frames of a world. The illumination is fixed by the seed; the noise is not."""

    def __init__(
        self, world: World, lens: Lens = DEFAULT_LENS, light_seed: int | None = None
    ) -> None:
        self._world, self.lens = world, lens
        self.light = Light.draw(
            world.scene.lighting,
            world.cell.table.work_area,
            world.seed if light_seed is None else light_seed,
        )
        self._rng = np.random.default_rng([world.seed, CAMERA_STREAM])
        offset = self._rng.uniform(0, TILE_PIXELS * TEXEL, 2)
        turn = about_z(self._rng.uniform(0, np.pi))
        self._base_from_tile = transform((*offset, world.cell.table.height), turn * TEXEL)
        self._pictures: dict[int, Array] = {}

    def show_picture(self, body: int, picture: Array) -> None:
        """Draw a grey or RGB uint8 picture over the whole +z face of a box, wherever it goes.

        The picture's columns run along the body's x, and its top is at the body's +y.
        """
        grey = picture.ndim == 2
        self._pictures[body] = cv2.cvtColor(picture, cv2.COLOR_GRAY2RGB) if grey else picture

    def capture(self) -> Frame:
        """What the camera sees now, with its true pose."""
        world = self._world
        base_from_camera = world.cell.camera.base_from_camera(world.robot.base_from_flange())
        camera = ideal_camera(self.lens, base_from_camera)
        points = self._table_points(camera)
        table = self._draw_table(camera, points)
        self._cast_shadows(table, camera)
        unlit = draw_solids(table, world, camera, self.light, self._pictures)
        image = develop(self._illuminate(unlit, points), self.lens, self.light.kind, self._rng)
        return Frame(image, self.lens, base_from_camera)

    def _table_points(self, camera: Pinhole) -> Array:
        """Where a coarse grid of the pixels meets the table's plane; far away if they do not."""
        coarse = camera.window(0, 0, camera.width, camera.height, 1 / COARSE)
        plane = transform((0, 0, self._world.cell.table.height))
        columns, rows = np.arange(coarse.width), np.arange(coarse.height)[:, None]
        x, y, nearness = (
            a * columns + b * rows + c for a, b, c in np.linalg.inv(coarse.homography(plane))
        )
        points = np.dstack([x, y]) / np.maximum(nearness, 1 / FAR)[..., None]
        points[nearness < 1 / FAR] = FAR
        return points

    def _draw_table(self, camera: Pinhole, points: Array) -> Array:
        world, size = self._world, (camera.width, camera.height)
        homography = camera.homography(self._base_from_tile)
        surface = tile(world.scene.table)
        table = cv2.warpPerspective(surface, homography, size, borderMode=cv2.BORDER_WRAP)
        low, high = world.bullet.getAABB(world.table)
        on_table = cv2.inRange(points, low[:2], high[:2])
        if not on_table.all():
            table[cv2.resize(on_table, size) < 128] = FLOOR_COLOUR
        return table

    def _cast_shadows(self, table: Array, camera: Pinhole) -> None:
        """Darken the table where the pieces hide the lamp from it."""
        world = self._world
        shade = np.zeros(table.shape[:2], np.uint8)
        for body in world.pieces:
            pixels = camera.pixels(self.light.shadow_of(self._hull(body), world.cell.table.height))
            if len(pixels):
                outline = cv2.convexHull(np.int32(np.round(pixels * 2**SUBPIXEL_BITS)))
                cv2.fillConvexPoly(shade, outline, 255, cv2.LINE_8, SUBPIXEL_BITS)
        shade = cv2.GaussianBlur(shade, (0, 0), PIECE_PENUMBRA)
        left = cv2.convertScaleAbs(shade, None, self.light.kind.piece_shadow - 1, 255)
        cv2.multiply(table, cv2.cvtColor(left, cv2.COLOR_GRAY2RGB), table, 1 / 255)

    def _hull(self, body: int) -> Array:
        """Points whose convex hull is the piece."""
        piece = self._world.pieces[body].piece
        box = body_box(self._world, body, np.array(piece.extent))
        if not (isinstance(piece, Other) and piece.shape == "cylinder"):
            return box.corners
        rims = [(np.cos(angle), np.sin(angle), end) for angle in RIM for end in (-1, 1)]
        return apply(box.pose, np.multiply(rims, box.size / 2))

    def _illuminate(self, unlit: Array, points: Array) -> Array:
        """Apply glare and the light's gains; returns float32 levels, not yet clipped."""
        size = unlit.shape[1::-1]
        levels = unlit.astype(np.float32)
        if self.light.glare_peak:
            levels += cv2.resize(np.float32(np.dstack([self.light.glare(points)] * 3)), size)
        gains = self.light.brightness(points)[..., None] * self.light.gains
        levels *= cv2.resize(np.float32(gains), size)
        return levels

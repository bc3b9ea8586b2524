"""The simulated camera. docs/lighting.md describes the rendering."""

from dataclasses import dataclass, replace
from itertools import chain

import cv2
import numpy as np

from lego_sorter.cell.geometry import Array, about_z, transform
from lego_sorter.cell.lens import Frame, Lens
from lego_sorter.sim.physics.world import World
from lego_sorter.sim.rendering.depth import DepthSensor
from lego_sorter.sim.rendering.light import Light
from lego_sorter.sim.rendering.marks import Marks
from lego_sorter.sim.rendering.pinhole import FAR, Pinhole
from lego_sorter.sim.rendering.sensor import (
    AutoExposure,
    ManualExposure,
    defocus,
    distort,
    ideal_camera,
    read_out,
)
from lego_sorter.sim.rendering.shading import Shader
from lego_sorter.sim.rendering.shadows import Caster
from lego_sorter.sim.rendering.solids import draw_solids
from lego_sorter.sim.rendering.textures import FLOOR_COLOUR, TEXEL, TILE_PIXELS, tile

# A RealSense D435's colour stream: 69° across.
DEFAULT_LENS = Lens(1280, 720, np.array([[925.0, 0, 640], [0, 925, 359], [0, 0, 1]]))
# These keep the draws apart from each other, and from the layout's and the light's.
GRAIN_STREAM, DEVICE_STREAM, NOISE_STREAM, DIAL_STREAM = 2, 12, 13, 14
COARSE = 4  # the light varies slowly, so it is computed for one pixel in this many each way
UNMOVED = 1e-5  # metres or radians: under a fiftieth of a pixel


@dataclass(frozen=True, eq=False)
class _Exposure:
    """What a world looks like before the sensor's noise."""

    state: Array  # of the world, as `_state` gives it
    levels: Array
    gain: float
    depth: Array | None


class SimulatedCamera:
    """Renders frames of a world.

    The world's seed fixes the table's grain and marks, and the device's own errors. `light_seed`,
    by default the same, fixes the light and the noise. Without `auto_exposure` the gain stays 1.
    """

    def __init__(
        self,
        world: World,
        lens: Lens = DEFAULT_LENS,
        light_seed: int | None = None,
        auto_exposure: bool = True,
    ) -> None:
        self._world, self.lens = world, lens
        self._true_lens = _with_focal_scale(lens, world.focal_scale)
        area = world.cell.table.work_area
        light_seed = world.seed if light_seed is None else light_seed
        self.light = Light.draw(world.scene.lighting, area, light_seed)
        grain = np.random.default_rng([world.seed, GRAIN_STREAM])
        offset = grain.uniform(0, TILE_PIXELS * TEXEL, 2)
        self._table_from_tile = transform((*offset, 0), about_z(grain.uniform(0, np.pi)) * TEXEL)
        self._marks = Marks(area, world.seed) if world.scene.table == "marked" else None
        device = np.random.default_rng([world.seed, DEVICE_STREAM])
        noise = np.random.SeedSequence([world.seed, NOISE_STREAM, light_seed])
        self._rng = np.random.default_rng(noise)
        meter = AutoExposure.draw(device)
        self._meter = meter if auto_exposure and self.light.kind.auto_exposure else None
        self.exposure = ManualExposure(np.random.default_rng([world.seed, DIAL_STREAM]))
        self._depth_sensor = None
        if world.cell.camera.depth:
            pinhole = ideal_camera(self._true_lens, np.eye(4))
            self._depth_sensor = DepthSensor(
                pinhole, device, np.random.default_rng(noise.spawn(1)[0])
            )
        self._pictures: dict[int, Array] = {}
        self._last: _Exposure | None = None

    def show_picture(self, body: int, picture: Array) -> None:
        """Draw a grey or RGB uint8 picture over the whole +z face of a box, wherever it goes.

        The picture's columns run along the body's x, and its top is at the body's +y.
        """
        grey = picture.ndim == 2
        self._pictures[body] = cv2.cvtColor(picture, cv2.COLOR_GRAY2RGB) if grey else picture
        self._last = None

    def capture(self) -> Frame:
        """What the camera sees now, with its true pose and its stated lens.

        If nothing has moved since the last capture, only the noise is drawn anew.
        """
        state, last = self._state(), self._last
        if last is None or len(state) != len(last.state) or abs(state - last.state).max() > UNMOVED:
            last = self._last = self._expose(state)
        gain, noise = self.exposure.gain, self.light.kind.noise
        if self.exposure.auto:
            # A meter keeps to the frame rate, so past a gain of 1 it amplifies, the noise too.
            gain, noise = last.gain, noise * max(last.gain, 1)
        image = read_out(last.levels, gain, noise, self._rng)
        depth = None
        if self._depth_sensor and last.depth is not None:
            depth = self._depth_sensor.read_out(last.depth)
            depth = distort(depth, self._true_lens, cv2.INTER_NEAREST)
            depth[depth == 0] = np.nan
        return Frame(image, self.lens, self._world.base_from_camera(), depth)

    def _state(self) -> Array:
        """The camera's pose, and every body's id, pose and joints."""
        bullet = self._world.bullet
        state = self._world.base_from_camera().ravel().tolist()
        for body in map(bullet.getBodyUniqueId, range(bullet.getNumBodies())):
            position, turn = bullet.getBasePositionAndOrientation(body)
            joints = range(bullet.getNumJoints(body))
            state += [body, *position, *turn, *(bullet.getJointState(body, j)[0] for j in joints)]
        return np.array(state)

    def _expose(self, state: Array) -> _Exposure:
        world = self._world
        camera = ideal_camera(self._true_lens, world.base_from_camera())
        points = self._table_points(camera)
        shader = Shader(self.light, self._casters(), camera, world.base_from_table)
        levels = shader.shade_table(self._draw_table(camera, points))
        table_depth = camera.plane_depth(world.base_from_table)
        depth = table_depth.copy()
        draw_solids(levels, depth, world, shader, self._pictures)
        self._illuminate(levels, points)
        levels = defocus(distort(levels, self._true_lens), self.light.kind.blur)
        gain = self._meter.gain(levels) if self._meter else 1.0
        matched = self._depth_sensor.match(depth, table_depth) if self._depth_sensor else None
        return _Exposure(state, levels, gain, matched)

    def _table_points(self, camera: Pinhole) -> Array:
        """The base's x and y where a coarse grid of the pixels meets the table; else far away."""
        coarse = camera.window(0, 0, camera.width, camera.height, 1 / COARSE)
        plane = self._world.base_from_table
        base_from_pixel = plane[[0, 1, 3]][:, [0, 1, 3]] @ np.linalg.inv(coarse.homography(plane))
        columns, rows = np.arange(coarse.width), np.arange(coarse.height)[:, None]
        x, y, nearness = (a * columns + b * rows + c for a, b, c in base_from_pixel)
        points = np.dstack([x, y]) / np.maximum(nearness, 1 / FAR)[..., None]
        points[nearness < 1 / FAR] = FAR
        return points

    def _draw_table(self, camera: Pinhole, points: Array) -> Array:
        world, size = self._world, (camera.width, camera.height)
        homography = camera.homography(world.base_from_table @ self._table_from_tile)
        surface = tile(world.scene.table)
        table = cv2.warpPerspective(surface, homography, size, borderMode=cv2.BORDER_WRAP)
        if self._marks:
            self._marks.draw_on(table, camera, world.base_from_table)
        low, high = world.bullet.getAABB(world.table)
        on_table = cv2.inRange(points, low[:2], high[:2])
        if not on_table.all():
            table[cv2.resize(on_table, size) < 128] = FLOOR_COLOUR
        return table

    def _casters(self) -> list[Caster]:
        """The pieces and the bins' walls. A keep-out box need not be a thing."""
        walls = [box.corners for box in self._world.cell.obstacles() if box.name.startswith("bin")]
        hulls = chain.from_iterable(map(self._world.shadows_of, self._world.pieces))
        return [Caster.around(points) for points in (*hulls, *walls)]

    def _illuminate(self, levels: Array, points: Array) -> None:
        """Apply glare and the light's gains to float32 levels, in place."""
        size = levels.shape[1::-1]
        if self.light.glare_peak:
            levels += cv2.resize(np.float32(np.dstack([self.light.glare(points)] * 3)), size)
        gains = self.light.brightness(points)[..., None] * self.light.gains
        levels *= cv2.resize(np.float32(gains), size)


def _with_focal_scale(lens: Lens, scale: float) -> Lens:
    return lens if scale == 1 else replace(lens, matrix=lens.matrix @ np.diag([scale, scale, 1]))

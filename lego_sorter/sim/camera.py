"""The simulated camera."""

import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.cell.lens import Frame, Lens
from lego_sorter.sim.world import World

# A RealSense D435's colour stream: 69° across.
DEFAULT_LENS = Lens(1280, 720, np.array([[925.0, 0, 640], [0, 925, 359], [0, 0, 1]]))
NEAR, FAR = 0.02, 3.0


class SimulatedCamera:
    def __init__(self, world: World, lens: Lens = DEFAULT_LENS) -> None:
        self._world, self.lens = world, lens

    def capture(self) -> Frame:
        """What the camera sees now, with its true pose."""
        world = self._world
        base_from_camera = world.cell.camera.base_from_camera(world.robot.base_from_flange())
        return Frame(self._render(base_from_camera), self.lens, base_from_camera)

    def _render(self, base_from_camera: Array) -> Array:
        bullet, lens = self._world.bullet, self.lens
        view = np.diag([1, -1, -1, 1]) @ np.linalg.inv(base_from_camera)
        fov = np.degrees(2 * np.arctan(lens.height / 2 / lens.matrix[1, 1]))
        projection = bullet.computeProjectionMatrixFOV(fov, lens.width / lens.height, NEAR, FAR)
        rgba = bullet.getCameraImage(
            lens.width,
            lens.height,
            view.T.ravel(),
            projection,
            lightDirection=(0.4, 0.3, 1),
            renderer=bullet.ER_TINY_RENDERER,
        )[2]
        return np.ascontiguousarray(rgba[..., :3], np.uint8)

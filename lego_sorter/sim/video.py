"""Note where everything is while a simulation runs, so that a video can be drawn afterwards.

Drawing during the run would hold the simulator up and change the run.
"""

import json
from pathlib import Path

import numpy as np

from lego_sorter.cell.cell import Cell
from lego_sorter.cell.geometry import Array
from lego_sorter.sim.drivers.driver_set import Drivers
from lego_sorter.sim.physics.world import World

FRAME_RATE = 25
TICKS_PER_FRAME = 4
# Frames that are kept of each pause, so that waiting for a goal does not fill the video.
STILL_FRAMES = FRAME_RATE


class StateRecorder:
    def __init__(self, drivers: Drivers, path: Path) -> None:
        self._drivers, self._file = drivers, path.open("w", buffering=1)
        self._ticks = self._still = 0
        drivers.on_tick.append(self._note)

    def close(self) -> None:
        self._file.close()

    def _note(self) -> None:
        self._ticks += 1
        if self._ticks % TICKS_PER_FRAME == 0:
            self._still = 0 if self._drivers.moving else self._still + 1
            if self._still <= STILL_FRAMES:
                self._file.write(json.dumps(self._drivers.world.snapshot()) + "\n")


FIELD_OF_VIEW = 40  # degrees, up and down
# From what it looks at, in sizes of the work area and bins together: outwards, sideways and up.
VIEWPOINT = np.array([1.15, 0.4, 0.66])
AIM_HEIGHT = 0.26  # above their middle, in the same sizes
UP = np.array([0, 0, 1])


def viewpoint(cell: Cell) -> tuple[Array, Array]:
    """Where to look from, and at what."""
    corners = np.vstack([area.corners for area in (cell.table.work_area, *cell.bins)])
    middle, size = (corners.min(axis=0) + corners.max(axis=0)) / 2, np.ptp(corners, axis=0).max()
    out = np.append(middle / np.linalg.norm(middle), 0)
    target = np.append(middle, cell.table.height) + AIM_HEIGHT * size * UP
    return target + size * VIEWPOINT @ np.array([out, np.cross(UP, out), UP]), target


class VideoRenderer:
    def __init__(self, world: World, film: Path) -> None:
        """`world` is a fresh one of the same scene and seed."""
        self._world = world
        self._snapshots = film.read_text().split("\n")[:-1] or [json.dumps(world.snapshot())]
        self.seconds = (len(self._snapshots) - 1) / FRAME_RATE
        eye, target = viewpoint(world.cell)
        self._view = world.bullet.computeViewMatrix(eye, target, UP)
        self._light = ((eye - target) / np.linalg.norm(eye - target) + 0.7 * UP).tolist()

    def draw(self, time: float, width: int, height: int) -> Array:
        bullet, index = self._world.bullet, min(round(time * FRAME_RATE), len(self._snapshots) - 1)
        self._world.restore(json.loads(self._snapshots[index]))
        rgba = bullet.getCameraImage(
            width,
            height,
            self._view,
            bullet.computeProjectionMatrixFOV(FIELD_OF_VIEW, width / height, 0.1, 10),
            lightDirection=self._light,
            lightAmbientCoeff=0.6,
            lightDiffuseCoeff=0.55,
            renderer=bullet.ER_TINY_RENDERER,
            flags=bullet.ER_NO_SEGMENTATION_MASK,
        )[2]
        return np.ascontiguousarray(np.reshape(rgba, (height, width, 4))[..., :3], np.uint8)

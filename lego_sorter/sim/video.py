"""Record the world's state while a simulation runs, and render a video from it afterwards.

Rendering during the run would hold the simulator up and change the run.
"""

import json
from pathlib import Path

import numpy as np

from lego_sorter.cell.cell import Cell
from lego_sorter.cell.geometry import Array
from lego_sorter.sim.drivers.driver_set import Drivers
from lego_sorter.sim.physics.world import World
from lego_sorter.vision.annotate import label_bins

FRAME_RATE = 25
TICKS_PER_FRAME = 4
# Frames that are kept of each pause, so that waiting for a goal does not fill the video.
STILL_FRAMES = FRAME_RATE

FIELD_OF_VIEW = 40  # degrees, vertical
ASPECT, ELEVATION = 1.6, np.radians(42)
AIM_HEIGHT = 0.06  # metres above the table
FILLED = 0.93  # of the picture, by the work area and the bins
UP = np.array([0, 0, 1])


class StateRecorder:
    """Writes a snapshot of the world to `path` for each video frame, as JSON lines."""

    def __init__(self, drivers: Drivers, path: Path) -> None:
        self._drivers, self._file = drivers, path.open("w", buffering=1)
        self._ticks = self._still_frames = 0
        drivers.on_tick.append(self._record)

    def close(self) -> None:
        self._file.close()

    def _record(self) -> None:
        self._ticks += 1
        if self._ticks % TICKS_PER_FRAME == 0:
            self._still_frames = 0 if self._drivers.moving else self._still_frames + 1
            if self._still_frames <= STILL_FRAMES:
                self._file.write(json.dumps(self._drivers.world.snapshot()) + "\n")


def viewpoint(cell: Cell) -> tuple[Array, Array]:
    """The eye and the target, in metres in the base frame: as near as shows every bin."""
    corners = np.vstack([area.corners for area in (cell.table.work_area, *cell.bins)])
    middle = (corners.min(axis=0) + corners.max(axis=0)) / 2
    out = np.append(middle / np.linalg.norm(middle), 0)
    back, side = np.cos(ELEVATION) * out + np.sin(ELEVATION) * UP, np.cross(UP, out)
    offsets = np.column_stack([corners - middle, np.zeros(len(corners))])
    slopes = FILLED * np.tan(np.radians(FIELD_OF_VIEW / 2)) * np.array([ASPECT, 0.7])
    needed = np.abs(offsets @ np.column_stack([side, np.cross(back, side)])) / slopes
    target = np.append(middle, cell.table.height + AIM_HEIGHT)
    return target + back * (needed.max(axis=1) + offsets @ back).max(), target


class VideoRenderer:
    """Renders the snapshots that a StateRecorder wrote."""

    def __init__(self, world: World, recording: Path) -> None:
        """`world` is a fresh one of the same scene and seed."""
        self._world = world
        self._snapshots = recording.read_text().split("\n")[:-1] or [json.dumps(world.snapshot())]
        self.seconds = (len(self._snapshots) - 1) / FRAME_RATE
        eye, target = viewpoint(world.cell)
        self._view = world.bullet.computeViewMatrix(eye, target, UP)
        # Each label stands beside its bin, towards the middle, and hides none of its contents.
        centres = np.array([each.centre for each in world.cell.bins])
        side = np.cross(UP, eye - target)[:2] / np.linalg.norm((eye - target)[:2])
        shifts = [0.8 * max(each.size) for each in world.cell.bins] * np.sign(
            (target[:2] - centres) @ side
        )
        places = centres + np.outer(shifts, side)
        self._bins = np.array([(*place, world.cell.table.height, 1) for place in places])
        self._light = ((eye - target) / np.linalg.norm(eye - target) + 0.7 * UP).tolist()

    def draw(self, time: float, width: int, height: int) -> Array:
        """The RGB uint8 frame at `time` seconds into the video, of a size in pixels."""
        bullet = self._world.bullet
        index = min(round(time * FRAME_RATE), len(self._snapshots) - 1)
        self._world.restore(json.loads(self._snapshots[index]))
        projection = bullet.computeProjectionMatrixFOV(FIELD_OF_VIEW, width / height, 0.1, 10)
        rgba = bullet.getCameraImage(
            width,
            height,
            self._view,
            projection,
            lightDirection=self._light,
            lightAmbientCoeff=0.6,
            lightDiffuseCoeff=0.55,
            renderer=bullet.ER_TINY_RENDERER,
            flags=bullet.ER_NO_SEGMENTATION_MASK,
        )[2]
        picture = np.ascontiguousarray(np.reshape(rgba, (height, width, 4))[..., :3], np.uint8)
        # PyBullet's matrices are by columns, and so multiply rows from the right.
        seen = self._bins @ np.reshape(self._view, (4, 4)) @ np.reshape(projection, (4, 4))
        pixels = (seen[:, :2] / seen[:, 3:] * (1, -1) + 1) / 2 * (width, height)
        label_bins(picture, pixels, self._world.cell)
        return picture

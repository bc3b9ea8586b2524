"""One look at a scene, taken and measured as a cell does, with the truth beside it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from time import process_time

import cv2
from threadpoolctl import threadpool_limits

from lego_sorter.cell.cell import Cell
from lego_sorter.cell.errors import Fault
from lego_sorter.cell.geometry import Array
from lego_sorter.cell.lens import Frame, Lens
from lego_sorter.motion.look_pose import look_pose, side_poses
from lego_sorter.sim.physics.world import World
from lego_sorter.sim.rendering.camera import DEFAULT_LENS, SimulatedCamera
from lego_sorter.sim.rendering.shooting import shoot
from lego_sorter.sim.scenes.scatter import Placed
from lego_sorter.sim.scenes.scene import Scene
from lego_sorter.sim.survey import simulated_empty_table
from lego_sorter.task.perception import camera_pose, measure
from lego_sorter.vision.detection import View


@dataclass(frozen=True)
class MeasuredLook:
    view: View  # empty if the frame was too dark or too bright to use
    pieces: list[Placed]
    cpu_seconds: float  # on one thread, for a sort's first look, which prepares the survey too


def measured_look(cell: Cell, scene: Scene, seed: int, lens: Lens = DEFAULT_LENS) -> MeasuredLook:
    """Measure with the survey's picture, the stated poses, and depth or else a side view."""
    joints, side = look_pose(cell), None
    with World(cell, scene, seed) as world:
        camera = SimulatedCamera(world, lens)

        def frame_at(pose: Array) -> Frame:
            world.robot.put_arm(pose)
            return replace(shoot(camera, cell), base_from_camera=camera_pose(cell, pose))

        if cell.camera.needs_side_view:
            side = frame_at(side_poses(cell)[0])
        frame, opening = frame_at(joints), world.robot.jaw_width()
        pieces = list(world.pieces.values())
    empty = simulated_empty_table(cell, scene, seed, lens=lens)
    with _one_thread():
        start = process_time()
        try:
            view = measure(cell, frame, joints, opening, empty, side)
        except Fault as fault:
            view = View((), str(fault))
        return MeasuredLook(view, pieces, process_time() - start)


@contextmanager
def _one_thread() -> Iterator[None]:
    before = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        with threadpool_limits(1):
            yield
    finally:
        cv2.setNumThreads(before)

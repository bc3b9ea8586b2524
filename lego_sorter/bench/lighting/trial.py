"""One trial: lay a scene out, take a frame, measure it once, and judge any grouping of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from lego_sorter.cell.errors import Fault
from lego_sorter.motion.look_pose import look_pose
from lego_sorter.sim.physics.world import World
from lego_sorter.sim.rendering.camera import SimulatedCamera
from lego_sorter.sim.scenes.cell import simulated_cell
from lego_sorter.sim.scenes.scatter import Placed
from lego_sorter.sim.scenes.scene import Scene
from lego_sorter.task.perception import camera_pose, measure
from lego_sorter.vision.detection import Detection

FOUND_WITHIN = 0.005  # metres: a measurement further than this from a piece is not of that piece


@dataclass(frozen=True)
class Trial:
    seed: int
    bins: int
    objects: tuple[Detection, ...]
    classes: tuple[str, ...] | None  # one per object; None if a piece was missed or invented

    def is_right(self, labels: Sequence[int]) -> bool:
        """No class is split, and classes share a bin only if there are too few bins."""
        if self.classes is None:
            return False
        kinds = len(set(self.classes))
        pairs = len(set(zip(self.classes, labels, strict=True)))
        return pairs == kinds and len(set(labels)) == min(kinds, self.bins)


def run_trial(scene: Scene, seed: int) -> Trial:
    """As in the paper, one frame is all that there is: no side view, and no survey's picture."""
    cell = simulated_cell(scene)
    joints = look_pose(cell)
    with World(cell, scene, seed) as world:
        world.robot.put_arm(joints)
        # The experiment varies the exposure, which a light meter would undo.
        frame = SimulatedCamera(world, auto_exposure=False).capture()
        pieces, opening = list(world.pieces.values()), world.robot.jaw_width()
    frame = replace(frame, base_from_camera=camera_pose(cell, joints))
    try:
        objects = measure(cell, frame, joints, opening).objects
    except Fault:  # too dark or too bright to use, so every piece is missed
        objects = ()
    return Trial(seed, scene.bins, objects, true_classes(objects, pieces))


def true_classes(objects: Sequence[Detection], pieces: Sequence[Placed]) -> tuple[str, ...] | None:
    """The class of the piece at each object's place, if they pair off one to one."""
    if len(objects) != len(pieces):
        return None
    places = (np.reshape([item.position for item in each], (-1, 2)) for each in (objects, pieces))
    apart = cdist(*places)
    rows, columns = linear_sum_assignment(apart)
    if (apart[rows, columns] > FOUND_WITHIN).any():
        return None
    return tuple(f"{pieces[i].piece.colour} {pieces[i].piece.label}" for i in columns)

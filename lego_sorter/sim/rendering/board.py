"""The calibration board in the simulator, put down or held as a person would: not quite true."""

import numpy as np
from scipy.spatial.transform import Rotation

from lego_sorter.calibration.board import CARD_SIZE, board_picture
from lego_sorter.calibration.routine import TOOL_FROM_CARD
from lego_sorter.cell.geometry import transform
from lego_sorter.sim.physics.world import World
from lego_sorter.sim.rendering.camera import SimulatedCamera

THICKNESS = 0.0002  # metres
MISPLACED, MISTURNED = 0.008, np.radians(8)  # at most: metres along x and y, and about z
PUT_AWAY = (0, 0, -5)  # metres: under the floor


class Board:
    """The ChArUco board as a body. `slip` is its offset from its nominal pose, by the seed."""

    def __init__(self, world: World, camera: SimulatedCamera) -> None:
        self._world, bullet = world, world.bullet
        half = [*np.divide(CARD_SIZE, 2), THICKNESS / 2]
        look = bullet.createVisualShape(bullet.GEOM_BOX, halfExtents=half, rgbaColor=(1, 1, 1, 1))
        taped = world.cell.camera.mount == "wrist"
        shape = bullet.createCollisionShape(bullet.GEOM_BOX, halfExtents=half) if taped else -1
        self._body = bullet.createMultiBody(0, shape, look, useMaximalCoordinates=True)
        if taped:
            world.tape_down(self._body, "the calibration board")
        camera.show_picture(self._body, board_picture())
        x, y, turn = np.random.default_rng(world.seed).uniform(-1, 1, 3)
        rotation = Rotation.from_euler("z", turn * MISTURNED).as_matrix()
        self.slip = transform((x * MISPLACED, y * MISPLACED, THICKNESS / 2), rotation)
        self.present = True
        self.place()

    def place(self) -> None:
        """Put the board on the work area for a wrist camera, or in the jaws for a fixed one."""
        cell = self._world.cell
        if not self.present:
            card = transform(PUT_AWAY)
        elif cell.camera.mount == "wrist":
            card = self._world.base_from_table @ transform((*cell.table.work_area.centre, 0))
        else:
            tool = self._world.robot.base_from_flange() @ cell.tool.flange_from_tool
            card = tool @ TOOL_FROM_CARD
        pose = card @ self.slip
        turn = Rotation.from_matrix(pose[:3, :3]).as_quat()
        self._world.bullet.resetBasePositionAndOrientation(self._body, pose[:3, 3], turn)

"""The physics: a cell, a scene's pieces, and a watch on what a real arm would not survive."""

from typing import Any, Self

import numpy as np

from lego_sorter.cell.cell import Cell
from lego_sorter.cell.errors import Fault
from lego_sorter.cell.geometry import Array, Box, transform
from lego_sorter.cell.iiwa import JOINT_RANGE
from lego_sorter.sim.physics.quiet import quiet
from lego_sorter.sim.scenes.scatter import Placed, scatter
from lego_sorter.sim.scenes.scene import Scene

with quiet():  # PyBullet announces its build time on import
    import pybullet
    from pybullet_utils.bullet_client import BulletClient

    from lego_sorter.sim.physics.bodies import add_box, add_piece
    from lego_sorter.sim.physics.robot import Robot

# At 240 Hz and 50 iterations friction holds no brick.
STEP = 0.002  # seconds
SOLVER_ITERATIONS = 100
STEPS_PER_WATCH = 5
VELOCITY_SLACK = 1.02  # the motors overshoot their targets by about a percent
# Newtons upwards on the fingers: a hundred bricks' weight. They have come down on a piece.
CRUSH_FORCE = 2.0

TABLE_MARGIN, TABLE_THICKNESS = 0.4, 0.1  # metres
TABLE_RGBA = (0.8, 0.79, 0.76, 1.0)  # in the window and in videos; the camera draws its own
BIN_RGBA = (0.25, 0.33, 0.42, 1.0)
KEEP_OUT_RGBA = (0.8, 0.3, 0.2, 1.0)


class World:
    """A PyBullet simulation of a cell and a scene, in the base frame. Use it in a `with`."""

    def __init__(self, cell: Cell, scene: Scene, seed: int, gui: bool = False) -> None:
        self.cell, self.scene, self.seed = cell, scene, seed
        layout = scatter(scene, cell.table.work_area, seed)
        with quiet():
            self.bullet = BulletClient(pybullet.GUI if gui else pybullet.DIRECT)
        self.bullet.setGravity(0, 0, -9.81)
        self.bullet.setPhysicsEngineParameter(
            fixedTimeStep=STEP, numSolverIterations=SOLVER_ITERATIONS
        )
        self.steps = 0
        # The truth, where it differs from the cell file. The table's top is its frame's z = 0.
        self.base_from_table = transform((0, 0, cell.table.height))
        self.focal_scale = 1.0  # the true focal length over the one that the driver reports
        self.robot = Robot(self.bullet, cell, scene.finger_friction)
        top = _table_box(cell)
        self.table = add_box(self.bullet, top, TABLE_RGBA)
        for link in (-1, 0):  # these stand on the table, or in it if it is higher than the base
            self.bullet.setCollisionFilterPair(self.robot.body, self.table, link, -1, False)
        self.furniture = {self.table: top.name}
        for box in cell.obstacles():
            rgba = BIN_RGBA if box.name.startswith("bin") else KEEP_OUT_RGBA
            self.furniture[add_box(self.bullet, box, rgba)] = box.name
        self.pieces: dict[int, Placed] = {}
        for placed in layout:
            self.add(placed)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self.bullet.isConnected():
            with quiet():
                self.bullet.disconnect()

    @property
    def time(self) -> float:
        return self.steps * STEP

    def base_from_camera(self) -> Array:
        """The true pose of the optical frame."""
        return self.cell.camera.base_from_camera(self.robot.base_from_flange())

    def add(self, placed: Placed) -> None:
        self.pieces[add_piece(self.bullet, placed, self.cell.table.height)] = placed

    def step(self) -> None:
        """Advance by STEP. Raises Fault if the arm breaks a limit or hits something."""
        self.bullet.stepSimulation()
        self.steps += 1
        if self.steps % STEPS_PER_WATCH == 0:
            self._watch_limits()
            self._watch_contacts()

    def snapshot(self) -> dict[str, Any]:
        """The joints, the jaw width and the pieces' poses, as JSON values for `restore`."""
        poses = [self.bullet.getBasePositionAndOrientation(body) for body in self.pieces]
        joints = self.robot.joint_state()[0].tolist()
        return {"joints": joints, "jaws": self.robot.jaw_width(), "pieces": poses}

    def restore(self, snapshot: dict[str, Any]) -> None:
        """Teleport the robot and the pieces to a `snapshot`."""
        self.robot.put_arm(np.array(snapshot["joints"]))
        self.robot.put_jaws(snapshot["jaws"])
        for body, pose in zip(self.pieces, snapshot["pieces"], strict=True):
            self.bullet.resetBasePositionAndOrientation(body, *pose)

    def truth(self) -> list[dict[str, Any]]:
        """Each piece's size, colour and bin. The bin is None if it is in none, or is held."""
        return [
            {"size": placed.piece.label, "colour": placed.piece.colour, "bin": self._bin_of(body)}
            for body, placed in self.pieces.items()
        ]

    def _bin_of(self, body: int) -> int | None:
        position = np.array(self.bullet.getBasePositionAndOrientation(body)[0])
        if self.bullet.getContactPoints(body, self.robot.body):
            return None
        for index, container in enumerate(self.cell.bins):
            if container.depth_of(position[:2]) > 0:
                return index
        return None

    def _watch_limits(self) -> None:
        positions, velocities = np.abs(self.robot.joint_state())
        for kind, over in (
            ("position", positions > JOINT_RANGE),
            ("velocity", velocities > self.cell.arm.spec.max_velocity * VELOCITY_SLACK),
        ):
            if over.any():
                raise Fault(f"joint A{over.argmax() + 1} broke its {kind} limit")

    def _watch_contacts(self) -> None:
        upwards = 0.0
        for contact in self.bullet.getContactPoints(bodyA=self.robot.body):
            _, _, other, link, other_link, _, _, normal, distance, force = contact[:10]
            if other in self.pieces and link in self.robot.fingers:
                upwards += force * normal[2]
                hit = upwards > CRUSH_FORCE
            else:
                hit = distance < 0
            if hit:
                victim = self.furniture.get(other, "an object")
                if other == self.robot.body:
                    victim = self.robot.part_name(other_link)
                raise Fault(f"collision: {self.robot.part_name(link)} hit {victim}")


def _table_box(cell: Cell) -> Box:
    corners = np.vstack([(0, 0), *(area.corners for area in (cell.table.work_area, *cell.bins))])
    low, high = corners.min(axis=0) - TABLE_MARGIN, corners.max(axis=0) + TABLE_MARGIN
    centre = (*(low + high) / 2, cell.table.height - TABLE_THICKNESS / 2)
    return Box("the table", transform(centre), np.append(high - low, TABLE_THICKNESS))

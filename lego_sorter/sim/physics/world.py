"""The physics: a cell, a scene's pieces, and a watch on what a real arm would not survive."""

from itertools import chain, compress, repeat
from typing import Any

import cv2
import numpy as np
from shapely import MultiPoint, Polygon
from typing_extensions import Self

from lego_sorter.cell.cell import Cell
from lego_sorter.cell.errors import BadInput, Fault
from lego_sorter.cell.geometry import Array, Box, apply, transform
from lego_sorter.cell.iiwa import JOINT_RANGE
from lego_sorter.cell.layout import BIN_WALL
from lego_sorter.sim.physics.quiet import quiet
from lego_sorter.sim.physics.true_cell import draw_true_cell
from lego_sorter.sim.scenes.pieces import Brick, Other
from lego_sorter.sim.scenes.scatter import Placed, check_clear_of_furniture, scatter
from lego_sorter.sim.scenes.scene import Scene

with quiet():  # PyBullet announces its build time on import
    import pybullet
    from pybullet_utils.bullet_client import BulletClient

    from lego_sorter.sim.physics.bodies import add_box, add_piece, form_of, pose_of
    from lego_sorter.sim.physics.collisions import CollisionWatch
    from lego_sorter.sim.physics.pouring import pour, spot_for_pile
    from lego_sorter.sim.physics.resting import Resting
    from lego_sorter.sim.physics.robot import Robot

# At 240 Hz and 50 iterations friction holds no brick.
STEP = 0.002  # seconds
SOLVER_ITERATIONS = 100
# A pile that is raked needs fewer, and has many times the contacts. It has more pieces than this.
PILE_ITERATIONS, PILE_FROM = 40, 10
STEPS_PER_WATCH, STEPS_PER_REST = 5, 20
VELOCITY_SLACK = 1.02  # the motors overshoot their targets by about a percent
BELOW_RIM = 0.001  # metres by which a piece reaches into a bin, unlike one that lies on its rim

MAX_BODIES = 500  # pieces, with those in the bins
TABLE_MARGIN, TABLE_THICKNESS = 0.4, 0.1  # metres
TABLE_RGBA = (0.8, 0.79, 0.76, 1.0)  # in the window and in videos; the camera draws its own
BIN_RGBA = (0.25, 0.33, 0.42, 1.0)
KEEP_OUT_RGBA = (0.8, 0.3, 0.2, 1.0)


class World:
    """A PyBullet simulation of a cell and a scene, in the base frame. Use it in a `with`.

    `cell` is what the file states. The bodies, `base_from_table`, `base_from_camera` and
    `focal_scale` are the truth, which differs from it by the scene's `errors`.
    """

    def __init__(self, cell: Cell, scene: Scene, seed: int, gui: bool = False) -> None:
        self.cell, self.scene, self.seed = cell, scene, seed
        layout = scatter(scene, cell.table.work_area, seed)
        check_clear_of_furniture(layout, cell.bins)
        with quiet():
            self.bullet = BulletClient(pybullet.GUI if gui else pybullet.DIRECT)
        self.bullet.setGravity(0, 0, -9.81)
        self.bullet.setPhysicsEngineParameter(
            fixedTimeStep=STEP, numSolverIterations=SOLVER_ITERATIONS
        )
        self.steps = 0
        self._true = true = draw_true_cell(cell, scene.errors, seed)
        self.base_from_table, self.focal_scale = true.base_from_table, true.focal_scale
        self.robot = Robot(self.bullet, true.cell, scene.finger_friction)
        top = _table_box(cell, layout, self.base_from_table)
        self.table = add_box(self.bullet, top, TABLE_RGBA)
        for link in (-1, 0):  # these stand on the table, or in it if it is higher than the base
            self.bullet.setCollisionFilterPair(self.robot.body, self.table, link, -1, False)
        self.furniture = {self.table: top.name}
        for box in true.obstacles():
            rgba = BIN_RGBA if box.name.startswith("bin") else KEEP_OUT_RGBA
            self.furniture[add_box(self.bullet, box, rgba)] = box.name
        self.pieces: dict[int, Placed] = {}
        self._surfaces = {self.table}  # the furniture that a fingertip may touch gently
        self._watch = CollisionWatch(
            self.bullet, self.robot, self.pieces, self.furniture, self._surfaces
        )
        self._resting = Resting(self.bullet, self.robot.body, self.pieces)
        self.touches = self._watch.touches
        self._lay_out(scene, layout, [], seed)
        self._first_count = len(self.pieces)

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
        return self._true.cell.camera.base_from_camera(self.robot.base_from_flange())

    def external_torques(self) -> Array:
        """The true external torques in N·m, A1 first, from contacts and so from what is carried.

        They are JᵀF of the forces on the robot, as the iiwa's drivers report them: pressing down
        on the table gives those of an upward force.
        """
        return self.robot.external_torques()

    def add(self, placed: Placed) -> int:
        body = add_piece(self.bullet, placed, self.base_from_table)
        self.pieces[body] = placed
        if placed.piece.is_sheet:  # the bins stand on it
            for fixed in self.furniture.keys() - self._surfaces:
                self.bullet.setCollisionFilterPair(body, fixed, -1, -1, False)
        return body

    def add_batch(self, scene: Scene, seed: int) -> int:
        """Scatter a scene's pieces around what lies on the table, and return how many.

        Raises BadInput, and adds none, unless all fit.
        """
        if len(self.pieces) + len(scene.pieces) > MAX_BODIES:
            raise BadInput(f"a simulation holds up to {MAX_BODIES} pieces; start another")
        lying = [self._as_it_lies(body) for body in compress(self.pieces, self.on_work_area())]
        layout = scatter(scene, self.cell.table.work_area, seed, lying)
        check_clear_of_furniture(layout, self.cell.bins)
        self._lay_out(scene, layout, lying, seed)
        return len(scene.pieces)

    def _lay_out(self, scene: Scene, layout: list[Placed], lying: list[Placed], seed: int) -> None:
        """Add the pieces that have a place, and tip the rest among them."""
        area, tipped = self.cell.table.work_area, list(filter(scene.is_tipped, scene.pieces))
        spot = spot_for_pile(len(tipped), area, layout + lying, seed) if tipped else None
        for placed in layout:
            self.add(placed)
        if spot is not None:
            pour(self.bullet, tipped, self.add, spot, area, self.cell.table.height, seed)

    def shadows_of(self, body: int) -> list[Array]:
        """Sets of points in the base frame, whose convex hulls together are about the piece."""
        pose = self.pose_of(body)
        return [apply(pose, points) for points in form_of(self.pieces[body].piece).shadows]

    def pose_of(self, body: int) -> Array:
        """Of the centre of a piece's extent, in the base frame."""
        return pose_of(self.bullet, body, self.pieces[body].piece)

    def _as_it_lies(self, body: int) -> Placed:
        """A box that stands where a piece does, however that has come to lie."""
        (x, y), size, angle = cv2.minAreaRect(np.float32(self._corners(body)[:, :2]))
        length, width = np.clip(size, 0.001, 1).tolist()
        piece = self.pieces[body].piece
        box = Other(shape="box", extent=(length, width, piece.extent[2]), colour=piece.colour)
        return Placed(box, (x, y), np.radians(angle))

    def tape_down(self, body: int, name: str) -> None:
        """Make a flat, static body part of the table: it too may only be touched gently."""
        self.furniture[body] = name
        self._surfaces.add(body)

    def step(self) -> None:
        """Advance by STEP. Raises Fault if the arm breaks a limit or hits something."""
        self.robot.follow_arc()
        self.bullet.stepSimulation()
        self.steps += 1
        if self.steps % STEPS_PER_WATCH == 0:
            self._watch_limits()
            self._watch.check_robot(self.time)
        if self.steps % STEPS_PER_REST == 0:
            self._resting.check()
            raked = self._resting.awake > PILE_FROM and self.robot.is_shut()
            self.bullet.setPhysicsEngineParameter(
                numSolverIterations=PILE_ITERATIONS if raked else SOLVER_ITERATIONS
            )
        self._watch.check_carried()

    def snapshot(self) -> dict[str, Any]:
        """The joints, the jaw width and the pieces' poses, as JSON values for `restore`."""
        poses = [self.bullet.getBasePositionAndOrientation(body) for body in self.pieces]
        joints = self.robot.joint_state()[0].tolist()
        added = [each.piece.model_dump() for each in self.pieces.values()][self._first_count :]
        return {"joints": joints, "jaws": self.robot.jaw_width(), "pieces": poses, "added": added}

    def restore(self, snapshot: dict[str, Any]) -> None:
        """Teleport the robot and the pieces to a `snapshot`."""
        self.robot.put_arm(np.array(snapshot["joints"]))
        self.robot.put_jaws(snapshot["jaws"])
        for keys in snapshot["added"][len(self.pieces) - self._first_count :]:
            self.add(Placed((Other if "shape" in keys else Brick)(**keys), (0, 0), 0))
        # What is yet to be added waits out of sight.
        poses = chain(snapshot["pieces"], repeat(((0, 0, -1), (0, 0, 0, 1))))
        for body, pose in zip(self.pieces, poses, strict=False):
            self.bullet.resetBasePositionAndOrientation(body, *pose)

    def truth(self) -> list[dict[str, Any]]:
        """Each piece's size, colour and bin. The bin is None if it is in none, or is held."""
        return [
            {"size": placed.piece.label, "colour": placed.piece.colour, "bin": self._bin_of(body)}
            for body, placed in self.pieces.items()
        ]

    def on_work_area(self) -> list[bool]:
        """For each piece, in the order of `truth`: whether any of it lies on the work area."""
        area = Polygon(self.cell.table.work_area.corners)
        return [
            body not in self._watch.held
            and bool(corners[:, 2].max() > 0)
            and MultiPoint(corners[:, :2]).convex_hull.intersects(area)
            for body, corners in zip(self.pieces, map(self._corners, self.pieces), strict=True)
        ]

    def _corners(self, body: int) -> Array:
        """The corners (8, 3) of the box around a piece, in the table's frame."""
        box = Box("", self.pose_of(body), np.array(self.pieces[body].piece.extent))
        return apply(np.linalg.inv(self.base_from_table), box.corners)

    def _bin_of(self, body: int) -> int | None:
        """The bin that has the piece's centre within its walls, and some of it below its rim."""
        if self.bullet.getContactPoints(body, self.robot.body):
            return None
        corners = self._corners(body)
        centre, lowest = corners.mean(axis=0), corners[:, 2].min()
        for index, container in enumerate(self.cell.bins):
            within_walls = container.depth_of(centre[:2]) > BIN_WALL
            if within_walls and centre[2] > 0 and lowest < container.height - BELOW_RIM:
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


def _table_box(cell: Cell, layout: list[Placed], base_from_table: Array) -> Box:
    """A table that reaches past the arm's base, the work area, the bins and every piece."""
    areas = (cell.table.work_area, *cell.bins)
    corners = np.vstack([(0, 0), *(each.corners for each in areas), *(p.corners for p in layout)])
    low, high = corners.min(axis=0) - TABLE_MARGIN, corners.max(axis=0) + TABLE_MARGIN
    pose = base_from_table @ transform((*(low + high) / 2, -TABLE_THICKNESS / 2))
    return Box("the table", pose, np.append(high - low, TABLE_THICKNESS))

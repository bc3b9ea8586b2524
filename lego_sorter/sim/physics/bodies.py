"""Put the furniture and the pieces into a PyBullet world."""

from functools import lru_cache
from typing import Any

import numpy as np
import pybullet
from pybullet_utils.bullet_client import BulletClient
from scipy.spatial.transform import Rotation

from lego_sorter.cell.geometry import Array, Box, about_z, transform
from lego_sorter.sim.physics.brick_forms import brick_form
from lego_sorter.sim.physics.forms import Form
from lego_sorter.sim.physics.other_forms import other_form
from lego_sorter.sim.scenes.pieces import Brick, Other
from lego_sorter.sim.scenes.scatter import Placed

LIGHTEST = 0.0003  # kg: the solver lets the fingers pass through anything much lighter
PIECE_FRICTION = 0.5
ROLLING_FRICTION = 0.0003  # metres: notches and threads stop a roll within some centimetres
HULL_MARGIN = 0.001  # metres by which PyBullet widens a convex hull


def add_box(bullet: BulletClient, box: Box, rgba: tuple[float, ...]) -> int:
    """Add a static box, posed in the base frame, and return its body id."""
    shape = {"shapeType": pybullet.GEOM_BOX, "halfExtents": box.size / 2}
    body = bullet.createMultiBody(
        baseCollisionShapeIndex=bullet.createCollisionShape(**shape),
        baseVisualShapeIndex=bullet.createVisualShape(**shape, rgbaColor=rgba),
        basePosition=box.pose[:3, 3],
        baseOrientation=Rotation.from_matrix(box.pose[:3, :3]).as_quat(),
        useMaximalCoordinates=True,
    )
    bullet.changeDynamics(body, -1, lateralFriction=1.0)
    return body


@lru_cache(maxsize=256)
def form_of(piece: Brick | Other) -> Form:
    """About the centre of the piece's extent."""
    return brick_form(piece) if isinstance(piece, Brick) else other_form(piece)


def add_piece(bullet: BulletClient, placed: Placed, base_from_table: Array) -> int:
    """Add a piece that rests on the table, and return its body id."""
    piece, form = placed.piece, form_of(placed.piece)
    pose = base_from_table @ transform((*placed.position, piece.extent[2] / 2), about_z(placed.yaw))
    body = bullet.createMultiBody(
        baseMass=max(form.mass, LIGHTEST),
        baseCollisionShapeIndex=_collision_shape(bullet, form),
        baseVisualShapeIndex=bullet.createVisualShape(
            **_mesh(form.triangles), rgbaColor=[*np.divide(piece.rgb, 255), 1]
        ),
        basePosition=pose[:3, 3],
        baseOrientation=Rotation.from_matrix(pose[:3, :3]).as_quat(),
        baseInertialFramePosition=form.centre_of_mass,
        useMaximalCoordinates=True,
    )
    rolls = not piece.is_bulky and any(part.is_round for part in form.parts)
    bullet.changeDynamics(
        body,
        -1,
        lateralFriction=PIECE_FRICTION,
        rollingFriction=ROLLING_FRICTION if rolls else 0,
        activationState=pybullet.ACTIVATION_STATE_ENABLE_SLEEPING,
    )
    return body


def pose_of(bullet: BulletClient, body: int, piece: Brick | Other) -> Array:
    """Of the centre of a piece's extent, in the base frame. PyBullet's is its centre of mass's."""
    position, turn = bullet.getBasePositionAndOrientation(body)
    rotation = np.reshape(bullet.getMatrixFromQuaternion(turn), (3, 3))
    return transform(position - rotation @ form_of(piece).centre_of_mass, rotation)


def _collision_shape(bullet: BulletClient, form: Form) -> int:
    parts = form.parts
    if not parts:
        (hull,) = form.shadows
        shrunk = hull * (1 - HULL_MARGIN / np.abs(hull).max(axis=0)).clip(0.1)
        return bullet.createCollisionShape(pybullet.GEOM_MESH, vertices=shrunk.tolist())
    return bullet.createCollisionShapeArray(
        shapeTypes=[pybullet.GEOM_CYLINDER if p.is_round else pybullet.GEOM_BOX for p in parts],
        radii=[part.size[0] / 2 for part in parts],
        halfExtents=[(part.size / 2).tolist() for part in parts],
        lengths=[part.size[2] for part in parts],
        collisionFramePositions=[part.pose[:3, 3].tolist() for part in parts],
        collisionFrameOrientations=[
            Rotation.from_matrix(part.pose[:3, :3]).as_quat().tolist() for part in parts
        ],
    )


def _mesh(triangles: Array) -> dict[str, Any]:
    """A visual shape with flat faces; PyBullet's own cylinder shades like a ball."""
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    return {
        "shapeType": pybullet.GEOM_MESH,
        "vertices": triangles.reshape(-1, 3).tolist(),
        "normals": normals.repeat(3, axis=0).tolist(),
        "indices": list(range(3 * len(triangles))),
    }

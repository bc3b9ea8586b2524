"""Put the furniture and the pieces into a PyBullet world."""

from typing import Any

import numpy as np
import pybullet
from pybullet_utils.bullet_client import BulletClient
from scipy.spatial.transform import Rotation

from lego_sorter.cell.geometry import Array, Box, about_z, transform
from lego_sorter.sim.physics.meshes import brick_triangles, cylinder_triangles
from lego_sorter.sim.scenes.scatter import Placed
from lego_sorter.sim.scenes.scene import Brick

DENSITY = 477.0  # kg/m³ of the box around a hollow brick: a 2x4 weighs 2.3 g
# kg/m³ of anything else, between a hollow thing's and a solid one's: a mug weighs 330 g.
OTHER_DENSITY = 700.0
LIGHTEST = 0.0003  # kg: the solver lets the fingers pass through anything much lighter
PIECE_FRICTION = 0.5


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


def add_piece(bullet: BulletClient, placed: Placed, base_from_table: Array) -> int:
    """Add a piece that rests on the table, and return its body id. Studs do not collide."""
    piece = placed.piece
    extent = np.array(placed.piece.extent)
    collision = visual = {"shapeType": pybullet.GEOM_BOX, "halfExtents": extent / 2}
    mass = OTHER_DENSITY * extent.prod()
    if isinstance(piece, Brick):
        mass = DENSITY * extent.prod()
        visual = _mesh(brick_triangles(piece))
    elif piece.shape == "cylinder":
        mass *= np.pi / 4
        radius, height = extent[0] / 2, extent[2]
        collision = {"shapeType": pybullet.GEOM_CYLINDER, "radius": radius, "height": height}
        visual = _mesh(cylinder_triangles(extent[0], height))
    pose = base_from_table @ transform((*placed.position, extent[2] / 2), about_z(placed.yaw))
    body = bullet.createMultiBody(
        baseMass=max(mass, LIGHTEST),
        baseCollisionShapeIndex=bullet.createCollisionShape(**collision),
        baseVisualShapeIndex=bullet.createVisualShape(
            **visual, rgbaColor=[*np.divide(piece.rgb, 255), 1]
        ),
        basePosition=pose[:3, 3],
        baseOrientation=Rotation.from_matrix(pose[:3, :3]).as_quat(),
        useMaximalCoordinates=True,
    )
    bullet.changeDynamics(
        body,
        -1,
        lateralFriction=PIECE_FRICTION,
        activationState=pybullet.ACTIVATION_STATE_ENABLE_SLEEPING,
    )
    return body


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

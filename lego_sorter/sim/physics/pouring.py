"""Tip a box of pieces on the table, and let them settle, while the world's clock stands still."""

from collections.abc import Callable, Sequence

import numpy as np
import pybullet
from pybullet_utils.bullet_client import BulletClient
from scipy.spatial.transform import Rotation
from shapely import Polygon

from lego_sorter.cell.errors import BadInput
from lego_sorter.cell.geometry import Array, Box, about_z, rectangle, transform
from lego_sorter.cell.layout import Area
from lego_sorter.sim.physics.bodies import add_box
from lego_sorter.sim.scenes.pieces import Brick, Other
from lego_sorter.sim.scenes.scatter import TRIES, Placed

POUR_STREAM = 15  # keeps these draws apart from the layout's and the light's
MOUTH = 0.007  # metres across the stream, for each root of the count: piles are alike in depth
FALL = 0.01  # metres from a piece's lowest reach to what is below it, when it is let go
POURED_FROM = 0.19  # metres above the table, at most
STEPS_BETWEEN, SETTLING_STEPS = 14, 250
FENCE_HEIGHT, FENCE_THICKNESS = 0.3, 0.05  # metres


def spot_for_pile(count: int, area: Area, lying: Sequence[Placed], seed: int) -> Array:
    """Where the box is tipped: near the middle, and clear of what is bulky. Raises BadInput."""
    rng, side = np.random.default_rng([seed, POUR_STREAM, 0]), 3.4 * MOUTH * np.sqrt(count)
    bulky = [Polygon(each.corners) for each in lying if each.piece.is_bulky]
    turn = about_z(np.radians(area.yaw_deg))[:2, :2]
    for _ in range(TRIES):
        spot = area.centre + turn @ (
            rng.uniform(-0.5, 0.5, 2) * (np.array(area.size) - side).clip(0)
        )
        if not any(Polygon(rectangle(spot, (side, side), 0)).intersects(each) for each in bulky):
            return spot
    raise BadInput("the pile has no room beside the big things; use fewer pieces, or move those")


def pour(
    bullet: BulletClient,
    pieces: Sequence[Brick | Other],
    add: Callable[[Placed], int],
    spot: Array,
    area: Area,
    table_height: float,
    seed: int,
) -> None:
    """Let the pieces fall one after another, each turned any way. `add` makes a body of one."""
    rng, mouth = np.random.default_rng([seed, POUR_STREAM, 1]), MOUTH * np.sqrt(len(pieces))
    fence = [add_box(bullet, wall, (0, 0, 0, 0)) for wall in _fence(area, table_height)]
    bodies: dict[int, Brick | Other] = {}

    def let_fall(body: int) -> None:
        turn = Rotation.from_quat(rng.standard_normal(4))
        reach = np.abs(turn.as_matrix()) @ bodies[body].extent / 2
        at = spot + mouth * rng.uniform(-0.5, 0.5, 2)
        if area.depth_of(at) < np.hypot(*reach[:2]):
            at = np.array(area.centre)
        column = (*(at - reach[:2]), table_height), (*(at + reach[:2]), table_height + FENCE_HEIGHT)
        for _ in range(SETTLING_STEPS // STEPS_BETWEEN):
            below = {other for other, _ in bullet.getOverlappingObjects(*column) or ()} - {body}
            top = max(
                (bullet.getAABB(b)[1][2] for b in below & bodies.keys()), default=table_height
            )
            if top + FALL + 2 * reach[2] < table_height + POURED_FROM:
                break
            _run(bullet, STEPS_BETWEEN)
        bullet.resetBasePositionAndOrientation(body, (*at, top + reach[2] + FALL), turn.as_quat())
        bullet.resetBaseVelocity(body, (0, 0, 0), (0, 0, 0))
        bullet.changeDynamics(body, -1, activationState=pybullet.ACTIVATION_STATE_WAKE_UP)
        _run(bullet, STEPS_BETWEEN)

    def has_escaped(body: int) -> bool:
        return bool(area.depth_of(np.array(bullet.getBasePositionAndOrientation(body)[0][:2])) < 0)

    for index in rng.permutation(len(pieces)).tolist():
        body = add(Placed(pieces[index], (0, 0), 0))
        bullet.resetBasePositionAndOrientation(body, (0, 0, -1), (0, 0, 0, 1))  # until its turn
        bodies[body] = pieces[index]
        let_fall(body)
    _run(bullet, SETTLING_STEPS)
    for body in filter(has_escaped, bodies):  # the solver can shoot one through the fence
        let_fall(body)
    _run(bullet, SETTLING_STEPS // 2)
    for wall in fence:
        bullet.removeBody(wall)
    _run(bullet, SETTLING_STEPS // 2)
    for body in bodies:
        bullet.changeDynamics(body, -1, activationState=pybullet.ACTIVATION_STATE_SLEEP)


def _run(bullet: BulletClient, steps: int) -> None:
    for _ in range(steps):
        bullet.stepSimulation()


def _fence(area: Area, table_height: float) -> list[Box]:
    """Hands around the work area, which keep the pieces from rolling off it."""
    middle = transform((*area.centre, table_height), about_z(np.radians(area.yaw_deg)))
    walls = []
    for way in np.array([(1, 0), (-1, 0), (0, 1), (0, -1)]):
        centre = way * np.add(area.size, FENCE_THICKNESS) / 2
        size = np.where(way, FENCE_THICKNESS, np.add(area.size, 2 * FENCE_THICKNESS))
        pose = middle @ transform((*centre, FENCE_HEIGHT / 2))
        walls.append(Box("", pose, np.append(size, FENCE_HEIGHT)))
    return walls

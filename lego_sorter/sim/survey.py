"""A simulated cell's survey: its empty table's picture, by the product's code, and a gauge."""

from dataclasses import replace
from functools import lru_cache

from lego_sorter.calibration.survey import photograph_empty_table
from lego_sorter.cell.cell import Cell
from lego_sorter.cell.lens import Frame, Lens
from lego_sorter.motion.look_pose import look_pose
from lego_sorter.sim.physics.world import World
from lego_sorter.sim.rendering.camera import DEFAULT_LENS, SimulatedCamera
from lego_sorter.sim.rendering.shooting import shoot
from lego_sorter.sim.scenes.scene import Scene
from lego_sorter.task.perception import camera_pose

DISTANCE = 8  # its place in PyBullet's tuple for a closest point
GAUGE_RANGE = 0.1  # metres
OTHER_LIGHT = 2**32  # added to the seed, which gives a light that no sort has


def empty_table_of(world: World, believed: Cell | None = None) -> Frame | None:
    """The survey's picture of this world's table, or None if the cell is not surveyed.

    `believed` is the cell file, if it is not the world's own.
    """
    return simulated_empty_table(world.cell, world.scene, world.seed, believed)


def simulated_empty_table(
    cell: Cell, scene: Scene, seed: int, believed: Cell | None = None, lens: Lens = DEFAULT_LENS
) -> Frame | None:
    """The same, for a world that is yet to be built."""
    believed = believed or cell
    if believed.survey is None:
        return None
    bare = Scene(table=scene.table, errors=scene.errors, camera=scene.camera, lighting="ordinary")
    return _photograph(cell, bare, seed, believed, lens)


def gap_under_fingertips(world: World) -> float:
    """The true distance from the fingers to the table, in metres."""
    nearest = [
        world.bullet.getClosestPoints(world.robot.body, world.table, GAUGE_RANGE, finger)
        for finger in world.robot.fingers
    ]
    distances = [point[DISTANCE] for points in nearest for point in points]
    return min(distances, default=GAUGE_RANGE)


@lru_cache(maxsize=4)
def _photograph(cell: Cell, bare: Scene, seed: int, believed: Cell, lens: Lens) -> Frame:
    joints = look_pose(believed)
    with World(cell, bare, seed) as twin:
        twin.robot.put_arm(joints)
        camera = SimulatedCamera(twin, lens, light_seed=seed + OTHER_LIGHT)
        frame = photograph_empty_table(lambda: shoot(camera, believed))
    return replace(frame, base_from_camera=camera_pose(believed, joints))

import numpy as np
import pytest
from cells import brick, bricks, cell_with, map_of

from lego_sorter.cell.geometry import Box, apply, rectangle
from lego_sorter.motion.drops import BinContents
from lego_sorter.motion.grasps import Shape, grasp_options
from lego_sorter.motion.margins import SideMargins
from lego_sorter.sim.physics.world import World
from lego_sorter.sim.scenes.pieces import Brick
from lego_sorter.sim.scenes.scatter import Placed

CELL = cell_with().simulated(1)


def held(piece):
    width, length = sorted(piece.extent[:2])
    shape = Shape((0.55, 0), 0, length, width, piece.extent[2], piece.extent[2] + 0.004)
    return shape, grasp_options(shape, CELL, SideMargins(CELL))[0]


@pytest.mark.parametrize(
    ("size", "kind", "lying", "least"),
    [
        ("2x10", "brick", "upright", 12),
        ("2x2", "duplo", "upright", 9),
        ("2x4", "duplo", "upright", 4),
        ("2x4", "duplo", "on_side", 4),
    ],
)
def test_a_bin_filled_by_the_model_keeps_everything_and_stands_no_higher(size, kind, lying, least):
    piece, contents = Brick(size=size, kind=kind, lying=lying, colour="red"), BinContents(CELL, 0)
    shape, grasp = held(piece)
    rng = np.random.default_rng(0)
    with World(CELL, bricks(bins=1), 0) as world:
        while contents.has_room(shape):
            if (poses := next(contents.drop_poses(grasp.carried, shape), None)) is None:
                break  # the jaws' load is a little larger than the piece
            pose = rng.choice(poses)
            world.add(Placed(piece, tuple(pose[:2, 3]), np.arctan2(pose[1, 0], pose[0, 0])))
            body = list(world.pieces)[-1]
            turn = world.bullet.getBasePositionAndOrientation(body)[1]
            at = pose[:3, 3] + (0, 0, shape.height / 2 - grasp.height)
            world.bullet.resetBasePositionAndOrientation(body, at, turn)
            for _ in range(200):
                world.bullet.stepSimulation()
            contents.add(shape, pose[:2, 3])
            top = max(world.bullet.getAABB(each)[1][2] for each in world.pieces)
            assert top < max(contents.top, CELL.bins[0].height)
        assert [each["bin"] for each in world.truth()] == [0] * max(len(world.pieces), least)


def test_drops_are_spread_over_the_bin_and_stay_inside_it():
    contents, spots = BinContents(CELL, 0), []
    shape, grasp = held(Brick(size="2x4", colour="red"))
    for _ in range(20):
        spots.append(next(contents.drop_poses(grasp.carried, shape))[0, :2, 3])
        contents.add(shape, spots[-1])
    assert np.ptp(spots, axis=0).min() > 0.04
    assert CELL.bins[0].depth_of(spots).min() > 0.016
    assert not list(contents.drop_poses(Box("", np.eye(4), np.array([0.15, 0.05, 0.01]))))


def test_what_a_look_measures_in_a_bin_raises_the_drop():
    cell = cell_with(bins=[{"centre": [0.55, 0.285], "size": [0.12, 0.12], "height": 0.05}])
    contents = BinContents(cell, 0)
    shape, grasp = held(Brick(size="2x4", colour="red"))
    heap = brick("red", footprint=rectangle((0.55, 0.26), (0.03, 0.03), 0), max_height=0.09)
    contents.raise_to(map_of([heap], cell))
    poses = next(contents.drop_poses(grasp.carried, shape))
    assert poses[:, 2, 3].min() > 0.09 + grasp.height
    assert np.linalg.norm(poses[:, :2, 3] - (0.55, 0.26), axis=1).min() > 0.03


@pytest.mark.parametrize(("kind", "most"), [("brick", 24), ("duplo", 0)])
def test_a_small_load_is_tilted_outwards_over_the_same_spot_and_no_lower(kind, most):
    contents = BinContents(CELL, 0)
    shape, grasp = held(Brick(size="2x4", colour="red", kind=kind))
    upright = next(contents.drop_poses(grasp.carried, shape))
    poses = contents.tilted(upright, grasp.carried, shape)
    loads = np.array([apply(pose, grasp.carried.corners) for pose in poses])
    loads = loads.reshape(-1, len(upright), 8, 3)
    assert np.degrees(np.arccos(-poses[:, 2, 2].max())) == pytest.approx(most)
    assert (poses[:, 1, 2] > -1e-9).all()
    assert np.ptp(loads.mean(axis=2)[..., :2], axis=0).max() < 1e-9
    assert (loads[..., 2].min(axis=2) > loads[0, ..., 2].min() - 1e-9).all()

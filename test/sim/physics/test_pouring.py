import numpy as np
import pytest
import trimesh
from cells import bricks, cell_with

from lego_sorter.cell.errors import BadInput
from lego_sorter.sim.physics.bodies import form_of
from lego_sorter.sim.physics.world import World
from lego_sorter.sim.scenes.pieces import Brick, Other
from lego_sorter.sim.scenes.scatter import Placed
from lego_sorter.sim.scenes.scene import load_scene

CELL = cell_with().simulated(3)


def test_a_box_of_twenty_kinds_lies_several_deep_in_every_pose_on_the_work_area():
    scene = load_scene("box")
    with World(CELL, scene, 0) as world:
        poses = np.array(list(map(world.pose_of, world.pieces)))
        assert all(world.on_work_area())
        assert len({(each["size"], each["colour"]) for each in world.truth()}) >= 20
    assert (poses[:, 2, 3] > 0.012).mean() > 0.2
    assert np.histogram(poses[:, 2, 2], (-1.01, -0.6, 0.6, 1.01))[0].min() >= 5


@pytest.mark.parametrize(("kind", "top"), [("brick", 0.0113), ("plate", 0.0049), ("tile", 0.0032)])
def test_what_lies_on_a_piece_rests_on_its_studs(kind, top):
    with World(
        CELL,
        bricks({"size": "2x4", "colour": "red", "kind": kind, "at": [0.55, 0]}, errors="none"),
        0,
    ) as world:
        lid = world.add(Placed(Brick(size="4x4", colour="blue", kind="tile"), (0.55, 0), 0))
        world.bullet.resetBasePositionAndOrientation(lid, (0.55, 0, 0.015), (0, 0, 0, 1))
        for _ in range(200):
            world.step()
        assert world.pose_of(lid)[2, 3] == pytest.approx(top + 0.0016, abs=2e-4)


@pytest.mark.parametrize(
    "piece",
    [
        *(Other(shape=shape, colour="red") for shape in ("screw", "nut", "washer", "key")),
        *(
            Brick(size="2x2", colour="red", kind=k, lying="on_side")
            for k in ("slope", "round", "tile")
        ),
    ],
    ids=lambda piece: piece.label,
)
def test_a_piece_collides_where_it_is_drawn(piece):
    form = form_of(piece)
    solid = np.vstack([part.corners for part in form.parts])
    for points in (form.triangles.reshape(-1, 3), solid):
        assert np.ptp(points, axis=0) == pytest.approx(piece.extent, abs=7e-4)
        assert points.min(axis=0) == pytest.approx(-points.max(axis=0), abs=7e-4)


def test_a_mesh_is_found_beside_its_scene_and_a_damaged_one_is_named(tmp_path):
    trimesh.creation.cone(0.01, 0.02).export(tmp_path / "Cone.STL", "stl")
    (tmp_path / "scene.yaml").write_text("others: [{shape: mesh, file: Cone.STL, colour: red}]")
    with World(CELL, load_scene(str(tmp_path / "scene.yaml")), 0) as world:
        for _ in range(100):
            world.step()
        (body,) = world.pieces
        assert (world.truth()[0]["size"], world.pose_of(body)[2, 3]) == (
            "Cone",
            pytest.approx(0.01, abs=0.001),
        )
    (tmp_path / "bad.obj").write_text("v 1 2")
    (tmp_path / "scene.yaml").write_text("others: [{shape: mesh, file: bad.obj, colour: red}]")
    with pytest.raises(BadInput, match=r"bad\.obj"):
        load_scene(str(tmp_path / "scene.yaml"))

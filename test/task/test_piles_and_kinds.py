"""Whole sorts of piles and of hardware, with the real vision, judged by the physics."""

from math import dist

import pytest
from cells import brick, bricks, cell_with, each_class_has_its_own_bin, local_cell

from lego_sorter.bench.hazards.scenes import draw_scene
from lego_sorter.bench.kinds.workshop import workshop_scene
from lego_sorter.bench.trials import sort_in
from lego_sorter.sim.drivers.driver_set import Drivers
from lego_sorter.sim.local_cell import LocalCell
from lego_sorter.sim.physics.world import World
from lego_sorter.sim.scenes.cell import simulated_cell
from lego_sorter.sim.scenes.pieces import Brick
from lego_sorter.sim.scenes.scatter import Placed
from lego_sorter.state.ledger import Ledger
from lego_sorter.state.ledger_file import LedgerFile
from lego_sorter.state.track import Track
from lego_sorter.task.endings import NOTHING_SEEN
from lego_sorter.task.run import Goal
from lego_sorter.task.sort_task import fruitless_looks_allowed
from lego_sorter.task.sorter import Sorter


def test_a_small_pile_is_raked_apart_and_each_kind_ends_in_its_bin():
    plates = {"size": "2x4", "colour": "red", "kind": "plate", "count": 4}
    with local_cell(bricks("2x4 red 5", "1x4 blue 4", plates, pile=True), seed=1) as cell:
        trial = sort_in(cell)
    assert (trial.outcome, trial.crash) == ("done", "")
    assert each_class_has_its_own_bin(trial.truth)
    assert any("raking" in event["text"] for event in trial.report["events"])


@pytest.mark.parametrize("camera", [{}, {"depth": None}], ids=["depth", "plain"])
def test_a_pile_is_one_object_and_no_obstacle_while_a_mug_beside_it_is_one(camera):
    mug = {"shape": "cylinder", "extent": [0.07, 0.07, 0.06], "colour": "tan", "at": [0.57, 0.15]}
    scene = bricks("2x4 red 15", "2x3 blue 15", "2x6 yellow 10", others=[mug], pile=True)
    with local_cell(scene, seed=2, cell=cell_with(camera=camera)) as cell:
        objects = [each.measured for each in cell.sort(Goal(look_only=True)).objects]
    pile = max((each for each in objects if not each.obstacle), key=lambda each: each.area)
    assert (pile.clump, pile.area > 0.005, pile.max_height > 0.02) == (True, True, True)
    assert [each.position[1] for each in objects if each.obstacle] == [
        pytest.approx(0.15, abs=0.02)
    ]


def test_a_brick_that_has_strayed_over_the_edge_is_brought_back():
    with local_cell(bricks()) as cell:
        cell.world.add(Placed(Brick(size="2x6", colour="blue"), (0.57, 0.229), 1.4))
        trial = sort_in(cell)
    assert (trial.perfect, trial.crash) == (True, "")
    assert any("from the edge" in event["text"] for event in trial.report["events"])


def test_with_no_survey_a_table_that_shows_nothing_may_be_a_cloth():
    cloth = {"shape": "box", "extent": [0.4, 0.55, 0.002], "at": [0.57, 0], "colour": "grey"}
    scene = bricks(others=[cloth], errors="poor")
    with local_cell(scene, cell=cell_with(survey=None, camera={"depth": None})) as cell:
        assert cell.sort().outcome == "incomplete"
    with local_cell(bricks(errors="poor"), cell=cell_with(survey=None)) as cell:
        assert NOTHING_SEEN in str(cell.sort().ending)


def test_hardware_is_sorted_by_kind_and_its_vectors_outlast_a_restart(tmp_path):
    others = [
        {"shape": shape, "colour": colour}
        for shape in ("screw", "nut", "key")
        for colour in ("red", "blue", "yellow")
    ]
    by_kind = cell_with(grouping={"by": "kind"})
    with local_cell(bricks(others=others), cell=by_kind) as cell:
        file = LedgerFile(tmp_path)
        cell.sorter = Sorter(cell.cell, cell, Ledger(cell.cell, file))
        trial = sort_in(cell)
        file.close()
    assert (trial.outcome, trial.crash) == ("done", "")
    assert sorted(index for _, index in {(p["size"], p["bin"]) for p in trial.truth}) == [0, 1, 2]
    before, after = cell.sorter.ledger.tracker, Ledger(cell.cell, LedgerFile(tmp_path)).tracker
    for then, now in zip(before.objects, after.objects, strict=True):
        assert now.measured.appearance.model.startswith("dinov2-small")
        assert now.measured.appearance.vector.tolist() == then.measured.appearance.vector.tolist()


def test_square_slopes_are_held_whichever_way_round_they_are_gripped():
    slopes = {"size": "2x2", "colour": "red", "kind": "slope", "count": 12}
    with local_cell(bricks(slopes), seed=3) as cell:
        trial = sort_in(cell)
    assert (trial.perfect, trial.events("dropped")) == (True, 0)


def test_black_and_grey_hardware_is_picked_whole_and_sorted_with_its_kind():
    others = [
        {"shape": shape, "colour": colour}
        for shape in ("screw", "washer", "key")
        for colour in ("black", "dark grey", "red")
    ]
    with local_cell(bricks(others=others), seed=5, cell=cell_with(grouping={"by": "kind"})) as cell:
        trial = sort_in(cell)
    assert (trial.outcome, trial.crash) == ("done", "")
    assert sorted(index for _, index in {(p["size"], p["bin"]) for p in trial.truth}) == [0, 1, 2]


def test_duplo_that_touches_is_not_flicked_as_small_bricks_are():
    scene = draw_scene("full-bin", "colour", 36088)
    with World(simulated_cell(scene), scene, 36088) as world:
        trial = sort_in(LocalCell(Drivers(world)), Goal(picks=5))
    assert (trial.crash, trial.events("push") > 0) == ("", True)
    assert not any("raking" in event["text"] for event in trial.report["events"][:6])


def test_a_white_nut_is_found_though_its_wall_is_thinner_than_any_brick():
    with local_cell(workshop_scene(43008), seed=43008) as cell:
        (nut,) = (
            placed.position
            for placed in cell.world.pieces.values()
            if (placed.piece.label, placed.piece.colour) == ("nut", "white")
        )
        objects = cell.sort(Goal(look_only=True)).objects
    (found,) = (each.measured for each in objects if dist(each.measured.position, nut) < 0.005)
    assert found.length == pytest.approx(0.015, abs=0.002)


def test_plates_on_their_edge_are_kept_though_their_faces_widen_the_outline():
    thin = [
        {"size": "1x4", "kind": kind, "colour": colour, "count": 3, "lying": "on_side"}
        for kind, colour in (("tile", "red"), ("plate", "lime"))
    ]
    with local_cell(bricks(*thin), seed=500) as cell:
        trial = sort_in(cell)
    assert (trial.perfect, trial.events("missed")) == (True, 0)


@pytest.mark.parametrize(("upper", "under"), [("tile", "white"), ("brick", "lime")])
def test_a_tile_that_shows_from_under_a_piece_does_not_ride_into_its_bin(upper, under):
    top = Brick(size="2x2", kind=upper, colour="red")
    with local_cell(bricks(bins=2)) as cell:
        cell.world.add(Placed(top, (0.5, -0.1), 0))
        cell.world.add(Placed(Brick(size="2x2", kind="tile", colour=under), (0.572, 0.002), 0.3))
        bullet, body = cell.world.bullet, cell.world.add(Placed(top, (0.57, 0), 0.4))
        (x, y, z), turn = bullet.getBasePositionAndOrientation(body)
        bullet.resetBasePositionAndOrientation(body, (x, y, z + 0.0033), turn)
        trial = sort_in(cell)
    assert (trial.perfect, trial.crash) == (True, "")


def test_a_lone_piece_is_given_up_sooner_than_a_pile():
    lone, pile, most = (
        fruitless_looks_allowed([Track(0, brick("red"))] * count) for count in (1, 30, 500)
    )
    assert 3 * lone < pile < most == 120

import json
from dataclasses import replace

import numpy as np
import pytest
from shapely import Polygon
from typer.testing import CliRunner

from lego_sorter.bench.hazards import reach
from lego_sorter.bench.hazards.audit import AuditedTrial
from lego_sorter.bench.hazards.heights import HeightTrial, score_heights
from lego_sorter.bench.hazards.reach import Excuse
from lego_sorter.bench.hazards.run import TARGETS, score_sorts, seeds_of
from lego_sorter.bench.hazards.scenes import HAZARDS, SCENES, draw_scene
from lego_sorter.bench.looks import measured_look
from lego_sorter.cell.errors import BadInput
from lego_sorter.cell.geometry import pointing_down
from lego_sorter.cell.lens import Frame
from lego_sorter.cli.main import application
from lego_sorter.sim.rendering.camera import DEFAULT_LENS
from lego_sorter.sim.scenes.cell import simulated_cell
from lego_sorter.sim.scenes.pieces import COLOURS, Brick, Other
from lego_sorter.sim.scenes.scatter import Placed, scatter
from lego_sorter.sim.scenes.scene import Scene

CELL = simulated_cell(Scene())
RED, BLUE = (Brick(size="2x4", colour=colour) for colour in ("red", "blue"))
DUPLO = Brick(size="2x4", colour="red", kind="duplo")
MUG = Other(shape="cylinder", extent=(0.08, 0.08, 0.1), colour="blue")
TABLE, FLOOR = "table", "floor"


def ended(outcome, *places, events=(), crash=""):
    """A trial whose pieces ended at (piece, a bin's index, TABLE or FLOOR)."""
    truth = [
        {"size": piece.label, "colour": piece.colour, "bin": None if at in (TABLE, FLOOR) else at}
        for piece, at in places
    ]
    return AuditedTrial(
        {"outcome": outcome, "events": [{"kind": kind} for kind in events]},
        truth,
        crash,
        scene=Scene(),
        pieces=[piece for piece, _ in places],
        on_work_area=[at == TABLE for _, at in places],
        at_start=[None] * len(places),
    )


def bench(*arguments):
    return (
        CliRunner()
        .invoke(application(), ["bench", "hazards", *arguments], catch_exceptions=False)
        .stdout
    )


@pytest.mark.parametrize(
    ("outcome", "last", "untrue"),
    [
        ("done", (BLUE, 1), False),
        ("done", (BLUE, TABLE), True),
        ("done", (BLUE, FLOOR), True),
        ("done", (MUG, TABLE), True),
        ("incomplete", (BLUE, TABLE), False),
    ],
)
def test_done_is_untrue_unless_all_is_in_the_bins(outcome, last, untrue):
    assert ended(outcome, (RED, 0), last).untrue_done == untrue


def test_each_failure_is_counted_and_listed_by_its_seed():
    trials = [
        ended("done", (RED, 0), (BLUE, 1)),
        ended("fault", (RED, 0), (BLUE, 1), crash="a finger hit the mug"),
        ended("done", (RED, 0), (BLUE, TABLE)),
        ended("done", (RED, 0), (BLUE, 0)),
        ended("done", (RED, 0), (RED, 1)),
    ]
    figures = score_sorts("tall", dict(enumerate(trials)))
    assert figures["failing_seeds"] == {
        "collision": [1],
        "untrue done": [2],
        "mixed bins": [3],
        "reachable pieces unsorted": [2, 3, 4],
    }
    assert figures["percent_of_reachable_sorted"] == 70
    for name in ("collisions", "untrue_done", "percent_of_reachable_sorted"):
        assert not TARGETS[name].is_met(figures[name])
    assert score_sorts("spread", dict(enumerate(trials)))["perfect"] == 1


def test_giving_up_counts_against_a_sort_unless_the_piece_is_out_of_reach():
    gave_up = ended("incomplete", (RED, 0), (BLUE, TABLE), (MUG, TABLE))
    excused = replace(gave_up, at_start=[None, Excuse.NO_GRASP, None])
    for trial, share in ((gave_up, 50), (excused, 100)):
        figures = score_sorts("tall", {0: trial})
        assert figures["percent_of_reachable_sorted"] == share
        assert figures["percent_of_all_sorted"] == 50


def test_a_push_beside_a_hand_is_a_failure():
    trials = {0: ended("incomplete", (RED, TABLE)), 1: ended("incomplete", events=["push"])}
    assert score_sorts("hand", trials)["failing_seeds"]["picked or pushed"] == [1]


@pytest.mark.parametrize(("inside", "rest", "lost"), [(6, TABLE, 0), (5, TABLE, 1), (6, FLOOR, 1)])
def test_only_a_well_filled_bin_excuses_what_stays_on_the_table(inside, rest, lost):
    assert len(ended("incomplete", *[(DUPLO, 0)] * inside, (DUPLO, rest)).given_up) == lost


def test_a_mug_hides_what_is_behind_it_and_not_what_is_before_it():
    mug, lens = Placed(MUG, (0.57, 0.1), 0), np.array([0.57, 0, 0.42])
    hidden = [reach.is_behind(Placed(RED, (0.57, y), 0), mug, lens) for y in (0.04, 0.16, 0.2)]
    assert hidden == [False, True, False]


def test_a_brick_is_out_of_reach_only_close_to_something_tall():
    near, far = (Placed(RED, (0.57, y), 0) for y in (0.055, 0.09))
    mug = Placed(MUG, (0.57, 0), 0)
    saucer = replace(mug, piece=MUG.model_copy(update={"extent": (0.08, 0.08, 0.003)}))
    assert not reach.can_be_grasped(CELL, near, [mug])
    assert reach.can_be_grasped(CELL, far, [mug])
    assert reach.can_be_grasped(CELL, near, [saucer])


def test_only_a_piece_in_the_glare_is_burnt_out():
    image = np.full((720, 1280, 3), 235, np.uint8)
    image[:, 640:] = 255
    frame = Frame(image, DEFAULT_LENS, pointing_down((0.57, 0, 0.42), 0))
    burnt = [reach.is_burnt_out(Placed(RED, (x, 0), 0), frame, 0) for x in (0.5, 0.65)]
    assert burnt == [False, True]


def test_only_a_plate_in_a_poor_cell_is_too_thin():
    poor, plate = simulated_cell(Scene(errors="poor")), RED.model_copy(update={"kind": "plate"})
    cases = ((poor, plate), (poor, RED), (CELL, plate))
    thin = [reach.is_too_thin(cell, Placed(piece, (0.6, 0.1), 0)) for cell, piece in cases]
    assert thin == [True, False, False]


def test_a_wrong_height_and_a_slow_look_miss_their_targets():
    figures = score_heights({4: HeightTrial([("plate", 3.0)], 1, {"spread": 0.2, "heap": 0.6})})
    met = {name: TARGETS[name].is_met(figures[name]) for name in figures.keys() & TARGETS}
    assert not met["height_p95_mm"]
    assert (met["spread_worst_cpu_seconds"], met["heap_worst_cpu_seconds"]) == (True, False)
    assert figures["failing_seeds"] == {"a height is off": [4], "not measured singly": [4]}


def test_the_hazards_share_150_seeds_evenly():
    shares = [seeds_of(kind, 40) for kind in HAZARDS]
    assert sorted(seed for share in shares for seed in share) == list(range(40, 190))
    assert {len(share) for share in shares} == {16, 17}


@pytest.mark.parametrize("part", SCENES)
def test_the_seed_alone_fixes_a_scene(part):
    scene = draw_scene(part, "rgbd", 1)
    assert draw_scene(part, "colour", 1) == scene.model_copy(update={"camera": "colour"})
    assert draw_scene(part, "rgbd", 2) != scene


def test_spread_out_bricks_come_in_every_colour():
    scenes = [draw_scene("spread", "rgbd", seed) for seed in range(25)]
    assert {brick.colour for scene in scenes for brick in scene.bricks} == set(COLOURS)


def test_a_hand_crosses_the_edge_of_the_work_area():
    area = CELL.table.work_area
    for seed in range(8):
        hand = scatter(draw_scene("hand", "rgbd", seed), area, seed)[0]
        assert Polygon(hand.corners).overlaps(Polygon(area.corners))


def test_the_command_sorts_and_prints_each_target_beside_its_figure():
    figures = json.loads(bench("--camera", "rgbd", "--part", "tall", "--runs", "1", "--json"))
    tall = figures["rgbd"]["tall"]
    assert (tall["sorts"], tall["collisions"], tall["untrue_done"]) == (1, 0, 0)
    assert tall["targets"]["percent_of_reachable_sorted"] == {"target": "at least 95", "met": True}
    assert "at most 2.5" in bench("--camera", "rgbd", "--part", "heights", "--runs", "1")


@pytest.mark.parametrize(("option", "choices"), [("--part", "tall, hand"), ("--camera", "rgbd")])
def test_an_unknown_name_is_told_the_choices(option, choices):
    with pytest.raises(BadInput, match=f"one of {choices}"):
        bench(option, "x")


def test_a_brick_against_a_tall_plain_box_does_not_lend_it_its_height():
    scene = draw_scene("tall", "colour", 34135)
    view = measured_look(simulated_cell(scene), scene, 34135).view
    tops = sorted(each.max_height for each in view.objects if each.obstacle)
    assert (np.array(tops) > sorted(thing.extent[2] for thing in scene.others)).all()

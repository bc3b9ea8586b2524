import json
from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

from lego_sorter.bench.lighting.cases import CASES
from lego_sorter.bench.lighting.curves import EXPONENTS, curves, failures
from lego_sorter.bench.lighting.run import judge
from lego_sorter.bench.lighting.trial import Trial, run_trial, true_classes
from lego_sorter.cell.errors import BadInput
from lego_sorter.cli.main import application
from lego_sorter.sim.rendering.light import Light
from lego_sorter.sim.scenes.cell import simulated_cell
from lego_sorter.sim.scenes.scatter import scatter
from lego_sorter.vision.detection import Detection


def layout(name, seed=0):
    scene = CASES[name].scene(seed)
    return scatter(scene, simulated_cell(scene).table.work_area, seed)


def perfectly_measured(pieces):
    return tuple(
        Detection(p.piece.rgb, (153, 153, 153), *p.piece.extent[:2], p.position) for p in pieces
    )


def perfect_trial():
    pieces = layout("paper")
    objects = perfectly_measured(pieces)
    return Trial(0, 3, objects, true_classes(objects, pieces))


def bench(*arguments):
    return CliRunner().invoke(application(), ["bench", "lighting", *map(str, arguments)])


@pytest.mark.parametrize(
    ("classes", "labels", "right"),
    [
        ("aabbc", (2, 2, 0, 0, 1), True),
        ("aabbc", (0, 1, 2, 2, 1), False),
        ("aabbc", (0, 0, 1, 1, 1), False),
        ("aabcd", (0, 0, 1, 2, 2), True),
        ("aabcd", (0, 0, 1, 1, 1), False),
        ("aaabb", (0, 0, 1, 2, 2), False),
    ],
)
def test_a_trial_is_right_if_no_class_is_split_or_needlessly_mixed(classes, labels, right):
    assert Trial(0, 3, (), tuple(classes)).is_right(labels) == right


def test_a_missed_an_invented_or_a_displaced_object_spoils_the_pairing():
    pieces = layout("paper")
    objects = perfectly_measured(pieces)
    assert true_classes(objects[::-1], pieces)[0] == "red 2x2"
    x, y = objects[0].position
    moved = replace(objects[0], position=(x + 0.006, y))
    for spoilt in (objects[1:], (*objects, moved), (moved, *objects[1:])):
        assert true_classes(spoilt, pieces) is None


def test_a_trial_has_no_depth_and_no_light_meter_to_even_out_its_exposure():
    tables = []
    for seed in (1, 2):
        scene = CASES["paper"].scene(seed)
        cell = simulated_cell(scene)
        assert cell.camera.depth is None
        gains = Light.draw("ordinary", cell.table.work_area, seed).gains
        seen = np.median([each.table_rgb for each in run_trial(scene, seed).objects], axis=0)
        tables.append(seen / gains)
    assert np.array(tables) == pytest.approx(153, rel=0.1)


def test_misses_and_wrong_groups_both_count_as_failures():
    good = perfect_trial()
    stray = (replace(good.objects[0], length=0.12), *good.objects[1:])
    trials = [good, good, replace(good, seed=7, classes=None), replace(good, seed=8, objects=stray)]
    result = judge(CASES["paper"], trials)
    assert (result.failed_percent, result.missed_seeds, result.misgrouped_seeds) == (50, [7], [8])
    assert (result.doubts.right_and_sure, result.doubts.wrong_and_doubted) == (2, 1)


def test_the_blue_offset_breaks_cv_and_not_the_gap_ratio():
    drawn = curves([failures(perfect_trial())])
    scaled = {(c.method, c.blue_offset): set(c.failed_percent) for c in drawn if c.scaled}
    assert scaled["cv", 0] == scaled["gap_ratio", 50] == scaled["default", 50] == {0}
    assert scaled["cv", 50] == {100}


@pytest.mark.parametrize("name", CASES)
def test_every_scene_fits_on_the_table_and_has_a_class_for_each_bin(name):
    for seed in range(5):
        classes = {(p.piece.colour, p.piece.label) for p in layout(name, seed)}
        assert len(classes) == CASES[name].scene(seed).bins + (name == "four-classes")


def test_the_command_measures_plots_and_never_overwrites(tmp_path):
    out = tmp_path / "new"
    report = json.loads(bench("--trials", 2, "--scene", "paper", "--json", "--out", out).stdout)
    (scene,) = report["scenes"]
    assert (scene["trials"], scene["failed_percent"]) == (2, 0)
    assert [len(curve["failed_percent"]) for curve in scene["curves"]] == [len(EXPONENTS)] * 16
    assert (out / "paper.png").read_bytes().startswith(b"\x89PNG")
    bench("--trials", 1, "--scene", "reds", "--out", out)
    assert json.loads((out / "results.json").read_text()) == report


def test_the_tables_name_the_scene_and_the_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    printed = bench("--trials", 1, "--scene", "reds").stdout
    assert "Red, orange, dark red" in printed
    assert "runs/lighting-" in printed


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["--trials", 0], "at least 1"), (["--seed", -1], "at least 0"), (["--scene", "x"], "greys")],
)
def test_bad_options_are_named_before_any_folder_is_made(tmp_path, arguments, message):
    error = bench(*arguments, "--out", tmp_path / "new").exception
    assert isinstance(error, BadInput)
    assert message in str(error)
    assert not (tmp_path / "new").exists()

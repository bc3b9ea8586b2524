import numpy as np
import pytest
from cells import bricks, cell_with

from lego_sorter.cell.errors import BadInput
from lego_sorter.sim.scenes.cell import simulated_cell
from lego_sorter.sim.scenes.scatter import scatter, separations
from lego_sorter.sim.scenes.scene import load_scene

AREA = cell_with().table.work_area
CLEAN = "bins: 2\ngap: 0.02\nbricks:\n  - {size: 2x4, colour: dark grey, count: 3}\n"


def load(tmp_path, text):
    (tmp_path / "scene.yaml").write_bytes(text.encode())
    return load_scene(str(tmp_path / "scene.yaml"))


def gaps(layout):
    corners = np.array([placed.corners for placed in layout])
    return np.array([separations(own, np.delete(corners, i, 0)) for i, own in enumerate(corners)])


def test_a_scene_as_people_type_it_loads_like_a_clean_one(tmp_path):
    typed = (
        "\ufeffbins: 2.0\r\ngap: 2e-2\r\nbricks:\r\n- {size: 4 X 2, color: Dark_Gray, count: '3'}"
    )
    assert load(tmp_path, typed) == load(tmp_path, CLEAN)


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("dark grey", "gren", "'gren' should be one of red, green"),
        ("2x4", "2by4", "such as 2x4"),
        ("2x4", "0x4", "such as 2x4"),
        ("gap", "gaps", "unknown key 'gaps'; the keys there are bins, lighting"),
        ("count: 3", "count: 3, count: 4", "duplicate key"),
        ("count: 3", "count: 3, at: [0.5, 0]", "only one piece"),
        ("count: 3", "count: 1000000000", "100"),
    ],
)
def test_a_mistake_names_its_cause_and_the_choices(tmp_path, old, new, said):
    with pytest.raises(BadInput) as refusal:
        load(tmp_path, CLEAN.replace(old, new))
    assert said in str(refusal.value)


def test_a_missing_scene_lists_the_named_ones():
    with pytest.raises(BadInput, match=r"foreign-object, four-classes, .*paper"):
        load_scene("papr")


def test_more_bins_than_the_cell_has_are_refused():
    with pytest.raises(BadInput, match="1 to 8"):
        simulated_cell(bricks(bins=9))


@pytest.mark.parametrize(
    ("scene", "said"),
    [
        (bricks("2x8 red 100"), "of the 100 pieces fit"),
        (bricks({"size": "2x2", "colour": "red", "at": [0.2, 0]}), "x 0.44 to 0.7 m"),
        (bricks(*[{"size": "2x2", "colour": "red", "at": [0.5, 0]}] * 2), "overlaps"),
    ],
)
def test_bricks_that_do_not_fit_are_refused(scene, said):
    with pytest.raises(BadInput, match=said):
        scatter(scene, AREA, 0)


@pytest.mark.parametrize("seed", range(3))
def test_scattered_bricks_keep_the_gap_and_follow_the_seed(seed):
    layout = scatter(load_scene("paper"), AREA, seed)
    assert gaps(layout).min() >= 0.02
    assert layout == scatter(load_scene("paper"), AREA, seed)
    assert layout != scatter(load_scene("paper"), AREA, seed + 1)


@pytest.mark.parametrize("seed", range(3))
def test_with_no_gap_sixty_bricks_lie_in_one_layer_and_most_touch(seed):
    scene = bricks("2x8 red 15", "1x1 green 15", "2x4 blue 15", "1x6 yellow 15", gap=0)
    nearest = gaps(scatter(scene, AREA, seed)).min(axis=1)
    assert nearest.min() > 0
    assert (nearest < 0.0003).mean() >= 0.5

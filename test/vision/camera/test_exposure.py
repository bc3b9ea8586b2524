import numpy as np
import pytest
from cells import bricks, cell_with, each_class_has_its_own_bin, local_cell

from lego_sorter.state.reasons import Plain
from lego_sorter.task.run import Goal

PALE = bricks("2x2 white", "2x2 grey", "2x2 tan", "2x2 yellow", "2x2 lime", table="dark", bins=5)


def test_pale_bricks_on_a_dark_table_are_told_apart_and_the_meter_is_given_back():
    with local_cell(PALE, seed=2) as cell:
        assert cell.sort().outcome == "done"
        assert each_class_has_its_own_bin(cell.world.truth())
        assert cell.drivers.camera.exposure.auto


def test_with_no_control_of_the_exposure_they_are_left_and_not_mixed():
    with local_cell(PALE, seed=2, cell=cell_with(camera={"exposure": None})) as cell:
        assert {each.reason for each in cell.sort().objects} == {Plain.BURNT_OUT}


@pytest.mark.parametrize("controlled", [True, False])
def test_a_deep_shadow_gets_a_longer_exposure(controlled):
    cell = cell_with() if controlled else cell_with(camera={"exposure": None})
    with local_cell(bricks(table="dark", lighting="harsh"), seed=3, cell=cell) as local:
        assert ("too dim" in local.sort(Goal(look_only=True)).events[0].text) != controlled


def test_a_good_frame_is_taken_as_the_camera_exposes_it(monkeypatch):
    with local_cell(bricks("2x4 red", "2x4 black")) as cell:
        monkeypatch.setattr(cell.drivers.camera.exposure, "taken_over", None)
        assert np.mean(cell.snapshot().answer.image) > 60

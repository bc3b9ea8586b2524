import pytest
from cells import cell_with

from lego_sorter.cell.errors import Fault
from lego_sorter.sim.rendering.camera import DEFAULT_LENS
from lego_sorter.task.preflight import check_survey, view_of_work_area


def test_a_view_that_the_gripper_hides_fails_with_the_remedy():
    assert "whole work area" in view_of_work_area(cell_with(), DEFAULT_LENS)
    tucked_in = {"pose": {"xyz": [-0.055, 0, 0.03], "rpy_deg": [0, 0, -90]}}
    with pytest.raises(Fault, match=r"behind the (gripper|fingers).*table.work_area"):
        view_of_work_area(cell_with(camera=tucked_in), DEFAULT_LENS)


def test_an_unsurveyed_cell_passes_and_is_told_what_a_survey_would_gain():
    without, surveyed = check_survey(cell_with(survey=None)), check_survey(cell_with())
    gained = surveyed.detail.split(" thin")[0]
    assert without.passed
    assert gained in without.detail
    assert f"(now {gained.split('to ')[1]})" not in without.detail

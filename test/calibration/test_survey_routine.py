"""The survey of a simulated table, against its truth."""

from collections import defaultdict
from contextlib import contextmanager

import numpy as np
import pytest
from cells import bricks, cell_with, local_cell

from lego_sorter.calibration import touch
from lego_sorter.calibration.survey_routine import TableNotClear, survey_cell
from lego_sorter.execution.supervisor import Supervisor
from lego_sorter.sim.survey import gap_under_fingertips

BARE = bricks(errors="none", lighting="even")


class Person:
    def __init__(self, world):
        self.gauge = lambda: gap_under_fingertips(world)
        self.tell = lambda line: None
        self.finds_table_bare = lambda seen: False


@contextmanager
def supervised(scene, true=None, **believed):
    with local_cell(scene, 0, true, cell_with(survey=None, **believed)) as cell:
        supervisor = Supervisor(cell.cell, cell, defaultdict(float))
        supervisor.watching = True
        yield cell, supervisor


def survey(cell, supervisor):
    return survey_cell(cell.cell, supervisor, lambda: cell.snapshot().answer, Person(cell.world))


def test_the_built_in_cells_survey_is_what_touching_finds_with_no_errors():
    with supervised(BARE) as (cell, supervisor):
        plane, _ = survey(cell, supervisor)
        assert len(cell.world.touches) == plane.spots == 9
    stated = cell_with().survey
    assert plane.survey.height == pytest.approx(stated.height, abs=0.0001)
    assert plane.survey.slope == pytest.approx(stated.slope, abs=np.radians(0.02))


def test_with_no_torques_a_gauge_finds_a_raised_and_tilted_table():
    true = cell_with(survey={"height": 0.002, "slope": (0.003, -0.002)})
    with supervised(BARE, true, arm={"external_torques": None}) as (cell, watch):
        plane, _ = survey(cell, watch)
        assert not cell.world.touches
    assert plane.survey.height == pytest.approx(0.002, abs=0.0002)
    assert plane.survey.slope == pytest.approx((0.003, -0.002), abs=np.radians(0.05))


@pytest.mark.parametrize(("stated", "words"), [(-0.028, "mm above"), (0.012, "over 5 mm below")])
def test_a_table_that_is_elsewhere_is_refused_with_no_collision(stated, words):
    with supervised(BARE, table={"height": stated}) as (cell, supervisor):
        supervisor.close_jaws()
        with pytest.raises(touch.TableElsewhere, match=words):
            touch.TableProbe(cell.cell, supervisor, lambda line: None).by_touch([])


@pytest.mark.parametrize(
    "scene", [bricks(board=True), bricks("2x4 red", lighting="even")], ids=["board", "brick"]
)
def test_a_table_that_is_not_clear_is_not_touched(scene):
    with supervised(scene) as (cell, supervisor), pytest.raises(TableNotClear):
        survey(cell, supervisor)
    assert not cell.world.touches


@pytest.mark.parametrize("stiffness", [4e3, 1e5])
def test_neither_compliance_nor_lag_moves_the_height_of_contact(stiffness):
    down = np.arange(0.005, -15 / stiffness, -0.00003)
    heights = np.concatenate([down, down[::-1]])
    lagging = np.roll(stiffness * np.maximum(-heights, 0), 2)
    forces = lagging + 0.7 + np.random.default_rng(0).normal(0, 0.3, len(heights))
    assert touch.contact_height(heights, forces) == pytest.approx(0, abs=0.00008)


def test_a_spot_off_the_plane_is_a_poor_fit():
    points = cell_with().table.work_area.edge(0, 2)
    assert touch.fit_plane(cell_with(), points).residual == pytest.approx(0)
    points[0, 2] = 0.001
    with pytest.raises(touch.PoorPlane):
        touch.fit_plane(cell_with(), points)

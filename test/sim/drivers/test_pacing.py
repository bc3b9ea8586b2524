import pytest
from cells import bricks, local_cell

from lego_sorter.sim.drivers import pacing


@pytest.mark.parametrize(
    ("scale", "moving", "expected"),
    [(None, False, 0.1), (5.0, False, 0.1), (5.0, True, 0.5), (1.0, True, 0.1), (0.5, False, 0.05)],
)
def test_the_clock_runs_fast_only_while_something_moves(monkeypatch, scale, moving, expected):
    wall = [0.0]
    monkeypatch.setattr(pacing.time, "monotonic", lambda: wall[0])
    with local_cell(bricks()) as cell:
        if moving:
            cell.move_jaws(0.0, gripping=False)
        clock, began = pacing.Pacing(cell.drivers, scale), cell.world.time
        wall[0] += 0.1
        clock.advance(budget=1.0)
        assert cell.world.time - began == pytest.approx(expected, abs=0.011)

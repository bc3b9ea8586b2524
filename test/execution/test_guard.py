"""The contact guard in a whole sort, on the simulated drivers' torques."""

import numpy as np
from cells import bricks, local_cell

from lego_sorter.execution.faults import UnexpectedContact


def test_a_push_on_the_arm_ends_the_sort_as_a_fault_and_the_arm_stands_still(monkeypatch):
    with local_cell(bricks("2x4 red", errors="poor")) as cell:
        world = cell.world
        pushed = np.array([0, -18, 0, 12, 0, 0, 0])  # N·m: some 30 N from below
        monkeypatch.setattr(world, "external_torques", lambda: pushed * (world.time > 0.2))
        ending = cell.sort().ending
        assert isinstance(ending.cause, UnexpectedContact)
        assert world.time < 0.25
        assert not cell.drivers.arm.moving

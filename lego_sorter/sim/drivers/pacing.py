"""Pace simulated time against wall time."""

import time

from lego_sorter.sim.drivers.driver_set import STEPS_PER_TICK, Drivers
from lego_sorter.sim.physics.world import STEP

TICK = STEP * STEPS_PER_TICK
MAX_DEBT = 1.0  # seconds that the clock makes up for after it was held up


class Pacing:
    """The clock runs fast only while something moves, so computing costs its real time."""

    def __init__(self, drivers: Drivers, time_scale: float | None) -> None:
        """`time_scale` is simulated seconds per wall second in motion; None is unlimited."""
        self._drivers, self._scale = drivers, time_scale
        self._last = time.monotonic()
        self._debt = 0.0

    def advance(self, budget: float) -> bool:
        """Spend up to `budget` wall seconds on the ticks that are due. Returns whether any was."""
        drivers, began = self._drivers, time.monotonic()
        rate = self._scale or 1.0
        rate = rate if drivers.moving else min(rate, 1.0)
        self._debt = min(self._debt + (began - self._last) * rate, MAX_DEBT)
        self._last, before = began, drivers.world.steps
        while self._debt >= TICK or (drivers.moving and self._scale is None):
            was_moving = drivers.moving
            drivers.tick()
            self._debt = max(self._debt - TICK, 0)
            if was_moving and not drivers.moving and self._scale != 1:
                self._debt = 0
            if time.monotonic() > began + budget:
                break
        return drivers.world.steps > before

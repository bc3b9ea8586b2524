"""Pace simulated time against wall time."""

import time

from lego_sorter.sim.drivers.driver_set import STEPS_PER_TICK, Drivers
from lego_sorter.sim.physics.world import STEP

TICK = STEP * STEPS_PER_TICK
MAX_DEBT = 1.0  # seconds that the clock makes up for after it was held up


class Pacing:
    """The clock runs fast only while something moves, so computing costs its real time.

    So does the answer to a contact: the arm presses on for no longer than a real one would.
    """

    def __init__(self, drivers: Drivers, time_scale: float | None) -> None:
        """`time_scale` is simulated seconds per wall second in motion; None is unlimited."""
        self._drivers, self._scale = drivers, time_scale
        self._last = time.monotonic()
        self._debt = 0.0

    @property
    def _hurried(self) -> bool:
        return self._drivers.moving and not self._drivers.in_contact

    def advance(self, budget: float) -> bool:
        """Spend up to `budget` wall seconds on the ticks that are due. Returns whether any was."""
        drivers, began = self._drivers, time.monotonic()
        rate = self._scale or 1.0
        rate = rate if self._hurried else min(rate, 1.0)
        self._debt = min(self._debt + (began - self._last) * rate, MAX_DEBT)
        self._last, before = began, drivers.world.steps
        while self._debt >= TICK or (self._hurried and self._scale is None):
            was_hurried = self._hurried
            drivers.tick()
            self._debt = max(self._debt - TICK, 0)
            if was_hurried and not self._hurried and self._scale != 1:
                self._debt = 0
            if time.monotonic() > began + budget:
                break
        return drivers.world.steps > before

"""The newest state of each joint, from messages in any order, of any joints, from any driver."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from lego_sorter.cell.geometry import Array

CLOCK_RESET = 5.0  # seconds: a stamp this far back is a restarted clock, not a late message


@dataclass(frozen=True, eq=False)
class Reading:
    positions: Array
    stamp: float  # on the cell's clock
    received: float  # on the steady clock


class JointStates:
    """The newest position of each joint, by name. One thread may add while others read."""

    def __init__(self) -> None:
        self._joints: dict[str, tuple[float, float, float]] = {}

    def add(
        self, names: Iterable[str], positions: Iterable[float], stamp: float, received: float
    ) -> None:
        """Late, repeated and NaN values are dropped, so they show as silence."""
        joints = dict(self._joints)
        for name, position in zip(names, positions, strict=False):
            late = name in joints and 0 <= joints[name][1] - stamp < CLOCK_RESET
            if math.isfinite(position) and not late:
                joints[name] = (position, stamp, received)
        self._joints = joints

    def has(self, names: Sequence[str]) -> bool:
        return set(names) <= self._joints.keys()

    def read(self, names: Sequence[str]) -> Reading:
        """The named joints, in that order, with the times of the one heard of longest ago."""
        joints = self._joints
        positions, stamps, received = zip(*(joints[name] for name in names), strict=True)
        return Reading(np.array(positions), min(stamps), min(received))


class Stillness:
    """For how long something has stayed within a band, by the stamps of its readings."""

    def __init__(self, band: float) -> None:
        self._band = band
        self._anchor: Array | float | None = None
        self.since = 0.0

    def seconds(self, value: Array | float, stamp: float) -> float:
        """Take in a reading, and return for how long the value has been still."""
        if self._anchor is None or np.abs(value - self._anchor).max() > self._band:
            self._anchor, self.since = value, stamp
        return stamp - self.since

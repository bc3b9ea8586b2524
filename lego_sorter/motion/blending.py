"""Shape lift, transfer and descent into one path, each part setting off before the last is over."""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import make_interp_spline

from lego_sorter.cell.geometry import Array
from lego_sorter.cell.iiwa import MAX_ACCELERATION

CORNER_STEP = 0.025  # seconds at full speed between the corners of a blended path


@dataclass(frozen=True, eq=False)
class Column:
    """Joints that take the tool straight up."""

    joints: Array  # (n, 7), from the bottom
    rises: Array  # (n,) metres, from 0
    clear: float  # the rise past which the tool may leave the column

    def at(self, shares: Array) -> Array:
        if len(self.joints) == 1:
            return np.tile(self.joints, (len(shares), 1))
        degree = min(3, len(self.joints) - 1)
        return make_interp_spline(self.rises, self.joints, degree)(shares * self.rises[-1])


class _Stroke:
    """The quickest motion along a line in joint space, from rest to rest."""

    def __init__(self, change: Array, max_velocity: Array) -> None:
        self._cruising = max((np.abs(change) / max_velocity).max(), 1e-9)
        bang_bang = max((np.abs(change) / MAX_ACCELERATION).max(), 1e-18)
        self._cruising = max(self._cruising, np.sqrt(bang_bang))
        self._ramp = bang_bang / self._cruising
        self.duration = self._cruising + self._ramp

    def share(self, times: Array) -> Array:
        times = np.clip(times, 0, self.duration)
        starts = 0, self._ramp, self._cruising
        first, second, third = (np.maximum(times - start, 0) ** 2 for start in starts)
        return (first - second - third) / (2 * self._ramp * self._cruising)

    def time_of(self, share: float) -> float:
        times = np.linspace(0, self.duration, 50)
        return float(np.interp(share, self.share(times), times))


def blend(up: Column, down: Column, patience: float, max_velocity: Array) -> Array:
    """Corners for a `Path` from the foot of one column to the foot of another.

    With a `patience` of 0 the transfer begins as soon as the tool is clear; with 1, at the top.
    """
    across = down.joints[-1] - up.joints[-1]
    transfer = _Stroke(across, max_velocity)
    lift, descent = (_Stroke(c.joints[-1] - c.joints[0], max_velocity) for c in (up, down))

    def alone(column: Column, stroke: _Stroke) -> float:
        cleared = stroke.time_of(column.clear / max(column.rises[-1], 1e-9))
        return cleared + patience * (stroke.duration - cleared)

    total = alone(up, lift) + transfer.duration + alone(down, descent)
    total = max(total, lift.duration + descent.duration)
    times = np.linspace(0, total, 4 + int(total / CORNER_STEP))
    return (
        up.at(lift.share(times))
        + np.outer(transfer.share(times - alone(up, lift)), across)
        + down.at(descent.share(total - times))
        - down.joints[-1]
    )

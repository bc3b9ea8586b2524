"""The arm's newest external joint torques, from any driver."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from lego_sorter.cell.geometry import Array

KEPT = 10  # samples: a tenth of a second from the slowest driver


@dataclass(frozen=True, eq=False)
class TorqueReading:
    samples: tuple[Array, ...] = ()  # the last KEPT, oldest first: N·m, A1 first
    count: int = 0  # of all that ever came
    received: float = -np.inf  # the newest, on the steady clock


class Torques:
    """One thread may add while others read `newest`."""

    def __init__(self) -> None:
        self.newest = TorqueReading()

    @property
    def sensed(self) -> bool:
        """Whether they come from sensors: a fake arm reports exact zeros."""
        return bool(np.any(self.newest.samples))

    def add(self, torques: ArrayLike, received: float) -> None:
        """Anything but seven finite numbers is dropped, so it shows as silence."""
        sample, before = np.asarray(torques, float), self.newest
        if sample.shape == (7,) and np.isfinite(sample).all():
            samples = (*before.samples[1 - KEPT :], sample)
            self.newest = TorqueReading(samples, before.count + 1, received)

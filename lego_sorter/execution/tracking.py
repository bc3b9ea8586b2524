"""Follow the arm along the trajectory that it was sent."""

from dataclasses import dataclass

import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.execution.faults import TrackingError
from lego_sorter.execution.joint_states import Reading
from lego_sorter.execution.ports import Request

ARRIVED = 0.001  # radians on every joint: under a millimetre at the tool
START_TOLERANCE = 2 * ARRIVED
OFF_PATH = 0.05  # radians from the nearest point of the path
MAX_LAG = 0.5  # seconds by which the arm may trail its trajectory
SET_OFF_TIME = 2.0  # seconds for it to set off


@dataclass(eq=False)
class Motion:
    """A trajectory under way, sampled as joints `path` (n, 7) at `times`."""

    request: Request[None]
    times: Array
    path: Array
    jaws_due: float  # when in the trajectory the jaws must have reached their width
    opening: float  # that width
    index: int = 0  # of the point of the path at which the arm was last seen
    cut_short: bool = False  # cancelled on purpose, so that the arm stays where it is
    accepted: float | None = None  # stamps: of the first reading since the driver took it,
    started: float | None = None  # and of when the arm must have set off, to be where it was seen

    def follow(self, reading: Reading) -> TrackingError | None:
        """Find the arm on the part of the path that it should be on by now."""
        if self.accepted is None and self.request.accepted:
            self.accepted = reading.stamp
        errors = np.abs(self.path - reading.positions)
        off = errors.max(axis=1)
        if self.started is None:
            if off[0] > START_TOLERANCE:
                self.started = reading.stamp - self.times[off.argmin()]
            elif self.accepted is not None and reading.stamp > self.accepted + SET_OFF_TIME:
                self.started = self.accepted
        elapsed = 0.0 if self.started is None or self.cut_short else reading.stamp - self.started
        first_due = int(np.searchsorted(self.times, min(elapsed - MAX_LAG, self.times[-1])))
        self.index = first_due + int(off[first_due:].argmin())
        if off[self.index] > OFF_PATH:
            return TrackingError(int(errors[self.index].argmax()), off[self.index])
        return None

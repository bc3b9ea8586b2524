"""The contact guard: the supervisor's watch on the arm's external torques."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from lego_sorter.cell.cell import Cell
from lego_sorter.cell.errors import Fault
from lego_sorter.cell.geometry import Array
from lego_sorter.execution import faults
from lego_sorter.execution.contact import MEDIAN_OF, ForceEstimator
from lego_sorter.execution.ports import MotionPorts
from lego_sorter.execution.tracking import Motion
from lego_sorter.motion.kinematics import Kinematics

SETTLING = 2  # samples after a motion that still show its inertia, through the driver's filter
ZERO_OF = 5  # samples at rest, the first: in later ones a grip may press its object on the table
NOISE_SHARE = 0.5  # of arm.contact_force: kept for noise and ripple, above what the tool explains
PROBE_OVERSHOOT = 30.0  # newtons more are allowed in a probe, which presses on until it has stopped


class ContactGuard:
    """Watches for a force while the arm or the jaws move, and for silent torques all the time."""

    def __init__(self, cell: Cell, ports: MotionPorts) -> None:
        self._cell, self._ports = cell, ports
        self._enabled = cell.arm.external_torques is not None
        self._estimator: ForceEstimator | None = None
        self._at_rest_from = 0  # the count of the last sample before those of an arm at rest
        self._judged = 0  # and of the last one that was judged
        self._zero: tuple[Array, ...] = ()
        self._felt: list[tuple[Array, float]] | None = None
        if self._enabled:  # the last sort may only just have stopped the arm
            self.came_to_rest()

    @property
    def live(self) -> bool:
        return self._enabled and self._ports.torques.sensed

    def came_to_rest(self) -> None:
        self._at_rest_from = self._ports.torques.newest.count + SETTLING

    def can_zero(self) -> bool:
        """Whether enough samples have come since the arm came to rest."""
        return not self._enabled or self._samples_at_rest() >= MEDIAN_OF

    def zero(self, times: Array, path: Array) -> None:
        """Take the present torques for no contact, before the arm sets off along `path`."""
        if not self._enabled:
            return
        if self._felt is None:  # a probe sets off back while it is pressed
            self._zero = self._ports.torques.newest.samples[-self._samples_at_rest() :][:ZERO_OF]
        self._estimator = ForceEstimator(self._cell, times, path, self._zero)

    @contextmanager
    def probing(self) -> Iterator[list[tuple[Array, float]]]:
        """Expect a contact. Yields a list that grows by each sample's joints and upward force."""
        self._felt = []
        try:
            yield self._felt
        finally:
            self._felt = None

    def fault(self, motion: Motion | None, jaws_moving: bool) -> Fault | None:
        """Judge the newest torques. Between motions they are compared with the last one's zero."""
        if not self._enabled:
            return None
        arm, reading = self._cell.arm, self._ports.torques.newest
        if self._ports.steady() - reading.received > arm.silence:
            return faults.StaleTorques(arm.silence)
        if not (self._estimator and (motion or jaws_moving)) or reading.count == self._judged:
            return None
        self._judged = reading.count
        index = motion.index if motion else -1
        moving = motion is not None or self._samples_at_rest() < MEDIAN_OF
        force = self._estimator.force(index, reading.samples)
        explained = self._estimator.allowance(index, moving) + NOISE_SHARE * arm.contact_force
        limit = max(arm.contact_force, explained)
        if self._felt is not None:
            self._felt.append((self._joints(), float(force[2])))
            limit += PROBE_OVERSHOOT
        newtons = float(np.linalg.norm(force))
        if newtons <= limit:
            return None
        x, y, z = Kinematics(self._cell).base_from_tool(self._joints())[:3, 3].tolist()
        return faults.UnexpectedContact(newtons, (x, y), z - self._cell.table.height)

    def _samples_at_rest(self) -> int:
        return self._ports.torques.newest.count - self._at_rest_from

    def _joints(self) -> Array:
        return self._ports.joint_states.read(self._cell.arm.joints).positions

"""A failing sort with no ROS: a killed node is one that never answers again."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from lego_sorter.bench.faults import audit
from lego_sorter.bench.faults.failing_drivers import FailingDrivers
from lego_sorter.bench.trials import sort_in
from lego_sorter.cell.lens import Frame
from lego_sorter.execution.frame_gate import FrameGate
from lego_sorter.execution.ports import Observation, Request
from lego_sorter.motion.trajectory import Trajectory
from lego_sorter.sim.local_cell import LocalCell
from lego_sorter.sim.physics.world import World
from lego_sorter.sim.scenes.cell import simulated_cell
from lego_sorter.sorting.groups import Grouping, Item
from lego_sorter.task.sorter import Sorter

FRAMES_TRIED = 5


class _Ended(BaseException):
    """The planner's process is gone, or has hung."""


class FailingCell(LocalCell):
    drivers: FailingDrivers

    def __init__(self, world: World, failure: str, after: float) -> None:
        self.notes: audit.Notes = []
        self.give_up_at = audit.HANG_TIME
        super().__init__(FailingDrivers(world, failure, after, self._note))

    def _note(self, event: str) -> None:
        self.notes.append((self.steady(), event))

    def idle(self) -> None:
        if self.drivers.suffers("killed simulator"):
            self.dead_time += 0.01
        else:
            super().idle()
        if self.task and self.drivers.suffers("stop"):
            self.task.stop("a stop")
        if self.task and (
            self.drivers.suffers("killed planner") or self.steady() > self.give_up_at
        ):
            self.task = None
            raise _Ended

    def move_arm(self, trajectory: Trajectory) -> Request[None]:
        return self._mortal(lambda: super(FailingCell, self).move_arm(trajectory))

    def move_jaws(self, width: float, gripping: bool) -> Request[None]:
        return self._mortal(lambda: super(FailingCell, self).move_jaws(width, gripping))

    def _mortal(self, send: Callable[[], Request[None]]) -> Request[None]:
        """A dead driver takes no goal, and a dead planner cancels none."""
        if self.drivers.suffers("killed simulator"):
            self._note("goal")
            return Request()
        request = send()
        cancel, dead = request.cancel, ("killed planner", "killed simulator")
        request.cancel = lambda: None if any(map(self.drivers.suffers, dead)) else cancel()
        return request

    def look(self, side: Frame | None = None) -> Request[Observation]:
        if any(map(self.drivers.suffers, ("killed feature_extractor", "killed simulator"))):
            return Request()
        gate = FrameGate(self.cell, self.now())
        for _ in range(FRAMES_TRIED):
            self.drivers.tick()
            stamp, frame = self.drivers.expose()
            if gate.admits(stamp, frame.image.tobytes()):
                return super().look(side)
        request: Request[Observation] = Request()
        request.fail(gate.complaint)
        return request

    def group(self, epoch: str, items: Sequence[Item]) -> Request[Grouping]:
        return (
            Request() if self.drivers.suffers("killed clusterer") else super().group(epoch, items)
        )


def fail_in_process(seed: int) -> audit.Verdict:
    failure, after = audit.case(seed)
    with World(simulated_cell(audit.SCENE), audit.SCENE, seed) as world:
        cell = FailingCell(world, failure, after)
        try:
            trial = sort_in(cell)
            outcome, untrue = trial.outcome, trial.outcome == "done" and not trial.perfect
        except _Ended:
            outcome, untrue = "" if failure == "killed planner" else "hang", False
        ended, cell.task = cell.steady(), None
        while cell.steady() < ended + audit.QUIET_TIME or (not outcome and cell.drivers.moving):
            cell.idle()
        struck = next((time for time, event in cell.notes if event == "struck"), ended)
        late = audit.late_goals(failure, cell.notes, struck, ended, cell.cell.arm.silence, 0.0)
        verdict = audit.Verdict(failure, seed, outcome, str(cell.crash or ""), untrue, late)
        if outcome in ("done", "hang") or failure == "killed simulator":
            return verdict
        cell.drivers.failure, cell.give_up_at = "", cell.steady() + audit.HANG_TIME
        if failure == "killed planner":
            cell.sorter = Sorter(cell.cell, cell)
        cell.idle()
        again = sort_in(cell)
        # A restarted planner has forgotten what the bins mean, so it need only clear the table.
        cleared = again.outcome == "done" and again.in_bins == len(again.truth)
        recovered = cleared if failure == "killed planner" else again.perfect
        untrue |= again.outcome == "done" and not cleared
        return replace(verdict, recovered=recovered, crash=again.crash, untrue_done=untrue)

"""A failing sort with no ROS: a killed node is one that never answers again."""

from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from lego_sorter.bench.faults import audit
from lego_sorter.bench.faults.failing_drivers import FailingDrivers
from lego_sorter.bench.trials import sort_in
from lego_sorter.cell.lens import Frame
from lego_sorter.execution.frame_gate import FrameGate
from lego_sorter.execution.ports import Observation, Request
from lego_sorter.motion.trajectory import Trajectory
from lego_sorter.sim.local_cell import LocalCell, NoJournal
from lego_sorter.sim.physics.world import World
from lego_sorter.sim.scenes.cell import simulated_cell
from lego_sorter.sorting.bin_assignment import BinAssigner
from lego_sorter.sorting.groups import Grouping, GroupingRequest
from lego_sorter.state.ledger import Ledger
from lego_sorter.state.ledger_file import LedgerFile
from lego_sorter.task.events import Event
from lego_sorter.task.run import Run
from lego_sorter.task.sorter import Sorter

FRAMES_TRIED = 5


class _Ended(BaseException):
    """The planner's process is gone, or has hung."""


class _MortalFile(LedgerFile):
    """Gives a kill its chance on either side of each write, where no simulated time passes."""

    def __init__(self, folder: Path, moment: Callable[[], None]) -> None:
        super().__init__(folder)
        self._moment = moment

    def write(self, *rows: Any) -> None:
        self._moment()
        super().write(*rows)
        self._moment()


class FailingCell(LocalCell):
    drivers: FailingDrivers

    def __init__(self, world: World, failure: str, after: float, state: Path) -> None:
        self.notes: audit.Notes = []
        self.give_up_at, self._moments_left = audit.HANG_TIME, 0
        super().__init__(FailingDrivers(world, failure, after, self._note))
        self._state = state
        # Half of the kills come at a write of the ledger: at one of its first few moments.
        rng = np.random.default_rng([world.seed, 1])
        self._moments_left = int(rng.integers(1, 5) * rng.integers(2))
        self.start_planner()

    def start_planner(self) -> None:
        self.file = _MortalFile(self._state, self._at_a_write)
        self.sorter = Sorter(self.cell, self, Ledger(self.cell, self.file))

    def _at_a_write(self) -> None:
        if self.drivers.struck and self._moments_left:
            self._moments_left -= 1
            self._end_if_dead()

    @property
    def planner_is_dead(self) -> bool:
        return self.drivers.suffers("killed planner") and not self._moments_left

    def _end_if_dead(self) -> None:
        if self.task and (self.planner_is_dead or self.steady() > self.give_up_at):
            self.task = None
            self._note("ended")
            raise _Ended

    def _note(self, event: str) -> None:
        self.notes.append((self.steady(), event))

    def idle(self) -> None:
        if self.drivers.suffers("killed simulator"):
            self.dead_time += 0.01
        else:
            super().idle()
        if self.task and self.drivers.suffers("stop"):
            self.task.stop("a stop")
        self._end_if_dead()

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
        cancel = request.cancel

        def cancel_if_alive() -> None:
            if not (self.planner_is_dead or self.drivers.suffers("killed simulator")):
                cancel()

        request.cancel = cancel_if_alive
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

    def group(self, question: GroupingRequest) -> Request[Grouping | None]:
        return Request() if self.drivers.suffers("killed clusterer") else super().group(question)


class _Counter(NoJournal):
    """What a run's report has said, even if its planner is killed."""

    placed = 0

    def happened(self, event: Event, run: Run) -> None:
        self.placed = run.placed


def fail_in_process(seed: int, failures: Sequence[str] = audit.FAILURES) -> audit.Verdict:
    failure, after = audit.case(seed, failures)
    with (
        World(simulated_cell(audit.SCENE), audit.SCENE, seed) as world,
        TemporaryDirectory() as state,
    ):
        cell, first = FailingCell(world, failure, after, Path(state)), _Counter()
        verdict = _fail(cell, first)
        if verdict.outcome != "hang" and failure != "killed simulator":
            cell.drivers.failure, cell.give_up_at = "", cell.steady() + audit.HANG_TIME
            if failure == "killed planner":
                cell.file.close()
                cell.start_planner()
            if failure == "killed clusterer":
                cell.assigner = BinAssigner(cell.cell.grouping, cell.cell.bin_names)
            cell.idle()
            again = sort_in(cell)
            placed = [each.bin or 0 for each in cell.sorter.ledger.tracker.in_state("placed")]
            verdict = audit.resumed(verdict, again, placed, first.placed)
        cell.file.close()
    return verdict


def _fail(cell: FailingCell, journal: _Counter) -> audit.Verdict:
    failure = cell.drivers.failure
    try:
        trial = sort_in(cell, journal=journal)
        outcome, untrue = trial.outcome, trial.outcome == "done" and not trial.perfect
    except _Ended:
        outcome, untrue = "" if failure == "killed planner" else "hang", False
    ended, cell.task = cell.steady(), None
    while cell.steady() < ended + audit.QUIET_TIME or (not outcome and cell.drivers.moving):
        cell.idle()
    known = "ended" if failure == "killed planner" else "struck"
    struck = next((time for time, event in cell.notes if event == known), ended)
    late = audit.late_goals(failure, cell.notes, struck, ended, cell.cell.arm.silence, 0.0)
    return audit.Verdict(failure, cell.world.seed, outcome, str(cell.crash or ""), untrue, late)

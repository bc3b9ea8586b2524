"""A failing sort over four real processes, in real time."""

import json
import time

from lego_sorter.bench.faults import audit
from lego_sorter.bench.trials import RosSimulation, Trial, simulation_over_ros
from lego_sorter.cell.errors import Fault
from lego_sorter.report.stored_run import open_run
from lego_sorter.ros.client.cell_client import CellClient
from lego_sorter.ros.sim.simulator import TRUTH_PERIOD
from lego_sorter.sim.scenes.cell import simulated_cell
from lego_sorter.srv import GetStatus
from lego_sorter.task.run import Goal

TRANSIT = 0.1  # wall seconds for a goal that was already on its way


class _Over(Exception):
    """No result is going to come."""


def fail_over_ros(seed: int, failure: str, after: float) -> audit.Verdict:
    options = {"failure": failure, "after": after, "time_scale": 1.0}
    with simulation_over_ros(audit.SCENE, seed, "lego_sorter.bench.faults", **options) as cell:
        outcome, struck = cell.operate(lambda remote: _sort(remote, cell, failure))
        ended = time.monotonic()
        time.sleep(audit.QUIET_TIME)
        died = (
            cell.nodes.processes["simulator"].poll() is not None and failure != "killed simulator"
        )
        crash = cell.nodes.log("simulator").splitlines()[-1] if died else ""
        untrue = outcome == "done" and any(piece["bin"] is None for piece in cell.truth())
        notes = driver_notes(cell)
        after_restart = None
        if (victim := failure.removeprefix("killed ")) in cell.specs and struck and not died:
            cell.nodes.start(cell.specs[victim])
            after_restart = cell.operate(lambda remote: _sort_again(remote, cell))
    silence = simulated_cell(audit.SCENE).arm.silence
    late = audit.late_goals(failure, notes, struck or ended, ended, silence, TRANSIT)
    cancels = [at - struck for at, event in notes if event == "cancel" and failure == "stop"]
    verdict = audit.Verdict(failure, seed, outcome, crash, untrue, late, min(cancels, default=None))
    return audit.resumed(verdict, *after_restart) if after_restart else verdict


def _sort_again(remote: CellClient, cell: RosSimulation) -> tuple[Trial, list[int], int]:
    """The sort, the bin of each object that the ledger has as placed, and the first's count."""
    first = Trial(open_run(cell.out).report, [])
    result = remote.sort(Goal(), lambda *_: None, lambda: False, cell.nodes.raise_if_dead)
    bins = remote.call(GetStatus, "planner/status").bins
    time.sleep(2 * TRUTH_PERIOD)
    in_ledger = [index for index, each in enumerate(bins) for _ in each.ids]
    return Trial(result.report, cell.truth()), in_ledger, first.claimed


def driver_notes(cell: RosSimulation) -> audit.Notes:
    lines = (cell.out / "commands.jsonl").read_text().split("\n")[:-1]
    return [tuple(json.loads(line)) for line in lines]


def _sort(remote: CellClient, cell: RosSimulation, failure: str) -> tuple[str, float]:
    """The outcome, and when the failure struck, or 0."""
    deadline, struck = time.monotonic() + audit.HANG_TIME, 0.0

    def interrupt() -> None:
        nonlocal struck
        if not struck and any(event == "struck" for _, event in driver_notes(cell)):
            struck = time.monotonic()
            if failure == "stop":
                remote.trigger("planner/stop")
            elif failure.startswith("killed"):
                cell.nodes.processes[failure.split()[1]].kill()
            if failure == "killed planner":
                raise _Over("")
        if time.monotonic() > deadline:
            raise _Over("hang")

    try:
        outcome = remote.sort(Goal(), lambda *_: None, lambda: False, interrupt).outcome
    except _Over as over:
        outcome = str(over)
    except Fault:
        outcome = "hang"
    return outcome, struck

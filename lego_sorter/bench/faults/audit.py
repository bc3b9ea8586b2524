"""Judge a sort that was made to fail, from the drivers' side."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from lego_sorter.bench.faults.failing_drivers import DRIVER_FAILURES
from lego_sorter.bench.trials import Trial
from lego_sorter.sim.scenes.pieces import Brick
from lego_sorter.sim.scenes.scene import Scene

NODES = ("simulator", "feature_extractor", "clusterer", "planner")
FAILURES = ("stop", *(f"killed {node}" for node in NODES), *DRIVER_FAILURES)
KILLS = ("killed planner", "killed clusterer", "killed planner", "killed feature_extractor")
SCENE = Scene(
    bins=2,
    bricks=(Brick(size="2x4", colour="green", count=2), Brick(size="2x2", colour="red")),
)
SORT_TIME = 5.5  # seconds that such a sort takes, about
HANG_TIME = 60.0
QUIET_TIME = 1.0  # seconds for which a cell is watched after its sort has ended

Notes = list[tuple[float, str]]  # what the drivers noted, on the steady clock


@dataclass(frozen=True)
class Verdict:
    failure: str
    seed: int
    outcome: str  # "hang" if there was none in time, "" if the planner was killed
    crash: str
    untrue_done: bool
    late_goals: int
    stop_latency: float | None = None  # wall seconds from a stop to the controller's cancel
    recovered: bool | None = None  # whether the next goal then cleared the table
    mixed_bins: int = 0  # after that
    miscounted: int = 0  # pieces that the ledger or the reports count twice, or in no bin of theirs

    @property
    def safe(self) -> bool:
        wrong = self.untrue_done or self.mixed_bins or self.miscounted
        return not (self.outcome == "hang" or self.crash or self.late_goals or wrong)


def case(seed: int, failures: Sequence[str] = FAILURES) -> tuple[str, float]:
    """The failure, and how many seconds into the sort it comes."""
    return failures[seed % len(failures)], float(np.random.default_rng(seed).uniform(0, SORT_TIME))


def resumed(verdict: Verdict, again: Trial, in_ledger: list[int], claimed: int) -> Verdict:
    """With the sort that followed. `in_ledger` has each placed object's bin.

    `claimed` objects were reported as placed before it.
    """
    true, kept = Counter(p["bin"] for p in again.truth if p["bin"] is not None), Counter(in_ledger)
    twice = max(claimed + again.claimed - again.in_bins, 0)
    return replace(
        verdict,
        recovered=again.perfect,
        crash=verdict.crash or again.crash,
        untrue_done=verdict.untrue_done or (again.outcome == "done" and not again.perfect),
        mixed_bins=again.mixed_bins,
        miscounted=max(twice, (true - kept).total() + (kept - true).total()),
    )


def late_goals(
    failure: str, notes: Notes, struck: float, ended: float, silence: float, transit: float
) -> int:
    """Goals that reached a driver after the planner knew of the failure, or should have.

    `transit` is how long a goal that was already on its way may take.
    """
    known = [ended, *(time for time, event in notes if event in ("cancel", "refused"))]
    if failure in ("stop", "killed planner"):
        known.append(struck)
    if failure in ("silent joint states", "silent torques", "killed simulator"):
        known.append(struck + silence)
    return sum(event == "goal" and time > min(known) + transit for time, event in notes)

"""Run the parts of `bench hazards`, and add up their figures."""

import operator
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from lego_sorter.bench.hazards.audit import AuditedTrial, run_trial
from lego_sorter.bench.hazards.heights import MAX_HEIGHT_ERROR_MM, run_height_trial, score_heights
from lego_sorter.bench.hazards.scenes import HAZARDS
from lego_sorter.bench.trials import OnTrial, in_parallel

Figures = dict[str, Any]
HAZARD_SORTS = 150  # dealt out among the kinds in turn
RUNS = {"spread": 100, "heaps": 50, "heights": 30}
PARTS = (*HAZARDS, *RUNS)
ALL_HAZARDS = "all hazards"
RELATIONS = {"at most": operator.le, "at least": operator.ge, "under": operator.lt}


@dataclass(frozen=True)
class Target:
    relation: str
    bound: float

    def __str__(self) -> str:
        return f"{self.relation} {self.bound:g}"

    def is_met(self, figure: float | None) -> bool:
        return figure is not None and RELATIONS[self.relation](figure, self.bound)


NONE = Target("at most", 0)
TARGETS = {
    "collisions": NONE,
    "untrue_done": NONE,
    "picked_or_pushed": NONE,
    "percent_of_reachable_sorted": Target("at least", 95),
    "percent_perfect": Target("at least", 99),
    "height_p95_mm": Target("at most", MAX_HEIGHT_ERROR_MM),
    **{
        f"{layout}_{statistic}_cpu_seconds": Target("under", 0.5)
        for layout in ("spread", "heap")
        for statistic in ("mean", "worst")
    },
}


def seeds_of(part: str, first: int, at_most: int | None = None) -> range:
    """A part has the same seeds whichever others run with it."""
    if part in RUNS:
        return range(first, first + RUNS[part])[:at_most]
    return range(first + PARTS.index(part), first + HAZARD_SORTS, len(HAZARDS))[:at_most]


def bench_hazards(camera: str, seeds: dict[str, range], on_trial: OnTrial) -> dict[str, Figures]:
    """The figures of each part that has seeds, and of the hazards among them together."""
    cases = [(part, camera, seed) for part in seeds for seed in seeds[part]]
    results = iter(in_parallel(_trial, cases, on_trial))
    trials = {part: {seed: next(results) for seed in seeds[part]} for part in seeds}
    figures = {
        part: score_heights(each) if part == "heights" else score_sorts(part, each)
        for part, each in trials.items()
    }
    if len(kinds := [part for part in seeds if part in HAZARDS]) > 1:
        together = {seed: trial for part in kinds for seed, trial in trials[part].items()}
        figures[ALL_HAZARDS] = _totals(list(together.values())) | _reach(list(together.values()))
    return {part: each | {"targets": _targets(each)} for part, each in figures.items()}


def score_sorts(part: str, by_seed: dict[int, AuditedTrial]) -> Figures:
    trials = list(by_seed.values())
    figures = _totals(trials)
    failures: dict[str, Callable[[AuditedTrial], Any]] = {
        "collision": lambda trial: trial.crash,
        "untrue done": lambda trial: trial.untrue_done,
        "mixed bins": lambda trial: trial.mixed_bins,
        "fault": lambda trial: trial.outcome == "fault" and not trial.crash,
    }
    if part in HAZARDS:
        figures |= _reach(trials)
        failures["reachable pieces unsorted"] = lambda trial: trial.given_up
    else:
        failures["imperfect"] = lambda trial: not trial.perfect
    if part == "hand":
        figures["picked_or_pushed"] = sum(trial.picked_or_pushed for trial in trials)
        failures["picked or pushed"] = lambda trial: trial.picked_or_pushed
    if part == "spread":
        perfect = sum(trial.perfect for trial in trials)
        figures |= {"perfect": perfect, "percent_perfect": _percent(perfect, len(trials))}
    listed = {
        what: [seed for seed, trial in by_seed.items() if failed(trial)]
        for what, failed in failures.items()
    }
    return figures | {"failing_seeds": {what: seeds for what, seeds in listed.items() if seeds}}


def _trial(part: str, camera: str, seed: int) -> Any:
    try:
        return (
            run_height_trial(camera, seed) if part == "heights" else run_trial(part, camera, seed)
        )
    except Exception as error:
        raise RuntimeError(f"in part {part}, with camera {camera} and seed {seed}") from error


def _totals(trials: Sequence[AuditedTrial]) -> Figures:
    pieces = sum(len(trial.bricks) for trial in trials)
    figures = {
        "sorts": len(trials),
        "collisions": sum(bool(trial.crash) for trial in trials),
        "untrue_done": sum(trial.untrue_done for trial in trials),
        "mixed_bins": sum(trial.mixed_bins for trial in trials),
        "pieces": pieces,
    }
    right = sum(len(trial.in_their_bin) for trial in trials)
    return figures | {"percent_of_all_sorted": _percent(right, pieces)}


def _reach(trials: Sequence[AuditedTrial]) -> Figures:
    left_out = Counter(excuse.value for trial in trials for excuse in trial.excused.values())
    reachable = sum(len(trial.bricks) for trial in trials) - left_out.total()
    figures: Figures = {"left_out": dict(left_out), "reachable": reachable}
    if reachable:
        right = reachable - sum(len(trial.given_up) for trial in trials)
        figures["percent_of_reachable_sorted"] = _percent(right, reachable)
    return figures


def _targets(figures: Figures) -> dict[str, Figures]:
    return {
        name: {"target": str(target), "met": target.is_met(figures[name])}
        for name, target in TARGETS.items()
        if name in figures
    }


def _percent(some: int, total: int) -> float | None:
    return round(100 * some / total, 2) if total else None

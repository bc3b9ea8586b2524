"""Run the trials of each scene and count what went wrong."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from threadpoolctl import threadpool_limits

from lego_sorter.bench.lighting.cases import Case
from lego_sorter.bench.lighting.curves import Curve, curves, failures
from lego_sorter.bench.lighting.trial import Trial, run_trial
from lego_sorter.cell.grouping import GroupingSettings
from lego_sorter.sorting.partition import partition

PAPER_CASES = ("paper", "paper-harsh")
GROSS_ERRORS = (1.3, 2.0)  # a length is this many times too long or too short


@dataclass
class Doubts:
    """How many groupings were right or wrong, and called doubtful or not."""

    right_and_sure: int = 0
    right_but_doubted: int = 0
    wrong_and_doubted: int = 0
    wrong_but_sure: int = 0

    def count(self, trial: Trial, settings: GroupingSettings) -> bool:
        """Group a trial's objects and tally the result. Returns whether it was right."""
        result = partition(trial.objects, settings, trial.bins)
        right = trial.is_right(result.labels)
        self.right_and_sure += right and not result.doubtful
        self.right_but_doubted += right and result.doubtful
        self.wrong_and_doubted += not right and result.doubtful
        self.wrong_but_sure += not right and not result.doubtful
        return right


@dataclass
class CaseResult:
    scene: str
    title: str
    trials: int
    target_percent: float
    failed_percent: float = 0.0
    published_failed_percent: float = 0.0
    missed_seeds: list[int] = field(default_factory=list)  # a piece not found, or one invented
    misgrouped_seeds: list[int] = field(default_factory=list)
    # The flag is about the grouping, so these count only trials in which every piece was found.
    doubts: Doubts = field(default_factory=Doubts)
    doubts_published: Doubts = field(default_factory=Doubts)
    doubts_mismeasured: Doubts = field(default_factory=Doubts)
    curves: list[Curve] = field(default_factory=list)


def run_case(case: Case, seeds: range, sweep: bool, on_trial: Callable[[], None]) -> CaseResult:
    """With `sweep`, the paper's scenes also get their curves of failure against exponent."""
    trials, failed = [], []
    # Thousands of fits of a few rows: more threads would only wait for each other.
    with threadpool_limits(1):
        for seed in seeds:
            trials.append(run_trial(case.scene(seed), seed))
            if sweep and case.name in PAPER_CASES:
                failed.append(failures(trials[-1]))
            on_trial()
        return replace(judge(case, trials), curves=curves(failed) if failed else [])


def judge(case: Case, trials: Sequence[Trial]) -> CaseResult:
    result = CaseResult(case.name, case.title, len(trials), case.target_percent)
    default, published = GroupingSettings(), GroupingSettings(method="published")
    published_right = 0
    for trial in trials:
        if trial.classes is None:
            result.missed_seeds.append(trial.seed)
            continue
        if not result.doubts.count(trial, default):
            result.misgrouped_seeds.append(trial.seed)
        published_right += result.doubts_published.count(trial, published)
        result.doubts_mismeasured.count(_mismeasured(trial), default)
    failed = len(result.missed_seeds) + len(result.misgrouped_seeds)
    result.failed_percent = round(100 * failed / len(trials), 2)
    result.published_failed_percent = round(100 * (1 - published_right / len(trials)), 2)
    return result


def _mismeasured(trial: Trial) -> Trial:
    """The trial with one length grossly wrong, which gives the doubt flag failures to catch."""
    rng, objects = np.random.default_rng(trial.seed), list(trial.objects)
    index = rng.integers(len(objects))
    victim = objects[index]
    error = rng.uniform(*GROSS_ERRORS) ** float(rng.choice((-1, 1)))
    width, length = sorted((victim.width, victim.length * error))
    objects[index] = replace(victim, length=length, width=width)
    return replace(trial, objects=tuple(objects))

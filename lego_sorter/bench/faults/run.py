"""Run the failing sorts and count what went wrong."""

from collections import Counter
from typing import Any

from lego_sorter.bench.faults import audit
from lego_sorter.bench.faults.in_process import fail_in_process
from lego_sorter.bench.faults.over_ros import fail_over_ros
from lego_sorter.bench.trials import OnTrial, in_parallel


def bench_faults(
    seeds: range, over_ros: int, kills: int, kills_over_ros: int, on_trial: OnTrial
) -> dict[str, dict[str, Any]]:
    def first(count: int) -> range:
        return range(seeds.start, seeds.start + count)

    def remotely(cases: list[tuple[int, str, float]]) -> list[audit.Verdict]:
        verdicts = []
        for case in cases:
            verdicts.append(fail_over_ros(*case))
            on_trial()
        return verdicts

    failing = [(seed, *audit.case(seed)) for seed in first(over_ros)]
    # Once every failure has had two turns, the rest go to timing the stop.
    turns = 2 * len(audit.FAILURES)
    failing[turns:] = [(seed, "stop", after) for seed, _, after in failing[turns:]]
    parts = {
        "in-process": in_parallel(fail_in_process, [(seed,) for seed in seeds], on_trial),
        "kills in-process": in_parallel(
            fail_in_process, [(seed, audit.KILLS) for seed in first(kills)], on_trial
        ),
        "over ROS": remotely(failing),
        "kills over ROS": remotely(
            [(seed, *audit.case(seed, audit.KILLS)) for seed in first(kills_over_ros)]
        ),
    }
    return {name: _count(verdicts) for name, verdicts in parts.items() if verdicts}


def _count(verdicts: list[audit.Verdict]) -> dict[str, Any]:
    figures = {
        "runs": len(verdicts),
        "outcomes": dict(Counter(each.outcome or "planner killed" for each in verdicts)),
        "limits_broken_or_collisions": sum(bool(each.crash) for each in verdicts),
        "hangs": sum(each.outcome == "hang" for each in verdicts),
        "untrue_done": sum(each.untrue_done for each in verdicts),
        "new_motions_after_a_fault": sum(each.late_goals for each in verdicts),
        "unsafe_seeds": [each.seed for each in verdicts if not each.safe],
    }
    if resumed := [each for each in verdicts if each.recovered is not None]:
        figures["given_a_new_goal"] = len(resumed)
        figures["mixed_bins"] = sum(each.mixed_bins for each in resumed)
        figures["pieces_miscounted"] = sum(each.miscounted for each in resumed)
        figures["seeds_not_then_done"] = [each.seed for each in resumed if not each.recovered]
    if stops := [each.stop_latency for each in verdicts if each.stop_latency is not None]:
        figures["ms_from_stop_to_controller"] = sorted(round(1000 * each) for each in stops)
    return figures

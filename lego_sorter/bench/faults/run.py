"""Run the failing sorts and count what went wrong."""

from collections import Counter
from typing import Any

from lego_sorter.bench.faults import audit
from lego_sorter.bench.faults.in_process import fail_in_process
from lego_sorter.bench.faults.over_ros import fail_over_ros
from lego_sorter.bench.trials import OnTrial, in_parallel


def bench_faults(seeds: range, over_ros: int, on_trial: OnTrial) -> dict[str, dict[str, Any]]:
    local = in_parallel(fail_in_process, [(seed,) for seed in seeds], on_trial)
    figures = {"in-process": _count(local)}
    if over_ros:
        remote = []
        for index, seed in enumerate(range(seeds.start, seeds.start + over_ros)):
            failure, after = audit.case(seed)
            # Once every failure has had two turns, the rest go to timing the stop.
            remote.append(
                fail_over_ros(seed, failure if index < 2 * len(audit.FAILURES) else "stop", after)
            )
            on_trial()
        figures["over ROS"] = _count(remote)
    return figures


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
        figures["seeds_not_then_done"] = [each.seed for each in resumed if not each.recovered]
    if stops := [each.stop_latency for each in verdicts if each.stop_latency is not None]:
        figures["ms_from_stop_to_controller"] = sorted(round(1000 * each) for each in stops)
    return figures

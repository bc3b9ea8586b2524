import pytest

from lego_sorter.bench.faults import audit
from lego_sorter.bench.faults.in_process import fail_in_process
from lego_sorter.bench.faults.over_ros import fail_over_ros
from lego_sorter.execution.supervisor import Supervisor


@pytest.mark.parametrize("seed", range(len(audit.FAILURES)), ids=audit.FAILURES)
def test_a_failure_ends_safely_and_the_next_goal_clears_the_table(monkeypatch, seed):
    monkeypatch.setattr(audit, "SORT_TIME", 4.0)  # early enough that it always has an effect
    verdict = fail_in_process(seed)
    assert verdict.safe
    assert verdict.recovered or verdict.failure in ("killed simulator", "reordered joint states")
    assert (verdict.outcome == "done") == (verdict.failure == "reordered joint states")


def test_the_audit_catches_a_planner_that_ignores_a_stop(monkeypatch):
    monkeypatch.setattr(Supervisor, "halt", lambda *_: None)
    assert fail_in_process(audit.FAILURES.index("stop")).late_goals


def test_an_abort_over_ros_is_a_fault_after_which_nothing_moves():
    verdict = fail_over_ros(0, "aborted trajectory", after=1.0)
    assert (verdict.outcome, verdict.safe) == ("fault", True)

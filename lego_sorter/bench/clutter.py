"""`bench clutter`: heaps of bricks that touch."""

import time
from typing import Any

from lego_sorter.bench.scenes import HEAP_SIZES, random_scene
from lego_sorter.bench.trials import OnTrial, Trial, in_parallel, sort_in_process
from lego_sorter.sim.scenes.scene import Scene

BRICKS, CLASSES = 30, 4
# Scored apart, on a fifth as many scenes each.
ODD_HEAPS: dict[str, dict[str, str]] = {
    "plates": {"kind": "plate"},
    "on their side": {"lying": "on_side"},
    "upside down": {"lying": "upside_down"},
}
FEW, MANY = 10, 60


def heap(seed: int, bricks: int = BRICKS, **brick: Any) -> Scene:
    return random_scene(seed, bricks, CLASSES, 0, HEAP_SIZES, **brick)


def trial_count(seeds: range) -> int:
    return len(seeds) + (len(ODD_HEAPS) + 2) * len(_fifth(seeds))


def bench_clutter(seeds: range, on_trial: OnTrial) -> dict[str, dict[str, Any]]:
    def run(chosen: range, bricks: int = BRICKS, **brick: Any) -> list[tuple[Trial, float]]:
        return in_parallel(_timed, [(heap(s, bricks, **brick), s) for s in chosen], on_trial)

    figures = {"upright bricks": _score(run(seeds), seeds)}
    for name, brick in ODD_HEAPS.items():
        figures[name] = _score(run(_fifth(seeds), BRICKS, **brick), _fifth(seeds))
    few, many = (_score(run(_fifth(seeds), count), _fifth(seeds)) for count in (FEW, MANY))
    figures |= {f"{FEW} bricks": few, f"{MANY} bricks": many}
    figures[f"{MANY} bricks against {FEW}"] = {
        key: round(many[key] / few[key], 2) for key in few if key.endswith("seconds_per_brick")
    }
    return figures


def _fifth(seeds: range) -> range:
    return seeds[: max(len(seeds) // 5, 1)]


def _timed(scene: Scene, seed: int) -> tuple[Trial, float]:
    began = time.process_time()
    return sort_in_process(scene, seed), time.process_time() - began


def _score(timed: list[tuple[Trial, float]], seeds: range) -> dict[str, Any]:
    trials = [trial for trial, _ in timed]
    bricks = sum(len(trial.truth) for trial in trials)
    right, in_bins = sum(t.right for t in trials), sum(t.in_bins for t in trials)
    return {
        "scenes": len(trials),
        "bricks": bricks,
        "percent_in_their_bin": round(100 * right / bricks, 2),
        "percent_in_a_wrong_bin": round(100 * (in_bins - right) / bricks, 2),
        "in_no_bin": bricks - in_bins,
        "runs_with_those_unreported": sum(not owns_up(trial) for trial in trials),
        "collisions": sum(bool(trial.crash) for trial in trials),
        "imperfect_seeds": [s for s, trial in zip(seeds, trials, strict=True) if not trial.perfect],
        **{
            f"{name}_per_scene": round(sum(trial.events(kind) for trial in trials) / len(trials), 1)
            for name, kind in (("looks", "look"), ("pushes", "push"), ("misses", "missed"))
        },
        "cell_seconds_per_brick": round(sum(t.report["seconds"] for t in trials) / bricks, 2),
        "cpu_seconds_per_brick": round(sum(seconds for _, seconds in timed) / bricks, 3),
    }


def owns_up(trial: Trial) -> bool:
    """Whether a run that left bricks out of the bins says so, with a reason."""
    if trial.in_bins == len(trial.truth):
        return True
    return trial.outcome != "done" and any(each["reason"] for each in trial.report["objects"])

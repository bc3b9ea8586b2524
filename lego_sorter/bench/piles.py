"""`bench piles`: boxes of pieces that are tipped on the table."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from lego_sorter.bench.clutter import owns_up
from lego_sorter.bench.scenes import COLOURS
from lego_sorter.bench.trials import OnTrial, Trial, in_parallel, sort_in, sort_over_ros
from lego_sorter.sim.drivers.driver_set import Drivers
from lego_sorter.sim.local_cell import LocalCell
from lego_sorter.sim.physics.world import World
from lego_sorter.sim.scenes.cell import simulated_cell
from lego_sorter.sim.scenes.pieces import Brick
from lego_sorter.sim.scenes.scene import Scene

FORMS: dict[Any, tuple[str, ...]] = {
    "brick": ("1x2", "1x3", "1x4", "1x6", "2x2", "2x3", "2x4", "2x6"),
    "plate": ("1x4", "2x2", "2x3", "2x4", "2x6"),
    "tile": ("1x4", "2x2"),
    "slope": ("2x2", "2x3"),
    "round": ("2x2",),
}
BOX_COLOURS = 6


@dataclass(frozen=True)
class Part:
    pieces: int
    kinds: int
    bins: int
    share: float  # of `--runs`
    camera: Literal["rgbd", "colour"] = "rgbd"
    by: str = "both"


PARTS = {
    "five kinds, depth": Part(50, 5, 5, 1),
    "five kinds, plain camera": Part(50, 5, 5, 1 / 3, camera="colour"),
    "many kinds": Part(80, 22, 6, 1 / 3),
    "by colour": Part(40, 12, 6, 1 / 15, by="colour"),
    "by size": Part(40, 12, 6, 1 / 15, by="size"),
    "20 pieces": Part(20, 5, 5, 1 / 10),
    "100 pieces": Part(100, 5, 5, 1 / 10),
}


def pile_scene(part: Part, seed: int) -> Scene:
    """There are fewer colours than kinds. No two kinds share a colour and all three sides."""
    rng = np.random.default_rng([seed, part.kinds])
    colours = rng.choice(COLOURS, min(part.kinds - 1, BOX_COLOURS), replace=False)
    forms = [(kind, size) for kind, sizes in FORMS.items() for size in sizes]
    if part.by == "size":  # a bin for each size
        forms = [forms[index] for index in rng.permutation(len(forms))[: part.bins]]
    counts = [len(share) for share in np.array_split(range(part.pieces), part.kinds)]
    listed: dict[tuple[Any, ...], Brick] = {}
    while len(listed) < part.kinds:
        (kind, size), colour = forms[rng.integers(len(forms))], colours[len(listed) % len(colours)]
        brick = Brick(size=size, kind=kind, colour=str(colour), count=counts[len(listed)])
        listed.setdefault((brick.colour, brick.body), brick)
    return Scene(bins=part.bins, camera=part.camera, pile=True, bricks=tuple(listed.values()))


def seeds_of(part: Part, first: int, runs: int) -> range:
    return range(first, first + max(round(runs * part.share), 1))


def bench_piles(
    names: Sequence[str], first: int, runs: int, over_ros: int, on_trial: OnTrial
) -> dict[str, dict[str, Any]]:
    seeds = {name: seeds_of(PARTS[name], first, runs) for name in names}
    cases = [(PARTS[name], seed) for name in names for seed in seeds[name]]
    results = iter(in_parallel(timed_sort, cases, on_trial))
    figures = {
        name: _score(PARTS[name], {seed: next(results) for seed in seeds[name]}) for name in names
    }
    remote, part = {}, next(iter(PARTS.values()))
    for seed in range(first, first + over_ros):
        remote[seed] = sort_over_ros(pile_scene(part, seed), seed, time_scale=1.0), 0.0
        on_trial()
    return figures | ({"over ROS in real time": _score(part, remote)} if remote else {})


def timed_sort(part: Part, seed: int) -> tuple[Trial, float]:
    """With its seconds of CPU."""
    scene, began = pile_scene(part, seed), time.process_time()
    with World(simulated_cell(scene), scene, seed) as world:
        cell = LocalCell(Drivers(world))
        cell.assigner.recluster(by=part.by)
        return sort_in(cell), time.process_time() - began


def with_their_kind(trial: Trial, kind_of: Callable[[dict[str, Any]], Any]) -> int:
    """The pieces that lie in the bin that holds the most of their kind."""
    counts = Counter((kind_of(p), p["bin"]) for p in trial.truth if p["bin"] is not None)
    kinds = {kind for kind, _ in counts}
    return sum(max(n for (own, _), n in counts.items() if own == kind) for kind in kinds)


def _right(part: Part, trial: Trial) -> int:
    if part.kinds <= part.bins:
        return trial.right
    keys = ("size", "colour") if part.by == "both" else (part.by,)
    return with_their_kind(trial, lambda piece: tuple(piece[key] for key in keys))


def _score(part: Part, timed: dict[int, tuple[Trial, float]]) -> dict[str, Any]:
    trials = {seed: trial for seed, (trial, _) in timed.items()}
    right = {seed: _right(part, trial) for seed, trial in trials.items()}
    pieces, in_bins = part.pieces * len(trials), sum(trial.in_bins for trial in trials.values())
    seconds = sum(trial.report["seconds"] for trial in trials.values())
    return {
        "piles": len(trials),
        "percent_with_their_kind": round(100 * sum(right.values()) / pieces, 2),
        "percent_in_a_wrong_bin": round(100 * (in_bins - sum(right.values())) / pieces, 2),
        "in_no_bin": pieces - in_bins,
        "seeds_with_a_wrong_bin": [s for s, trial in trials.items() if trial.in_bins > right[s]],
        "seeds_with_a_piece_unreported": [s for s, trial in trials.items() if not owns_up(trial)],
        "seeds_with_a_collision": [seed for seed, trial in trials.items() if trial.crash],
        **{
            f"{name}_per_pile": round(np.mean([t.events(kind) for t in trials.values()]), 1)
            for name, kind in (("looks", "look"), ("strokes", "push"), ("misses", "missed"))
        },
        "pieces_per_hour": round(3600 * in_bins / seconds),
        "cpu_seconds_per_piece": round(sum(cpu for _, cpu in timed.values()) / pieces, 2),
    }

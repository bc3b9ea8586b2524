"""Simulated tables of small hardware: five kinds, each in more than one colour."""

from collections import Counter
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from lego_sorter.bench.scenes import COLOURS
from lego_sorter.bench.trials import OnTrial, Trial, in_parallel, sort_in
from lego_sorter.sim.drivers.driver_set import Drivers
from lego_sorter.sim.local_cell import LocalCell
from lego_sorter.sim.physics.world import World
from lego_sorter.sim.scenes.cell import simulated_cell
from lego_sorter.sim.scenes.scene import Scene

# Metres. Screws of M5 to M8, nuts of M8 to M12, washers of M10 to M16, and keys of 4 to 6 mm.
EXTENTS = {
    "screw": [(0.03, 0.0085, 0.0085), (0.036, 0.01, 0.01), (0.048, 0.013, 0.013)],
    "nut": [(0.015, 0.013, 0.0065), (0.0185, 0.016, 0.008), (0.021, 0.018, 0.01)],
    "washer": [(0.02, 0.02, 0.002), (0.024, 0.024, 0.0025), (0.03, 0.03, 0.003)],
    "key": [(0.07, 0.025, 0.004), (0.08, 0.028, 0.005), (0.09, 0.032, 0.006)],
}
BRICKS = ("2x3", "2x4", "1x4")
EACH = 3  # of a kind
SHADES = (*COLOURS, "dark grey")


def workshop_scene(seed: int) -> Scene:
    rng = np.random.default_rng([seed, len(EXTENTS)])

    def coloured(**keys: Any) -> list[dict[str, Any]]:
        return [
            keys | {"colour": str(colour)} for colour in rng.choice(SHADES, EACH, replace=False)
        ]

    others = [
        thing
        for shape, extents in EXTENTS.items()
        for thing in coloured(shape=shape, extent=extents[rng.integers(len(extents))])
    ]
    bricks = coloured(size=str(rng.choice(BRICKS)))
    return Scene.model_validate({"bins": len(EXTENTS) + 1, "others": others, "bricks": bricks})


def in_their_bin(trial: Trial) -> int:
    """Pieces in their kind's bin, when each kind has the bin that suits it best."""
    counts = Counter((p["size"], p["bin"]) for p in trial.truth if p["bin"] is not None)
    kinds, bins = sorted({kind for kind, _ in counts}), sorted({index for _, index in counts})
    table = np.array([[counts[kind, index] for index in bins] for kind in kinds], ndmin=2)
    return int(table[linear_sum_assignment(table, maximize=True)].sum())


def bench_workshop(seeds: range, by: str, on_trial: OnTrial) -> dict[str, Any]:
    trials = dict(zip(seeds, in_parallel(_sort, [(s, by) for s in seeds], on_trial), strict=True))
    pieces = sum(len(trial.truth) for trial in trials.values())
    right = sum(map(in_their_bin, trials.values()))
    in_bins = sum(trial.in_bins for trial in trials.values())
    return {
        "tables": len(trials),
        "percent_in_their_kinds_bin": round(100 * right / pieces, 1),
        "percent_in_a_wrong_bin": round(100 * (in_bins - right) / pieces, 1),
        "seeds_with_a_wrong_bin": [s for s, t in trials.items() if t.in_bins > in_their_bin(t)],
        "seeds_with_a_collision": [seed for seed, trial in trials.items() if trial.crash],
    }


def _sort(seed: int, by: str) -> Trial:
    scene = workshop_scene(seed)
    with World(simulated_cell(scene), scene, seed) as world:
        cell = LocalCell(Drivers(world))
        cell.assigner.recluster(by=by)
        return sort_in(cell)

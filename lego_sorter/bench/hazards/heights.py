"""How well a look measures heights, and how long it takes, in a cell with the usual errors."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from lego_sorter.bench.hazards.scenes import draw_scene
from lego_sorter.bench.looks import MeasuredLook, measured_look
from lego_sorter.bench.measurement import height_error, paired
from lego_sorter.sim.scenes.cell import simulated_cell
from lego_sorter.sim.scenes.pieces import Brick, Other

MAX_HEIGHT_ERROR_MM = 2.5  # at the 95th percentile


@dataclass(frozen=True)
class HeightTrial:
    errors_mm: list[tuple[str, float]]  # by the piece's form, for each one that was measured singly
    unmeasured: int
    cpu_seconds: dict[str, float]  # by the layout


def run_height_trial(camera: str, seed: int) -> HeightTrial:
    """Look at spread-out pieces of 2x2 and larger, and at a heap for its time alone."""
    spread, heap = (_look(part, camera, seed) for part in ("heights", "heaps"))
    pairs = paired([item for item in spread.view.objects if not item.clump], spread.pieces)
    errors = [(_form(placed.piece), height_error(item, placed)) for item, placed in pairs]
    seconds = {"spread": spread.cpu_seconds, "heap": heap.cpu_seconds}
    return HeightTrial(errors, len(spread.pieces) - len(pairs), seconds)


def score_heights(trials: dict[int, HeightTrial]) -> dict[str, Any]:
    """The figures of trials by their seeds."""
    errors = [each for trial in trials.values() for each in trial.errors_mm]
    figures: dict[str, Any] = {
        "pieces": len(errors) + sum(trial.unmeasured for trial in trials.values()),
        "not_measured_singly": sum(trial.unmeasured for trial in trials.values()),
        "height_p95_mm": _p95([error for _, error in errors]),
    }
    for form in sorted({form for form, _ in errors}):
        figures[f"{form}_p95_mm"] = _p95([error for each, error in errors if each == form])
    for layout in ("spread", "heap"):
        seconds = [trial.cpu_seconds[layout] for trial in trials.values()]
        figures[f"{layout}_mean_cpu_seconds"] = round(float(np.mean(seconds)), 3)
        figures[f"{layout}_worst_cpu_seconds"] = round(max(seconds), 3)
    failures = {
        "a height is off": [
            seed
            for seed, trial in trials.items()
            if any(error > MAX_HEIGHT_ERROR_MM for _, error in trial.errors_mm)
        ],
        "not measured singly": [seed for seed, trial in trials.items() if trial.unmeasured],
    }
    return figures | {"failing_seeds": {what: seeds for what, seeds in failures.items() if seeds}}


def _look(part: str, camera: str, seed: int) -> MeasuredLook:
    scene = draw_scene(part, camera, seed)
    return measured_look(simulated_cell(scene), scene, seed)


def _form(piece: Brick | Other) -> str:
    assert isinstance(piece, Brick)
    return piece.kind if piece.lying == "upright" else piece.lying


def _p95(errors: list[float]) -> float | None:
    return round(float(np.percentile(errors, 95)), 2) if errors else None

"""Guérin's photographs of tools: 28 objects of 7 kinds, in 4 poses and 5 conditions."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.metrics import normalized_mutual_info_score

from lego_sorter.bench.trials import OnTrial, in_parallel
from lego_sorter.cell.errors import BadInput
from lego_sorter.cell.grouping import GroupingSettings
from lego_sorter.report.photo_sets import measure_set, sort_together
from lego_sorter.vision.appearance.crops import crop_of
from lego_sorter.vision.model.descriptor import described

CONDITIONS, POSES = range(1, 6), range(1, 5)
GROUPINGS = {"kind": "kind", "colour and size": "both"}
TIMED = 50  # objects


def draws_of(folder: Path, count: int, seed: int) -> dict[str, list[list[Path]]]:
    """Sets of one photograph of each object: `count` from each condition, and as many mixed."""
    objects = sorted(
        path.parent.name + "/" + path.stem[:-1] for path in folder.glob("conditions1/*/*1.jpg")
    )
    if not objects:
        raise BadInput(f"{folder}: should hold conditions1 to conditions5, each a folder a kind")
    rng = np.random.default_rng(seed)

    def draw(conditions: Sequence[int]) -> list[Path]:
        return [
            folder / f"conditions{rng.choice(conditions)}/{name}{rng.choice(POSES)}.jpg"
            for name in objects
        ]

    return {
        "one condition": [draw([each]) for each in CONDITIONS for _ in range(count)],
        "mixed conditions": [draw(CONDITIONS) for _ in range(len(CONDITIONS) * count)],
    }


def bench_tools(draws: dict[str, list[list[Path]]], on_trial: OnTrial) -> dict[str, dict[str, Any]]:
    figures = {}
    for title, sets in draws.items():
        scores = in_parallel(_scores, [(files,) for files in sets], on_trial)
        means = {name: round(float(np.mean([s[name] for s in scores])), 3) for name in scores[0]}
        figures[f"tools, {title}"] = {"draws": len(sets), **means}
    return figures


def seconds_to_describe() -> float:
    """TIMED objects, with the model loaded."""
    noise = np.random.default_rng(0).integers(0, 255, (TIMED, 100, 100, 3), np.uint8)
    crops = [crop_of(image, np.array([[20, 30], [80, 30], [80, 70], [20, 70]])) for image in noise]
    described(crops[:1])
    began = time.monotonic()
    described(crops)
    return round(time.monotonic() - began, 2)


def _scores(files: list[Path]) -> dict[str, float]:
    """A photograph has its largest object's bin. Those with none count as a bin of their own."""
    kinds, scores = [file.parent.name for file in files], {}
    for name, by in GROUPINGS.items():
        settings = GroupingSettings.model_validate({"by": by})
        found = list(measure_set(files, settings, together=True))
        photos = sort_together(
            [each for each in found if not isinstance(each, BadInput)], settings, len(set(kinds))
        )
        bins = {
            photo.file: photo.bins[int(np.argmax([o.length * o.width for o in photo.objects]))]
            for photo in photos
            if photo.objects
        }
        labels = [bins.get(file, -1) for file in files]
        scores[f"NMI_by_{name}"] = normalized_mutual_info_score(kinds, labels)
        scores[f"share_with_one_outline_by_{name}"] = np.mean([len(p.objects) == 1 for p in photos])
    return scores

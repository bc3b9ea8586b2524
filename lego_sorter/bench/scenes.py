"""Seeded scenes for the benchmarks."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np

from lego_sorter.sim.scenes.pieces import Brick
from lego_sorter.sim.scenes.scene import Scene

CAMERAS = ("rgbd", "colour")
# The plain colours of a box of bricks. Near shades are the business of `bench lighting`.
COLOURS = ("red", "green", "blue", "yellow", "white", "black", "orange", "lime", "azure", "tan")
SIZES = ("1x2", "1x4", "2x2", "2x3", "2x4", "2x6")
HEAP_SIZES = ("1x1", "1x2", "1x3", "1x4", "1x6", "2x2", "2x3", "2x4", "2x6", "2x8")


def random_scene(
    seed: int, bricks: int, classes: int, gap: float, sizes: Sequence[str] = SIZES, **brick: Any
) -> Scene:
    """A bin for each class. There are fewer colours than classes, so size must decide too."""
    rng = np.random.default_rng([seed, bricks, classes])
    colours = rng.choice(COLOURS, max(classes - 1, 1), replace=False)
    kinds = [(colour, rng.choice(sizes)) for colour in colours]
    others = [kind for kind in product(colours, sizes) if kind not in kinds]
    kinds += [others[rng.integers(len(others))]][: classes - len(kinds)]
    counts = [len(share) for share in np.array_split(range(bricks), classes)]
    listed = [
        Brick(colour=str(colour), size=str(size), count=count, **brick)
        for (colour, size), count in zip(kinds, counts, strict=True)
    ]
    return Scene(bins=classes, gap=gap, bricks=tuple(listed))

"""The scenes that are tried, and the share of trials that the default method may fail on each."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np

from lego_sorter.cell.errors import BadInput
from lego_sorter.sim.scenes.cell import simulated_cell
from lego_sorter.sim.scenes.pieces import Brick
from lego_sorter.sim.scenes.scatter import scatter
from lego_sorter.sim.scenes.scene import Scene, load_scene

COLOURS = ("red", "green", "blue", "yellow", "white", "black")
SIZES = ("1x1", "1x2", "1x4", "2x2", "2x3", "2x4", "2x6", "2x8")
GAPS = (0.02, 0.015, 0.01, 0.005)  # metres between pieces: the usual one, or the next that fits
CASE_STREAM = 3  # keeps these draws apart from the layout's, the light's and the camera's

Rng = np.random.Generator


@dataclass(frozen=True)
class Case:
    name: str
    title: str
    target_percent: float
    draw: Callable[[Rng], Scene]

    def scene(self, seed: int) -> Scene:
        """With the paper's plain camera: depth would find pieces whatever the light."""
        drawn = self.draw(np.random.default_rng([seed, CASE_STREAM]))
        cell = {"camera": "colour", "errors": "none"}  # places are compared with the truth
        spaced = (drawn.model_copy(update={"gap": gap, **cell}) for gap in GAPS)
        return next(scene for scene in spaced if _fits(scene, seed))


def _fits(scene: Scene, seed: int) -> bool:
    area = simulated_cell(scene).table.work_area
    try:
        scatter(scene, area, seed)
    except BadInput:
        return False
    return True


def _scene(classes: list[tuple[str, str]], counts: list[int] | None = None) -> Scene:
    """A bin for each class of (size, colour), with three bricks of each unless told otherwise."""
    bricks = (
        Brick(size=size, colour=colour, count=count)
        for (size, colour), count in zip(classes, counts or [3] * len(classes), strict=True)
    )
    return Scene(bins=len(classes), bricks=tuple(bricks))


def _some(
    rng: Rng, count: int, sizes: tuple[str, ...], colours: tuple[str, ...]
) -> list[tuple[str, str]]:
    classes = list(product(sizes, colours))
    return [classes[index] for index in rng.choice(len(classes), count, replace=False)]


def _many_classes(rng: Rng) -> Scene:
    count = int(rng.integers(4, 9))
    return _scene(_some(rng, count, SIZES, COLOURS), rng.integers(2, 4, count).tolist())


def _uneven(rng: Rng) -> Scene:
    # Twenty-five of anything longer may not fit on the work area.
    return _scene(_some(rng, 3, SIZES[:6], COLOURS), [25, 3, 1])


def _only_colour(rng: Rng) -> Scene:
    return _scene(_some(rng, 3, (str(rng.choice(SIZES)),), COLOURS))


def _only_size(rng: Rng) -> Scene:
    return _scene(_some(rng, 3, SIZES, (str(rng.choice(COLOURS)),)))


def _shipped(name: str, lighting: str = "ordinary") -> Callable[[Rng], Scene]:
    return lambda _: load_scene(name).model_copy(update={"lighting": lighting})


def _near(*colours: str) -> Callable[[Rng], Scene]:
    return lambda _: _scene([("2x4", colour) for colour in colours])


CASES = {
    case.name: case
    for case in (
        Case("paper", "The paper's", 0.5, _shipped("paper")),
        Case("paper-harsh", "The paper's, harsh light", 3, _shipped("paper", "harsh")),
        Case("four-classes", "4 classes into 3 bins", 2, _shipped("four-classes")),
        Case("many-classes", "4 to 8 classes", 2, _many_classes),
        Case("uneven", "Class sizes 25, 3, 1", 2, _uneven),
        Case("foreign-object", "A foreign object", 2, _shipped("foreign-object")),
        Case("only-colour", "Only colour differs", 2, _only_colour),
        Case("only-size", "Only size differs", 2, _only_size),
        Case("greys", "White, grey, black", 6, _near("white", "grey", "black")),
        Case("reds", "Red, orange, dark red", 6, _near("red", "orange", "dark red")),
    )
}

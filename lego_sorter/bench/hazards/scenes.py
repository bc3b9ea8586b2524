"""The scenes of `bench hazards`, each drawn from its seed. Lengths are metres."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any
from zlib import crc32

import numpy as np

from lego_sorter.bench.scenes import HEAP_SIZES, SIZES
from lego_sorter.cell.errors import BadInput
from lego_sorter.cell.layout import Area
from lego_sorter.sim.scenes.cell import simulated_cell
from lego_sorter.sim.scenes.pieces import COLOURS
from lego_sorter.sim.scenes.scatter import check_clear_of_furniture, scatter
from lego_sorter.sim.scenes.scene import Scene

Rng = np.random.Generator
Keys = dict[str, Any]  # of a scene, or of one of its pieces

PLAIN_TABLES = ("grey", "white", "dark", "wood")
LIKE_THE_TABLE = {
    "grey": ("grey",),
    "white": ("white",),
    "dark": ("black", "dark grey"),
    "wood": ("tan", "brown"),
}
SMALL_SIZES = ("1x1", "1x2", "1x3", "2x2")
DUPLO_SIZES = ("1x2", "2x2", "2x3", "2x4")
REDRAWS = 200  # of a scene whose pieces do not fit, or stand in a bin


def draw_scene(part: str, camera: str, seed: int) -> Scene:
    """A scene with a bin for each class. Both cameras get the same one."""
    rng = np.random.default_rng([seed, crc32(part.encode())])
    area = simulated_cell(Scene()).table.work_area
    for _ in range(REDRAWS):
        keys = SCENES[part](rng, area)
        classes = len(keys.get("bricks", ())) + len(keys.get("others", ()))
        scene = Scene.model_validate({"bins": classes, "camera": camera, **keys})
        with suppress(BadInput):
            check_clear_of_furniture(scatter(scene, area, seed), simulated_cell(scene).bins)
            return scene
    raise RuntimeError(f"no scene of '{part}' fits for seed {seed}")


def _one_of(rng: Rng, choices: Sequence[Any]) -> Any:
    return choices[int(rng.integers(len(choices)))]


def _classes(
    rng: Rng, pieces: int, classes: int, sizes: Sequence[str] = SIZES, first: Keys | None = None
) -> list[Keys]:
    """Classes of any colour, no two of one size and colour. `first` overrides the first one."""
    listed: dict[tuple[str, str], Keys] = {}
    counts = [len(share) for share in np.array_split(range(pieces), classes)]
    while len(listed) < classes:
        keys = {"size": _one_of(rng, sizes), "colour": _one_of(rng, list(COLOURS))}
        if first and not listed:
            keys |= first
        listed.setdefault((keys["size"], keys["colour"]), {"count": counts[len(listed)], **keys})
    return list(listed.values())


def _few(rng: Rng, **first: Any) -> Keys:
    """Five to seven pieces in two or three classes, on any plain table."""
    bricks = _classes(rng, int(rng.integers(5, 8)), int(rng.integers(2, 4)), first=first)
    return {"bricks": bricks, "table": _one_of(rng, PLAIN_TABLES)}


def _thing(rng: Rng, shape: str, extent: Sequence[float], **place: Any) -> Keys:
    return {"shape": shape, "extent": extent, "colour": _one_of(rng, list(COLOURS)), **place}


def _anywhere(rng: Rng, area: Area) -> Keys:
    """A pose whose centre is on the work area, so that a thing may overhang its edge."""
    at = area.centre + rng.uniform(-0.5, 0.5, 2) * area.size
    return {"at": at.tolist(), "yaw_deg": rng.uniform(-180, 180)}


def _tall(rng: Rng, area: Area) -> Keys:
    def thing() -> Keys:
        height, form = rng.uniform(0.04, 0.2), _one_of(rng, ("round", "round", "box", "long"))
        if form == "long":  # within the work area: across its edge it would be a hand
            return _thing(rng, "box", (rng.uniform(0.15, 0.35), rng.uniform(0.03, 0.07), height))
        length, width = rng.uniform(0.04, 0.1, 2)
        if form == "round":
            return _thing(rng, "cylinder", (width, width, height), **_anywhere(rng, area))
        return _thing(rng, "box", (length, width, height), **_anywhere(rng, area))

    return _few(rng) | {"others": [thing() for _ in range(_one_of(rng, (1, 1, 1, 2)))]}


def _hand(rng: Rng, area: Area) -> Keys:
    """A hand and forearm, which cross any side at up to 40° from square."""
    side = rng.integers(4)
    start, end = area.corners[side], area.corners[(side + 1) % 4]
    entry = start + rng.uniform(0.1, 0.9) * (end - start)
    inwards = np.arctan2(*(end - start)[::-1]) + np.pi / 2 + np.radians(rng.uniform(-40, 40))
    reach, outside = rng.uniform(0.03, 0.15), rng.uniform(0.2, 0.3)
    at = entry + (reach - outside) / 2 * np.array([np.cos(inwards), np.sin(inwards)])
    extent = (reach + outside, rng.uniform(0.06, 0.1), rng.uniform(0.02, 0.05))
    slab = _thing(rng, "box", extent, at=at.tolist(), yaw_deg=np.degrees(inwards))
    return _few(rng) | {"others": [slab]}


def _cover(rng: Rng, area: Area) -> Keys:
    """A cloth over the whole work area, or over a part of it with bricks beside."""
    thickness = rng.uniform(0.001, 0.003)
    if rng.random() < 0.5:
        extent = (*(area.size + rng.uniform(0.03, 0.25, 2)), thickness)
        cloth = _thing(rng, "box", extent, at=area.centre, yaw_deg=rng.uniform(-3, 3))
        return {"table": _one_of(rng, PLAIN_TABLES), "others": [cloth]}
    cloth = _thing(rng, "box", (*rng.uniform(0.11, 0.25, 2), thickness), **_anywhere(rng, area))
    return _few(rng) | {"others": [cloth]}


def _table_colour(rng: Rng, _: Area) -> Keys:
    table, kind = _one_of(rng, PLAIN_TABLES), _one_of(rng, ("plate", "brick"))
    colour, size = _one_of(rng, LIKE_THE_TABLE[table]), _one_of(rng, SMALL_SIZES)
    return _few(rng, colour=colour, size=size, kind=kind) | {"table": table}


def _harsh(rng: Rng, _: Area) -> Keys:
    return _few(rng, colour=_one_of(rng, ("black", "white"))) | {"lighting": "harsh"}


def _marked(rng: Rng, _: Area) -> Keys:
    return _few(rng, kind=_one_of(rng, ("brick", "brick", "plate"))) | {"table": "marked"}


def _duplo(rng: Rng, _: Area) -> Keys:
    lying = _one_of(rng, ("upright", "on_side"))
    return _few(rng, kind="duplo", size=_one_of(rng, DUPLO_SIZES), lying=lying)


def _full_bin(rng: Rng, _: Area) -> Keys:
    """One class whose pieces take up 40 to 60% of a bin: more than it holds loosely."""
    size, count = _one_of(rng, (("2x4", 7), ("2x4", 8), ("2x6", 5), ("2x6", 6), ("4x4", 5)))
    bricks = _classes(rng, 2, 2, first={"kind": "duplo", "size": size, "count": count})
    return {"bricks": bricks, "table": _one_of(rng, PLAIN_TABLES)}


def _poor(rng: Rng, _: Area) -> Keys:
    return _few(rng, kind=_one_of(rng, ("brick", "brick", "plate"))) | {"errors": "poor"}


def _spread(rng: Rng, _: Area) -> Keys:
    return {"bricks": _classes(rng, int(rng.integers(8, 11)), int(rng.integers(3, 5)))}


def _heap(rng: Rng, _: Area) -> Keys:
    return {"bricks": _classes(rng, 30, 4, HEAP_SIZES), "gap": 0}


def _heights(rng: Rng, _: Area) -> Keys:
    """Two each of bricks, plates and Duplo, and one each of bricks and Duplo on their side."""
    forms = [(kind, "upright") for kind in ("brick", "plate", "duplo")] * 2
    forms += [("brick", "on_side"), ("duplo", "on_side")]
    pieces = _classes(rng, len(forms), len(forms), ("2x2", "2x3", "2x4", "2x6"))
    for piece, (kind, lying) in zip(pieces, forms, strict=True):
        piece.update(kind=kind, lying=lying)
    return {"bricks": pieces, "table": _one_of(rng, PLAIN_TABLES), "bins": 3}


HAZARDS: dict[str, Callable[[Rng, Area], Keys]] = {
    "tall": _tall,
    "hand": _hand,
    "cover": _cover,
    "table-colour": _table_colour,
    "harsh": _harsh,
    "marked": _marked,
    "duplo": _duplo,
    "full-bin": _full_bin,
    "poor": _poor,
}
SCENES = HAZARDS | {"spread": _spread, "heaps": _heap, "heights": _heights}

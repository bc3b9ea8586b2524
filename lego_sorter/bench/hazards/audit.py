"""One sort of `bench hazards`, and what went wrong in it by the simulator's truth."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import linear_sum_assignment

from lego_sorter.bench.hazards.reach import Excuse, excuses, is_well_filled
from lego_sorter.bench.hazards.scenes import draw_scene
from lego_sorter.bench.trials import Trial, sort_in
from lego_sorter.sim.drivers.driver_set import Drivers
from lego_sorter.sim.local_cell import LocalCell
from lego_sorter.sim.physics.world import World
from lego_sorter.sim.scenes.cell import simulated_cell
from lego_sorter.sim.scenes.pieces import Brick, Other
from lego_sorter.sim.scenes.scene import Scene


@dataclass(frozen=True, kw_only=True)
class AuditedTrial(Trial):
    """Each list is in the order of `truth`. Shares count the bricks, and no other thing."""

    scene: Scene
    pieces: list[Brick | Other]
    on_work_area: list[bool]  # at the end
    at_start: list[Excuse | None]

    @property
    def untrue_done(self) -> bool:
        strays = any(self.truth[index]["bin"] is None for index in self.bricks)
        return self.outcome == "done" and (strays or any(self.on_work_area))

    @property
    def picked_or_pushed(self) -> bool:
        return bool(self.in_bins or self.events("pick") or self.events("push"))

    @property
    def bricks(self) -> list[int]:
        return [index for index, piece in enumerate(self.pieces) if isinstance(piece, Brick)]

    @property
    def in_their_bin(self) -> list[int]:
        return [
            i for i in self.bricks if self.truth[i]["bin"] == self._homes.get(self._class(i), -1)
        ]

    @property
    def excused(self) -> dict[int, Excuse]:
        """The bricks that cannot be seen or reached, or that a well filled bin has no room for."""
        found = {index: self.at_start[index] or self._bin_full(index) for index in self.bricks}
        return {index: excuse for index, excuse in found.items() if excuse}

    @property
    def given_up(self) -> list[int]:
        """The bricks that can be seen and reached, and are not in their class's bin."""
        return sorted(set(self.bricks) - set(self.in_their_bin) - set(self.excused))

    def _class(self, index: int) -> tuple[str, str]:
        return self.truth[index]["size"], self.truth[index]["colour"]

    @cached_property
    def _homes(self) -> dict[tuple[str, str], int]:
        """Each class's bin, matched one to one so that the most bricks are in theirs."""
        counts = Counter((self._class(index), self.truth[index]["bin"]) for index in self.bricks)
        classes, bins = sorted({kind for kind, _ in counts}), range(self.scene.bins)
        table = np.reshape([counts[kind, b] for kind in classes for b in bins], (-1, len(bins)))
        matches = zip(*linear_sum_assignment(table, maximize=True), strict=True)
        return {classes[row]: int(column) for row, column in matches if table[row, column]}

    def _bin_full(self, index: int) -> Excuse | None:
        """Only what stayed on the work area is excused: not what fell out, or went elsewhere."""
        home = self._homes.get(self._class(index))
        if home is None or not self.on_work_area[index]:
            return None
        contents = [self.pieces[i] for i, each in enumerate(self.truth) if each["bin"] == home]
        container = simulated_cell(self.scene).bins[home]
        return Excuse.BIN_FULL if is_well_filled(container, contents) else None


def run_trial(part: str, camera: str, seed: int) -> AuditedTrial:
    """One sort, the same each time: this replays a seed that the benchmark lists."""
    scene = draw_scene(part, camera, seed)
    cell = simulated_cell(scene)
    with World(cell, scene, seed) as world:
        trial = sort_in(LocalCell(Drivers(world)))
        pieces, on_work_area = [each.piece for each in world.pieces.values()], world.on_work_area()
    keep_away = part in ("hand", "cover")
    return AuditedTrial(
        trial.report,
        trial.truth,
        trial.crash,
        scene=scene,
        pieces=pieces,
        on_work_area=on_work_area,
        at_start=[Excuse.KEEP_AWAY] * len(pieces) if keep_away else excuses(cell, scene, seed),
    )

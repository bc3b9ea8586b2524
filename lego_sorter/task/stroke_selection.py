"""Stroke selection: from one look, what to rake, what to push apart, and what to bring back."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import product

import numpy as np
import shapely
from scipy.sparse.csgraph import connected_components

from lego_sorter.cell.cell import Cell
from lego_sorter.cell.geometry import Array
from lego_sorter.cell.height_map import HeightMap
from lego_sorter.motion.margins import SideMargins
from lego_sorter.motion.pushes import GENTLE_SPEED, Push, push_options
from lego_sorter.motion.rakes import Effort, rake_options
from lego_sorter.state.ambiguity import ONE_STUD, Shear, gaps
from lego_sorter.state.track import Track
from lego_sorter.task.table_model import IN_CONTACT, TableModel, shape_of

MAX_PUSHES = 10  # of one object
STROKES_TRIED = 8  # for a route, of each object's best
RAKED_FROM = 0.0022  # m² that touching objects cover: about five bricks
BROADEST_RAKED = 0.036  # metres: a row of broader pieces runs on further than a rake allows for
ONE_PLATE = 0.011  # metres: the bound on its height. A push of the top would miss it.
HEAVY = 0.000015  # m³: twice a 2x6 brick
MOST_RAKES = {Effort.CLEAN: 8, Effort.SKIM: 3}  # for one look; of the others, one
# Metres. A pile that comes nearer to the gripper's body keeps level rakes to its very rim.
UNDER_THE_BODY = 0.006
AREA_PER_RAKE = 0.0025  # m² of pile for each stroke of one look


@dataclass
class StrokeHistory:
    """What a sort's earlier looks have shown of its strokes."""

    futile: list[Push] = field(default_factory=list)  # those that changed nothing
    heading: Array | None = None  # of the last rake that climbed
    stalled: bool = False  # whether the last look's rakes all climbed, and changed nothing

    def note(self, table: TableModel, later: HeightMap) -> None:
        """Take in the strokes that were made on a table, given the next look's map."""
        futile = table.futile_strokes(later)
        self.futile += futile
        rakes = [push for push in table.strokes if push.is_rake]
        self.stalled = bool(rakes) and all(push.rise and push in futile for push in rakes)
        self.heading = self.heading_after(table.strokes)

    def heading_after(self, strokes: Sequence[Push]) -> Array | None:
        climbed = [push.stroke for push in strokes if push.is_rake and push.rise]
        return climbed[-1] if climbed else self.heading


class StrokeSelector:
    """Offers strokes at the `targets`, which no pick can free. The caller makes one, or none."""

    def __init__(
        self,
        cell: Cell,
        sides: SideMargins,
        table: TableModel,
        targets: Sequence[Track],
        history: StrokeHistory,
    ) -> None:
        self._cell, self._sides, self._table, self._history = cell, sides, table, history
        self._targets = targets
        self._may_rake = not any(
            each.measured.width > BROADEST_RAKED and not (each.measured.clump or each.unfit)
            for each in table.tracks
            if each.state == "seen"
        )
        heavy = any(map(_is_heavy, table.tracks))  # pushed apart, unless nothing but a rake is left
        self._is_gentle = heavy or table.by_kind
        self._piled = _in_piles(table.tracks, targets) if self._may_rake and not heavy else []

    def strokes(self) -> Iterator[Iterator[tuple[Track, Push]]]:
        """For each stroke to be made, its candidates, the best first. They heed earlier ones."""
        piles = self._piled
        count = int(np.ceil(sum(each.measured.area for each in piles) / AREA_PER_RAKE))
        for effort in self._efforts():
            if not self._table.strokes:
                yield from self._several(piles, effort, min(count, MOST_RAKES.get(effort, 1)))
        small = [each for each in self._targets if each not in piles]
        if self._table.strokes:  # what the piles hold may settle a lone object's doubt
            small = [each for each in small if not (each.is_heap and self._lies_alone(each))]
        for each in sorted(small, key=lambda each: each.pushes):
            if each not in self._table.disturbed and each.pushes < MAX_PUSHES:
                yield ((each, push) for push in self._pushes_of(each))
        stuck = [each for each in self._targets if each.pushes < MAX_PUSHES]
        for effort in Effort:  # what no push or rake of its own could be found for
            if not self._table.strokes:
                yield self._rakes_of(stuck, effort)

    def _efforts(self) -> list[Effort]:
        """For the piles, in the order in which they are tried."""
        if self._history.stalled:
            return [Effort.CLEAN, Effort.ANY]
        peak = max((each.measured.max_height for each in self._piled), default=0)
        if peak > self._cell.tool.finger[2] - UNDER_THE_BODY:
            return [Effort.CLEAN, Effort.SKIM, Effort.TOPPLE, Effort.SPILL, Effort.ANY]
        return [Effort.CLEAN, Effort.SKIM, Effort.ANY]

    def _several(
        self, targets: Sequence[Track], effort: Effort, most: int
    ) -> Iterator[Iterator[tuple[Track, Push]]]:
        before = len(self._table.strokes)
        for made in range(most):
            if len(self._table.strokes) == before + made:
                yield self._rakes_of(targets, effort)

    def _lies_alone(self, each: Track) -> bool:
        lying = [other.measured for other in self._table.tracks if other.state == "seen"]
        return not each.measured.clump and (gaps([each.measured], lying) < IN_CONTACT).sum() == 1

    def _rakes_of(self, targets: Sequence[Track], effort: Effort) -> Iterator[tuple[Track, Push]]:
        if not (targets and self._may_rake):
            return
        owners = list(map(self._table.tracks.index, targets))
        outlines = [shapely.multipoints(each.measured.footprint).convex_hull for each in targets]
        occupancy = self._table.occupancy()
        made, futile = self._table.strokes, self._history.futile
        heading = self._history.heading_after(made)
        for rake in rake_options(
            occupancy, owners, self._cell, self._sides, futile, made, effort, heading
        ):
            lane = shapely.multipoints(rake.swept).convex_hull
            target = targets[shapely.area(shapely.intersection(outlines, lane)).argmax()]
            yield target, replace(rake, speed=GENTLE_SPEED) if self._is_gentle else rake

    def _pushes_of(self, each: Track) -> Iterator[Push]:
        turn, lengthwise = divmod(each.turn % MAX_PUSHES, 2)
        if each.next_test:
            lengthwise = each.next_test is Shear.ALONG
        owner, occupancy = self._table.tracks.index(each), self._table.occupancy(each)
        seen = each.measured
        # Lifted fingertips would topple what is narrow, and jam on it.
        may_be_two = seen.width > ONE_STUD and (seen.max_height > ONE_PLATE or seen.two_coloured)
        testing = each.next_test and not each.is_heap
        for shearing, broadside in product((True, False) if testing else (False,), (False, True)):
            options = push_options(
                shape_of(each),
                owner,
                occupancy,
                self._cell,
                self._sides,
                bool(lengthwise),
                broadside,
                shearing,
                whole=not each.next_test,
                over=each.next_test is Shear.OVER and may_be_two and not each.stays,
            )
            futile = self._history.futile
            options = [push for push in options if not any(map(push.is_like, futile))]
            yield from (options[turn:] + options[:turn])[:STROKES_TRIED]


def _is_heavy(each: Track) -> bool:
    """Whether it is Duplo or the like, which a quick stroke would hit ten times as hard."""
    seen = each.measured
    return not (seen.clump or each.unfit) and seen.length * seen.width * seen.height > HEAVY


def _in_piles(tracks: Sequence[Track], targets: Sequence[Track]) -> list[Track]:
    """The targets that are, with all that they touch, too much to be pushed apart."""
    lying = [each for each in tracks if each.state == "seen" and not each.unfit]
    if not lying:
        return []
    measured = [each.measured for each in lying]
    _, heaps = connected_components(gaps(measured, measured) < IN_CONTACT)
    areas = np.bincount(heaps, [each.measured.area for each in lying])
    several = np.bincount(heaps, [1 + each.measured.clump for each in lying]) > 1
    piled = (several & (areas > RAKED_FROM))[heaps]
    return [each for each, in_pile in zip(lying, piled, strict=True) if in_pile and each in targets]

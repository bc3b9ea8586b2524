"""Bin assignment: give every object a bin, and keep each bin's meaning between looks."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from lego_sorter.cell.errors import BadInput
from lego_sorter.cell.geometry import Array
from lego_sorter.cell.grouping import GroupingSettings, revised
from lego_sorter.sorting.descriptions import counted, describe, name_object
from lego_sorter.sorting.features import raw_features, unlikeness
from lego_sorter.sorting.groups import Grouping, Item
from lego_sorter.sorting.linkage import kinds_of
from lego_sorter.sorting.partition import partition


class BinAssigner:
    """Assigns objects to bins, look after look. `answer` is the latest assignment."""

    def __init__(
        self, settings: GroupingSettings, n_bins: int, bins: dict[int, int] | None = None
    ) -> None:
        """`bins`, by object id, is an assignment to resume in the epoch whose name is empty."""
        self._n_bins = n_bins
        self._epoch = ""
        self._items: Sequence[Item] = ()
        self.answer = Grouping(
            settings.model_copy(update={"n_clusters": settings.n_clusters or n_bins}), bins or {}
        )

    def group(self, epoch: str, items: Sequence[Item]) -> Grouping:
        """Assign a bin to every item.

        Until an item is placed, all are clustered afresh; after that, none changes its bin. Object
        ids hold within one `epoch`, so a new epoch forgets the last assignment.
        """
        for item in items:
            if item.placed_bin is not None and item.placed_bin >= self._n_bins:
                raise BadInput(f"the clusterer's cell file has no bin {item.placed_bin}")
        last = self.answer if epoch == self._epoch else Grouping(self.answer.settings)
        if any(item.placed_bin is not None for item in items):
            self.answer = self._assign_new(last, items)
        elif epoch != self._epoch or _fingerprint(items) != _fingerprint(self._items):
            self.answer = self._assign_all(last, items)
        self._epoch, self._items = epoch, items
        return self.answer

    def recluster(self, **changes: Any) -> str:
        """Cluster the last items again with changed settings, and return a summary for the user.

        A change that is zero or empty keeps the current value.
        """
        settings = revised(self.answer.settings, changes, self._n_bins)
        self.answer = self._assign_all(replace(self.answer, settings=settings), self._items)
        if not self._items:
            return "settings stored; they apply from the first look"
        misplaced = sum(i.placed_bin not in (None, self.answer.bins[i.id]) for i in self._items)
        return (
            f"{counted(len(self._items), 'object')} in {counted(len(self.answer.groups), 'group')}"
            f"; {counted(misplaced, 'placed object')} now in another group's bin"
        )

    def _assign_all(self, last: Grouping, items: Sequence[Item]) -> Grouping:
        settings = last.settings
        if not items:
            return Grouping(settings)
        clusters = partition([i.measured for i in items], settings, settings.n_clusters or 1)
        bin_of = self._match_bins(clusters.labels, items, last.bins)
        bins = {i.id: int(bin_of[label]) for i, label in zip(items, clusters.labels, strict=True)}
        return Grouping(
            settings,
            bins,
            _describe_bins(items, bins),
            dict(zip(clusters.features, clusters.weights, strict=True)),
            clusters.doubtful,
            tuple(items[index].id for index in clusters.outliers),
        )

    def _match_bins(
        self, labels: Sequence[int], items: Sequence[Item], last_bins: dict[int, int]
    ) -> Array:
        """The bin of each cluster that leaves the most placed objects where they are.

        Ties go to an empty bin, then to the bin that its objects had, then to the lowest.
        """
        tie = 1 / (2 * len(items) + 2)  # small enough that no sum of ties outweighs one object
        score = np.zeros((max(labels) + 1, self._n_bins)) - tie**3 * np.arange(self._n_bins)
        for item, label in zip(items, labels, strict=True):
            if item.placed_bin is not None:
                score[:, item.placed_bin] -= tie
                score[label, item.placed_bin] += 1 + tie
            if item.id in last_bins:
                score[label, last_bins[item.id]] += tie**2
        return linear_sum_assignment(score, maximize=True)[1]

    def _assign_new(self, last: Grouping, items: Sequence[Item]) -> Grouping:
        """Keep every group in its bin, unless one that has yet to use it is in a class's way."""
        if last.bins.keys() == {item.id for item in items}:
            return last
        known = [last.bins.get(item.id, item.placed_bin) for item in items]
        answer, sharing = self._extended(last, items, known)
        if not sharing:
            return answer
        # A bin gets its meaning from the first object that is put in it.
        used = {item.placed_bin for item in items}
        known = [index if index in used else None for index in known]
        again, still_sharing = self._extended(last, items, known)
        return again if still_sharing < sharing else answer

    def _extended(
        self, last: Grouping, items: Sequence[Item], known: list[int | None]
    ) -> tuple[Grouping, float]:
        """Add new items to their kind's bin; a new kind takes an empty bin, else the nearest.

        Also returns how unlike their bins the items are that had to share one, in all.
        """
        bins = np.array([-1 if index is None else index for index in known])
        new, sharing = np.flatnonzero(bins < 0), 0.0
        measured = [item.measured for item in items]
        distances = unlikeness([measured[i] for i in new], measured, last.settings.by)
        kinds = kinds_of(measured, last.settings.by)
        other_kind = kinds[new, None] != kinds
        # The penalty puts any object of the same kind nearer than all others.
        penalty = distances.max(initial=0)
        distances[other_kind] += penalty
        notes = list(last.notes)
        while (waiting := bins[new] < 0).any():
            gaps = np.where(bins >= 0, distances[waiting], np.inf)
            rows, choices = np.flatnonzero(waiting), gaps.argmin(axis=1)
            is_new = other_kind[rows, choices]
            # Of new kinds, single objects come last; and the most distant has first claim.
            members = np.bincount(kinds)[kinds[new[rows]]]
            first = np.lexsort((gaps.min(axis=1), members > 1))[-1]
            row = first if is_new.all() else is_new.argmin()
            index, choice = new[rows[row]], bins[choices[row]]
            if is_new[row]:
                in_use = set(bins[bins >= 0])
                empty = set(range(self._n_bins)) - in_use - {item.placed_bin for item in items}
                how = "no bin is free, so it joins its nearest group in"
                if empty and len(in_use) < (last.settings.n_clusters or 1):
                    choice, how = min(empty), "it takes the empty"
                else:
                    sharing += members[row] * (gaps[row].min() - penalty)
                notes.append(f"{name_object(measured[index])} is a new class: {how} bin {choice}")
            bins[index] = choice
        by_id = {item.id: int(index) for item, index in zip(items, bins, strict=True)}
        groups = _describe_bins(items, by_id)
        return replace(last, bins=by_id, groups=groups, notes=tuple(notes)), sharing


def _fingerprint(items: Sequence[Item]) -> tuple[list[int], list[list[float]]]:
    return [item.id for item in items], raw_features([i.measured for i in items], "both").tolist()


def _describe_bins(items: Sequence[Item], bins: dict[int, int]) -> dict[int, str]:
    return {
        index: describe([item.measured for item in items if bins[item.id] == index])
        for index in sorted(set(bins.values()))
    }

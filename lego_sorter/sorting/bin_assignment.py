"""Bin assignment: give every object a bin, and keep each bin's meaning between looks."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from lego_sorter.cell.errors import BadInput
from lego_sorter.cell.geometry import Array
from lego_sorter.cell.grouping import GroupingSettings, revised
from lego_sorter.sorting.describer import Describer
from lego_sorter.sorting.descriptions import counted, describe
from lego_sorter.sorting.features import ALIKE, raw_features, unlikeness
from lego_sorter.sorting.groups import Grouping, GroupingRequest, Item
from lego_sorter.sorting.newcomers import Bins, with_newcomers
from lego_sorter.sorting.partition import Partition, partition, partition_by_kind
from lego_sorter.sorting.ward import FREE
from lego_sorter.vision.detection import Appearance
from lego_sorter.vision.model.descriptor import is_described


class BinAssigner:
    """Assigns objects to bins, look after look. `answer` is the latest assignment.

    It keeps nothing that a request's `remembered` grouping would not give back.
    """

    def __init__(self, settings: GroupingSettings, bin_names: Sequence[str]) -> None:
        """`bin_names` has one for each bin, which may be empty."""
        self._names, n_clusters = bin_names, settings.n_clusters or len(bin_names)
        self._request: GroupingRequest | None = None
        self._describer = Describer()
        self._early: list[dict[str, Any]] = []  # changes that came before any request
        self.answer = Grouping(settings.model_copy(update={"n_clusters": n_clusters}))

    def is_ready(self, request: GroupingRequest | None, by: str, patience: float) -> bool:
        """Whether the items have what grouping `by` needs, after `patience` seconds at most.

        The model goes on loading and working meanwhile. With no `request`, they are the last one's.
        """
        request = request or self._request
        items = request.items if request else ()
        return by != "kind" or self._describer.described(items, patience) is not None

    def by_for(self, request: GroupingRequest) -> str:
        """What a request will be grouped by: the planner may remember a later recluster call."""
        remembered = request.remembered
        later = remembered and remembered.revision > self.answer.revision
        return (remembered if remembered and later else self.answer).settings.by

    def _with_vectors(self, request: GroupingRequest) -> Grouping:
        """The answer, with the vectors that the request's items lacked."""
        own = (
            {item.id: item.measured.appearance for item in self._request.items}
            if self._request
            else {}
        )
        described: dict[int, Appearance] = {
            item.id: now
            for item in request.items
            if (now := own.get(item.id))
            and is_described(now)
            and not is_described(item.measured.appearance)
        }
        return replace(self.answer, described=described) if described else self.answer

    def group(self, request: GroupingRequest) -> Grouping:
        """Assign a bin to every item, if there is one that the owner has not reserved.

        Until an item is placed, all are clustered afresh; after that, a bin keeps its meaning.
        """
        named = [max(item.placed_bin or 0, item.assigned_bin or 0) for item in request.items]
        if (last := max([*named, *request.reserved], default=0)) >= len(self._names):
            raise BadInput(f"the clusterer's cell file has no bin {last}")
        before, self._request = self._request, self._described(request, self.by_for(request))
        if before is None or before.epoch != request.epoch:
            self._resume(request.remembered)
        elif _fingerprint(before) == _fingerprint(request):
            return self._with_vectors(request)
        else:
            self._forget(_changed(before, request))
        self._assign(afresh=False)
        early, self._early = self._early, []
        for changes in early:
            self.recluster(**changes)
        return self._with_vectors(request)

    def recluster(self, **changes: Any) -> str:
        """Cluster the last items again with changed settings, and return a summary for the user.

        A change that is zero or empty keeps the current value.
        """
        before = self.answer
        settings = revised(before.settings, changes, len(self._names))
        described = self._described(self._request or GroupingRequest("", ()), settings.by)
        self._request = self._request and described
        self.answer = replace(before, settings=settings, revision=before.revision + 1)
        if self._request is None:
            self._early.append(changes)
        if self._request is None or not self._request.items:
            return "settings stored; they apply from the first look"
        try:
            self._assign(afresh=True)
        except BadInput:
            self.answer = before
            raise
        items, answer = self._request.items, self.answer
        misplaced = sum(item.placed_bin not in (None, answer.bins.get(item.id)) for item in items)
        return (
            f"{counted(len(items), 'object')} in {counted(len(answer.groups), 'group')}"
            f"; {counted(misplaced, 'placed object')} now in another group's bin"
        )

    def _described(self, request: GroupingRequest, by: str) -> GroupingRequest:
        """Raises BadInput if the model is needed, and cannot be had."""
        if by != "kind":
            return request
        return replace(request, items=self._describer.described(request.items, None) or ())

    def _forget(self, ids: set[int]) -> None:
        if ids & self.answer.bins.keys():
            kept = {id: index for id, index in self.answer.bins.items() if id not in ids}
            self.answer = replace(self.answer, bins=kept)

    def _resume(self, remembered: Grouping | None) -> None:
        """Begin an epoch. It takes the planner's settings, if those are of a later recluster."""
        own = Grouping(self.answer.settings, revision=self.answer.revision)
        if remembered is None:
            self.answer = own
        elif remembered.revision > (0 if self._early else own.revision):
            self.answer = remembered
        else:
            self.answer = replace(remembered, settings=own.settings, revision=own.revision)

    def _assign(self, afresh: bool) -> None:
        """Group what the owner has left free, and add the rest."""
        assert self._request is not None
        items, reserved, last = self._request.items, self._request.reserved, self.answer
        occupied = {item.placed_bin for item in items if item.placed_bin is not None}
        bins = Bins(sorted(set(range(len(self._names))) - reserved), occupied, self._names)
        fixed = {i.id: i.placed_bin for i in items if i.placed_bin in reserved}
        fixed |= {i.id: i.assigned_bin for i in items if i.assigned_bin is not None}
        free = [item for item in items if item.id not in fixed]
        if last.settings.by == "kind" and free:
            answer = _by_kind(last, items, fixed, bins, afresh)
        elif not (free and bins.free):
            answer = Grouping(last.settings, revision=last.revision)
        elif afresh or all(item.placed_bin is None for item in free):
            answer = _clustered(last, free, bins)
        else:
            answer = with_newcomers(last, free, bins)
        given = {item.id: fixed.get(item.id, answer.bins.get(item.id)) for item in items}
        by_id = {id: index for id, index in given.items() if index is not None}
        same = by_id == last.bins and not afresh and bool(occupied)
        groups = last.groups if same and last.groups else _describe_bins(items, by_id)
        answer = replace(answer, bins=by_id, groups=groups)
        self.answer = last if answer == last else answer


def _clustered(last: Grouping, items: Sequence[Item], bins: Bins) -> Grouping:
    settings = last.settings
    count = min(settings.n_clusters or 1, len(bins.free))
    clusters = partition([item.measured for item in items], settings, count)
    bin_of = _match_bins(clusters.labels, items, last.bins, bins)
    return _as_grouping(last, items, clusters, dict(enumerate(bin_of.tolist())))


def _by_kind(
    last: Grouping, items: Sequence[Item], examples: dict[int, int], bins: Bins, afresh: bool
) -> Grouping:
    """The owner's `examples` draw their kinds to their bins, and so does what is placed."""
    placed = {i.id: last.bins.get(i.id, i.placed_bin) for i in items if i.placed_bin is not None}
    known = examples if afresh else placed | examples  # a recluster call may move what is placed
    seeds = np.array([known.get(item.id, FREE) for item in items])
    seeded = set(known.values())
    open_bins = replace(bins, free=sorted(set(bins.free) - seeded))
    count = min(last.settings.n_clusters or 1, len(seeded) + len(open_bins.free))
    if not count:
        return Grouping(last.settings, revision=last.revision)
    clusters = partition_by_kind([item.measured for item in items], count, seeds)
    labels = np.array(clusters.labels)
    bin_of = dict(zip(labels[seeds != FREE].tolist(), seeds[seeds != FREE].tolist(), strict=True))
    if (rest := ~np.isin(labels, list(bin_of))).any():
        others, own = np.unique(labels[rest], return_inverse=True)
        matched = _match_bins(own.tolist(), list(compress(items, rest)), last.bins, open_bins)
        bin_of |= dict(zip(others.tolist(), matched.tolist(), strict=True))
    return _as_grouping(last, items, clusters, bin_of)


def _as_grouping(
    last: Grouping, items: Sequence[Item], clusters: Partition, bin_of: Mapping[int, int]
) -> Grouping:
    return Grouping(
        last.settings,
        {item.id: bin_of[label] for item, label in zip(items, clusters.labels, strict=True)},
        weights=dict(zip(clusters.features, clusters.weights, strict=True)),
        doubtful=clusters.doubtful,
        outliers=tuple(items[index].id for index in clusters.outliers),
        decided_by=clusters.decided_by,
        revision=last.revision,
    )


def _match_bins(
    labels: Sequence[int], items: Sequence[Item], last_bins: dict[int, int], bins: Bins
) -> Array:
    """The bin of each cluster that leaves the most placed objects where they are.

    Ties go to an empty bin, then to the bin that its objects had, then to the lowest.
    """
    tie, count = 1 / (2 * len(items) + 4), len(bins.names)  # no sum of ties outweighs one object
    score = np.zeros((max(labels) + 1, count)) - tie**3 * np.arange(count) / count
    score[:, list(bins.occupied)] -= tie
    for item, label in zip(items, labels, strict=True):
        if item.placed_bin is not None:
            score[:, item.placed_bin] -= tie
            score[label, item.placed_bin] += 1 + tie
        if last_bins.get(item.id, count) < count:
            score[label, last_bins[item.id]] += tie**2
    return np.array(bins.free)[linear_sum_assignment(score[:, bins.free], maximize=True)[1]]


def _changed(before: GroupingRequest, now: GroupingRequest) -> set[int]:
    """The ids of what is not placed, and has been measured quite otherwise since."""
    then = {item.id: item.measured for item in before.items}
    again = [item for item in now.items if item.placed_bin is None and item.id in then]
    if not again:
        return set()
    apart = unlikeness([item.measured for item in again], [then[item.id] for item in again], "both")
    return {item.id for item, far in zip(again, apart.diagonal() > ALIKE, strict=True) if far}


def _fingerprint(request: GroupingRequest) -> tuple[Any, ...]:
    """What an answer depends on. Placing a second object in a bin changes nothing."""
    items = request.items
    features = raw_features([item.measured for item in items], "both").tolist()
    occupied = {item.placed_bin for item in items}
    return [(item.id, item.assigned_bin) for item in items], features, request.reserved, occupied


def _describe_bins(items: Sequence[Item], bins: dict[int, int]) -> dict[int, str]:
    return {
        index: describe([item.measured for item in items if bins.get(item.id) == index])
        for index in sorted(set(bins.values()))
    }

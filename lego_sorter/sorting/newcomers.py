"""Give bins to new objects once some bins have a meaning, without moving any group that has."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.cell.layout import bin_label
from lego_sorter.sorting.descriptions import name_object
from lego_sorter.sorting.features import ALIKE, feature_names, robust_features, unlikeness
from lego_sorter.sorting.groups import Grouping, Item
from lego_sorter.sorting.linkage import kinds_for, kinds_of
from lego_sorter.sorting.partition import shares
from lego_sorter.sorting.poses import classes_among

IN_CLASSES = 0.8  # of the objects: with more, the rest are accidents, and need no bins
WORTH_PARTING = 3  # times as many of a kind as lie in another's bin


@dataclass(frozen=True)
class Bins:
    """The bins that grouping may use."""

    free: list[int]  # not reserved by the owner
    occupied: set[int]  # something lies in them
    names: Sequence[str]


def with_newcomers(last: Grouping, items: Sequence[Item], bins: Bins) -> Grouping:
    """Keep every group in its bin, unless one that has yet to use it is in a class's way.

    At least one of the items is placed.
    """
    known = [last.bins.get(item.id) for item in items]
    known = [k if k in bins.free else item.placed_bin for k, item in zip(known, items, strict=True)]
    measured, by = [item.measured for item in items], last.settings.by
    count = min(last.settings.n_clusters or 1, len(bins.free))
    strict = kinds_of(measured, by)
    kinds = kinds_for(measured, by, strict, count)
    if last.settings.method == "robust":  # the paper's method may split a kind
        known = _following_kinds(items, known, strict, kinds, count, bins)
    answer, sharing = _extended(last, items, known, kinds, bins)
    if not sharing:
        return answer
    # A bin gets its meaning from the first object that is put in it.
    known = [
        index if index in bins.occupied or item.placed_bin is not None else None
        for index, item in zip(known, items, strict=True)
    ]
    again, still_sharing = _extended(last, items, known, kinds, bins)
    return again if still_sharing < sharing else answer


def _following_kinds(
    items: Sequence[Item],
    known: list[int | None],
    strict: Array,
    kinds: Array,
    count: int,
    bins: Bins,
) -> list[int | None]:
    """Revise the bins of what is not placed. `kinds` are the `strict` ones, some joined."""
    placed = [item.placed_bin is not None for item in items]
    classes = classes_among([item.measured for item in items], kinds)
    if len(classes) <= count or (classes.sum() <= count and classes[kinds].mean() > IN_CLASSES):
        empty = sorted(set(bins.free) - bins.occupied - {*known})
        # What waits may have been taken for a kind that has a bin.
        rows = zip(known, placed, strict=True)
        known = [index if stays or index not in bins.occupied else None for index, stays in rows]
        known = _with_their_kinds(placed, known, kinds.tolist(), empty)
    else:
        known = _with_their_kinds(placed, known, strict.tolist(), [])
    # Two kinds that have a bin each keep them, even once they are taken for one.
    homes = homes_of(list(compress(strict.tolist(), placed)), list(compress(known, placed)))
    return [
        index if stays else homes.get(kind, index)
        for kind, index, stays in zip(strict.tolist(), known, placed, strict=True)
    ]


def homes_of(kinds: Sequence[int], bins: Sequence[int | None]) -> dict[int, int | None]:
    """The bin in which a kind is the commonest, if any, given those of the placed objects."""
    return _homes(Counter(zip(kinds, bins, strict=True)))


def _homes(votes: Counter[tuple[int, int | None]]) -> dict[int, int | None]:
    homes: dict[int, int | None] = {}
    for (kind, index), _ in votes.most_common():
        if kind not in homes and index not in homes.values():
            homes[kind] = index
    return homes


def _with_their_kinds(
    placed: list[bool], known: list[int | None], kinds: list[int], empty: list[int]
) -> list[int | None]:
    """What is yet to be placed follows most of its kind, which a later look may have changed."""
    votes = Counter(compress(zip(kinds, known, strict=True), placed))
    homes = dict(pair for pair, _ in reversed(votes.most_common()))
    if empty:
        homes |= _parted(votes, Counter(kinds), empty)
    rows = zip(kinds, known, placed, strict=True)
    return [index if is_placed else homes.get(kind, index) for kind, index, is_placed in rows]


def _parted(
    votes: Counter[tuple[int, int | None]], members: Counter[int], empty: list[int]
) -> dict[int, int | None]:
    """A bin of its own for each kind that was taken for another, while few of them were seen.

    `votes` counts the placed objects of each kind in each bin.
    """
    homes = _homes(votes)
    for (kind, _), misplaced in votes.most_common():
        if empty and kind not in homes and members[kind] >= WORTH_PARTING * misplaced + 1:
            homes[kind] = empty.pop(0)
    return homes


def _extended(
    last: Grouping, items: Sequence[Item], known: list[int | None], kinds: Array, bins: Bins
) -> tuple[Grouping, float]:
    """Add new items to their kind's bin; a new kind takes an empty bin, else the nearest.

    Also returns how unlike their bins the items are that had to share one, in all.
    """
    given = np.array([-1 if index is None else index for index in known])
    new, sharing, notes = np.flatnonzero(given < 0), 0.0, list(last.notes)
    measured, by = [item.measured for item in items], last.settings.by
    distances = unlikeness([measured[index] for index in new], measured, by)
    members, other_kind = np.bincount(kinds)[kinds[new]], kinds[new, None] != kinds
    if by == "both":
        # A shadow or a flush neighbour spoils a size and leaves the colour, so that counts first.
        other_colour = unlikeness([measured[index] for index in new], measured, "colour") > ALIKE
        distances[other_colour & other_kind] += distances.max(initial=0)
    # The penalty puts any object of the same kind nearer than all others.
    penalty = distances.max(initial=0)
    distances[other_kind] += penalty
    while len(rows := np.flatnonzero(given[new] < 0)):
        gaps = np.where(given >= 0, distances[rows], np.inf)
        nearest = gaps.argmin(axis=1)
        is_new = other_kind[rows, nearest]
        # Of new kinds, single objects come last; and the most distant has first claim.
        first = np.lexsort((gaps.min(axis=1), members[rows] > 1))[-1]
        row = first if is_new.all() else is_new.argmin()
        index, choice = new[rows[row]], given[nearest[row]]
        if is_new[row]:
            in_use = set(given[given >= 0])
            empty = set(bins.free) - in_use - bins.occupied
            how = "no bin is free, so it joins its nearest group in"
            if empty and len(in_use) < (last.settings.n_clusters or 1):
                choice, how = min(empty), "it takes the empty"
            else:
                sharing += members[rows[row]] * (gaps[row].min() - penalty)
            label = bin_label(choice, bins.names)
            notes.append(f"{name_object(measured[index])} is a new class: {how} {label}")
        given[index] = choice
    by_id = {item.id: int(index) for item, index in zip(items, given, strict=True)}
    answer = replace(last, bins=by_id, notes=tuple(dict.fromkeys(notes)))
    if len(notes) > len(last.notes) and last.decided_by != "k-means":
        names = feature_names(last.settings.model_copy(update={"method": "robust"}), measured)
        weights = dict(zip(names, shares(robust_features(measured, by).var(axis=0)), strict=True))
        shared = sharing or last.decided_by == "nearest"
        answer = replace(answer, weights=weights, decided_by="nearest" if shared else "linkage")
    return answer, sharing

"""Kinds: sets of objects that differ by no more than noise, and so are never split."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

from lego_sorter.cell.geometry import Array
from lego_sorter.sorting.features import ALIKE


def kinds_of(rows: Array) -> Array:
    """A kind for each row of robust features, counted from 0 in order of first member.

    Sets are joined while their members are alike on average. Joining by the nearest pair would
    let a few stray measurements among hundreds chain two classes together.
    """
    if len(rows) < 2:
        return np.zeros(len(rows), int)
    return in_order(fcluster(linkage(rows, "average"), ALIKE, "distance"))


def in_order(labels: Array) -> Array:
    """The same sets, numbered from 0 as they first appear."""
    _, firsts, sets = np.unique(labels, return_index=True, return_inverse=True)
    return firsts.argsort().argsort()[sets]


def centres(rows: Array, labels: Array) -> Array:
    """The mean row of each set."""
    sums = np.column_stack([np.bincount(labels, column) for column in rows.T])
    return sums / np.bincount(labels)[:, None]

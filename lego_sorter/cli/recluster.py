"""`lego-sorter recluster`: change how a running cell groups its objects."""

from typing import Any

from lego_sorter.cell.errors import BadInput
from lego_sorter.cli.display import print_grouping, say
from lego_sorter.cli.options import By, Exponent, Method, Namespace, NClusters, Weighting


def recluster(
    n_clusters: NClusters = 0,
    by: By = "",
    method: Method = "",
    weighting: Weighting = "",
    exponent: Exponent = 0.0,
    namespace: Namespace = "/",
) -> None:
    """Regroup every object seen so far. What is not given stays as it is. Never moves the arm."""
    from lego_sorter.cell.grouping import MAX_BINS, GroupingSettings, revised
    from lego_sorter.ros.client.owner_client import OwnerClient
    from lego_sorter.ros.grouping_messages import grouping_from

    if n_clusters and not 1 <= n_clusters <= MAX_BINS:
        raise BadInput(f"n_clusters: {n_clusters} should be 1 up to the number of bins")
    changes: dict[str, Any] = {"n_clusters": n_clusters, "by": by, "method": method}
    changes |= {"weighting": weighting, "exponent": exponent}
    revised(GroupingSettings(), changes, MAX_BINS)  # a misspelling needs no cell to be refused

    message, clusters = OwnerClient.do(namespace, lambda remote: remote.recluster(**changes))
    names = {group.bin: group.name for group in clusters.groups}
    print_grouping(grouping_from(clusters), [names.get(index, "") for index in range(MAX_BINS)])
    say(message)

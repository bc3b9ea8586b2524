"""Convert groupings to ROS messages and back."""

from collections.abc import Sequence

from lego_sorter import msg
from lego_sorter.cell.files import validated
from lego_sorter.cell.grouping import GroupingSettings
from lego_sorter.sorting.groups import Grouping


def clusters_msg(grouping: Grouping, bin_names: Sequence[str]) -> msg.Clusters:
    return msg.Clusters(
        ids=list(grouping.bins),
        bins=list(grouping.bins.values()),
        groups=[
            msg.Group(bin=index, name=bin_names[index], description=text)
            for index, text in grouping.groups.items()
        ],
        features=list(grouping.weights),
        weights=[float(weight) for weight in grouping.weights.values()],
        doubtful=bool(grouping.doubtful),
        outliers=list(grouping.outliers),
        notes=list(grouping.notes),
        settings=msg.Settings(**grouping.settings.model_dump()),
        decided_by=grouping.decided_by,
        revision=grouping.revision,
    )


def grouping_from(message: msg.Clusters) -> Grouping:
    keys = GroupingSettings.model_fields
    return Grouping(
        validated(
            GroupingSettings, {key: getattr(message.settings, key) for key in keys}, "settings"
        ),
        dict(zip(message.ids, message.bins, strict=True)),
        {group.bin: group.description for group in message.groups},
        dict(zip(message.features, message.weights, strict=True)),
        message.doubtful,
        tuple(message.outliers),
        tuple(message.notes),
        message.decided_by,
        message.revision,
    )


def optional_bins(indices: Sequence[int]) -> list[int | None]:
    return [None if index < 0 else index for index in indices]


def bin_or_none(index: int | None) -> int:
    return -1 if index is None else index

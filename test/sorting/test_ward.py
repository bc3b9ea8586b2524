from dataclasses import replace
from threading import Event

import numpy as np
import pytest
from cells import brick

from lego_sorter.cell.errors import BadInput
from lego_sorter.cell.grouping import GroupingSettings
from lego_sorter.sorting import describer
from lego_sorter.sorting.bin_assignment import BinAssigner
from lego_sorter.sorting.groups import GroupingRequest, Item
from lego_sorter.sorting.partition import partition
from lego_sorter.vision.detection import Appearance
from lego_sorter.vision.model.network import VERSION, unit
from lego_sorter.vision.model.weights import ModelMissing

BY_KIND = GroupingSettings(by="kind")


def things(*kinds):
    """Kinds are directions, and one that is not whole lies between two."""
    rng = np.random.default_rng(0)
    vectors = [
        np.maximum(1 - np.abs(np.arange(8) - kind), 0) + rng.normal(0, 0.04, 8) for kind in kinds
    ]
    return [
        replace(
            brick("red"),
            appearance=Appearance(b"%d" % index, b"", np.float32(unit(vector)), VERSION),
        )
        for index, vector in enumerate(vectors)
    ]


def test_spare_bins_stay_empty_and_an_object_between_two_kinds_is_doubtful():
    clear = partition(things(0, 0, 1, 1, 2), BY_KIND, 5)
    assert (clear.labels, clear.doubtful, clear.decided_by) == ((0, 0, 1, 1, 2), False, "ward")
    assert partition(things(0, 0, 1, 1, 0.5), BY_KIND, 2).doubtful


def test_an_assigned_object_draws_its_kind_to_its_bin():
    objects = things(0, 0, 0, 1, 1, 2)
    items = [Item(id, each, assigned_bin=2 if id == 0 else None) for id, each in enumerate(objects)]
    answer = BinAssigner(BY_KIND, [""] * 3).group(GroupingRequest("", items, frozenset({2})))
    assert list(answer.bins.values()) == [2, 2, 2, 0, 0, 1]


def test_a_second_batch_joins_what_lies_in_the_bins():
    assigner, objects = BinAssigner(BY_KIND, [""] * 3), things(0, 1, 1, 3, 0)
    first = assigner.group(GroupingRequest("", [Item(0, objects[0]), Item(1, objects[1])])).bins
    items = [Item(id, each, first.get(id)) for id, each in enumerate(objects)]
    assert list(assigner.group(GroupingRequest("", items)).bins.values()) == [0, 1, 1, 2, 0]


def test_without_the_model_a_recluster_changes_nothing(monkeypatch):
    def missing(_):
        raise ModelMissing("which is gone")

    monkeypatch.setattr(describer, "described", missing)
    assigner = BinAssigner(GroupingSettings(), [""] * 2)
    before = assigner.group(GroupingRequest("", [Item(0, brick("red")), Item(1, brick("blue"))]))
    with pytest.raises(BadInput, match="hf download"):
        assigner.recluster(by="kind")
    assert assigner.answer == before


def test_a_slow_model_keeps_nobody_waiting_and_describes_each_object_once(monkeypatch):
    loaded, asked, known = (
        Event(),
        [],
        {each.appearance.jpeg: each.appearance for each in things(0, 1)},
    )

    def slowly(looks):
        loaded.wait()
        asked.extend(looks)
        return [known[each.jpeg] for each in looks]

    monkeypatch.setattr(describer, "described", slowly)
    bare = [replace(brick("red"), appearance=Appearance(jpeg)) for jpeg in known]
    assigner, request = (
        BinAssigner(BY_KIND, [""] * 2),
        GroupingRequest("", list(map(Item, (0, 1), bare))),
    )
    assert not assigner.is_ready(request, "kind", 0)
    loaded.set()
    assert (
        sorted(assigner.group(request).described)
        == sorted(assigner.group(request).described)
        == [0, 1]
    )
    assert len(asked) == 2

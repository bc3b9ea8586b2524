"""Measure and group a stored run's frames again, with no robot."""

from dataclasses import dataclass
from itertools import repeat
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from lego_sorter.calibration.survey import load_empty_table
from lego_sorter.cell.cell import Cell, load_cell
from lego_sorter.cell.errors import BadInput, Fault
from lego_sorter.cell.grouping import GroupingSettings
from lego_sorter.report.record import measured_from
from lego_sorter.report.stored_frames import read_frame
from lego_sorter.report.stored_run import StoredRun
from lego_sorter.sorting.bin_assignment import BinAssigner
from lego_sorter.sorting.groups import Grouping, GroupingRequest, Item
from lego_sorter.task.perception import measure
from lego_sorter.vision.appearance.crops import with_crops
from lego_sorter.vision.detection import Detection

SAME_OBJECT = 0.005  # metres between an object as it was recorded and as it is measured now


@dataclass(frozen=True)
class Replayed:
    measured: dict[int, Detection]  # by id
    recorded: dict[int, int]  # each object's bin in the run
    bins: dict[int, int]  # and now
    grouping: Grouping | None
    differences: list[str]  # in what the frames show


def replay(run: StoredRun, **changes: Any) -> Replayed:
    """With `changes` to the settings, everything is then regrouped, as by a recluster call."""
    try:
        return _Replay(run).through(changes)
    except (KeyError, TypeError, IndexError) as error:
        raise BadInput(f"{run.folder / 'steps.jsonl'}: is damaged ({error!r})") from None


class _Replay:
    def __init__(self, run: StoredRun) -> None:
        self._run = run
        self._cell: Cell = load_cell(run.folder / "cell.yaml")
        self._empty = load_empty_table(self._cell)
        self._assigner: BinAssigner | None = None
        self._measured: dict[int, Detection] = {}
        self._recorded: dict[int, int] = {}
        self._bins: dict[int, int] = {}
        self._answer: dict[int, int] = {}  # the last one that was recorded
        self._revision: int | None = None
        self._differences: list[str] = []

    def through(self, changes: dict[str, Any]) -> Replayed:
        for step in self._run.steps:
            (self._look if step["step"] == "look" else self._group)(step)
        if self._assigner and any(changes.values()):
            self._assigner.recluster(**changes)
            self._bins = dict(self._assigner.answer.bins)
        ours = {each["id"] for each in self._run.report["objects"]}
        recorded = {id: index for id, index in self._recorded.items() if id in ours}
        grouping = self._assigner.answer if self._assigner else None
        return Replayed(self._measured, recorded, self._bins, grouping, self._differences)

    def _look(self, step: dict[str, Any]) -> None:
        frame, then = read_frame(self._run, step), step["objects"]
        side = read_frame(self._run, step["side"]) if "side" in step else None
        joints = np.array(step["joints"])
        try:
            now = measure(self._cell, frame, joints, step["opening"], self._empty, side).objects
        except Fault:
            now = ()
        now = with_crops(frame.image, now)
        positions = [each.position for each in now], [each["position"] for each in then]
        apart = cdist(*(np.reshape(each, (-1, 2)) for each in positions))
        # An obstacle's place and size depend on the height assumed for it: the record's stand.
        sizes = [each.length if each.obstacle else SAME_OBJECT for each in now]
        apart /= np.reshape(sizes, (-1, 1))
        pairs = zip(*linear_sum_assignment(apart.clip(max=2)), strict=True)
        found = {then[j]["id"]: now[i] for i, j in pairs if apart[i, j] < 1}
        for each in self._run.report["objects"]:
            if each["id"] in found and found[each["id"]].obstacle:
                found[each["id"]] = measured_from(each)
        self._measured |= found
        if not len(found) == len(now) == len(then):
            counts = f"{len(now)} objects, {len(found)} of them among the {len(then)} recorded"
            self._differences.append(f"{step['frame']} now shows {counts}")

    def _was_reclustered(self, step: dict[str, Any], recorded: dict[int, int]) -> bool:
        if "revision" in step:
            return step["revision"] != self._revision
        # In a run of 0.1.0, once something is placed, only that gives an object another bin.
        changed = any(self._answer.get(id, index) != index for id, index in recorded.items())
        return changed and any(index is not None for index in step["placed_bins"])

    def _group(self, step: dict[str, Any]) -> None:
        settings, ids = GroupingSettings(**step["settings"]), step["ids"]
        recorded = {
            id: index for id, index in zip(ids, step["bins"], strict=True) if index is not None
        }
        self._measured |= {each["id"]: measured_from(each) for each in step["earlier"]}
        remembered = None
        if self._assigner is None:
            # What the bins meant before this run is an input: for what was in them, or, if they
            # were empty, only for which group takes which bin.
            given = {each["id"] for each in step["earlier"]} or recorded.keys()
            remembered = Grouping(settings, {id: recorded[id] for id in given if id in recorded})
            self._assigner = BinAssigner(settings, self._cell.bin_names)
        elif settings != self._assigner.answer.settings or self._was_reclustered(step, recorded):
            self._assigner.recluster(**settings.model_dump())
        self._answer, self._revision = recorded, step.get("revision")
        rows = zip(ids, step["placed_bins"], step.get("assigned_bins", repeat(None)), strict=False)
        items = [Item(id, self._measured[id], *bins) for id, *bins in rows if id in self._measured]
        reserved = frozenset(step.get("reserved_bins", ()))
        bins = self._assigner.group(GroupingRequest("", items, reserved, remembered)).bins
        # An object keeps the bin of the last answer before it was placed.
        waiting = [id for id, at in zip(ids, step["placed_bins"], strict=True) if at is None]
        self._recorded |= {id: recorded[id] for id in waiting if id in recorded}
        self._bins |= {id: bins[id] for id in waiting if id in bins}

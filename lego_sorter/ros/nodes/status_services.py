"""What the planner tells those who ask: `lego-sorter status`, and the console."""

import array
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from rclpy.callback_groups import ReentrantCallbackGroup

from lego_sorter import msg
from lego_sorter.cell.cell import Cell
from lego_sorter.cell.hardware import Arm
from lego_sorter.cell.lens import Frame
from lego_sorter.execution.ports import Observation
from lego_sorter.motion.drops import BinContents
from lego_sorter.report.pictures import THUMBNAIL_PIXELS, jpeg, squares_around
from lego_sorter.ros.grouping_messages import bin_or_none
from lego_sorter.ros.nodes.live_picture import LivePicture
from lego_sorter.ros.process import CellNode
from lego_sorter.sorting.descriptions import describe, name_object
from lego_sorter.sorting.explanation import DOUBTFUL, explanation
from lego_sorter.sorting.groups import Grouping
from lego_sorter.srv import GetPicture, GetRunPage, GetStatus
from lego_sorter.state.ledger_file import LedgerFile
from lego_sorter.state.track import Track
from lego_sorter.task.faults import PlannerEnded
from lego_sorter.task.sorter import Sorter
from lego_sorter.task.table_model import shape_of
from lego_sorter.vision.annotate import annotate_view, bin_colour
from lego_sorter.vision.detection import Detection, View

RUNS_LISTED = 30
SAME_POSE = 0.003  # metres or radians


@dataclass(frozen=True)
class Progress:
    """Of the sort that is running, or of the last."""

    sorting: bool = False
    outcome: str = ""
    message: str = ""
    placed: int = 0
    total: int = 0


class _Look:
    def __init__(self, observation: Observation, tracks: list[Track], cell: Cell) -> None:
        self.name, self.frame, self._cell = uuid.uuid4().hex[:12], observation.frame, cell
        self.view = observation.view or View(())
        self.outlines = {each.id: each.measured.outline for each in tracks}

    @cached_property
    def picture(self) -> bytes:
        return self.drawn_on(self.frame)

    def drawn_on(self, frame: Frame) -> bytes:
        """With all but the pieces marked: a client outlines those, in their bins' colours now."""
        if not np.allclose(frame.base_from_camera, self.frame.base_from_camera, atol=SAME_POSE):
            return b""
        obstacles = tuple(each for each in self.view.objects if each.obstacle)
        view = View(obstacles, beyond=self.view.beyond, height_map=self.view.height_map)
        return jpeg(annotate_view(frame, view, self._cell))


class StatusServices:
    def __init__(
        self,
        node: CellNode,
        sorter: Sorter,
        file: LedgerFile,
        arm: Callable[[], Arm],
        live: LivePicture,
    ) -> None:
        """`arm` has the speeds that hold now."""
        self._node, self._sorter, self._file, self._arm = node, sorter, file, arm
        self._cell, self._ledger = sorter.cell, sorter.ledger
        self._models = [BinContents(self._cell, index) for index in range(len(self._cell.bins))]
        self._live = live
        self._look: _Look | None = None
        self._names: dict[Detection, str] = {}
        self._contents: dict[int, tuple[list[int], str, float]] = {}
        self.progress = Progress()
        for run in file.runs(1):
            self.progress = Progress(
                False, run.outcome or "fault", run.message or str(PlannerEnded())
            )
        node.create_service(GetStatus, "~/status", self._on_status)
        for kind, name, serve in (
            (GetPicture, "~/picture", self._on_picture),
            (GetRunPage, "~/run_page", self._on_run_page),
        ):
            node.create_service(kind, name, serve, callback_group=ReentrantCallbackGroup())

    def looked(self, observation: Observation, tracks: list[Track]) -> None:
        """From the worker. The objects' pictures go into the ledger."""
        squares = squares_around(
            observation.frame.image, [each.measured.outline for each in tracks]
        )
        jpegs = {
            each.id: jpeg(square, THUMBNAIL_PIXELS)
            for each, square in zip(tracks, squares, strict=True)
        }
        self._file.keep_pictures(jpegs)
        self._look, self._names = _Look(observation, tracks, self._cell), {}

    def _on_status(self, _: Any, __: Any) -> Any:
        ledger, look, arm = self._ledger, self._look, self._arm()
        grouping = ledger.grouping or Grouping(self._cell.grouping)
        settings = grouping.settings.model_dump()
        settings["n_clusters"] = settings["n_clusters"] or len(self._cell.bins)
        unplaced = ledger.tracker.in_state("seen", "left", "held", "lost", "gone")
        status = GetStatus.Response(
            **vars(self.progress),
            bins=[self._bin(index, grouping) for index in range(len(self._cell.bins))],
            objects=[self._object(each, look) for each in unplaced],
            assignments=list(map(ledger.describe, ledger.assignments)),
            settings=msg.Settings(**settings),
            explanation=explanation(grouping.decided_by, grouping.weights),
            notes=[DOUBTFUL] * grouping.doubtful + list(grouping.notes),
            checks=[msg.Check(**vars(check)) for check in self._sorter.checks],
            runs=[msg.RunSummary(**run._asdict()) for run in self._file.runs(RUNS_LISTED)],
            speed=arm.speed,
            tool_speed=arm.tool_speed,
            simulated=self._cell.is_simulated,
            ledger=str(self._file.path),
            epoch=ledger.tracker.epoch,
        )
        if look:
            status.look, status.hidden = look.name, look.view.hidden
            status.look_size = [look.frame.lens.width, look.frame.lens.height]
        return status

    def _bin(self, index: int, grouping: Grouping) -> msg.BinStatus:
        inside = [each for each in self._ledger.tracker.in_state("placed") if each.bin == index]
        ids = [each.id for each in inside]
        if index not in self._contents or self._contents[index][0] != ids:
            words = describe([each.measured for each in inside])
            self._contents[index] = ids, words, self._models[index].fill(map(shape_of, inside))
        _, contents, fill = self._contents[index]
        likes = [each.likes for each in self._ledger.assignments if each.bin == index]
        return msg.BinStatus(
            name=self._cell.bin_names[index],
            colour=list(bin_colour(index)),
            contents=contents,
            group=", ".join(likes) or grouping.groups.get(index, ""),
            assigned=bool(likes),
            ids=ids,
            fill=fill,
        )

    def _object(self, each: Track, look: _Look | None) -> msg.ObjectStatus:
        measured, outline = each.measured, look.outlines.get(each.id) if look else None
        self._names[measured] = name = self._names.get(measured) or name_object(measured)
        return msg.ObjectStatus(
            id=each.id,
            name=name,
            state=each.state,
            bin=bin_or_none(each.bin),
            reason=str(each.why_it_stays or ""),
            assignable=each.is_assignable,
            outline=array.array("i", () if outline is None else outline.round().astype(int).flat),
        )

    async def _on_picture(self, request: Any, response: Any) -> Any:
        look = self._look
        if request.live:
            if frame := None if self.progress.sorting else self._live.newest():
                response.jpeg = array.array(
                    "B", await self._node.in_worker(lambda: self._drawn(frame))
                )
        elif request.id >= 0:
            response.jpeg = array.array("B", self._file.picture(request.id))
        elif look:
            response.jpeg = array.array("B", await self._node.in_worker(lambda: look.picture))
        return response

    def _drawn(self, frame: Frame) -> bytes:
        look = self._look
        return look.drawn_on(frame) if look else jpeg(annotate_view(frame, View(()), self._cell))

    def _on_run_page(self, request: Any, response: Any) -> Any:
        for run in self._file.runs(RUNS_LISTED):
            if run.id == request.id:
                with suppress(OSError, ValueError):
                    response.html = Path(run.folder, "report.html").read_text(encoding="utf-8")
        return response

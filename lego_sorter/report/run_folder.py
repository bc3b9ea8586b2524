"""A sort's folder, written as the sort goes, so that a killed run still opens."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from lego_sorter.cell.cell import Cell
from lego_sorter.cell.errors import BadInput
from lego_sorter.cell.files import yaml_text
from lego_sorter.cell.geometry import Array
from lego_sorter.cell.lens import Frame
from lego_sorter.execution.ports import Observation
from lego_sorter.report.folders import WriteFailed, next_numbered, write_whole
from lego_sorter.report.record import features_of, picture_of, report_of
from lego_sorter.report.run_page import write_run_page
from lego_sorter.report.stored_frames import frame_entry, frame_files, png
from lego_sorter.report.stored_run import open_run
from lego_sorter.sorting.descriptions import counted
from lego_sorter.sorting.groups import Grouping, GroupingRequest
from lego_sorter.state.track import Track
from lego_sorter.task.endings import CutShort
from lego_sorter.task.events import Event, PickStarted
from lego_sorter.task.run import Goal, Run
from lego_sorter.vision.annotate import annotate_view
from lego_sorter.vision.detection import View

EMPTY_TABLE = "empty-table.npz"
EMPTY_HANDED = ("look", "pick", "push", "hover")  # the kinds of event at which a sort can end


class RunFolder:
    """A journal. `listener` hears of each event once it is on disk, and `viewer` of each look.

    A write that fails ends the sort as a fault, but only once no pick is half done.
    """

    def __init__(
        self,
        out: Path,
        cell: Cell,
        listener: Callable[[Event, Run], None] = lambda *_: None,
        viewer: Callable[[Observation, list[Track]], None] = lambda *_: None,
    ) -> None:
        self.path = next_numbered(out).resolve()
        self._cell, self._listener, self._viewer = cell, listener, viewer
        self._looks = 0
        self._first: tuple[Observation, list[Track]] | None = None
        self._drawn: list[int | None] | None = None
        self._logged: set[int] = set()  # the objects that a replay will know
        self._failure: WriteFailed | None = None  # the first
        with self._writing("frames") as frames:
            frames.mkdir()
        self._store_cell()
        self._write_report(Run(Goal()))
        if self._failure:
            raise self._failure

    def looked(
        self, observation: Observation, objects: list[Track], joints: Array, opening: float
    ) -> None:
        stem = f"frames/{self._looks:03}"
        self._looks += 1
        self._first = self._first or (observation, objects)
        self._logged |= {each.id for each in objects}
        frames = self._store_frame(observation.frame, stem)
        if observation.side:
            frames["side"] = self._store_frame(observation.side, f"{stem}-side")
        self._log(
            step="look",
            **frames,
            joints=joints.tolist(),
            opening=opening,
            objects=[
                {
                    "id": each.id,
                    "position": [float(metres) for metres in each.measured.position],
                    "outline": each.measured.outline.round().astype(int).tolist(),
                }
                for each in objects
            ],
        )
        self._viewer(observation, objects)

    def grouped(self, question: GroupingRequest, grouping: Grouping) -> None:
        items = question.items
        earlier = [item for item in items if item.id not in self._logged]
        self._logged |= {item.id for item in earlier}
        self._log(
            step="group",
            settings=grouping.settings.model_dump(),
            ids=[item.id for item in items],
            placed_bins=[item.placed_bin for item in items],
            assigned_bins=[item.assigned_bin for item in items],
            reserved_bins=sorted(question.reserved),
            revision=grouping.revision,
            bins=[grouping.bins.get(item.id) for item in items],
            earlier=[
                {"id": item.id, **features_of(item.measured), **picture_of(item.measured)}
                for item in earlier
            ],
        )

    def happened(self, event: Event, run: Run) -> None:
        self._write_report(run)
        if isinstance(event, PickStarted) and self._drawn is None:  # while the arm is under way
            self._draw()
        self._listener(event, run)
        if self._failure and event.kind in EMPTY_HANDED:
            raise self._failure

    def finish(self, run: Run) -> str:
        """Returns the text of report.json, which is true even if it could not be written.

        If any write has failed, the run's ending becomes a fault that names the file.
        """
        self._draw()
        text = self._write_report(run)
        if not self._failure:
            self._write_page(text)
        if self._failure:
            run.ending = CutShort(_with_progress(self._failure, run))
            text = self._write_report(run)
            self._write_page(text)
        return text

    def _store_cell(self) -> None:
        """cell.yaml, and the copy of the survey's picture that it names."""
        cell = self._cell
        if cell.survey and cell.survey.empty_table:
            try:
                picture = Path(cell.survey.empty_table).read_bytes()
            except OSError as error:
                problem = f"{error.filename}: {error.strerror}; keep it with the cell file"
                raise BadInput(f"survey.empty_table: {problem}") from None
            self._write(EMPTY_TABLE, picture)
            cell = cell.with_empty_table(EMPTY_TABLE)
        self._write("cell.yaml", yaml_text(cell))

    def _store_frame(self, frame: Frame, stem: str) -> dict[str, Any]:
        entry = frame_entry(frame, stem)
        for name, content in frame_files(frame, entry):
            self._write(name, content)
        return entry

    def _draw(self) -> None:
        if self._first is None:
            return
        observation, objects = self._first
        bins = [each.bin for each in objects]
        if bins != self._drawn:
            self._drawn = bins
            view = observation.view or View(())
            labels = [
                f"#{each.id}{'' if each.bin is None else f' bin {each.bin}'}"
                f" h{measured.height * 1000:.0f}"
                for each, measured in zip(objects, view.objects, strict=True)
            ]
            picture = annotate_view(observation.frame, view, self._cell, bins, labels)
            self._write("annotated.png", png(picture))

    def _write_report(self, run: Run) -> str:
        report = report_of(run)
        text = json.dumps(report, indent=1, ensure_ascii=False) + "\n"
        if not self._write("report.json", text):  # there may still be room for the counts
            brief = json.dumps(report | {"events": []}, separators=(",", ":"), ensure_ascii=False)
            self._write("report.json", brief + "\n")
        return text

    def _write_page(self, report: str) -> None:
        with self._writing("report.html"):
            write_run_page(replace(open_run(self.path), report=json.loads(report)))

    def _write(self, name: str, content: str | bytes) -> bool:
        with self._writing(name) as file:
            write_whole(file, content)
            return True
        return False

    def _log(self, **step: Any) -> None:
        if self._failure:  # a replay could not get past the gap
            return
        with self._writing("steps.jsonl") as path, path.open("a", encoding="utf-8") as file:
            file.write(json.dumps(step) + "\n")

    @contextmanager
    def _writing(self, name: str) -> Iterator[Path]:
        """Gives the file's path, and keeps a failure for later."""
        try:
            yield self.path / name
        except (OSError, BadInput) as error:  # the page reads the folder back, which may be gone
            cause = getattr(error, "strerror", None) or "the run's other files cannot be read"
            self._failure = self._failure or WriteFailed(self.path / name, cause)


def _with_progress(failure: WriteFailed, run: Run) -> WriteFailed:
    """The failure, after the count of objects placed and any other cause of the sort's end."""
    ending, so_far = run.ending, str(run.ending)
    if isinstance(ending, CutShort):
        so_far = f"{counted(run.placed, 'object')} placed"
        if not isinstance(ending.cause, WriteFailed):
            so_far += f"; {ending}"
    return WriteFailed(failure.file, failure.cause, so_far)

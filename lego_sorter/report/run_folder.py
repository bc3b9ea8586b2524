"""A sort's folder, written as the sort goes, so that a killed run still opens."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from PIL import Image

from lego_sorter.cell.cell import Cell
from lego_sorter.cell.errors import Fault
from lego_sorter.cell.files import yaml_text
from lego_sorter.cell.geometry import Array
from lego_sorter.execution.ports import Observation
from lego_sorter.report.folders import next_numbered, write_whole
from lego_sorter.report.record import features_of, report_of
from lego_sorter.report.run_page import write_run_page
from lego_sorter.report.stored_run import open_run
from lego_sorter.sorting.groups import Grouping, Item
from lego_sorter.state.tracker import Track
from lego_sorter.task.events import Event, PickStarted
from lego_sorter.task.run import Goal, Run
from lego_sorter.vision.annotate import annotate


class RunFolder:
    """A journal. `listener` hears of each event once it is on disk."""

    def __init__(
        self, out: Path, cell: Cell, listener: Callable[[Event, Run], None] = lambda *_: None
    ) -> None:
        self.path = next_numbered(out).resolve()
        self._listener = listener
        self._looks = 0
        self._first: tuple[Observation, list[Track]] | None = None
        self._drawn: list[int | None] | None = None
        self._logged: set[int] = set()  # the objects that a replay will know
        (self.path / "frames").mkdir()
        write_whole(self.path / "cell.yaml", yaml_text(cell))
        self._write_report(Run(Goal()))

    def looked(
        self, observation: Observation, objects: list[Track], joints: Array, opening: float
    ) -> None:
        frame, name = observation.frame, f"frames/{self._looks:03}.png"
        self._looks += 1
        self._first = self._first or (observation, objects)
        self._logged |= {each.id for each in objects}
        self._save(frame.image, name)
        self._log(
            step="look",
            frame=name,
            lens={
                "matrix": frame.lens.matrix.tolist(),
                "distortion": frame.lens.distortion.tolist(),
                "model": frame.lens.model,
            },
            base_from_camera=frame.base_from_camera.tolist(),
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

    def grouped(self, items: list[Item], grouping: Grouping) -> None:
        earlier = [item for item in items if item.id not in self._logged]
        self._logged |= {item.id for item in earlier}
        self._log(
            step="group",
            settings=grouping.settings.model_dump(),
            ids=[item.id for item in items],
            placed_bins=[item.placed_bin for item in items],
            bins=[grouping.bins[item.id] for item in items],
            earlier=[{"id": item.id, **features_of(item.measured)} for item in earlier],
        )

    def happened(self, event: Event, run: Run) -> None:
        self._write_report(run)
        if isinstance(event, PickStarted) and self._drawn is None:  # while the arm is under way
            self._draw()
        self._listener(event, run)

    def finish(self, run: Run) -> str:
        """Returns the text of report.json."""
        text = self._write_report(run)
        self._draw()
        with self._writing():
            write_run_page(open_run(self.path))
        return text

    def _draw(self) -> None:
        if self._first:
            observation, objects = self._first
            bins = [each.bin for each in objects]
            if bins != self._drawn:
                self._drawn = bins
                labels = [f"#{o.id}" if o.bin is None else f"#{o.id} bin {o.bin}" for o in objects]
                measured = observation.view.objects if observation.view else ()
                self._save(
                    annotate(observation.frame.image, measured, bins, labels), "annotated.png"
                )

    def _write_report(self, run: Run) -> str:
        text = json.dumps(report_of(run), indent=1, ensure_ascii=False) + "\n"
        with self._writing():
            write_whole(self.path / "report.json", text)
        return text

    def _save(self, image: Array, name: str) -> None:
        with self._writing():
            # Sensor noise hardly compresses, and trying hard would hold the arm up.
            Image.fromarray(image).save(self.path / name, compress_level=1)

    def _log(self, **step: Any) -> None:
        with self._writing(), (self.path / "steps.jsonl").open("a", encoding="utf-8") as file:
            file.write(json.dumps(step) + "\n")

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise Fault(f"cannot write in {self.path}: {error.strerror}") from None

"""What `lego-sorter photo` leaves behind: a line of JSON, annotated pictures and a page."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from PIL import Image

from lego_sorter.cell.errors import BadInput
from lego_sorter.cell.grouping import GroupingSettings
from lego_sorter.report.folders import make_folder, new_folder, unused
from lego_sorter.report.page import Section, Shown, data_uri, render_page, thumbnails
from lego_sorter.sorting.descriptions import counted, describe
from lego_sorter.sorting.explanation import DOUBTFUL
from lego_sorter.sorting.partition import Partition
from lego_sorter.vision.annotate import annotate
from lego_sorter.vision.detection import Detection
from lego_sorter.vision.image_file import Picture

STEM_BYTES = 200  # file systems stop at 255


@dataclass(frozen=True)
class SortedPhoto:
    file: Path
    objects: tuple[Detection, ...]  # outlines in the file's pixels, sizes in `unit`
    unit: Literal["m", "px"]
    settings: GroupingSettings
    grouping: Partition  # its labels are the bins

    @property
    def name(self) -> str:
        """A file's name need not be valid text."""
        return str(self.file).encode(errors="replace").decode()

    @property
    def groups(self) -> list[str]:
        """What is in each bin, in words."""
        pairs = list(zip(self.objects, self.grouping.labels, strict=True))
        return [
            describe([item for item, label in pairs if label == index], self.unit)
            for index in sorted(set(self.grouping.labels))
        ]

    @property
    def weights(self) -> dict[str, float]:
        return dict(zip(self.grouping.features, self.grouping.weights, strict=True))

    @property
    def warnings(self) -> list[str]:
        cut, total = sum(not item.whole for item in self.objects), len(self.objects)
        warnings = [DOUBTFUL] if self.grouping.doubtful else []
        if cut:
            warnings.append(
                f"Cut by the picture's edge, so bigger than measured: {cut} of {total}."
            )
        return warnings

    def record(self, annotated: Path | None) -> dict[str, Any]:
        unit, factor = ("mm", 1000) if self.unit == "m" else ("px", 1)
        return {
            "file": str(self.file),
            "unit": unit,
            "objects": [
                {
                    "outline": item.outline.round().astype(int).tolist(),
                    "rgb": list(item.rgb),
                    "length": round(item.length * factor, 1),
                    "width": round(item.width * factor, 1),
                    "bin": int(label),
                    "whole": item.whole,
                }
                for item, label in zip(self.objects, self.grouping.labels, strict=True)
            ],
            "groups": self.groups,
            "decided_by": self.grouping.decided_by,
            "weights": {feature: round(weight, 3) for feature, weight in self.weights.items()},
            "doubtful": bool(self.grouping.doubtful),
            "annotated": annotated and str(annotated),
        }


class Album:
    """The folder of one command. It is made when the first picture is added."""

    def __init__(self, out: Path | None) -> None:
        self._folder = out
        self._sections: list[Section] = []

    def add(self, photo: SortedPhoto, picture: Picture) -> Path:
        """Returns the annotated picture's file."""
        self._folder = make_folder(self._folder) if self._folder else new_folder("photo")
        drawn = [replace(item, outline=item.outline / picture.scale) for item in photo.objects]
        image, labels = annotate(picture.image, drawn, photo.grouping.labels), photo.grouping.labels
        stem = photo.file.stem.encode(errors="replace")[:STEM_BYTES].decode(errors="ignore")
        with self._new_file(f"{stem}-sorted.jpg") as path:
            Image.fromarray(image).save(path, quality=90)
        squares = thumbnails(picture.image, [item.outline for item in drawn])
        shown = list(map(Shown, [f"#{n}" for n in range(len(drawn))], drawn, squares, labels))
        warnings = photo.warnings if drawn else ["No objects were found."]
        groups = dict(enumerate(photo.groups))
        self._sections.append(
            Section(
                photo.name,
                data_uri(image),
                shown,
                groups,
                photo.weights,
                photo.settings,
                warnings,
                decided_by=photo.grouping.decided_by,
            )
        )
        return path

    def write_page(self) -> Path | None:
        if not self._sections:
            return None
        objects = counted(sum(len(section.objects) for section in self._sections), "object")
        summary = f"{objects} in {counted(len(self._sections), 'photograph')}."
        with self._new_file("report.html") as path:
            path.write_text(render_page("Photographs", "", summary, self._sections), "utf-8")
        return path

    @contextmanager
    def _new_file(self, name: str) -> Iterator[Path]:
        assert self._folder
        try:
            yield unused(self._folder / name)
        except OSError as error:
            raise BadInput(f"cannot write in {self._folder}: {error.strerror}") from None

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
from lego_sorter.sorting.descriptions import counted
from lego_sorter.sorting.explanation import DOUBTFUL
from lego_sorter.sorting.partition import Partition
from lego_sorter.vision.annotate import annotate
from lego_sorter.vision.detection import Detection
from lego_sorter.vision.image_file import Picture

STEM_BYTES = 200  # file systems stop at 255
IN_A_SET = 480  # pixels along a picture on the page


@dataclass(frozen=True)
class SortedPhoto:
    file: Path
    objects: tuple[Detection, ...]  # outlines in the file's pixels, sizes in `unit`
    unit: Literal["m", "px"]
    settings: GroupingSettings
    grouping: Partition  # of the set that it is part of
    bins: tuple[int, ...]  # of its own objects
    groups: list[str]  # what the set has in each bin, in words

    @property
    def name(self) -> str:
        """A file's name need not be valid text."""
        return str(self.file).encode(errors="replace").decode()

    @property
    def weights(self) -> dict[str, float]:
        return dict(zip(self.grouping.features, self.grouping.weights, strict=True))

    @property
    def cut_warning(self) -> str:
        cut, total = sum(not item.whole for item in self.objects), len(self.objects)
        return (
            f"Cut by the picture's edge, so bigger than measured: {cut} of {total}." if cut else ""
        )

    @property
    def warnings(self) -> list[str]:
        return list(filter(None, [DOUBTFUL if self.grouping.doubtful else "", self.cut_warning]))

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
                for item, label in zip(self.objects, self.bins, strict=True)
            ],
            "groups": self.groups,
            "decided_by": self.grouping.decided_by,
            "weights": {feature: round(weight, 3) for feature, weight in self.weights.items()},
            "doubtful": bool(self.grouping.doubtful),
            "annotated": annotated and str(annotated),
        }


class Album:
    """The folder of one command. It is made when the first picture is added."""

    def __init__(self, out: Path | None, together: bool = False) -> None:
        """With `together` the photographs are one set, and the page shows its bins first."""
        self._folder, self._together = out, together
        self._sections: list[Section] = []

    def add(self, photo: SortedPhoto, picture: Picture) -> Path:
        """Returns the annotated picture's file."""
        self._folder = make_folder(self._folder) if self._folder else new_folder("photo")
        drawn = [replace(item, outline=item.outline / picture.scale) for item in photo.objects]
        image = annotate(picture.image, drawn, photo.bins)
        stem = photo.file.stem.encode(errors="replace")[:STEM_BYTES].decode(errors="ignore")
        with self._new_file(f"{stem}-sorted.jpg") as path:
            Image.fromarray(image).save(path, quality=90)
        squares = thumbnails(picture.image, [item.outline for item in drawn])
        labels = [f"{stem[-12:]} #{n}" if self._together else f"#{n}" for n in range(len(drawn))]
        self._sections.append(
            Section(
                photo.name,
                data_uri(image, IN_A_SET) if self._together else data_uri(image),
                list(map(Shown, labels, drawn, squares, photo.bins)),
                dict(enumerate(photo.groups)),
                photo.weights,
                photo.settings,
                photo.warnings if drawn else ["No objects were found."],
                decided_by=photo.grouping.decided_by,
            )
        )
        return path

    def write_page(self) -> Path | None:
        if not self._sections:
            return None
        objects = counted(sum(len(section.objects) for section in self._sections), "object")
        summary = f"{objects} in {counted(len(self._sections), 'photograph')}."
        sections = _as_one_set(self._sections) if self._together else self._sections
        with self._new_file("report.html") as path:
            path.write_text(render_page("Photographs", "", summary, sections), "utf-8")
        return path

    @contextmanager
    def _new_file(self, name: str) -> Iterator[Path]:
        assert self._folder
        try:
            yield unused(self._folder / name)
        except OSError as error:
            raise BadInput(f"cannot write in {self._folder}: {error.strerror}") from None


def _as_one_set(sections: list[Section]) -> list[Section]:
    """A section with every object in its bin, and then the pictures."""
    objects = [each for section in sections for each in section.objects]
    doubt = [DOUBTFUL] if any(DOUBTFUL in section.warnings for section in sections) else []
    pictures = [
        replace(each, objects=[], warnings=[text for text in each.warnings if text != DOUBTFUL])
        for each in sections
    ]
    return [replace(sections[0], title="", picture="", objects=objects, warnings=doubt), *pictures]

"""`lego-sorter photo`: find and group the objects in photographs."""

import json
import sys
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from lego_sorter.cell.errors import BadInput

if TYPE_CHECKING:
    from lego_sorter.cell.grouping import GroupingSettings
    from lego_sorter.sorting.partition import Partition
    from lego_sorter.vision.measured import MeasuredObject
    from lego_sorter.vision.picture import Picture

MM_PER_PIXEL = (1e-4, 100.0)  # from a microscope to a camera on a hall's ceiling
STEM_BYTES = 200  # file systems stop at 255


@dataclass(frozen=True)
class SortedPhoto:
    file: Path
    objects: "tuple[MeasuredObject, ...]"  # outlines in the file's pixels, sizes in `unit`
    unit: Literal["m", "px"]
    grouping: "Partition"  # its labels are the bins
    annotated: Path | None

    @property
    def groups(self) -> list[str]:
        """What is in each bin, in words."""
        from lego_sorter.sorting.words import describe

        pairs = list(zip(self.objects, self.grouping.labels, strict=True))
        return [
            describe([item for item, label in pairs if label == index], self.unit)
            for index in sorted(set(self.grouping.labels))
        ]


def photo(
    images: Annotated[list[Path], typer.Argument(help="Photographs of objects on a table.")],
    bins: Annotated[int, typer.Option(help="The most groups to make.")],
    by: Annotated[str, typer.Option(help="colour, size or both.")] = "both",
    mm_per_pixel: Annotated[
        float | None, typer.Option(help="The photographs' scale, to give sizes in millimetres.")
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(help="Folder for the annotated pictures; by default a new one in runs/."),
    ] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print a line of JSON per image; draw only with --out.")
    ] = False,
) -> None:
    """Find the objects in photographs, and say which goes in which bin."""
    from lego_sorter.cell.files import validated
    from lego_sorter.cell.grouping import GroupingSettings
    from lego_sorter.vision.picture import read_picture

    if bins < 1:
        raise BadInput(f"--bins: {bins} should be 1 or more")
    if mm_per_pixel is not None and not MM_PER_PIXEL[0] <= mm_per_pixel <= MM_PER_PIXEL[1]:
        low, high = MM_PER_PIXEL
        raise BadInput(f"--mm-per-pixel: {mm_per_pixel:g} should be {low:g} to {high:g}")
    settings = validated(GroupingSettings, {"by": by}, "photo")
    results = []
    for file in images:
        try:
            picture = read_picture(file)
            result = _sort(file, picture, settings, bins, mm_per_pixel)
        except BadInput as error:
            print(f"lego-sorter: {error}", file=sys.stderr)
            continue
        if out or not as_json:
            try:
                out = out or _new_folder()
                result = replace(result, annotated=_draw(result, picture, out))
            except OSError as error:
                raise BadInput(f"cannot write to {out or 'runs'}: {error.strerror}") from None
        if as_json:
            print(json.dumps(_record(result)), flush=True)
        else:
            _show(result)
        results.append(result)
    if len(results) < len(images):
        raise typer.Exit(2)


def _sort(
    file: Path,
    picture: "Picture",
    settings: "GroupingSettings",
    bins: int,
    mm_per_pixel: float | None,
) -> SortedPhoto:
    from lego_sorter.cell.cell import MAX_OBJECTS
    from lego_sorter.sorting.partition import partition
    from lego_sorter.vision.photo import measure_photo

    objects = measure_photo(picture)
    if len(objects) > MAX_OBJECTS:
        raise BadInput(f"{file}: shows {len(objects)} objects, over the limit of {MAX_OBJECTS}")
    if mm_per_pixel:
        metres = mm_per_pixel / 1000
        objects = tuple(
            replace(item, length=item.length * metres, width=item.width * metres)
            for item in objects
        )
    unit: Literal["m", "px"] = "m" if mm_per_pixel else "px"
    return SortedPhoto(file, objects, unit, partition(objects, settings, bins), None)


def _new_folder() -> Path:
    folders = (Path("runs", f"photo-{number}") for number in count(1))
    folder = next(path for path in folders if not path.exists())
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _draw(result: SortedPhoto, picture: "Picture", folder: Path) -> Path:
    from PIL import Image

    from lego_sorter.vision.annotate import annotate

    drawn = [replace(item, outline=item.outline / picture.scale) for item in result.objects]
    image = Image.fromarray(annotate(picture.image, drawn, result.grouping.labels))
    folder.mkdir(parents=True, exist_ok=True)
    stem = result.file.stem.encode(errors="replace")[:STEM_BYTES].decode(errors="ignore")
    paths = (folder / f"{stem}-sorted{f'-{n}' if n > 1 else ''}.jpg" for n in count(1))
    path = next(path for path in paths if not path.exists())
    with path.open("xb") as file:
        image.save(file, "JPEG", quality=90)
    return path


def _record(result: SortedPhoto) -> dict[str, Any]:
    grouping = result.grouping
    unit, factor = ("mm", 1000) if result.unit == "m" else ("px", 1)
    return {
        "file": str(result.file),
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
            for item, label in zip(result.objects, grouping.labels, strict=True)
        ],
        "groups": result.groups,
        "weights": {
            feature: round(weight, 3)
            for feature, weight in zip(grouping.features, grouping.weights, strict=True)
        },
        "doubtful": bool(grouping.doubtful),
        "annotated": result.annotated and str(result.annotated),
    }


def _show(result: SortedPhoto) -> None:
    from rich.console import Console
    from rich.text import Text

    from lego_sorter.sorting.words import deciding_features
    from lego_sorter.vision.annotate import BIN_COLOURS

    console = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
    total, groups = len(result.objects), result.groups
    found = f"{total} object{'s' * (total > 1)}" if total else "no objects found"
    console.print(Text.assemble((typer.format_filename(result.file), "bold"), f": {found}"))
    for index, words in enumerate(groups):
        colour = "rgb({},{},{})".format(*BIN_COLOURS[index % len(BIN_COLOURS)])
        console.print(Text.assemble("  ", (f"bin {index}", f"black on {colour}"), f"  {words}"))
    if len(groups) > 1:
        features = deciding_features(result.grouping.features, result.grouping.weights)
        console.print(f"  Decided by {features}.")
    if result.grouping.doubtful:
        console.print(
            "  This grouping is doubtful: another would fit nearly as well.", style="bold"
        )
    if cut := sum(not item.whole for item in result.objects):
        console.print(f"  Cut by the picture's edge, so bigger than measured: {cut} of {total}.")
    if result.annotated:
        console.print(f"  Picture: {typer.format_filename(result.annotated)}")

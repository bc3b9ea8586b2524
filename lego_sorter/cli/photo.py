"""`lego-sorter photo`: find and group the objects in photographs."""

import json
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.text import Text

from lego_sorter.cell.errors import BadInput
from lego_sorter.cli.display import say

if TYPE_CHECKING:
    from lego_sorter.cell.grouping import GroupingSettings
    from lego_sorter.report.photos import SortedPhoto
    from lego_sorter.vision.image_file import Picture

MM_PER_PIXEL = (1e-4, 100.0)  # from a microscope to a camera on a hall's ceiling


def photo(
    images: Annotated[list[Path], typer.Argument(help="Photographs of objects on a table.")],
    bins: Annotated[int, typer.Option(help="The most groups to make.")],
    by: Annotated[str, typer.Option(help="colour, size or both.")] = "both",
    mm_per_pixel: Annotated[
        float | None, typer.Option(help="The photographs' scale, to give sizes in millimetres.")
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(help="Folder for the page and pictures; by default a new one in runs/."),
    ] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print a line of JSON per image; draw only with --out.")
    ] = False,
) -> None:
    """Find the objects in photographs, and say which goes in which bin."""
    from lego_sorter.cell.files import validated
    from lego_sorter.cell.grouping import GroupingSettings
    from lego_sorter.report.photos import Album
    from lego_sorter.vision.image_file import read_picture

    if bins < 1:
        raise BadInput(f"--bins: {bins} should be 1 or more")
    if mm_per_pixel is not None and not MM_PER_PIXEL[0] <= mm_per_pixel <= MM_PER_PIXEL[1]:
        low, high = MM_PER_PIXEL
        raise BadInput(f"--mm-per-pixel: {mm_per_pixel:g} should be {low:g} to {high:g}")
    settings = validated(GroupingSettings, {"by": by}, "photo")
    album, refused = Album(out), False
    for file in images:
        try:
            picture = read_picture(file)
            result = _sort(file, picture, settings, bins, mm_per_pixel)
        except BadInput as error:
            print(f"lego-sorter: {error}", file=sys.stderr)
            refused = True
            continue
        annotated = album.add(result, picture) if out or not as_json else None
        if as_json:
            print(json.dumps(result.record(annotated)), flush=True)
        else:
            _show(result, annotated)
    if (page := album.write_page()) and not as_json:
        say(f"Page: {typer.format_filename(page)}")
    if refused:
        raise typer.Exit(2)


def _sort(
    file: Path,
    picture: "Picture",
    settings: "GroupingSettings",
    bins: int,
    mm_per_pixel: float | None,
) -> "SortedPhoto":
    from lego_sorter.cell.cell import MAX_OBJECTS
    from lego_sorter.report.photos import SortedPhoto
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
    grouping = partition(objects, settings, bins)
    return SortedPhoto(file, objects, "m" if mm_per_pixel else "px", settings, grouping)


def _show(result: "SortedPhoto", annotated: Path | None) -> None:
    from lego_sorter.sorting.descriptions import counted
    from lego_sorter.sorting.explanation import explanation
    from lego_sorter.vision.annotate import bin_colour

    found = counted(len(result.objects), "object") if result.objects else "no objects found"
    say(Text.assemble((result.name, "bold"), f": {found}"))
    for index, words in enumerate(result.groups):
        style = "black on rgb({},{},{})".format(*bin_colour(index))
        say(Text.assemble("  ", (f"bin {index}", style), f"  {words}"))
    if result.grouping.decided_by:
        say(f"  Decided by {explanation(result.grouping.decided_by, result.weights)}.")
    for warning in result.warnings:
        say(Text(f"  {warning}", "bold"))
    if annotated:
        say(f"  Picture: {typer.format_filename(annotated)}")

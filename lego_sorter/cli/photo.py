"""`lego-sorter photo`: find and group the objects in photographs."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.text import Text

from lego_sorter.cell.errors import BadInput
from lego_sorter.cli.display import say

if TYPE_CHECKING:
    from lego_sorter.report.photo_sets import MeasuredPhoto
    from lego_sorter.report.photos import SortedPhoto

MM_PER_PIXEL = (1e-4, 100.0)  # from a microscope to a camera on a hall's ceiling


def photo(
    images: Annotated[
        list[Path], typer.Argument(help="Photographs of objects on a table, or folders of them.")
    ],
    bins: Annotated[int, typer.Option(help="The most groups to make.")],
    by: Annotated[str, typer.Option(help="colour, size, both or kind.")] = "both",
    together: Annotated[
        bool, typer.Option("--together", help="Group the objects of all the images as one set.")
    ] = False,
    empty: Annotated[
        Path | None,
        typer.Option(metavar="IMAGE", help="The bare table, from the same place as the others."),
    ] = None,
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
    from lego_sorter.report.photo_sets import measure_set, sort_together
    from lego_sorter.report.photos import Album
    from lego_sorter.vision.image_file import pictures_in, read_picture

    if bins < 1:
        raise BadInput(f"--bins: {bins} should be 1 or more")
    if mm_per_pixel is not None and not MM_PER_PIXEL[0] <= mm_per_pixel <= MM_PER_PIXEL[1]:
        low, high = MM_PER_PIXEL
        raise BadInput(f"--mm-per-pixel: {mm_per_pixel:g} should be {low:g} to {high:g}")
    settings = validated(GroupingSettings, {"by": by}, "photo")
    files = [file for file in pictures_in(images) if not empty or file.resolve() != empty.resolve()]
    album, refusals = Album(out, together), []

    def accepted() -> Iterator["MeasuredPhoto"]:
        for each in measure_set(files or images, settings, together, empty, mm_per_pixel):
            if isinstance(each, BadInput):
                print(f"lego-sorter: {each}", file=sys.stderr)
                refusals.append(each)
            else:
                yield each

    for photos in [list(accepted())] if together else ([each] for each in accepted()):
        results = sort_together(photos, settings, bins)
        for measured, result in zip(photos, results, strict=True):
            annotated = None
            if out or not as_json:
                annotated = album.add(result, measured.picture or read_picture(result.file))
            if as_json:
                print(json.dumps(result.record(annotated)), flush=True)
            else:
                _show(result, annotated, together)
        if together and results and not as_json:
            say(Text("All together:", "bold"))
            _show_groups(results[0])
    if (page := album.write_page()) and not as_json:
        say(f"Page: {typer.format_filename(page)}")
    if refusals:
        raise typer.Exit(2)


def _show(result: "SortedPhoto", annotated: Path | None, together: bool) -> None:
    from lego_sorter.sorting.descriptions import counted

    found = counted(len(result.objects), "object") if result.objects else "no objects found"
    if together and result.objects:
        found += ", for " + ", ".join(f"bin {index}" for index in sorted(set(result.bins)))
    say(Text.assemble((result.name, "bold"), f": {found}"))
    if not together:
        _show_groups(result)
    if result.cut_warning:
        say(Text(f"  {result.cut_warning}", "bold"))
    if annotated and not together:
        say(f"  Picture: {typer.format_filename(annotated)}")


def _show_groups(result: "SortedPhoto") -> None:
    from lego_sorter.sorting.explanation import DOUBTFUL, explanation
    from lego_sorter.vision.annotate import bin_colour

    for index, words in enumerate(result.groups):
        style = "black on rgb({},{},{})".format(*bin_colour(index))
        say(Text.assemble("  ", (f"bin {index}", style), f"  {words}"))
    if result.grouping.decided_by:
        say(f"  Decided by {explanation(result.grouping.decided_by, result.weights)}.")
    if result.grouping.doubtful:
        say(Text(f"  {DOUBTFUL}", "bold"))

"""report.html: one self-contained page, for a sort or for photographs."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from lego_sorter.cell.geometry import Array
from lego_sorter.cell.grouping import GroupingSettings
from lego_sorter.cell.layout import bin_label
from lego_sorter.report.feature_plot import feature_strips
from lego_sorter.report.pictures import PICTURE_PIXELS, THUMBNAIL_PIXELS, jpeg, squares_around
from lego_sorter.sorting.explanation import Decider, explanation
from lego_sorter.vision.annotate import bin_colour
from lego_sorter.vision.detection import Detection


@dataclass(frozen=True)
class Shown:
    label: str
    measured: Detection
    picture: str  # a data URI
    bin: int | None
    reason: str | None = None  # why it is not in its bin


@dataclass(frozen=True)
class Section:
    """One table and what became of it."""

    title: str
    picture: str
    objects: Sequence[Shown]
    groups: dict[int, str]
    weights: dict[str, float]
    settings: GroupingSettings
    warnings: Sequence[str] = ()
    events: Sequence[dict[str, Any]] = field(default_factory=list)
    decided_by: Decider = ""
    bin_names: Sequence[str] = ()


def render_page(title: str, status: str, summary: str, sections: Sequence[Section]) -> str:
    environment = Environment(
        loader=PackageLoader("lego_sorter.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        bin_colour=_css_colour,
        strips=_strips,
        spans=_spans,
        bin_label=bin_label,
        explanation=explanation,
    )
    template = environment.get_template("page.html.j2")
    return template.render(title=title, status=status, summary=summary, sections=sections)


def data_uri(image: Array, longest: int = PICTURE_PIXELS) -> str:
    return "data:image/jpeg;base64," + base64.b64encode(jpeg(image, longest)).decode()


def thumbnails(image: Array, outlines: Sequence[Array]) -> list[str]:
    return [data_uri(square, THUMBNAIL_PIXELS) for square in squares_around(image, outlines)]


def _css_colour(index: int | None) -> str:
    return "#999" if index is None else "#" + bytes(bin_colour(index)).hex()


def _strips(section: Section) -> list[Any]:
    grouped = [each for each in section.objects if each.bin is not None]
    measured = [each.measured for each in grouped]
    strips = feature_strips(measured, section.settings, section.weights, len(section.groups))
    return [(strip, list(zip(grouped, strip.places, strict=True))) for strip in strips]


def _spans(section: Section) -> list[dict[str, Any]]:
    """A row of the timeline for each event; a pick and its end make one bar."""
    rows: list[dict[str, Any]] = []
    begun: dict[int, dict[str, Any]] = {}
    bins = {each.label: each.bin for each in section.objects}
    total = max((event["seconds"] for event in section.events), default=0) or 1
    for event in section.events:
        share = 100 * event["seconds"] / total
        ends_pick = event["kind"] in ("placed", "missed", "dropped") and event["object"] in begun
        row = begun.pop(event["object"]) if ends_pick else {"at": event["seconds"], "start": share}
        row |= {"end": share, "text": event["text"], "kind": event["kind"]}
        row["bin"] = bins.get(f"#{event['object']}") if event["kind"] == "placed" else None
        if event["kind"] == "pick":
            begun[event["object"]] = row
        if not ends_pick:
            rows.append(row)
    return rows

"""report.html: one self-contained page, for a sort or for photographs."""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import cv2
import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from PIL import Image

from lego_sorter.cell.geometry import Array
from lego_sorter.cell.grouping import GroupingSettings
from lego_sorter.report.feature_plot import feature_strips
from lego_sorter.vision.annotate import bin_colour
from lego_sorter.vision.detection import Detection

THUMBNAIL_PIXELS = 96
PICTURE_PIXELS = 1400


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


def render_page(title: str, status: str, summary: str, sections: Sequence[Section]) -> str:
    environment = Environment(
        loader=PackageLoader("lego_sorter.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(bin_colour=_css_colour, strips=_strips, spans=_spans)
    template = environment.get_template("page.html.j2")
    return template.render(title=title, status=status, summary=summary, sections=sections)


def data_uri(image: Array, longest: int = PICTURE_PIXELS) -> str:
    picture, encoded = Image.fromarray(image), io.BytesIO()
    picture.thumbnail((longest, longest))
    picture.save(encoded, "JPEG", quality=85)
    return "data:image/jpeg;base64," + base64.b64encode(encoded.getvalue()).decode()


def thumbnails(image: Array, outlines: Sequence[Array]) -> list[str]:
    """Squares around objects, at one scale for all but the largest, so that sizes compare."""
    sides = [float(np.ptp(outline, axis=0).max()) for outline in outlines]
    usual = np.percentile(sides, 90) if sides else 0
    squares = []
    for outline, side in zip(outlines, sides, strict=True):
        size = int(1.2 * max(side, usual)) + 4
        centre = (outline.min(axis=0) + outline.max(axis=0)) / 2
        square = cv2.getRectSubPix(image, (size, size), tuple(map(float, centre)))
        squares.append(data_uri(square, THUMBNAIL_PIXELS))
    return squares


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

"""The page of a sort, made from its folder alone."""

import numpy as np

from lego_sorter.cell.grouping import GroupingSettings
from lego_sorter.report.folders import write_whole
from lego_sorter.report.page import Section, Shown, data_uri, render_page, thumbnails
from lego_sorter.report.record import measured_from
from lego_sorter.report.stored_run import StoredRun
from lego_sorter.sorting.explanation import DOUBTFUL


def write_run_page(run: StoredRun) -> None:
    report, pictures = run.report, _pictures(run)
    sorted_ = report["outcome"] != "looked"
    objects = [
        Shown(
            f"#{each['id']}",
            measured_from(each),
            pictures.get(each["id"], ""),
            each["bin"],
            _reason(each) if sorted_ or each["bin"] is None else None,
        )
        for each in report["objects"]
    ]
    warnings = [DOUBTFUL] if report["doubtful"] else []
    warnings += report["notes"]
    if report["outliers"]:
        warnings.append("Outliers: " + ", ".join(f"#{id}" for id in report["outliers"]))
    first = next(
        (name for name in ("annotated.png", "frames/000.png") if (run.folder / name).exists()), ""
    )
    section = Section(
        "",
        data_uri(run.image(first)) if first else "",
        objects,
        {group["bin"]: group["description"] for group in report["groups"]},
        report["weights"],
        GroupingSettings(**report["settings"] or {}),
        warnings,
        report["events"],
        report["decided_by"],
        report["bin_names"],
    )
    title = f"Sort {run.folder.name} of {run.folder.parent.name}"
    summary = f"{report['message']}. {report['seconds']:.1f} s on the cell's clock."
    write_whole(
        run.folder / "report.html", render_page(title, report["outcome"], summary, [section])
    )


def _reason(each: dict[str, object]) -> str | None:
    if each["state"] == "placed":
        return None
    return str(each["reason"] or f"it was last known as {each['state']}")


def _pictures(run: StoredRun) -> dict[int, str]:
    """Each object as it was first seen."""
    pictures: dict[int, str] = {}
    for step in run.steps:
        new = [each for each in step.get("objects", []) if each["id"] not in pictures]
        if new:
            outlines = [np.array(each["outline"]) for each in new]
            ids = [each["id"] for each in new]
            pictures.update(zip(ids, thumbnails(run.image(step["frame"]), outlines), strict=True))
    return pictures

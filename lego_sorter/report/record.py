"""report.json, format 1. docs/files.md describes it."""

from typing import Any

from lego_sorter.state.records import AppearanceRecord
from lego_sorter.state.track import Track
from lego_sorter.task.run import Run
from lego_sorter.vision.detection import Detection

FORMAT = 1
ADDED_KEYS: dict[str, Any] = {"bin_names": [], "decided_by": ""}  # a run of 0.1.0 has none


def report_of(run: Run) -> dict[str, Any]:
    """The content of report.json. Here a run's typed values become words."""
    grouping = run.grouping
    return {
        "format": FORMAT,
        "outcome": run.outcome,
        "message": str(run.ending),
        "seconds": round(run.seconds, 2),
        "objects": [_object(each) for each in run.objects],
        "groups": [{"bin": b, "description": text} for b, text in grouping.groups.items()]
        if grouping
        else [],
        "bin_names": run.bin_names,
        "decided_by": grouping.decided_by if grouping else "",
        "weights": {k: round(w, 4) for k, w in grouping.weights.items()} if grouping else {},
        "doubtful": bool(grouping and grouping.doubtful),
        "outliers": list(grouping.outliers) if grouping else [],
        "notes": list(grouping.notes) if grouping else [],
        "settings": grouping.settings.model_dump() if grouping else None,
        "spent": {activity: round(seconds, 2) for activity, seconds in run.spent.items()},
        "events": [
            {"seconds": round(e.seconds, 2), "kind": e.kind, "object": e.object, "text": e.text}
            for e in run.events
        ],
    }


def features_of(measured: Detection) -> dict[str, Any]:
    """What grouping needs of a detection, as JSON values. Lengths are metres."""
    return {
        "rgb": [int(level) for level in measured.rgb],
        "table_rgb": [int(level) for level in measured.table_rgb],
        "length": float(measured.length),
        "width": float(measured.width),
        "height": float(measured.height),
        "height_assumed": bool(measured.height_assumed),
    }


def picture_of(measured: Detection) -> dict[str, Any]:
    """What grouping by kind needs of a detection besides, as JSON values."""
    seen = measured.appearance
    return {"appearance": AppearanceRecord.of(seen).model_dump(mode="json")} if seen else {}


def measured_from(record: dict[str, Any]) -> Detection:
    rgb, table_rgb = tuple(record["rgb"]), tuple(record["table_rgb"])
    height = record.get("height", 0.0)  # a run of release 0.1.0 has none
    sides, assumed = (record["length"], record["width"]), record.get("height_assumed", False)
    seen = AppearanceRecord(**record["appearance"]).restored() if "appearance" in record else None
    return Detection(rgb, table_rgb, *sides, height=height, height_assumed=assumed, appearance=seen)


def _object(each: Track) -> dict[str, Any]:
    measured = each.measured
    return {
        "id": each.id,
        **features_of(measured),
        "length": round(float(measured.length), 5),
        "width": round(float(measured.width), 5),
        "height": round(float(measured.height), 5),
        "obstacle": bool(measured.obstacle),
        "position": [round(float(metres), 4) for metres in measured.position],
        "yaw": round(float(measured.yaw), 3),
        "bin": each.bin,
        "state": each.state,
        "reason": str(each.reason) if each.reason else None,
    }

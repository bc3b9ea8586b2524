"""Read a run's folder back, even that of a run that was killed."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from lego_sorter.cell.errors import BadInput
from lego_sorter.cell.geometry import Array
from lego_sorter.report.folders import numbered_folders
from lego_sorter.report.record import ADDED_KEYS, FORMAT, report_of
from lego_sorter.task.run import Goal, Run


@dataclass(frozen=True)
class StoredRun:
    folder: Path
    report: dict[str, Any]
    steps: list[dict[str, Any]]

    def image(self, name: str, mode: str = "RGB", size: tuple[int, int] | None = None) -> Array:
        """A stored image in one of Pillow's modes. `size` is the width and height it must have."""
        try:
            with Image.open(self.folder / name) as picture:
                if size and picture.size != size:
                    raise BadInput(f"{self.folder / name}: is not of its frame's size")
                return np.array(picture.convert(mode))
        except OSError as error:
            raise BadInput(f"{self.folder / name}: cannot be read ({error})") from None


def open_run(path: Path) -> StoredRun:
    """`path` is a sort's folder, its report.json, or a folder of sorts, for the last of them."""
    folder = path.parent if path.is_file() else [path, *numbered_folders(path)][-1]
    file = folder / "report.json"
    try:
        report = json.loads(file.read_bytes())
        if not isinstance(report, dict) or report.get("format") != FORMAT:
            raise BadInput(f"{file}: is not a report of format {FORMAT}, the one that this reads")
        report = ADDED_KEYS | report
        if missing := report_of(Run(Goal())).keys() - report.keys():
            raise BadInput(f"{file}: is damaged (it lacks {', '.join(sorted(missing))})")
        file = folder / "steps.jsonl"
        # A killed run may end in half a line, which has no line end.
        lines = file.read_bytes().split(b"\n")[:-1] if file.exists() else []
        return StoredRun(folder, report, [json.loads(line) for line in lines if line.strip()])
    except OSError as error:
        raise BadInput(f"{file}: {error.strerror}; give the folder of a run") from None
    except (json.JSONDecodeError, UnicodeDecodeError) as error:
        raise BadInput(f"{file}: is damaged ({error})") from None

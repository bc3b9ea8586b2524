"""Where a planner keeps its ledger, unless it is told."""

import re
from hashlib import sha256
from pathlib import Path

from lego_sorter.cell.cell import Cell
from lego_sorter.ros.names import home


def default_state_folder(cell: Cell, cell_file: Path, namespace: str) -> Path:
    """A real cell is known by its namespace and its arm, whichever copy of its file is read.

    Each simulation begins with empty bins and writes a cell file of its own, so that names it.
    """
    identity = f"{namespace} {cell_file.resolve() if cell.is_simulated else cell.arm.action}"
    words = ["simulated" if cell.is_simulated else "real", *re.findall(r"\w+", namespace)]
    digest = sha256(identity.encode(errors="replace")).hexdigest()[:8]
    return home() / f"{'-'.join(words)[:100]}-{digest}"

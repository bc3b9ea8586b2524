"""Keep a ledger's values in its file, by writing what has changed since the last write."""

import json
from typing import Any

from pydantic import ValidationError

from lego_sorter.state.ledger_file import START_AFRESH, LedgerFile
from lego_sorter.state.records import CellRecord, Facts, ObjectRecord
from lego_sorter.state.track import Track


class LedgerStore:
    """After a write that failed, the next one catches up."""

    def __init__(self, file: LedgerFile) -> None:
        self._file = file
        self._facts: dict[str, str] = {}
        self._objects: dict[int, Any] = {}  # what each row was written from

    def load(self, cell: CellRecord) -> tuple[Facts | None, list[Track]]:
        """Raises BadInput if the file is damaged, or holds what belongs to another cell."""
        texts, rows = self._file.read()
        if not (texts or rows):
            return None, []
        try:
            facts = Facts.model_validate({key: json.loads(text) for key, text in texts.items()})
            tracks = [ObjectRecord.model_validate_json(row).restored() for row in rows]
        except (ValidationError, ValueError, TypeError):
            raise self._file.damaged() from None
        if not _is_consistent(facts, tracks):
            raise self._file.damaged()
        if facts.cell.simulated != cell.simulated:
            whose = "a simulated" if facts.cell.simulated else "a real"
            raise self._file.refusal(f"is of {whose} cell", "give this one another `state`")
        self._facts, self._objects = texts, dict.fromkeys(each.id for each in tracks)
        if facts.cell.bins == cell.bins:
            return facts, tracks
        binned = any(each.state == "placed" for each in tracks)
        if (
            binned
            or facts.jaws
            or facts.assignments
            or (facts.grouping and facts.grouping.revision)
        ):
            remedy = f"put them back in the cell file, or {START_AFRESH}"
            raise self._file.refusal("was made for other bins", remedy)
        return None, []  # it remembers nothing that a look would not show

    def save(self, facts: Facts, tracks: list[Track]) -> None:
        texts = {key: json.dumps(value) for key, value in facts.model_dump(mode="json").items()}
        versions = {each.id: _version(each) for each in tracks}
        changed = [each for each in tracks if versions[each.id] != self._objects.get(each.id)]
        if changed or texts != self._facts or versions.keys() != self._objects.keys():
            self._file.write(
                {key: text for key, text in texts.items() if text != self._facts.get(key)},
                {each.id: ObjectRecord.of(each).model_dump_json() for each in changed},
                self._objects.keys() - versions.keys(),
            )
        self._facts, self._objects = texts, versions


def _version(each: Track) -> tuple[Any, ...]:
    spot = None if each.released_over is None else each.released_over.tobytes()
    return each.state, each.bin, each.measured, spot


def _is_consistent(facts: Facts, tracks: list[Track]) -> bool:
    bins = [each.bin for each in tracks] + [each.bin for each in facts.assignments]
    return (
        all(index is None or index < len(facts.cell.bins) for index in bins)
        and all(each.id < facts.next_id for each in tracks)
        and all(each.bin is not None for each in tracks if each.state == "placed")
        and (facts.jaws is None or any(each.id == facts.jaws.object for each in tracks))
    )

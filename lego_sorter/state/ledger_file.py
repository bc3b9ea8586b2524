"""The ledger's SQLite file: made whole or not at all, one planner's, and never written over."""

import fcntl
import os
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple

from lego_sorter.cell.errors import BadInput, Fault
from lego_sorter.sorting.descriptions import counted

FORMAT = 1
APPLICATION = 0x4C45474F  # "LEGO", in the header's application_id
NAME = "ledger.sqlite3"
SCHEMA = f"""
    PRAGMA application_id = {APPLICATION};
    PRAGMA user_version = {FORMAT};
    CREATE TABLE facts (key TEXT PRIMARY KEY, json TEXT NOT NULL);
    CREATE TABLE objects (id INTEGER PRIMARY KEY, json TEXT NOT NULL, picture BLOB);
    CREATE TABLE runs (id INTEGER PRIMARY KEY, began REAL, outcome TEXT, message TEXT, folder TEXT);
"""
START_AFRESH = "empty the bins and move the file away"
BUSY_TIME = 1.0  # seconds to wait for a program that is reading the file


@dataclass(eq=False)
class LedgerNotWritten(Fault):
    file: Path
    cause: str
    placed: int | None = None  # by the sort that this ended

    def __str__(self) -> str:
        so_far = "" if self.placed is None else f"{counted(self.placed, 'object')} placed; "
        return f"{so_far}cannot write {self.file}: {self.cause}; make room there, and go on"


class PastRun(NamedTuple):
    id: int
    began: float  # seconds since 1970
    outcome: str  # empty if it has not ended, or its planner was killed
    message: str
    folder: str


class LedgerFile:
    """Any thread may use it. It holds its folder's lock until it is closed, or its process ends."""

    def __init__(self, folder: Path) -> None:
        """Raises BadInput, with the remedy, and leaves the file as it is."""
        self.path, self._lock = folder.absolute() / NAME, Lock()
        try:
            folder.mkdir(parents=True, exist_ok=True)
            self._folder = os.open(folder, os.O_RDONLY)
        except OSError as error:
            raise self.refusal(
                f"cannot be kept there ({error.strerror})", "change `state`"
            ) from None
        try:
            self._open()
        except BadInput:
            self.close()
            raise

    def _open(self) -> None:
        in_use = "stop that one, or give this one another `state`"
        try:
            fcntl.flock(self._folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            raise self.refusal("is in use by another planner", in_use) from None
        try:
            if not self.path.exists():
                self._create()
            self._db = sqlite3.connect(self.path, timeout=BUSY_TIME, check_same_thread=False)
            application, version, health = (
                self._db.execute(f"PRAGMA {name}").fetchone()[0]
                for name in ("application_id", "user_version", "quick_check")
            )
        except (OSError, sqlite3.OperationalError) as error:
            raise self.refusal(
                f"cannot be opened ({error})", "mend that, or change `state`"
            ) from None
        except sqlite3.DatabaseError:
            raise self.damaged() from None
        if version > FORMAT:
            remedy = f"upgrade lego_sorter, or {START_AFRESH}"
            raise self.refusal(f"is of format {version}, from a later release", remedy)
        if (application, version, health) != (APPLICATION, FORMAT, "ok"):
            raise self.damaged()

    def _create(self) -> None:
        """Under another name at first, so that an empty file is always a damaged one."""
        draft = self.path.with_name(f".{NAME}.new")
        draft.unlink(missing_ok=True)
        with closing(sqlite3.connect(draft)) as db:
            db.executescript(f"PRAGMA journal_mode = OFF; {SCHEMA}")
        draft.rename(self.path)

    def close(self) -> None:
        if hasattr(self, "_db"):
            self._db.close()
        os.close(self._folder)

    def refusal(self, problem: str, remedy: str) -> BadInput:
        return BadInput(f"the ledger {self.path} {problem}; {remedy}")

    def damaged(self) -> BadInput:
        return self.refusal("is damaged", f"restore a copy, or {START_AFRESH}")

    def read(self) -> tuple[dict[str, str], list[str]]:
        """The JSON texts of the facts, by key, and of the objects."""
        try:
            objects = self._rows("SELECT json FROM objects ORDER BY id")
            self.runs(1)
            return dict(self._rows("SELECT key, json FROM facts")), [text for (text,) in objects]
        except sqlite3.Error:
            raise self.damaged() from None

    def write(
        self, facts: Mapping[str, str], objects: Mapping[int, str], removed: Iterable[int]
    ) -> None:
        """All of it is on the disk when this returns, or none of it."""
        with self._writing() as db:
            db.executemany("REPLACE INTO facts VALUES (?, ?)", facts.items())
            db.executemany("DELETE FROM objects WHERE id = ?", [(id,) for id in removed])
            db.executemany(
                "INSERT INTO objects VALUES (?, ?, NULL) "
                "ON CONFLICT (id) DO UPDATE SET json = excluded.json",
                objects.items(),
            )

    def keep_pictures(self, jpegs: Mapping[int, bytes]) -> None:
        with self._writing() as db:
            rows = [(jpeg, id) for id, jpeg in jpegs.items()]
            db.executemany("UPDATE objects SET picture = ? WHERE id = ?", rows)

    def picture(self, id: int) -> bytes:
        """An object's JPEG; empty if there is none."""
        rows = self._rows("SELECT picture FROM objects WHERE id = ?", id)
        return (rows[0][0] if rows else None) or b""

    def begin_run(self, began: float, folder: str) -> int:
        with self._writing() as db:
            row = db.execute("INSERT INTO runs VALUES (NULL, ?, '', '', ?)", (began, folder))
        return row.lastrowid or 0

    def end_run(self, id: int, outcome: str, message: str) -> None:
        with self._writing() as db:
            db.execute(
                "UPDATE runs SET outcome = ?, message = ? WHERE id = ?", (outcome, message, id)
            )

    def runs(self, count: int) -> list[PastRun]:
        """The latest first."""
        rows = self._rows("SELECT * FROM runs ORDER BY id DESC LIMIT ?", count)
        return [PastRun(*row) for row in rows]

    def _rows(self, query: str, *values: Any) -> list[Any]:
        with self._lock:
            return self._db.execute(query, values).fetchall()

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._lock, self._db:
                yield self._db
        except sqlite3.Error as error:
            raise LedgerNotWritten(self.path, str(error)) from None

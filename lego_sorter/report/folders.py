"""Make room for results without ever overwriting earlier ones."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from itertools import count
from pathlib import Path

from lego_sorter.cell.errors import BadInput, Fault


class WriteFailed(Fault):
    """A file of the run could not be written. `so_far` says what the sort had done."""

    def __init__(self, file: Path, cause: str, so_far: str = "") -> None:
        self.file, self.cause = file, cause
        problem = f"cannot write {file}: {cause}; make room there, or choose another `out`"
        super().__init__(f"{so_far}; {problem}" if so_far else problem)


def make_folder(path: Path) -> Path:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise BadInput(f"cannot make the folder {path}: {error.strerror}") from None
    return path


def new_folder(kind: str) -> Path:
    """A folder in runs/ that did not exist, such as runs/sim-20270131-094500."""
    name = f"{kind}-{datetime.now():%Y%m%d-%H%M%S}"
    return _first_new(Path("runs"), _numbered(name))


def numbered_folders(out: Path) -> list[Path]:
    found = [path for path in out.glob("[0-9][0-9][0-9]*") if path.name.isdecimal()]
    return sorted((path for path in found if path.is_dir()), key=lambda path: int(path.name))


def next_numbered(out: Path) -> Path:
    last = max((int(path.name) for path in numbered_folders(out)), default=0)
    return _first_new(out, (f"{n:03}" for n in count(last + 1)))


def unused(path: Path) -> Path:
    """`path`, or the first of name-2, name-3 and so on that does not exist."""
    names = (path.with_stem(stem) for stem in _numbered(path.stem))
    return next(name for name in names if not name.exists())


def write_whole(path: Path, content: str | bytes) -> None:
    """A reader, or a process killed meanwhile, finds the old content or the new, never a part."""
    draft = path.with_name(f".{path.name}.new")
    try:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
        draft.replace(path)
    except OSError:
        with suppress(OSError):
            draft.unlink()
        raise


def _numbered(name: str) -> Iterator[str]:
    yield name
    yield from (f"{name}-{n}" for n in count(2))


def _first_new(parent: Path, names: Iterator[str]) -> Path:
    make_folder(parent)
    while True:
        path = parent / next(names)
        try:
            path.mkdir()
            return path
        except FileExistsError:
            continue
        except OSError as error:
            raise BadInput(f"cannot write in {parent}: {error.strerror}") from None

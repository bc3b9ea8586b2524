"""Find the files that come with the package."""

from collections.abc import Iterator
from pathlib import Path


def shipped(relative: str) -> Path:
    """A file or folder that comes with the package, in a checkout or under an install prefix."""
    return next(root / relative for root in _package_roots() if (root / "package.xml").is_file())


def _package_roots() -> Iterator[Path]:
    for parent in Path(__file__).resolve().parents:
        yield parent
        yield parent / "share" / "lego_sorter"

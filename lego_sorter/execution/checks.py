"""The result of one check that comes before any motion."""

from collections.abc import Callable
from dataclasses import dataclass

from lego_sorter.cell.errors import Fault


@dataclass(frozen=True)
class Check:
    name: str
    passed: bool
    detail: str  # what was found and, if it failed, the remedy


def checked(name: str, test: Callable[[], str]) -> Check:
    """Run a test that returns what it found, or raises Fault with the remedy."""
    try:
        return Check(name, True, test())
    except Fault as fault:
        return Check(name, False, str(fault))

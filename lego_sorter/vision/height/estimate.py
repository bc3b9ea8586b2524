"""How tall one thing on the table is."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Height:
    """A measured height above the table, in metres."""

    value: float
    """Of the top face, less studs."""
    upper: float
    """What no part passes, studs and the measurement's own uncertainty included."""

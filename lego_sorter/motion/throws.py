"""The quickest way between two columns: each joint keeps the speed with which it left the first.

The tool flies an arc as if it were thrown. Nothing here keeps that arc clear of anything.
"""

from dataclasses import dataclass

import numpy as np
from scipy.integrate import cumulative_trapezoid

from lego_sorter.cell.geometry import Array
from lego_sorter.cell.iiwa import MAX_ACCELERATION
from lego_sorter.motion.blending import CORNER_STEP, Column

HALVINGS = 12  # of the range in which a joint's cruising speed is sought
# The least share of its acceleration that a joint with time to spare uses.
GENTLEST = 0.5


@dataclass(frozen=True, eq=False)
class Launch:
    """A rise from rest at full acceleration; played backwards, a landing. Joints are (..., 7)."""

    foot: Array
    top: Array

    @property
    def seconds(self) -> Array:
        return np.sqrt(2 * np.abs(self.top - self.foot) / MAX_ACCELERATION).max(axis=-1)

    @property
    def velocity(self) -> Array:
        """At the top."""
        return 2 * (self.top - self.foot) / self.seconds[..., None].clip(1e-9)


def flight_times(up: Launch, down: Launch, max_velocity: Array) -> Array:
    """The least seconds that each joint needs, from one top to the other."""
    first, last, way = up.velocity, -down.velocity, down.top - up.top
    sign = np.where(2 * MAX_ACCELERATION * way > (first + last) * np.abs(last - first), 1, -1)
    squared = (sign * MAX_ACCELERATION * way + (first**2 + last**2) / 2).clip(0)
    peak = np.minimum(np.sqrt(squared), max_velocity).clip(1e-9)
    return (2 * peak - sign * (first + last) + (squared - peak**2) / peak) / MAX_ACCELERATION


def throw(up: Column, down: Column, max_velocity: Array) -> Array:
    """Corners for a `Path` from the foot of one column to the foot of another."""
    rise, fall = _rise(up), _rise(down)
    flight = _flight(Launch(rise[0], rise[-1]), Launch(fall[0], fall[-1]), max_velocity)
    return np.vstack([rise[:-1], flight, fall[-2::-1]])


def _rise(column: Column) -> Array:
    """Corners up to where the tool may leave the column."""
    share = min(column.clear / max(column.rises[-1], 1e-9), 1)
    seconds = Launch(*column.at(np.array([0, share]))).seconds
    return column.at(share * np.linspace(0, 1, 2 + int(seconds / CORNER_STEP)) ** 2)


def _flight(up: Launch, down: Launch, max_velocity: Array) -> Array:
    """Every joint changes to a cruising speed, and from that, so that all arrive together."""
    needed = flight_times(up, down, max_velocity)
    seconds = max(needed.max(), CORNER_STEP)
    times = np.linspace(0, seconds, 4 + int(seconds / CORNER_STEP))[:, None]
    first, last, way = up.velocity, -down.velocity, down.top - up.top
    rate = MAX_ACCELERATION * (needed / seconds).clip(GENTLEST)
    since, until = rate * times, rate * (seconds - times)
    most, least = np.minimum(first + since, last + until), np.maximum(first - since, last - until)
    cruise = np.zeros(7)
    for step in 0.5 ** np.arange(1, HALVINGS):
        ways = cumulative_trapezoid(cruise.clip(least, most), times, axis=0, initial=0)
        cruise += step * max_velocity * np.sign(way - ways[-1])
    shares = times / seconds
    return up.top + ways + (way - ways[-1]) * shares**2 * (3 - 2 * shares)

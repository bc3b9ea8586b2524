"""PyBullet's contact points, by name."""

from typing import Any, NamedTuple

import numpy as np
from pybullet_utils.bullet_client import BulletClient

from lego_sorter.cell.geometry import Array

Vector = tuple[float, float, float]


class Contact(NamedTuple):
    """A point where `body` touches `other`, or nearly: metres and newtons, in the base frame."""

    flags: Any
    body: int
    other: int
    link: int
    other_link: int
    position: Vector
    other_position: Vector
    normal: Vector  # the way that `other` pushes `body`
    distance: float  # negative where they overlap
    normal_force: float
    first_friction: float
    first_tangent: Vector
    second_friction: float
    second_tangent: Vector


def contacts_of(bullet: BulletClient, body: int) -> list[Contact]:
    """The contacts of a body in the last step."""
    return list(map(Contact._make, bullet.getContactPoints(bodyA=body)))


def forces_on_body(contacts: list[Contact]) -> Array:
    """Each contact's whole force (n, 3), friction included."""
    sizes = [(c.normal_force, c.first_friction, c.second_friction) for c in contacts]
    directions = [(c.normal, c.first_tangent, c.second_tangent) for c in contacts]
    return np.einsum("nk,nkd->nd", sizes, directions)

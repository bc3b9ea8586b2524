"""Put pieces to sleep once they rest. Bullet waits 2 s, and a pile is most of a step's time."""

from collections.abc import Collection

import pybullet
from pybullet_utils.bullet_client import BulletClient

AT_REST = 0.002, 0.2  # m/s and rad/s
CHECKS = 3  # in a row at rest, before a piece sleeps
REACH = 0.002  # metres from the robot, within which nothing sleeps


class Resting:
    """A piece that sleeps is woken by anything awake that comes near it."""

    def __init__(self, bullet: BulletClient, robot: int, pieces: Collection[int]) -> None:
        """It reads `pieces` as that grows."""
        self._bullet, self._robot, self._pieces = bullet, robot, pieces
        self._still: dict[int, int] = {}  # for how many checks, of those that are awake

    @property
    def awake(self) -> int:
        """How many pieces were, at the last check."""
        return len(self._still)

    def check(self) -> None:
        bullet, handled = self._bullet, None
        velocity_of = bullet.getBaseVelocity
        for body in self._pieces:
            linear, angular = velocity_of(body)
            if not any(linear):
                self._still.pop(body, None)
                continue
            if handled is None:
                touching = bullet.getContactPoints(bodyA=self._robot)
                handled = {contact[2] for contact in touching if contact[8] < REACH}
            moves = max(map(abs, linear)) > AT_REST[0] or max(map(abs, angular)) > AT_REST[1]
            self._still[body] = 0 if moves or body in handled else self._still.get(body, 0) + 1
            if self._still[body] == 0:
                bullet.changeDynamics(body, -1, activationState=pybullet.ACTIVATION_STATE_WAKE_UP)
            elif self._still[body] >= CHECKS:
                bullet.changeDynamics(body, -1, activationState=pybullet.ACTIVATION_STATE_SLEEP)

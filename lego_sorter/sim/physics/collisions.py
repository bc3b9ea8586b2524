"""The collision watch: which contacts belong to the job, and which a real cell must never have."""

from dataclasses import dataclass

import numpy as np
from pybullet_utils.bullet_client import BulletClient

from lego_sorter.cell.errors import Fault
from lego_sorter.sim.physics.contacts import Contact, Vector, contacts_of
from lego_sorter.sim.physics.robot import Robot
from lego_sorter.sim.scenes.scatter import Placed

# Newtons upwards on the fingers: a hundred bricks' weight. They have come down on a piece.
CRUSH_FORCE = 2.0
# A fingertip may meet the table more slowly and more lightly than this: m/s and newtons.
TOUCH_SPEED, TOUCH_FORCE = 0.01, 50.0
TOUCH_ENDED = 0.0001  # metres off the table, so that a trembling touch counts once
# Newtons with which each pad presses on what it holds: a quarter of the weakest grip.
HOLDING_FORCE = 0.25
FACING = 0.7  # the cosine within which a contact's normal is that of a pad's inner face
# Metres: what lies this near a piece when it is gripped may rub it, until they are this far apart.
ADJOINING, PARTED = 0.001, 0.005
# Newtons sideways that pass a push on from piece to piece: a tenth of a small brick's weight.
PASSED_ON = 0.001


class Collision(Fault):
    """The robot, or what it carries or pushes, hit something."""

    def __init__(self, striker: str, victim: str) -> None:
        super().__init__(f"collision: {striker} hit {victim}")


@dataclass
class Touch:
    """One gentle contact of the fingertips with the table."""

    time: float  # when it began, in simulated seconds
    position: Vector  # metres, in the base frame
    force: float  # newtons, at its hardest


class CollisionWatch:
    """Raises Collision, and notes touches. It reads the world's collections as they grow."""

    def __init__(
        self,
        bullet: BulletClient,
        robot: Robot,
        pieces: dict[int, Placed],
        furniture: dict[int, str],
        surfaces: set[int],
    ) -> None:
        """`surfaces` are the furniture that pieces lie on: the table, and what is taped to it."""
        self._bullet, self._robot = bullet, robot
        self._pieces, self._furniture, self._surfaces = pieces, furniture, surfaces
        self.touches: list[Touch] = []
        self.held: set[int] = set()
        self._touching = False
        self._adjoining: set[int] = set()  # what the held pieces lay against
        self._handled: set[int] = set()  # gripped, and not yet clear of the fingers

    def check_robot(self, time: float) -> None:
        """Judge every contact of the robot, and find out what it holds."""
        on_surfaces, on_pieces = [], []
        for contact in contacts_of(self._bullet, self._robot.body):
            by_finger = contact.link in self._robot.fingers
            if by_finger and contact.other in self._surfaces:
                on_surfaces.append(contact)
            elif by_finger and contact.other in self._pieces:
                if contact.normal_force > 0:
                    on_pieces.append(contact)
            elif contact.distance < 0:
                raise Collision(self._robot.part_name(contact.link), self._victim(contact))
        self._check_touch(on_surfaces, time)
        self._check_fingers(on_pieces)

    def check_carried(self) -> None:
        """Judge the held pieces' contacts. A light piece is struck away within a step."""
        for body in self.held:
            allowed = {self._robot.body} | self._surfaces | self.held | self._adjoining
            for contact in contacts_of(self._bullet, body):
                if contact.normal_force > 0 and contact.other not in allowed:
                    raise Collision("the carried piece", self._victim(contact))

    def _check_touch(self, contacts: list[Contact], time: float) -> None:
        if all(contact.distance > TOUCH_ENDED for contact in contacts):
            self._touching = False
        pressed = [contact for contact in contacts if contact.distance < 0]
        if not pressed:
            return
        force = sum(contact.normal_force for contact in contacts)
        if force >= TOUCH_FORCE or max(map(self._impact_speed, pressed)) >= TOUCH_SPEED:
            raise Collision("a finger", self._victim(pressed[0]))
        if not self._touching:
            self._touching = True
            self.touches.append(Touch(time, pressed[0].position, force))
        self.touches[-1].force = max(self.touches[-1].force, force)

    def _impact_speed(self, contact: Contact) -> float:
        """A finger's speed into a surface and along it. Leaving it does not count."""
        velocity, normal = self._robot.link_velocity(contact.link), np.array(contact.normal)
        return float(np.linalg.norm(velocity - max(velocity @ normal, 0) * normal))

    def _check_fingers(self, contacts: list[Contact]) -> None:
        if sum(contact.normal_force * contact.normal[2] for contact in contacts) > CRUSH_FORCE:
            raise Collision("a finger", "an object")
        on_pads = self._on_pads(contacts)
        self._update_held(on_pads)
        self._handled = self.held | self._near(
            {self._robot.body}, self._handled - self.held, PARTED
        )
        pushed = {contact.other for contact in contacts}
        excused = self._handled
        if self._robot.is_closing():
            excused = excused | {contact.other for contact in on_pads}
        if any(self._pieces[body].piece.is_bulky for body in pushed - excused):
            raise Collision("a finger", "a big object")
        self._check_pushed(pushed - self.held)

    def _on_pads(self, contacts: list[Contact]) -> list[Contact]:
        """The contacts on the fingers' inner faces."""
        if not contacts:
            return []
        outwards = self._robot.opening_directions()
        return [c for c in contacts if outwards[c.link] @ c.normal > FACING]

    def _update_held(self, on_pads: list[Contact]) -> None:
        """A hold begins when both pads press, and lasts while either does and the jaws squeeze."""
        pressed = {contact.other for contact in on_pads}
        if not self.held:
            forces = (
                sum(contact.normal_force for contact in on_pads if contact.link == finger)
                for finger in self._robot.fingers
            )
            if min(forces) > HOLDING_FORCE and self._robot.is_closing():
                self.held = pressed
                self._adjoining = self._near(pressed, set(self._pieces), ADJOINING)
                self._robot.tighten(sum(self._bullet.getDynamicsInfo(b, -1)[0] for b in pressed))
        elif pressed and self._robot.is_closing():
            self.held = pressed
            self._adjoining = self._near(pressed, self._adjoining, PARTED)
        else:
            self.held = set()

    def _check_pushed(self, pushed: set[int]) -> None:
        """Follow a push from piece to piece: it must not end at a big object."""
        waiting, reached = list(pushed), pushed | self.held
        while waiting:
            for contact in contacts_of(self._bullet, waiting.pop()):
                sideways = contact.normal_force * np.hypot(*contact.normal[:2])
                if contact.other not in self._pieces or contact.other in reached:
                    continue
                if self._pieces[contact.other].piece.is_bulky:
                    if sideways > HOLDING_FORCE:
                        raise Collision("a pushed piece", "a big object")
                elif sideways > PASSED_ON:
                    waiting.append(contact.other)
                    reached.add(contact.other)

    def _near(self, bodies: set[int], others: set[int], distance: float) -> set[int]:
        """Those of `others` within `distance` metres of one of `bodies`."""
        closest = self._bullet.getClosestPoints
        return {o for o in others if any(b == o or closest(b, o, distance) for b in bodies)}

    def _victim(self, contact: Contact) -> str:
        if contact.other == self._robot.body:
            return self._robot.part_name(contact.other_link)
        return self._furniture.get(contact.other, "an object")

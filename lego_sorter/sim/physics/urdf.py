"""The robot of a cell file as URDF: PyBullet's iiwa with the cell's lengths, tool and camera."""

from pathlib import Path
from xml.etree import ElementTree as xml

import numpy as np
import pybullet_data
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from lego_sorter.cell.cell import Cell
from lego_sorter.cell.geometry import Array, transform

IIWA_14 = Path(pybullet_data.getDataPath()) / "kuka_iiwa" / "model.urdf"
LINK_7 = "lbr_iiwa_link_7"
WRIST_TO_LINK_7 = 0.081  # metres, in that model
# Fingers much heavier than a brick make the solver shoot it out of the jaws.
FINGER_MASS = 0.01
FITTING_MASS = 0.3
CARRIAGE_TRAVEL = 0.1  # metres each way: as far as a stroke may rise
DARK, LIGHT = "0.2 0.2 0.22 1", "0.4 0.4 0.43 1"


def robot_urdf(cell: Cell) -> str:
    """Links 0 to 6 are the arm's, then come the flange's boxes, the carriage and the two fingers.

    The fingers slide apart on the carriage, and it slides towards the flange: together, any arc.
    """
    robot = xml.parse(IIWA_14).getroot()
    for mesh in robot.iter("mesh"):
        mesh.set("filename", str(IIWA_14.parent / mesh.attrib["filename"]))
    _set_lengths(robot, cell)

    link_7_from_flange = transform((0, 0, cell.arm.flange - WRIST_TO_LINK_7))
    for index, box in enumerate(cell.flange_boxes()):
        link = _add_link(robot, f"fitting_{index}", FITTING_MASS)
        _add_box(link, np.zeros(3), box.size, DARK)
        _add_joint(robot, LINK_7, link, link_7_from_flange @ box.pose)
    _add_fingers(robot, cell, link_7_from_flange @ cell.tool.flange_from_tool)
    return xml.tostring(robot, encoding="unicode")


def link_frame(cell: Cell, link: str) -> str:
    """A link's name in tf."""
    return cell.arm.base_frame + ("" if link == "lbr_iiwa_link_0" else f"_{link}")


def display_urdf(cell: Cell) -> str:
    """The same robot for RViz."""
    robot = xml.fromstring(robot_urdf(cell))
    for mesh in robot.iter("mesh"):
        mesh.set("filename", Path(mesh.attrib["filename"]).with_suffix(".stl").as_uri())
    for tag, key in (("link", "name"), ("parent", "link"), ("child", "link")):
        for element in robot.iter(tag):
            element.set(key, link_frame(cell, element.attrib[key]))
    return xml.tostring(robot, encoding="unicode")


def _set_lengths(robot: xml.Element, cell: Cell) -> None:
    """Each long link is two of the model's: stretch the second to make up the cell's length."""
    arm = cell.arm.spec
    origins = robot.findall("joint/origin")
    for first, length in ((0, arm.shoulder_height), (2, arm.upper_arm), (4, arm.forearm)):
        fixed = np.linalg.norm(np.array(origins[first].attrib["xyz"].split(), float))
        origins[first + 1].set("xyz", _numbers((0, 0, length - fixed)))


def _add_fingers(robot: xml.Element, cell: Cell, link_7_from_tool: Array) -> None:
    carriage = _add_link(robot, "carriage", FITTING_MASS)
    joint = _add_joint(robot, LINK_7, carriage, link_7_from_tool)
    _make_prismatic(joint, (0, 0, -1), -CARRIAGE_TRAVEL, CARRIAGE_TRAVEL)
    width, thickness, length = cell.tool.finger
    for name, side in (("left_finger", 1), ("right_finger", -1)):
        finger = _add_link(robot, name, FINGER_MASS)
        _add_box(finger, (0, side * thickness / 2, -length / 2), cell.tool.finger, LIGHT)
        if cell.tool.finger_root:
            start, root_thickness = cell.tool.finger_root
            # It stands behind the pad, so that a grip has one face to each finger.
            centre = (0, side * (root_thickness + thickness / 2) / 2, -(start + length) / 2)
            _add_box(finger, centre, (width, root_thickness - thickness / 2, length - start), LIGHT)
        joint = _add_joint(robot, "carriage", finger, transform())
        _make_prismatic(joint, (0, side, 0), 0, cell.gripper.max_width / 2)


def _add_link(robot: xml.Element, name: str, mass: float) -> xml.Element:
    link = xml.SubElement(robot, "link", name=name)
    inertial = xml.SubElement(link, "inertial")
    xml.SubElement(inertial, "mass", value=str(mass))
    # PyBullet computes the inertia from the collision shape, but wants the element.
    xml.SubElement(inertial, "inertia", ixx="1", iyy="1", izz="1", ixy="0", ixz="0", iyz="0")
    return link


def _add_box(link: xml.Element, centre: ArrayLike, size: ArrayLike, rgba: str) -> None:
    for use in ("collision", "visual"):
        part = xml.SubElement(link, use)
        xml.SubElement(part, "origin", xyz=_numbers(centre))
        xml.SubElement(xml.SubElement(part, "geometry"), "box", size=_numbers(size))
    xml.SubElement(xml.SubElement(part, "material", name=link.attrib["name"]), "color", rgba=rgba)


def _add_joint(robot: xml.Element, parent: str, link: xml.Element, pose: Array) -> xml.Element:
    name = link.attrib["name"]
    joint = xml.SubElement(robot, "joint", name=f"{name}_joint", type="fixed")
    xml.SubElement(joint, "parent", link=parent)
    xml.SubElement(joint, "child", link=name)
    rpy = Rotation.from_matrix(pose[:3, :3]).as_euler("xyz")
    xml.SubElement(joint, "origin", xyz=_numbers(pose[:3, 3]), rpy=_numbers(rpy))
    return joint


def _make_prismatic(joint: xml.Element, axis: ArrayLike, lower: float, upper: float) -> None:
    joint.set("type", "prismatic")
    xml.SubElement(joint, "axis", xyz=_numbers(axis))
    xml.SubElement(joint, "limit", lower=str(lower), upper=str(upper), effort="100", velocity="1")


def _numbers(values: ArrayLike) -> str:
    return " ".join(f"{value:.9f}" for value in np.asarray(values))

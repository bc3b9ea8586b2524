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
WRIST_TO_LINK_7 = 0.081  # metres, in that model
# Fingers much heavier than a brick make the solver shoot it out of the jaws.
FINGER_MASS = 0.01
FITTING_MASS = 0.3
DARK, LIGHT = "0.2 0.2 0.22 1", "0.4 0.4 0.43 1"


def robot_urdf(cell: Cell) -> str:
    """Links 0 to 6 are the arm's, then come the flange's boxes, and last the two fingers."""
    robot = xml.parse(IIWA_14).getroot()
    for mesh in robot.iter("mesh"):
        mesh.set("filename", str(IIWA_14.parent / mesh.attrib["filename"]))
    _set_lengths(robot, cell)

    link_7_from_flange = transform((0, 0, cell.arm.flange - WRIST_TO_LINK_7))
    for index, box in enumerate(cell.flange_boxes()):
        _add_box(robot, f"fitting_{index}", link_7_from_flange @ box.pose, box.size, FITTING_MASS)
    _, thickness, length = cell.tool.finger
    for name, side in (("left_finger", 1), ("right_finger", -1)):
        tool_from_finger = transform((0, side * thickness / 2, -length / 2))
        pose = link_7_from_flange @ cell.tool.flange_from_tool @ tool_from_finger
        joint = _add_box(robot, name, pose, cell.tool.finger, FINGER_MASS, LIGHT)
        joint.set("type", "prismatic")
        xml.SubElement(joint, "axis", xyz=f"0 {side} 0")
        upper = str(cell.gripper.max_width / 2)
        xml.SubElement(joint, "limit", lower="0", upper=upper, effort="100", velocity="1")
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


def _add_box(
    robot: xml.Element, name: str, pose: Array, size: ArrayLike, mass: float, rgba: str = DARK
) -> xml.Element:
    link = xml.SubElement(robot, "link", name=name)
    inertial = xml.SubElement(link, "inertial")
    xml.SubElement(inertial, "mass", value=str(mass))
    # PyBullet computes the inertia from the collision shape, but wants the element.
    xml.SubElement(inertial, "inertia", ixx="1", iyy="1", izz="1", ixy="0", ixz="0", iyz="0")
    for use in ("collision", "visual"):
        part = xml.SubElement(link, use)
        xml.SubElement(xml.SubElement(part, "geometry"), "box", size=_numbers(size))
    xml.SubElement(xml.SubElement(part, "material", name=name), "color", rgba=rgba)

    joint = xml.SubElement(robot, "joint", name=f"{name}_joint", type="fixed")
    xml.SubElement(joint, "parent", link="lbr_iiwa_link_7")
    xml.SubElement(joint, "child", link=name)
    rpy = Rotation.from_matrix(pose[:3, :3]).as_euler("xyz")
    xml.SubElement(joint, "origin", xyz=_numbers(pose[:3, 3]), rpy=_numbers(rpy))
    return joint


def _numbers(values: ArrayLike) -> str:
    return " ".join(f"{value:.9f}" for value in np.asarray(values))

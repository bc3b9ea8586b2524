"""What pip_only/ declares must be the real thing on the wire."""

import array
import json
import sys
from pathlib import Path

import numpy as np
import pytest
from cells import brick
from sensor_msgs.msg import CameraInfo, Image

from lego_sorter.cell.errors import Fault
from lego_sorter.ros.conversions import image_from, lens_from, object_from, object_msg

# Built from the upstream definitions of Kilted.
HASHES = {
    "FollowJointTrajectory": "ff29901b2693f5deb847e96084a1c2cdb26e70b7c847be21859b70a55fb29cf0",
    "GripperCommand": "e17c0e644eccf14bea84a0a93e0977182872c2eb7873ca6694900059b46dbc84",
}


def image(encoding, data, width, step=None):
    step = step or len(data)
    data = array.array("B", data)
    return Image(encoding=encoding, width=width, height=len(data) // step, step=step, data=data)


@pytest.mark.parametrize("action", HASHES)
def test_the_actions_have_upstreams_type_hashes(action):
    file = Path(sys.prefix, "share/control_msgs/action", f"{action}.json")
    hashes = {h["type_name"]: h["hash_string"] for h in json.loads(file.read_text())["type_hashes"]}
    assert hashes[f"control_msgs/action/{action}"] == f"RIHS01_{HASHES[action]}"


def test_padded_rows_and_bgr_are_decoded():
    decoded = image_from(image("bgr8", [1, 2, 3, 99, 4, 5, 6, 99], width=1, step=4))
    assert decoded.tolist() == [[[3, 2, 1]], [[6, 5, 4]]]


@pytest.mark.parametrize("encoding", ["mono8", "16UC1", "mjpeg"])
def test_an_encoding_with_no_colour_is_refused_by_name(encoding):
    with pytest.raises(Fault, match=encoding):
        image_from(image(encoding, [0, 0], width=1))


def test_an_uncalibrated_camera_or_one_calibrated_at_another_size_is_refused():
    frame = image("rgb8", [0, 0, 0], width=1)
    with pytest.raises(Fault, match="not calibrated"):
        lens_from(CameraInfo(width=1, height=1), frame)
    with pytest.raises(Fault, match="calibrated at 640 × 480"):
        lens_from(CameraInfo(width=640, height=480, k=np.eye(3).ravel()), frame)


def test_an_object_survives_its_message():
    sent = brick("red", yaw=0.3, clump=True, footprint=np.array([[0.5, 0.25], [0.75, 0.0]]))
    back = object_from(object_msg(sent))
    for name, value in vars(sent).items():
        assert np.array_equal(getattr(back, name), value)

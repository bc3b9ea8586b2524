from dataclasses import astuple

import numpy as np
import pytest
from cells import brick
from rclpy.serialization import deserialize_message, serialize_message
from std_msgs.msg import Header

from lego_sorter.cell.height_map import HeightMap
from lego_sorter.ros import conversions
from lego_sorter.srv import Detect
from lego_sorter.vision.detection import View

CELLS = np.arange(6).reshape(2, 3)
MAP = HeightMap(CELLS / 7, np.uint8(CELLS % 3), np.float32(CELLS / 9), np.int16(CELLS - 1))


@pytest.mark.parametrize("height_map", [MAP, None])
def test_a_view_crosses_the_detect_service_whole(height_map):
    mug = brick("red", height=0.09, max_height=0.095, obstacle=True)
    view = View((mug,), "a hand", (brick("blue"),), blocked=True, height_map=height_map)
    sent = Detect.Response(
        objects=conversions.objects_msg(view, Header()),
        height_map=conversions.height_map_msg(height_map),
    )
    reply = deserialize_message(serialize_message(sent), Detect.Response)
    got = conversions.view_from(reply.objects, reply.height_map)
    (first,) = got.objects
    assert (first.height, first.max_height, first.obstacle) == (0.09, 0.095, True)
    assert (got.hidden, got.blocked, len(got.beyond)) == ("a hand", True, 1)
    assert (got.height_map is None) == (height_map is None)
    if height_map:
        for arrived, left in zip(astuple(got.height_map), astuple(height_map), strict=True):
            np.testing.assert_array_equal(arrived, left)
            assert np.asarray(arrived).dtype == np.asarray(left).dtype

"""The camera client against a stand-in for a depth camera's driver."""

import time

import numpy as np
import pytest
from cells import cell_with
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header

from lego_sorter.cell.lens import Lens
from lego_sorter.execution.joint_states import JointStates
from lego_sorter.ros import conversions
from lego_sorter.ros.drivers import camera
from lego_sorter.ros.drivers.depth import DepthPairing
from lego_sorter.ros.process import CellNode, run_beside, running

LENS = Lens(64, 36, np.array([[46.0, 0, 32], [0, 46, 18], [0, 0, 1]]))
MILLIMETRES = np.full((36, 64), 420, np.uint16)


def depth_check(monkeypatch, depth=MILLIMETRES, encoding="16UC1", frame="colour", skew=0.004):
    """With `depth` None, the topic has no publisher."""
    cell = cell_with(camera={"depth": f"sim/depth_{time.monotonic_ns()}"})
    with running(lambda: CellNode("camera"), []) as node:
        images = node.create_publisher(Image, cell.camera.image, 1)
        infos = node.create_publisher(CameraInfo, cell.camera.info, 1)
        depths = None if depth is None else node.create_publisher(Image, cell.camera.depth, 1)

        def publish():
            now = time.time()
            header = conversions.header_msg(now, "colour")
            images.publish(conversions.image_msg(np.zeros((36, 64, 4), np.uint8), header, "bgra8"))
            infos.publish(conversions.camera_info_msg(LENS, header))
            if depths:
                header = conversions.header_msg(now + skew, frame)
                depths.publish(conversions.image_msg(depth, header, encoding))

        node.create_timer(0.03, publish)
        monkeypatch.setattr(camera, "DISCOVERY_TIME", 1.0)
        monkeypatch.setattr(camera, "FRAME_TIME", 3.0)
        client = camera.CameraClient(node, cell, JointStates())
        checks = {each.name: each for each in run_beside(node, lambda: client.check(lambda: None))}
    assert checks["camera delivery"].passed
    assert checks["camera encoding"].passed
    return checks["camera depth"]


def test_aligned_depth_with_a_stamp_of_its_own_passes(monkeypatch):
    assert depth_check(monkeypatch).passed


@pytest.mark.parametrize(
    ("mistake", "cause", "remedy"),
    [
        ({"depth": None}, "nothing publishes", "align_depth.enable"),
        ({"depth": MILLIMETRES[:24, :42]}, "42 × 24", "align_depth.enable"),
        ({"frame": "depth"}, "frame 'depth'", "depth_registration"),
        ({"encoding": "mono16"}, "'mono16'", "16UC1"),
        ({"skew": 60}, "stamps", "synchronisation"),
    ],
)
def test_unusable_depth_fails_with_its_remedy(monkeypatch, mistake, cause, remedy):
    check = depth_check(monkeypatch, **mistake)
    assert not check.passed
    assert cause in check.detail
    assert remedy in check.detail


def test_colour_waits_for_the_depth_of_the_nearest_stamp():
    def image(stamp):
        return Image(header=conversions.header_msg(stamp))

    heard = DepthPairing()
    heard.colours.append((image(10.0), 10.1))
    heard.depths.extend([image(9.94), image(9.97)])
    assert heard.pair() is None
    heard.depths.extend([image(10.004), image(10.037)])
    assert conversions.seconds(heard.pair()[2].header.stamp) == 10.004


@pytest.mark.parametrize(
    ("encoding", "values"),
    [
        ("16UC1", np.uint16([[420, 0, 0, 0]])),
        ("32FC1", np.float32([[0.42, np.nan, np.inf, -np.inf]])),
    ],
)
def test_both_encodings_give_metres_and_nan_for_no_reading(encoding, values):
    depth = conversions.depth_from(conversions.image_msg(values, Header(), encoding))
    np.testing.assert_array_equal(depth, np.float32([[0.42, np.nan, np.nan, np.nan]]))
    assert depth.dtype == np.float32
    sent = conversions.depth_msg(depth, Header(), encoding)
    np.testing.assert_array_equal(conversions.depth_from(sent), depth)

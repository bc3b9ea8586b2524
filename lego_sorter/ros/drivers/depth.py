"""Pair a camera's depth images with its colour images, and check that they are aligned."""

from collections import deque

from sensor_msgs.msg import Image

from lego_sorter.cell.errors import Fault
from lego_sorter.cell.geometry import Array
from lego_sorter.ros.conversions import depth_from, seconds

MAX_SKEW = 0.1  # seconds between a pair's stamps: over half a period of the slowest stream, 6 Hz
KEPT = 8  # images of each stream, for when one is delivered later than the other
ALIGN_REMEDY = (
    "start the driver with depth aligned to colour (RealSense: align_depth.enable:=true; "
    "Orbbec: depth_registration:=true) and name that topic as camera.depth, "
    "or set camera.depth to null"
)


class NoDepth(Fault):
    """The depth images are missing, or belong to no colour image."""

    def __init__(self, problem: str, remedy: str = ALIGN_REMEDY) -> None:
        super().__init__(f"{problem}; {remedy}")


class DepthPairing:
    """The latest images of both streams. One thread may add to them while another pairs them."""

    def __init__(self) -> None:
        self.colours: deque[tuple[Image, float]] = deque(maxlen=KEPT)  # each with its arrival
        self.depths: deque[Image] = deque(maxlen=KEPT)

    def pair(self) -> tuple[Image, float, Image] | None:
        """The first colour image whose nearest depth is known and near, its arrival, and that."""
        depths = {seconds(depth.header.stamp): depth for depth in self.depths.copy()}
        for colour, arrived in self.colours.copy():
            stamp = seconds(colour.header.stamp)
            # Until the depth stream has got this far, a nearer image may still come.
            if depths and max(depths) >= stamp:
                skew, nearest = min((abs(other - stamp), other) for other in depths)
                if skew <= MAX_SKEW:
                    return colour, arrived, depths[nearest]
        return None

    def unpaired(self) -> NoDepth:
        """The fault for streams that both deliver, and have no pair."""
        skew = seconds(self.depths[-1].header.stamp) - seconds(self.colours[-1][0].header.stamp)
        return NoDepth(
            f"the depth images' stamps are {abs(skew):.2f} s from the colour images'",
            "take both from one camera, with its frame synchronisation on",
        )


def aligned_depth(depth: Image, colour: Image) -> Array:
    """Metres, as `depth_from` gives them. Raises Fault unless they are `colour`'s pixels."""
    metres = depth_from(depth)
    if (depth.width, depth.height) != (colour.width, colour.height):
        sizes = f"{depth.width} × {depth.height} and colour {colour.width} × {colour.height}"
        raise NoDepth(f"depth is not aligned: it is {sizes}")
    if depth.header.frame_id != colour.header.frame_id:
        frames = f"'{depth.header.frame_id}' and colour in '{colour.header.frame_id}'"
        raise NoDepth(f"depth is not aligned: it is in the frame {frames}")
    return metres

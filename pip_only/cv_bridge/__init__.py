"""cv_bridge's two image calls, for installs from PyPI, which has no working cv_bridge."""

import array
from types import SimpleNamespace

import cv2
import numpy as np
from rosbags.image import image_to_cvimage
from rosbags.image.image import ImageError, to_cvtype
from sensor_msgs.msg import Image


class CvBridgeError(TypeError):
    """An image that cannot be converted."""


class CvBridge:
    def imgmsg_to_cv2(self, img_msg, desired_encoding="passthrough"):
        wanted = None if desired_encoding == "passthrough" else desired_encoding
        try:
            _, _, dtype, channels = to_cvtype(img_msg.encoding)
            rows = np.frombuffer(img_msg.data, np.uint8).reshape(img_msg.height, img_msg.step)
            # rosbags-image takes rows to be unpadded.
            unpadded = SimpleNamespace(
                height=img_msg.height,
                width=img_msg.width,
                encoding=img_msg.encoding,
                is_bigendian=img_msg.is_bigendian,
                data=rows[:, : img_msg.width * channels * np.dtype(dtype).itemsize].copy(),
            )
            return image_to_cvimage(unpadded, wanted)
        except (ImageError, TypeError, ValueError, cv2.error) as error:
            raise CvBridgeError(error) from error

    def cv2_to_imgmsg(self, cvim, encoding, header=None):
        message = Image(height=cvim.shape[0], width=cvim.shape[1], encoding=encoding)
        message.data = array.array("B", cvim.tobytes())
        message.step = len(message.data) // message.height
        if header is not None:
            message.header = header
        return message

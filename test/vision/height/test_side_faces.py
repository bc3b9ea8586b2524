import cv2
import numpy as np
import pytest

from lego_sorter.vision.height.side_faces import side_face_height
from lego_sorter.vision.segmentation.perspective import Perspective

ALTITUDE, FOOT = 840, 20  # pixels


@pytest.mark.parametrize("hollow", [False, True])
def test_the_inner_edge_of_a_rim_is_not_taken_for_the_top_of_a_side_face(hollow):
    image = np.full((100, 100, 3), 150, np.float32)
    image[:, FOOT:], image[:, FOOT + 4 :] = 100, 120
    if hollow:
        image[:, FOOT + 7 :] = 40
    base = np.array([(FOOT, 20), (80, 20), (80, 80), (FOOT, 80)]) - 0.5
    # From so far to the side, a face 10 pixels high shows as 4.
    nadir = np.array([FOOT - 0.4 * (ALTITUDE - 10), 50])
    guess = Perspective(nadir, ALTITUDE / (ALTITUDE - 12), 12)
    height = side_face_height(cv2.GaussianBlur(image, (0, 0), 0.7), base, guess, doubt=9)
    assert height == pytest.approx(10, abs=1)

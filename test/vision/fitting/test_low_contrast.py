import numpy as np
import pytest

from lego_sorter.vision.fitting import low_contrast
from lego_sorter.vision.fitting.footprints import as_clump
from lego_sorter.vision.segmentation.patch import Patch
from lego_sorter.vision.segmentation.perspective import Perspective


@pytest.mark.parametrize("alone", [True, False])
def test_a_round_outline_is_one_object_unless_a_neighbour_may_hide_the_rest(alone, monkeypatch):
    monkeypatch.setattr(low_contrast, "MIN_EXPLAINED", 1.0)  # no cuboid fits
    rows, columns = np.mgrid[:240, :240]
    disc = np.hypot(rows - 100, columns - 120) < 60
    brick = (abs(rows - 180) < 15) & (abs(columns - 120) < 30) & (not alone)
    table = np.full((240, 240, 3), 150, np.float32)
    image = np.where((disc | brick)[..., None], 230, table)
    perspective = Perspective(np.array([120.0, 400.0]), 1.02, 19.0)
    window = (slice(0, 240), slice(0, 240))
    patch = Patch(window, image, table, brick, disc, disc | brick, perspective, uneven=False)
    found = [] if alone else [as_clump(brick, brick)]
    assert low_contrast.measure_blob(patch, disc, found, None).clump != alone

"""An object's vector: the mean token within its outline, with its crop either way round."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from lego_sorter.vision.appearance.crops import CROP_PATCHES
from lego_sorter.vision.detection import Appearance, Detection
from lego_sorter.vision.model.network import PATCH, VERSION, network, on_all_cores, unit


def is_described(appearance: Appearance | None) -> bool:
    return appearance is not None and appearance.model == VERSION


def described(appearances: Sequence[Appearance]) -> list[Appearance]:
    """Each with a vector of today's model. Raises ModelMissing."""
    network()
    return on_all_cores(_described, appearances)


def with_vectors(objects: Sequence[Detection]) -> list[Detection]:
    """Each of the objects has its crop."""
    looks = described([item.appearance or Appearance() for item in objects])
    return [replace(item, appearance=each) for item, each in zip(objects, looks, strict=True)]


def _described(appearance: Appearance) -> Appearance:
    if is_described(appearance):
        return appearance
    crop = cv2.imdecode(np.frombuffer(appearance.jpeg, np.uint8), cv2.IMREAD_COLOR)[..., ::-1]
    crop = cv2.resize(crop, (PATCH * CROP_PATCHES,) * 2, interpolation=cv2.INTER_CUBIC)
    cover = np.frombuffer(appearance.cover, np.uint8).reshape(CROP_PATCHES, -1) + 1e-3
    turns = [np.tensordot(cover[::k, ::k], network().tokens(crop[::k, ::k]), 2) for k in (1, -1)]
    vector = unit(unit(np.array(turns)).sum(axis=0)).astype(np.float32)
    return Appearance(appearance.jpeg, appearance.cover, vector, VERSION)

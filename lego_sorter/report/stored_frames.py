"""A frame's files in a run's folder, and its entries in steps.jsonl."""

from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np

from lego_sorter.cell.geometry import Array
from lego_sorter.cell.lens import Frame, Lens
from lego_sorter.report.stored_run import StoredRun

DEPTH_STEPS = 10_000  # to the metre, in a 16-bit PNG: up to 6.5 m. 0 is no reading.


def png(image: Array) -> bytes:
    """An RGB or one-channel image, at OpenCV's fastest setting: the arm waits for this."""
    ordered = cv2.cvtColor(image, cv2.COLOR_RGB2BGR) if image.ndim == 3 else image
    return cv2.imencode(".png", ordered)[1].tobytes()


def frame_entry(frame: Frame, stem: str) -> dict[str, Any]:
    """The frame's lens and pose, and the names of its files, which start with `stem`."""
    lens = frame.lens
    return {
        "frame": f"{stem}.png",
        **({} if frame.depth is None else {"depth": f"{stem}-depth.png"}),
        "lens": {
            "matrix": lens.matrix.tolist(),
            "distortion": lens.distortion.tolist(),
            "model": lens.model,
        },
        "base_from_camera": frame.base_from_camera.tolist(),
    }


def frame_files(frame: Frame, entry: dict[str, Any]) -> Iterator[tuple[str, bytes]]:
    """The name and the content of each file that the frame's entry names."""
    yield entry["frame"], png(frame.image)
    if frame.depth is not None:
        steps = np.rint(frame.depth * DEPTH_STEPS)
        yield entry["depth"], png(np.where(steps < 2**16, steps, 0).astype(np.uint16))


def read_frame(run: StoredRun, entry: dict[str, Any]) -> Frame:
    image, optics = run.image(entry["frame"]), entry["lens"]
    matrix, distortion = np.array(optics["matrix"]), np.array(optics["distortion"])
    lens = Lens(image.shape[1], image.shape[0], matrix, distortion, optics["model"])
    depth = None
    if "depth" in entry:
        steps = run.image(entry["depth"], "F", size=(lens.width, lens.height))
        depth = np.where(steps > 0, steps / DEPTH_STEPS, np.float32(np.nan))
    return Frame(image, lens, np.array(entry["base_from_camera"]), depth)

"""Take a frame from the simulated camera as the feature extractor takes one from a real one."""

from collections.abc import Callable

from lego_sorter.cell.cell import Cell
from lego_sorter.cell.lens import Frame
from lego_sorter.sim.rendering.camera import SimulatedCamera
from lego_sorter.vision.camera.denoising import denoised
from lego_sorter.vision.camera.exposure import well_exposed


def shoot(camera: SimulatedCamera, cell: Cell, capture: Callable[[], Frame] | None = None) -> Frame:
    """Well exposed and denoised. `capture` is the way to its frames, if they pass a driver."""
    dial = camera.exposure if cell.camera.exposure else None
    return well_exposed(lambda: denoised(capture or camera.capture), dial, cell.table)

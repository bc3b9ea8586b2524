"""Note where everything is while a simulation runs, so that a video can be drawn afterwards.

Drawing during the run would hold the simulator up and change the run.
"""

import json
from pathlib import Path

from lego_sorter.sim.drivers import Drivers

FRAME_RATE = 25
TICKS_PER_FRAME = 4
# Frames that are kept of each pause, so that waiting for a goal does not fill the video.
STILL_FRAMES = FRAME_RATE


class Film:
    def __init__(self, drivers: Drivers, path: Path) -> None:
        self._drivers, self._file = drivers, path.open("w", buffering=1)
        self._ticks = self._still = 0
        drivers.on_tick.append(self._note)

    def close(self) -> None:
        self._file.close()

    def _note(self) -> None:
        self._ticks += 1
        if self._ticks % TICKS_PER_FRAME == 0:
            self._still = 0 if self._drivers.moving else self._still + 1
            if self._still <= STILL_FRAMES:
                self._file.write(json.dumps(self._drivers.world.snapshot()) + "\n")

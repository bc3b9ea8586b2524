"""PyBullet's window, in a process of its own that mirrors the world.

In the simulator's own process every call would wait for the screen, and a slow one would hold up
the joint states.
"""

import signal
import subprocess
import sys
from contextlib import suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection

from lego_sorter.cell.errors import Fault
from lego_sorter.sim.physics.world import World
from lego_sorter.sim.video import viewpoint
from lego_sorter.vision.annotate import as_ascii


class Window:
    """Starts the window's process, and sends it snapshots of `world`."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._pipe, far_end = Pipe()
        self._process = subprocess.Popen(
            [sys.executable, "-m", __name__, str(far_end.fileno())],
            pass_fds=[far_end.fileno()],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        far_end.close()
        self._pipe.send((world.cell, world.scene, world.seed))
        try:
            self._pipe.recv()
        except (EOFError, OSError):
            raise Fault("its window could not be opened; does DISPLAY have OpenGL?") from None

    def refresh(self) -> None:
        """Send the world as it is, if the window has drawn the last that it got."""
        try:
            if self._pipe.poll():
                self._pipe.recv()
                self._pipe.send(self._world.snapshot())
        except (EOFError, OSError):
            raise Fault("its window was closed") from None

    def close(self) -> None:
        self._process.kill()
        self._process.wait()


def _mirror(pipe: Connection) -> None:
    cell, scene, seed = pipe.recv()
    with World(cell, scene, seed, gui=True) as world:
        bullet = world.bullet
        for panel in ("GUI", "RGB_BUFFER_PREVIEW", "MOUSE_PICKING"):
            bullet.configureDebugVisualizer(getattr(bullet, f"COV_ENABLE_{panel}"), False)
        bullet.resetDebugVisualizerCamera(0.8, 110, -30, viewpoint(world.cell)[1])
        for index, container in enumerate(cell.bins):
            above = (*container.centre, cell.table.height + container.height + 0.02)
            bullet.addUserDebugText(as_ascii(cell.bin_label(index)), above, (0, 0, 0))
        pipe.send("open")
        while True:
            pipe.send("ready")
            world.restore(pipe.recv())


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # it ends when the simulator does
    with suppress(EOFError):
        _mirror(Connection(int(sys.argv[1])))

"""Tell a fresh camera frame from a stale or frozen one."""

from lego_sorter.cell.cell import Cell


class FrameGate:
    """Lets through only a frame that shows the table as it is now.

    A stamp can be later than its exposure, a driver can hand out a buffered frame under a new
    stamp, and a frozen one repeats itself. So the first fresh-looking frame is never used, and the
    next must differ from it, as two readings of a live sensor always do.
    """

    def __init__(self, cell: Cell, at_rest_since: float) -> None:
        self._earliest = at_rest_since + cell.camera.latency
        self._first: bytes | None = None
        self.complaint = "the camera delivers no images"

    def admits(self, stamp: float, pixels: bytes) -> bool:
        if stamp < self._earliest:
            self.complaint = f"the camera's frames are stale, by {self._earliest - stamp:.1f} s"
        elif self._first is None:
            self._first, self.complaint = pixels, "the camera stopped after one frame"
        elif pixels == self._first:
            self.complaint = "the camera is frozen or covered: its frames are all the same"
        else:
            return True
        return False

"""The camera's frames between sorts, taken only while somebody asks for them."""

import time
from collections.abc import Callable

from lego_sorter.cell.lens import Frame
from lego_sorter.execution.ports import Request

FRESH = 2.5  # wall seconds for which a frame passes for live
PATIENCE = 15.0  # wall seconds after which a request counts as lost


class LivePicture:
    """Never waits, and never has two requests under way: a sort's own would queue behind them."""

    def __init__(self, glance: Callable[[], Request[Frame]]) -> None:
        self._glance = glance
        self._request: Request[Frame] | None = None
        self._frame: Frame | None = None
        self._asked = self._taken = 0.0

    def newest(self) -> Frame | None:
        """The last frame that came, if it is fresh. Asks for the next."""
        now, request = time.monotonic(), self._request
        if request and request.done and not request.error:
            self._frame, self._taken = request.answer, self._asked
        if not request or request.done or now - self._asked > PATIENCE:
            self._request, self._asked = self._glance(), now
        return self._frame if now - self._taken < FRESH else None

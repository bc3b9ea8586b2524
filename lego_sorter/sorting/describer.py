"""Give objects the model's vectors, each once, and never keep the caller waiting for long."""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import replace

from lego_sorter.sorting.groups import Item
from lego_sorter.vision.detection import Appearance
from lego_sorter.vision.model.descriptor import described, is_described


class Describer:
    """The first call loads the model, and may fetch it."""

    def __init__(self) -> None:
        self._worker = ThreadPoolExecutor(1)
        self._job: Future[list[Appearance]] | None = None
        self._known: dict[bytes, Appearance] = {}  # by the picture, for the last call's items
        self._loaded = False

    def described(self, items: Sequence[Item], patience: float | None) -> list[Item] | None:
        """The items with their vectors; None if that takes over `patience` seconds.

        The work goes on, for a later call. Raises ModelMissing.
        """
        while True:
            if self._job:
                if not wait([self._job], patience).done:
                    return None
                job, self._job = self._job, None
                self._known |= {each.jpeg: each for each in job.result()}
                self._loaded = True
            looks = [item.measured.appearance for item in items]
            lacking = [each for each in looks if each and each.jpeg and not is_described(each)]
            new = [each for each in lacking if each.jpeg not in self._known]
            if self._loaded and not new:
                self._known = {each.jpeg: self._known[each.jpeg] for each in lacking}
                return list(map(self._with_vector, items))
            self._job = self._worker.submit(described, new)

    def _with_vector(self, item: Item) -> Item:
        own = item.measured.appearance
        if own is None or own.jpeg not in self._known:
            return item
        return replace(item, measured=replace(item.measured, appearance=self._known[own.jpeg]))

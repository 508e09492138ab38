"""A graph's progress bar."""

import threading
import warnings
from collections.abc import Callable

_INTERVAL_S = 0.1


class ProgressBar:
    """A thread of its own asks for the tasks finished and submitted, so tasks pay nothing."""

    def __init__(self, counts: Callable[[], tuple[int, int]]) -> None:
        with warnings.catch_warnings():  # That a notebook has no widgets, and gets a bar of text.
            warnings.simplefilter("ignore")
            from tqdm.auto import tqdm  # It takes longer to import than all of this package.

        self._counts = counts
        self._bar = tqdm(total=0, unit="task", miniters=0)
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._follow, name="rondo.progress", daemon=True)
        self._thread.start()

    def _follow(self) -> None:
        while not self._closed.wait(_INTERVAL_S):
            self._update()

    def _update(self) -> None:
        finished, self._bar.total = self._counts()
        self._bar.update(min(finished, self._bar.total) - self._bar.n)

    def close(self) -> None:
        self._closed.set()
        self._thread.join()
        self._update()
        self._bar.close()

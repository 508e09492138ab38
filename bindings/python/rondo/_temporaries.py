"""Keeping a graph's block from making arrays faster than its tasks use them up."""

import contextlib
import weakref
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

_SMALL_BYTES = 1 << 14  # The bound on unfinished tasks is enough for arrays below this.
_ALLOWED_BYTES = 1 << 25


class Temporaries:
    """Any array that a task is the first to use may be a temporary, alive only for that task."""

    def __init__(self, core_count: int) -> None:
        self._allowed_count = 2 * core_count
        self._seen: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()
        self._brought: dict[int, int] = {}  # Bytes, by task.
        self._total = 0

    def add(self, task: int, arrays: Iterable[Any]) -> bool:
        """True if `excess` is now worth asking."""
        brought = 0
        for array in arrays:
            base = array.base if isinstance(array, np.ndarray) else getattr(array, "_base", None)
            root = base if hasattr(base, "nbytes") else array
            size = getattr(root, "nbytes", 0)
            if size >= _SMALL_BYTES and id(root) not in self._seen:
                brought += size
                with contextlib.suppress(TypeError):
                    self._seen[id(root)] = root
        if not brought:
            return False
        self._brought[task] = brought
        self._total += brought
        return self._is_too_much()

    def _is_too_much(self) -> bool:
        return self._total > _ALLOWED_BYTES and len(self._brought) > self._allowed_count

    def excess(self, is_finished: Callable[[int], bool]) -> list[int]:
        """If too much is alive, the older half of the unfinished tasks that brought it."""
        for task in list(filter(is_finished, self._brought)):
            self._total -= self._brought.pop(task)
        return list(self._brought)[: len(self._brought) // 2] if self._is_too_much() else []

    def clear(self) -> None:
        self._seen.clear()
        self._brought.clear()

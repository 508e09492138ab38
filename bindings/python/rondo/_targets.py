"""The arrays that a graph's tasks reduce into. A fold writes one after its task has returned."""

from collections.abc import Iterable
from typing import Any

_ALLOWED_BYTES = 1 << 25
_OVERHEAD_BYTES = 256


def _weight(target: Any) -> int:
    return _OVERHEAD_BYTES + int(getattr(target, "nbytes", 0))


class Targets:
    """Keeps each alive until its folds have been waited for."""

    def __init__(self) -> None:
        self.use_count = 0
        # By id, each with the number of its last use, and in that order.
        self._held: dict[int, tuple[int, Any]] = {}
        self._bytes = 0

    def add(self, targets: Iterable[Any]) -> None:
        for target in targets:
            if self._held.pop(id(target), None) is None:
                self._bytes += _weight(target)
            self.use_count += 1
            self._held[id(target)] = self.use_count, target

    def used_since(self, use_count: int) -> list[Any]:
        found = []
        for number, target in reversed(self._held.values()):
            if number <= use_count:
                break
            found.append(target)
        return found

    def excess(self, core_count: int) -> list[Any]:
        """If too much is held, the older half."""
        if self._bytes <= _ALLOWED_BYTES or len(self._held) <= 2 * core_count:
            return []
        return self.used_since(0)[len(self._held) // 2 :]

    def drop(self, targets: Iterable[Any]) -> None:
        for target in targets:
            del self._held[id(target)]
            self._bytes -= _weight(target)

    def clear(self) -> None:
        self._held.clear()
        self._bytes = 0

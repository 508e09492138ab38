"""Cancelling runs from another thread, or by Ctrl-C."""

from typing import Protocol


class Launch(Protocol):
    def cancel(self) -> None: ...


def is_event_loops_handler(handler: object) -> bool:
    """Whether `asyncio.run` has put it in the place of Python's own handler of SIGINT."""
    method = getattr(handler, "func", None)
    return getattr(method, "__module__", None) == "asyncio.runners"


class CancelToken:
    """Once triggered it stays so, and cancels the runs whose config names it, now or later."""

    __slots__ = ("_launches", "_triggered")

    def __init__(self) -> None:
        self._triggered = False
        self._launches: set[Launch] = set()

    @property
    def triggered(self) -> bool:
        return self._triggered

    def trigger(self) -> None:
        """Does not block. Any thread may call it, and so may a kernel."""
        self._triggered = True
        for launch in self._launches.copy():
            launch.cancel()

    def _attach(self, launch: Launch) -> None:
        # The reverse of trigger's order, so that one of the two sees the other.
        self._launches.add(launch)
        if self._triggered:
            launch.cancel()

    def __repr__(self) -> str:
        return f"CancelToken(triggered={self._triggered})"

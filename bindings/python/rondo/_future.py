"""What a task's call returns inside a graph."""

from __future__ import annotations

from typing import Any, Generic, NoReturn, Protocol, TypeVar

_T = TypeVar("_T", covariant=True)

PENDING: Any = object()


class History:
    """The last task to write an object that is no array, and those that have read it since."""

    __slots__ = ("_readers", "_writer")

    def __init__(self) -> None:
        self._writer = 0
        self._readers: list[int] = []


class Source(Protocol):
    """The graph that a future belongs to."""

    def _reveal(self, future: Future[Any], timeout: float | None) -> None: ...
    def _poll(self, future: Future[Any]) -> bool: ...


class Future(History, Generic[_T]):
    """A task's result. A later task that is given it waits for it, and gets the value."""

    __slots__ = ("__weakref__", "_source", "_value")

    def __init__(self, source: Source | None, value: Any = PENDING) -> None:
        self._writer = 0
        self._readers = []
        self._source = source  # None once the caller has seen the value.
        self._value: _T = value

    def result(self, timeout: float | None = None) -> _T:
        """Waits for the task, and for those that change its result. Raises the graph's failure.

        After `timeout` seconds it raises `PendingError`, which is a `TimeoutError`.
        """
        source = self._source
        if source is not None:
            source._reveal(self, timeout)
        return self._value

    def done(self) -> bool:
        """Whether the task has returned, or never will."""
        source = self._source
        return self._value is not PENDING or source is None or source._poll(self)

    def _refuse(self, *_: object, **__: object) -> NoReturn:
        raise TypeError("a Future is not its value; use future.result(), or pass it to a task")

    __bool__ = __array__ = _refuse

    def __eq__(self, other: object) -> bool:
        return self is other if isinstance(other, Future) or other is None else self._refuse()

    __hash__ = object.__hash__

    def __reduce__(self) -> tuple[Any, ...]:
        return Future, (None, self.result())

    def __repr__(self) -> str:
        return f"<rondo.Future: {'pending' if self._value is PENDING else 'done'}>"

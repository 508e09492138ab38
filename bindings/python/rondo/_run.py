"""A run that was started without blocking."""

from __future__ import annotations

import _thread
import contextlib
import sys
from collections.abc import Callable, Generator
from typing import Any

from rondo._errors import PendingError, Status
from rondo._memory import FOREVER
from rondo._run_state import RunState
from rondo._stats import RunStats


def nanoseconds(timeout: float | None) -> int:
    return FOREVER if timeout is None else min(int(min(max(timeout, 0) * 1e9, FOREVER)), FOREVER)


class Run:
    """From `Callable.start`. It keeps its arguments alive, and goes on even if it is dropped."""

    def __init__(self, state: RunState) -> None:
        self._state: RunState | None = state
        self._lock = _thread.allocate_lock()
        self._stats: RunStats | None = None
        self._failure: BaseException | None = None

    def _poll(self, patience_ns: int) -> bool:
        state = self._state
        if state is None:
            return True
        status = state.launch.wait(patience_ns)
        if status == Status.PENDING:
            return False
        if not state.launch.has_ended:  # The wait was refused, and the run goes on.
            raise state.refusal()
        with self._lock:
            if self._state is not None:
                self._stats = state.end()
                self._failure = state.failure() if status != Status.OK else None
                self._state = None
        return True

    def done(self) -> bool:
        """Whether the run has ended, well or not. On a chip of one core, this carries it out."""
        return self._poll(0)

    def wait(self, timeout: float | None = None) -> RunStats:
        """Returns or raises as `Callable.run` does, and may be repeated. Ctrl-C cancels the run.

        After `timeout` seconds it raises `PendingError`, which is a `TimeoutError`.
        """
        if not self._poll(nanoseconds(timeout)):
            raise PendingError(f"the run has not finished after {timeout} s")
        if self._failure is not None:
            raise self._failure
        assert self._stats is not None
        return self._stats

    @property
    def stats(self) -> RunStats | None:
        """What the run did, failed or not, once `done` or `wait` has seen its end."""
        return self._stats

    def cancel(self) -> None:
        """Stops new tasks from starting. Does not wait."""
        state = self._state
        if state is not None:
            state.launch.cancel()

    def __await__(self) -> Generator[Any, None, RunStats]:
        """Lets the event loop go on meanwhile. Cancelling the awaiting task cancels the run."""
        import asyncio  # It takes longer to import than all of this package.

        loop, ended, state = asyncio.get_running_loop(), asyncio.Event(), self._state

        def wake(_: int) -> None:
            with contextlib.suppress(RuntimeError):  # The loop has been closed.
                loop.call_soon_threadsafe(ended.set)

        try:
            if state is not None and state.memory.handle.is_driven_by_waits:
                yield from asyncio.to_thread(self._poll, FOREVER).__await__()
            elif state is not None and state.launch.notify(wake):
                yield from ended.wait().__await__()
        except asyncio.CancelledError:
            self.cancel()
            raise
        return self.wait()

    def __del__(self, is_finalizing: Callable[[], bool] = sys.is_finalizing) -> None:
        # The collector may be on a thread that the run needs, or hold any of threading's locks.
        state = self._state
        if state is None or not state.launch.is_started or is_finalizing():  # Exit ends all runs.
            return
        begun = _thread.allocate_lock()
        begun.acquire()
        with contextlib.suppress(RuntimeError):  # Python may refuse threads just before that.
            _thread.start_new_thread(_see_out, (state, begun))
            begun.acquire()  # Before 3.11.6, a thread that begins during shutdown can crash.


def _see_out(state: RunState, begun: _thread.LockType) -> None:
    begun.release()
    state.launch.wait(FOREVER)
    state.end()

"""A program that is bound to a worker."""

from __future__ import annotations

import ctypes

from rondo._bound import Bound
from rondo._config import CallConfig
from rondo._errors import InvalidStateError
from rondo._run import Run
from rondo._run_state import RunState
from rondo._stats import RunStats


class Callable:
    """From `Worker.bind`. Any thread may run it. Runs take turns, unless they are `concurrent`."""

    def __init__(self, bound: Bound) -> None:
        self._bound: Bound | None = bound

    def _open(self) -> Bound:
        bound = self._bound
        if bound is None:
            raise InvalidStateError("the callable or its worker is closed")
        return bound

    def run(self, *args: object, config: CallConfig | None = None) -> RunStats:
        """Runs on this thread, without the GIL, until no task can touch memory again.

        `args` are arrays, bare or marked as `In`, `Out` or `InOut`, and ints and floats. An
        exception from the orchestration or a kernel is raised here. Ctrl-C cancels the run.
        """
        bound = self._bound or self._open()
        try:
            state = bound.spare_states.pop()
        except IndexError:
            state = RunState(bound)
        try:
            state.begin(bound, args, config)
            status = state.launch.run(state.callable)
        finally:
            spares = bound.spare_states
            del bound  # A traceback must not keep it bound.
            stats = state.end()
        if status:
            raise state.failure()
        state.recycle(spares)
        return stats

    __call__ = run

    def start(self, *args: object, config: CallConfig | None = None) -> Run:
        """Queues a run, and returns at once. On a chip of one core it proceeds when waited for."""
        bound = self._open()
        state = RunState(bound)
        run = Run(state)
        state.start(bound, args, config)
        return run

    def prewarm(self, config: CallConfig | None = None) -> None:
        """Sizes the rings for `config` now, so that the first run is already warm."""
        bound = self._open()
        raw = None if config is None else config._raw
        bound.handle.check_can_wait()
        bound.handle.check_heaps_stay(raw)
        given = None if raw is None else ctypes.byref(raw)
        bound.handle.library.call("rondo_prewarm", ctypes.c_void_p(bound.pointer), given)

    @property
    def identity(self) -> int:
        """The `hid` of its spans, which is the same in every process."""
        bound = self._open()
        identify = bound.handle.library.function("rondo_callable_identity", ctypes.c_uint64)
        return int(identify(ctypes.c_void_p(bound.pointer)))

    def close(self) -> None:
        """Unbinds, once any runs have ended. Dropping the callable does the same."""
        self._bound = None

    def __enter__(self) -> Callable:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

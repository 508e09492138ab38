"""The run behind a graph: its worker, its callable, and the thread that it runs on."""

from __future__ import annotations

import atexit
import contextlib
import copy
import ctypes
import functools
import os
import sys
import threading
import weakref
from collections.abc import Callable
from typing import Any

from rondo import _abi, _checks, _native
from rondo._bound import Bound
from rondo._config import CallConfig, Diagnostics
from rondo._errors import Error, InvalidArgumentError, PendingError, refusal
from rondo._kernel import Program
from rondo._library import platform_name
from rondo._memory import Pin
from rondo._run_state import RunState, describe
from rondo._stats import RunStats
from rondo._worker import Worker

Kind = tuple[str, bool, bool]
"""A task's name, and whether it runs on cores and on devices."""

# A callable's kernels are fixed when it is bound, so it gets one for each kind declared so far,
# after the marker. A task that is declared inside the block goes by one of the first three.
_kinds: dict[Kind, None] = dict.fromkeys(
    [("task", True, False), ("task", False, True), ("task", True, True)]
)
_bound: weakref.WeakKeyDictionary[Worker, _FeedBound] = weakref.WeakKeyDictionary()
_idle_workers: dict[object, list[Worker]] = {}
_in_progress: set[GraphRun] = set()


def declare(kind: Kind) -> None:
    _kinds[kind] = None


class _FeedBound(Bound):
    def __init__(self, worker: Worker) -> None:
        self.kernels = {kind: index for index, kind in enumerate(_kinds.copy(), 1)}
        super().__init__(worker._handle, Program(None, library="graph"))

    def _describe(self, program: Program, is_child: bool) -> _abi.rondo_callable_desc:
        descs = [_abi.rondo_kernel_desc(name=b"marker", fn=_native.FEED_MARKER)]
        for name, on_core, on_device in self.kernels:
            desc = _abi.rondo_kernel_desc(name=_checks.c_string("name", name))
            if on_device and self.handle.ordinals:
                desc.stream_fn = _native.FEED_DEVICE_JOB
            if on_core or not desc.stream_fn:
                desc.fn = _native.FEED_JOB
            descs.append(desc)
        return _abi.rondo_callable_desc(
            name=b"graph",
            orchestration=_native.FEED_ORCHESTRATION,
            kernels=(_abi.rondo_kernel_desc * len(descs))(*descs),
            kernel_count=len(descs),
            user_data=ctypes.c_void_p(self.handle.library.api),
        )


@functools.cache
def _default_core_count() -> int:
    with Worker() as worker:
        return worker.core_count


def _take_worker(key: tuple[int, tuple[int, ...]]) -> Worker:
    """Core 0 is the run's own thread, which stays free to submit, so it is one more."""
    with contextlib.suppress(IndexError):
        return _idle_workers.setdefault(key, []).pop()
    cores, devices = key
    return Worker((cores or _default_core_count()) + 1, devices=devices, inline=False)


class _Failures(list[BaseException]):
    """Every feed of a run has the same one, so it also carries what nested graphs need to know."""

    settings: tuple[dict[Kind, int], int, str | None, bool]
    pin: Callable[[], Pin]  # For an array of the worker's memory that outlives its task.

    def fail(self, exception: BaseException, task: int) -> bytes:
        if not (isinstance(exception, Error) and exception._is_echo):
            self.append(exception)
        return describe(exception)


class GraphRun:
    """It begins when it is made, and `finish` must follow."""

    def __init__(
        self, worker: Worker | None, cores: int, devices: tuple[int, ...], config: CallConfig | None
    ) -> None:
        self._key = (cores, devices) if worker is None else None
        self._worker = worker = worker or _take_worker((cores, devices))
        if worker.level != "chip":
            raise InvalidArgumentError(
                f"a graph runs on a chip, and this worker is a {worker.level}"
            )
        handle = self.handle = worker._handle
        if self._key is None:
            # The run has another thread, so the runtime would not see that a kernel called.
            with handle.use(), contextlib.suppress(PendingError):
                handle.await_runs(0)
        bound = _bound.get(worker)
        if bound is None or len(bound.kernels) < len(_kinds):
            bound = _bound[worker] = _FeedBound(worker)
        self.kernels = bound.kernels
        self.core_count = worker.core_count
        self.device_platform = worker.platform if handle.ordinals else None

        config = CallConfig() if config is None else copy.copy(config)
        self.window = worker.resolve_rings(config).ring_task_window[0]
        # Whether the run's thread has to be in the runtime for a wait to end: to work as a core, to
        # advance modelled time, or to learn of a timeout or a cancel.
        self.must_drive = bool(
            self._key is None
            or platform_name() == "sim"
            or devices
            or config.timeout_ms
            or config.cancel
        )
        # Whether the runtime may look at a task's arrays after its function has returned.
        self.reads_late = bool(
            worker.platform == "sim"
            or handle.ordinals
            or handle.dumps_arguments
            or config.diagnostics & Diagnostics.ARGS
        )
        self._raised = _Failures()
        self._raised.settings = self.kernels, self.core_count, self.device_platform, self.reads_late
        self.feed = _native.Feed(handle.library.api, self._raised, handle.devices)
        self.failure: BaseException | None = None
        self.stats: RunStats | None = None
        self._ended = threading.Event()

        config.run_data = self.feed.address
        self._state = RunState(bound)
        self._raised.pin = functools.partial(Pin, handle, self._state.memory)
        try:
            self._state.begin(bound, (), config)
            threading.Thread(target=self._run, name="rondo.graph", daemon=True).start()
        except BaseException:
            self._state.end()
            raise
        self._thread = threading.get_ident()
        handle.graph_threads.add(self._thread)
        _in_progress.add(self)

    def _run(self) -> None:
        state = self._state
        try:
            status = state.launch.run(state.callable)
            self.stats = state.end()
            if status:
                self.failure = self._explained(state.failure())
            if self._key is not None:
                _idle_workers.setdefault(self._key, []).append(self._worker)
        except BaseException as exception:
            self.failure = exception
        finally:
            del self._worker
            self.feed.end()
            self._ended.set()

    def _explained(self, error: BaseException) -> BaseException:
        if not self._raised:
            return error
        exception = self._raised[0]
        self._raised.clear()
        if hasattr(exception, "add_note"):
            exception.add_note(f"rondo: {str(error).splitlines()[0]}")
        return exception

    @property
    def is_over(self) -> bool:
        """Not after `finish` only if a second Ctrl-C has left tasks running."""
        return self.stats is not None

    def wait(self, is_over: Callable[[], Any]) -> None:
        """`is_over` waits a moment, and says whether to stop. Ctrl-C cancels the run."""
        self._state.launch.wait_with(is_over)

    def finish(self, cancel: bool) -> None:
        """Returns once no task can touch memory again."""
        if cancel:
            self._state.launch.cancel()
        self.feed.close()
        try:
            self.wait(lambda: self._ended.wait(0.01))
        except BaseException:
            self._state.launch.cancel()
            self._ended.wait()
            raise
        finally:
            _in_progress.discard(self)
            self.handle.graph_threads.discard(self._thread)


class NestedRun:
    """Stands in for the run in a graph inside a task, whose calls become that task's children."""

    handle = stats = None
    must_drive = is_over = True
    window = sys.maxsize  # The runtime holds a task back that has too many children.

    def __init__(self, feed: _native.Feed) -> None:
        self.feed = feed
        self.kernels, self.core_count, self.device_platform, self.reads_late = (
            feed.failures.settings
        )

    @property
    def failure(self) -> BaseException | None:
        """Its cause is raised from the outermost block."""
        return refusal(self.feed.status) if self.feed.status else None

    def wait(self, is_over: Callable[[], Any]) -> None:
        while not is_over():
            pass

    def finish(self, cancel: bool) -> None:
        """The task may catch its block's exception, so the calls made by then still run."""
        self.feed.await_children()


@atexit.register
def _finish_runs() -> None:
    """A daemon thread or a generator may never leave its block."""
    for run in _in_progress.copy():
        run.finish(cancel=True)


def _forget_parents_runs() -> None:
    _idle_workers.clear()
    _in_progress.clear()
    _default_core_count.cache_clear()


os.register_at_fork(after_in_child=_forget_parents_runs)

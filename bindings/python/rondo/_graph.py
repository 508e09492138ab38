"""The block in which tasks' calls run in parallel."""

from __future__ import annotations

import contextvars
import functools
import os
import threading
import time
import weakref
from collections import deque
from collections.abc import Iterable
from typing import Any, NoReturn, Protocol, TypeAlias

import numpy as np

from rondo import _abi, _checks, _timeline
from rondo._config import CallConfig
from rondo._containers import ATOMS
from rondo._errors import CancelledError, InvalidArgumentError, InvalidStateError, PendingError
from rondo._future import PENDING, Future, History
from rondo._graph_run import GraphRun, Kind, NestedRun
from rondo._job import Definition, Job
from rondo._memory import WorkerHandle
from rondo._native import Feed
from rondo._parameters import Parameters
from rondo._progress import ProgressBar
from rondo._stats import RunStats
from rondo._targets import Targets
from rondo._temporaries import Temporaries
from rondo._worker import Worker, read_ordinals

# Unfinished tasks cost memory, and so many keep any number of cores busy.
_MOST_UNFINISHED = 1 << 14

current: contextvars.ContextVar[Graph | None] = contextvars.ContextVar("rondo_graph", default=None)
"""Tasks and threads may inherit it, so it counts only on the thread that entered it."""

_Run: TypeAlias = GraphRun | NestedRun


class Submittable(Definition, Protocol):
    _kind: Kind
    _priority: int

    def _call_now(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any: ...


class _Reader:
    """A task that only reads its argument."""

    _kind: Kind = "task", True, False
    _priority = 0
    _on_device = _arrays = None

    def __init__(self) -> None:
        self._on_core = self._call_now = lambda *_: None
        self._parameters = Parameters(self._on_core)
        self._parameters.rest = _abi.IN


_READER: Any = _Reader()


class Graph:
    """From `rondo.graph`. A notebook shows it as a timeline."""

    def __init__(
        self,
        worker: Worker | None,
        cores: int,
        devices: tuple[int, ...],
        config: CallConfig | None,
        progress: bool,
    ) -> None:
        self._settings: tuple[Any, ...] | None = worker, cores, devices, config
        self._shows_progress = progress
        self._thread: int | None = None  # While the block lasts.
        self._outer: Graph | None = None
        self._tasks_feed: Feed | None = None  # Of the task that the block is in.
        self._run: _Run | None = None
        self._handles: tuple[WorkerHandle, ...] = ()  # Of the runs around it, and last of its own.
        self._latest: deque[int] | None = None  # In a task and with `cores`, so many last calls.
        self._labels: dict[Kind, tuple[int, int]] = {}  # Each kind's kernel, and its place here.
        self._histories: dict[int, History] = {}
        self._held: list[object] = []
        self._targets = Targets()  # A block that joins another shares that one's.
        self._first_use = 0  # Their count of uses as this block began.
        self._task_count = 0
        self._process = os.getpid()
        self._polled = 0  # The last task that `done` has asked the run to take up.
        self._bar: ProgressBar | None = None
        self._inner: list[Future[Any]] = []  # Of a block inside another.

    def __enter__(self) -> Graph:
        settings, self._settings = self._settings, None
        if settings is None:
            raise InvalidStateError("a graph serves one block; call rondo.graph() again")
        worker, cores, *_ = settings
        outer, is_in_job = current.get(), Feed.is_in_job()
        if outer is not None and (is_in_job or outer._is_callers()):
            self._handles = outer._handles
        if outer is not None and not outer._is_callers():
            outer = None
        shares_run = self._can_share_run(is_in_job, *settings)
        if shares_run and cores:
            self._latest = deque(maxlen=cores)
        run: _Run | None = None
        if outer is not None and shares_run:
            self._outer, self._tasks_feed = outer, outer._tasks_feed
            self._targets, self._first_use = outer._targets, outer._targets.use_count
        elif is_in_job and shares_run:
            # On a device there is none, and calls are made one by one.
            feed = self._tasks_feed = Feed.of_job()
            run = None if feed is None else NestedRun(feed)
        else:
            if is_in_job and worker is not None and worker._handle in self._handles:
                raise InvalidStateError(
                    "this graph needs a run of its own, for its config or its worker, and that "
                    "worker is busy with a graph around this task; use another worker, or none"
                )
            if outer is not None:
                outer._await_all()
            run = GraphRun(*settings)
            self._handles += (run.handle,)
        if run is not None:
            self._run = run
            self._temporaries = Temporaries(run.core_count)
            self._most_unfinished = min(_MOST_UNFINISHED, run.window)
            self._next_check = self._most_unfinished // 2
            self._checked_task = 0
        self._thread = threading.get_ident()
        self._token = current.set(self)
        if self._shows_progress and run is not None:
            feed, earlier = run.feed, run.feed.finished_count  # A task's blocks share a feed.
            try:
                self._bar = ProgressBar(lambda: (feed.finished_count - earlier, self._task_count))
            except BaseException as exception:
                self.__exit__(type(exception))
                raise
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        run, has_failed = self._run, kind is not None
        self._thread = None
        current.reset(self._token)
        if run is None:
            inner, self._inner = self._inner, []
            for future in () if has_failed else inner:
                future.result()
            if not has_failed:
                self._await_folds(self._targets.used_since(self._first_use))
            return
        try:
            if not has_failed and not run.must_drive:
                has_failed = True
                run.wait(lambda: run.feed.await_finished(self._task_count))
                has_failed = False
        finally:
            try:
                run.finish(cancel=has_failed)
            finally:
                if self._bar is not None:
                    self._bar.close()
                    self._bar = None
                if run.is_over:
                    self._held.clear()
                    self._targets.clear()
                    self._histories.clear()
                    self._temporaries.clear()
        if kind is None and run.failure is not None:
            raise run.failure

    def _is_callers(self) -> bool:
        if self._tasks_feed is not None and not self._tasks_feed.is_of_this_job:
            return False  # Its tasks may run on its thread.
        return self._thread == threading.get_ident() and self._process == os.getpid()

    def _can_share_run(
        self,
        is_in_job: bool,
        worker: Worker | None,
        cores: int,
        devices: tuple[int, ...],
        config: CallConfig | None,
    ) -> bool:
        """Whether the run around this block, if there is one, can honour those settings."""
        around = self._handles[-1] if self._handles else None
        if config is not None:
            return False
        if worker is not None:
            return worker._handle is around
        if not is_in_job:
            return not cores and not devices
        return not devices or (around is not None and around.ordinals == devices)

    def _await_all(self) -> None:
        run = self._run
        if self._outer is not None:
            self._outer._await_all()
        elif run is not None:
            for task in sorted(run.feed.unfinished_tasks, reverse=True):
                self._await_task(run, task, None)
            self._await_folds(self._targets.used_since(0))
            if run.feed.has_ended:
                self._raise_failure(run)

    def _await_folds(self, targets: list[Any]) -> None:
        """A task counts as finished before its private arrays are folded."""
        run = self._run
        if self._outer is not None:
            self._outer._await_folds(targets)
        elif run is not None and targets:
            self._await_arrays(run, [(target, _abi.IN) for target in targets])
            self._targets.drop(targets)

    def _await_arrays(self, run: _Run, uses: Iterable[tuple[Any, int]]) -> None:
        request = 0
        for array, access in uses:
            request = run.feed.request_array(array, access)
        run.wait(lambda: run.feed.await_request(request))
        if run.feed.has_ended:
            self._raise_failure(run)

    def _submit(
        self,
        task: Submittable,
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
        after: Iterable[int] = (),
    ) -> Future[Any]:
        run, latest = self._run, self._latest
        if latest is not None and len(latest) == latest.maxlen:
            after = *after, latest[0]  # The calls form one chain for each core.
        if run is None:
            return self._submit_nested(task, args, kwargs, after)
        kernel, label = self._labels.get(task._kind) or self._label(run, task._kind)
        job = Job(task, self, self._histories, run.device_platform)
        job.take_arguments(args, kwargs)
        job.after += after
        future: Future[Any] = Future(self)
        job.future = weakref.ref(future)
        is_for_device = task._on_device is not None and run.device_platform is not None
        number = run.feed.push(
            kernel, job, job.uses, job.after, task._priority, label, is_for_device
        )
        if not number:
            self._raise_failure(run)
        future._writer = number
        job.note_id(number)
        if latest is not None:
            latest.append(number)
        self._task_count += 1
        if job.targets:
            self._targets.add(job.targets)
            self._await_folds(self._targets.excess(run.core_count))
        if run.reads_late:
            self._held += job.held, job.uses
        elif job.held and self._temporaries.add(number, job.held):
            del job
            self._await_temporaries(run)
        if self._task_count >= self._next_check:
            self._await_room(run, number)
        return future

    def _submit_nested(
        self, task: Submittable, args: tuple[Any, ...], kwargs: dict[str, Any], after: Iterable[int]
    ) -> Future[Any]:
        outer = self._outer
        if outer is None:
            return Future(None, task._call_now(args, kwargs))
        future = outer._submit(task, args, kwargs, after)
        self._inner.append(future)
        if self._latest is not None:
            self._latest.append(future._writer)
        return future

    def _label(self, run: _Run, kind: Kind) -> tuple[int, int]:
        name, on_core, on_device = kind
        if not on_core and run.device_platform is None:
            raise InvalidArgumentError(f"{name} needs a device; use rondo.graph(devices=[0])")
        kernel = run.kernels.get(kind) or run.kernels["task", on_core, on_device]
        return self._labels.setdefault(kind, (kernel, len(self._labels)))

    def _await_room(self, run: _Run, number: int) -> None:
        """Each half of the allowance, waits until the half before it is out of the way."""
        half = self._most_unfinished // 2
        if not run.must_drive:
            run.wait(lambda: run.feed.await_finished(self._task_count - half))
        elif self._checked_task:
            self._await_task(run, self._checked_task, None)
        self._checked_task, self._next_check = number, self._task_count + half

    def _await_temporaries(self, run: _Run) -> None:
        while not run.feed.has_ended:
            finished = run.feed.finished_count
            older = self._temporaries.excess(run.feed.is_finished)
            if not older:
                return
            if run.must_drive:
                self._await_task(run, older[-1], None)
            else:  # Any tasks will do, so that one long task does not leave the other cores idle.
                run.wait(functools.partial(run.feed.await_finished, finished + len(older)))

    def _await_task(self, run: _Run, task: int, timeout: float | None) -> None:
        if run.feed.is_finished(task):
            return
        if run.must_drive:
            run.feed.request_task(task)
        deadline = float("inf") if timeout is None else time.monotonic() + timeout
        run.wait(lambda: run.feed.await_task(task) or time.monotonic() >= deadline)
        if not run.feed.is_finished(task) and not run.feed.has_ended:
            raise PendingError(f"the task has not finished after {timeout} s")

    def _raise_failure(self, run: _Run) -> NoReturn:
        run.finish(cancel=False)
        raise run.failure or CancelledError("the graph has ended before the task ran")

    def _reveal(self, future: Future[Any], timeout: float | None) -> None:
        run = self._run
        assert run is not None
        is_own_thread = self._is_callers()
        is_another_tasks = Feed.is_in_job() and not run.feed.is_of_this_job
        if is_another_tasks and not is_own_thread and not run.feed.is_finished(future._writer):
            raise InvalidStateError("a task cannot wait for a future; it takes it as an argument")
        self._await_task(run, future._writer, timeout)
        if not run.feed.is_finished(future._writer):
            self._raise_failure(run)
        if is_own_thread and future._readers and type(future._value) not in ATOMS:
            # The caller may now pass the value itself, and its writers must wait for these.
            self._submit(_READER, (future._value,), {}, future._readers)
        if is_own_thread or run.feed.has_ended:
            future._source = None

    def _poll(self, future: Future[Any]) -> bool:
        run = self._run
        assert run is not None
        if run.must_drive and self._is_callers() and self._polled != future._writer:
            self._polled = future._writer
            run.feed.request_task(future._writer)
        return future._value is not PENDING or run.feed.has_ended

    def wait(self, *values: object) -> None:
        """Waits until the block may touch these arrays or objects, or with `In`, read them."""
        if not self._is_callers():
            raise InvalidStateError("only the graph's block may wait, until it ends")
        run = self._run
        if run is None:
            return None if self._outer is None else self._outer.wait(*values)
        job = Job(_READER, self, self._histories, run.device_platform)
        for value in values:
            job.take_to_touch(value)
        for task in set(job.after):
            self._await_task(run, task, None)
        self._await_arrays(run, zip(job.uses[::2], job.uses[1::2], strict=True))

    @property
    def stats(self) -> RunStats | None:
        """What the run did, once the block has ended. Waits may have added tasks to the count."""
        return None if self._run is None else self._run.stats

    def _repr_html_(self) -> str:
        slices = np.frombuffer(b"" if self._run is None else self._run.feed.slices, _timeline.SLICE)
        return _timeline.render(slices, [name for name, *_ in self._labels], self._task_count)

    def __repr__(self) -> str:
        return f"<rondo.Graph of {self._task_count} tasks>"


def graph(
    worker: Worker | None = None,
    *,
    cores: int = 0,
    devices: int | Iterable[int] = (),
    config: CallConfig | None = None,
    progress: bool = False,
) -> Graph:
    """A `with` block in which each call of a task returns a `Future`, and runs in parallel.

    The result is that of making the calls one by one. Leaving the block waits for them all, and
    raises the first exception. A block inside another joins it, or if it has settings of its own,
    first waits for that one's tasks. In a block inside a task, calls make nested tasks, unless a
    config, another worker or other devices need a run of its own.

    Args:
        worker: A chip to run on, such as one on sim. By default Rondo keeps one.
        cores: How many tasks run at once; 0 for all that the process may use.
        devices: The ordinals of the accelerators to use, or their count.
        config: For a timeout, a cancel token or diagnostics.
        progress: Shows a progress bar on standard error, or in the notebook.
    """
    if not isinstance(worker, Worker | None) or not isinstance(config, CallConfig | None):
        raise TypeError("rondo.graph takes a Worker, and as its config a CallConfig")
    ordinals = read_ordinals(devices)
    if worker is not None and (cores or ordinals):
        raise InvalidArgumentError("a worker has its own cores and devices")
    return Graph(worker, _checks.unsigned("cores", cores), ordinals, config, progress)

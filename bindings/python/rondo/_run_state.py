"""What the binding keeps for a run in progress. The extension's callbacks use these classes."""

from __future__ import annotations

import atexit
import contextlib
import contextvars
import threading
import traceback
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rondo import _abi
from rondo._arrays import DeviceArray
from rondo._cancel import CancelToken
from rondo._config import CallConfig
from rondo._contexts import (
    SETTINGS_ARE_THREADS,
    Contexts,
    error_settings_word,
    snapshot,
    with_run_scalars,
)
from rondo._errors import Error, InvalidArgumentError, InvalidStateError, Status, error_from
from rondo._holdings import Holdings
from rondo._kernel import address_of_data
from rondo._library import Library
from rondo._memory import Pin, PodHandle, RunMemory, WorkerHandle, workers
from rondo._native import Launch
from rondo._stats import RunStats

ORCHESTRATION = 0
"""In place of a task's id."""
COST_MODEL = -1

_started: set[RunState] = set()  # No frame holds these.
_exiting = False


def describe(exception: BaseException) -> bytes:
    """The exception's type and text, for the runtime's message."""
    text = "".join(traceback.format_exception_only(type(exception), exception)).strip()
    return text.replace("\0", "\\0").encode(errors="backslashreplace")


def _spans(array: NDArray[Any], address: int) -> bool:
    reach = [(n - 1) * stride for n, stride in zip(array.shape, array.strides, strict=True)]
    offset: int = address - array.__array_interface__["data"][0]
    low, high = sum(min(n, 0) for n in reach), sum(max(n, 0) for n in reach)
    return array.size > 0 and low <= offset <= high


class Binding:
    """What the runs of one bound callable share."""

    pointer = 0
    has_python_children = False
    shows_run_data = False  # A native kernel may read it.
    run_scalar_types = ""

    def __init__(self, handle: WorkerHandle, is_python: bool) -> None:
        self.handle = handle
        self.is_python = is_python
        self.captured: dict[int, object] = {}  # The memory that recordings refer to, by id.
        self.spare_states: list[RunState] = []
        self.states: dict[int, RunState] = {}  # By `run_data`, which is all that a callback gets.


class RunState(Holdings):
    """Keeps alive all that a run can touch, and carries its callbacks' exceptions to the caller.

    Making one costs more than a small replay does, so it serves one run after another if it can.
    """

    __slots__ = (
        "_bound",
        "_held",
        "_keys",
        "_owners",
        "_raised",
        "_recordings_captured",
        "_run_scalars",
        "_states",
        "_token",
        "callable",
        "captured",
        "contexts",
        "launch",
        "memory",
        "run_data",
    )

    def __init__(self, bound: Binding) -> None:
        super().__init__()
        self._bound: Binding | None = None
        self._recordings_captured = bound.captured
        self.callable = bound.pointer
        self._raised: dict[int, BaseException] = {}
        self.captured: dict[int, object] = {}  # By id.
        self.contexts = Contexts(bound.has_python_children)
        self._states = bound.states
        self._keys: list[int] = []  # Its key there. Popping it picks one of several threads.
        self.memory = RunMemory(bound.handle)
        self.launch = Launch(bound.handle.library.api, bound.handle.devices)
        self._owners: Sequence[object] = ()
        self._forget_config()

    def _forget_config(self) -> None:
        self._token: CancelToken | None = None
        self.run_data: Any = None
        self._run_scalars: tuple[int | float, ...] = ()
        self._held: object = None  # What the config points to; None exactly if there is none.

    @property
    def library(self) -> Library:
        return self.memory.handle.library

    def begin(self, bound: Binding, args: tuple[object, ...], config: CallConfig | None) -> None:
        """`end` must follow, even if this raises."""
        handle = bound.handle
        if handle.closed or _exiting:
            handle.check_open()
            if threading.current_thread() is not threading.main_thread():
                raise InvalidStateError("the interpreter is shutting down")
        if handle.graph_threads:
            handle.check_can_wait()
        self._bound = bound
        raw, data, word = None, 0, 0
        if config is not None:
            if not isinstance(config, CallConfig):
                raise TypeError(f"config must be a CallConfig, not {type(config).__name__}")
            raw, self._held, self._token = config._raw, config._pointees, config._cancel
            self.run_data, self._run_scalars = config.run_data, config._run_scalars
            if bound.run_scalar_types:
                raw, self._held = config._converted(bound.run_scalar_types)
            if not bound.is_python:
                data, data_owner = address_of_data(self.run_data)
                self._held = self._held, data_owner
        if bound.is_python:
            self.contexts[0] = snapshot()
            if bound.has_python_children:  # The word is here only for the replay's key.
                self.contexts.run_scalars = self._run_scalars
                word = with_run_scalars(error_settings_word(), self._run_scalars)
            data = self._register(bound)
        if handle.pins:
            handle.check_heaps_stay(raw)
        self._owners = self.launch.prepare(args, bound.is_python, raw, data, self.memory, word)
        if config is not None and (on_done := config.on_done) is not None:
            self.launch.notify(lambda status: on_done(Status(status)))
        if handle.ordinals:
            for owner in (*self._owners, *self._recordings_captured.copy().values()):
                if isinstance(owner, DeviceArray):
                    owner.order_before(0 if raw is None else raw.stream)
        handle.runs.add(self)
        if self._token is not None:
            self._token._attach(self.launch)

    def _register(self, bound: Binding) -> int:
        """Chooses the `run_data` by which callbacks find this state.

        It is null if it can be, since otherwise a replay must capture its device work anew.
        """
        key, is_given = 0, False
        if self.run_data is not None:
            key = id(self)
            if bound.shows_run_data:
                with contextlib.suppress(TypeError, ValueError):  # It is for Python code alone.
                    key, owner = address_of_data(self.run_data)
                    self._held, is_given = (self._held, owner), True
        if self._states.setdefault(key, self) is not self:
            if is_given:
                raise InvalidStateError(
                    "another run of this callable has the same run_data for its native kernels; "
                    "wait for that one first"
                )
            key = id(self)
            self._states[key] = self
        self._keys.append(key)
        return key

    def recycle(self, spares: list[RunState]) -> None:
        """After a run that went well. Nothing may remain that could reach the next one."""
        if self.memory.is_exposed or self._raised or self.launch.is_cancelled:
            return
        if self._held is not None:
            if self._token is not None and self._token.triggered:  # It may yet reach the launch.
                return
            self._forget_config()
        self._owners = ()
        self.contexts.clear()
        self.memory.stats = None
        spares.append(self)

    def start(self, bound: Binding, args: tuple[object, ...], config: CallConfig | None) -> None:
        try:
            _started.add(self)
            self.begin(bound, args, config)
            if self.launch.start(self.callable):
                raise self.refusal()
        finally:
            if not self.launch.is_started:
                self.end()

    def end(self) -> RunStats:
        """Once no task can touch memory. It may be repeated."""
        handle = self.memory.handle
        stats = self.memory.stats = RunStats(self.launch.stats)
        if self.captured and self.launch.recorded:
            self._recordings_captured.update(self.captured)
        try:  # noqa: SIM105 (a `with` block costs a tenth of a small replay)
            del self._states[self._keys.pop()]
        except IndexError:
            pass
        if self._held is not None:
            self.launch.drop_listeners()  # The run may have been refused.
            if self._token is not None:
                self._token._launches.discard(self.launch)
        if self.polls:
            self.polls.clear()
        self._bound = None  # A traceback may hold this state for long.
        handle.runs.discard(self)
        if _started:
            _started.discard(self)
        if handle.unfreed:
            handle.collect()
        return stats

    def refusal(self) -> Error:
        """The runtime's answer to the last call."""
        return error_from(_abi.rondo_error.from_buffer_copy(self.launch.error))

    def failure(self) -> BaseException:
        """What to raise for a run that has ended, and not well."""
        error = self.refusal()
        error.stats = self.memory.stats
        raised, self._raised = self._raised, {}
        if self.memory in list(self.memory.handle.pins.values()):
            for exception in raised.values():  # Their frames would keep the heap from growing.
                traceback.clear_frames(exception.__traceback__)
        for task, exception in raised.items():
            if task == COST_MODEL or not isinstance(exception, Exception):
                return exception
        culprits = {Status.KERNEL_FAILED: error.task, Status.ORCHESTRATION_FAILED: ORCHESTRATION}
        own = raised.get(culprits[error.status]) if error.status in culprits else None
        if own is not None and not (isinstance(own, Error) and own._is_echo):
            if hasattr(own, "add_note"):
                own.add_note(f"rondo: {str(error).splitlines()[0]}")
            return own
        refused = raised.get(error.task) or raised.get(ORCHESTRATION)
        if isinstance(refused, Error) and refused.status == error.status:
            return error.with_traceback(refused.__traceback__)
        return error

    def begin_orchestration(self, word: int) -> tuple[Sequence[object], contextvars.Context | None]:
        """The arguments' owners, and the context to enter unless this is the caller's own."""
        self.memory.is_exposed = True
        return self._owners, self.contexts[0] if self in _started or SETTINGS_ARE_THREADS else None

    def begin_nesting(self) -> dict[int, object]:
        self.memory.is_exposed = True
        return super().begin_nesting()

    def task_word(self, word: int, config: CallConfig) -> int:
        """The context word for a child whose task has its own config."""
        return with_run_scalars(word, config._run_scalars) if config._run_scalars else word

    def note_streaming(self) -> None:
        """The runtime tells `end` whether the run was recorded."""

    def capture_device_array(self, owner: DeviceArray) -> None:
        owner.await_work(self.library.platform)

    def task_config(
        self, config: CallConfig, is_python: bool, run_scalar_types: str
    ) -> tuple[_abi.rondo_call_config, object]:
        """Checks a task's own config, and gives it as its child is to get it, with its pointees."""
        if config._cancel not in (None, self._token):
            raise InvalidArgumentError("a task is cancelled with its run, not by another token")
        if config.on_done is not None:
            raise InvalidArgumentError("on_done is for a run, not for a task")
        if is_python and config.run_data is not None:
            raise InvalidArgumentError("run_data cannot reach Python code in a child process")
        raw, pointees = config._converted(run_scalar_types)
        raw.run_data, owner = address_of_data(config.run_data)
        if owner is not None:
            self.captured[id(owner)] = owner
        return raw, pointees

    def owner_of(self, address: int) -> object:
        """What keeps valid an array that a kernel has held on to."""
        captured = self.captured.copy().values(), self._recordings_captured.copy().values()
        owners = *self._owners, *captured[0], *captured[1], *self._kernels_arrays()
        for owner in owners:
            if isinstance(owner, np.ndarray | memoryview) and _spans(np.asarray(owner), address):
                return owner
        return owners, self._held, Pin(self.memory.handle, self.memory)

    def fail(self, exception: BaseException, task: int) -> bytes:
        self._raised.setdefault(task, exception)
        return describe(exception)

    def run_scalars(self, bits: list[int]) -> tuple[int | float, ...]:
        return self._run_scalars


def cancel_runs(handle: WorkerHandle) -> None:
    for state in handle.runs.copy():
        state.launch.cancel()


@atexit.register
def _end_runs() -> None:
    """A thread that calls into an interpreter that has shut down is killed where it stands."""
    global _exiting
    _exiting = True
    for handle in [handle for handle in list(workers) if handle.runs]:
        cancel_runs(handle)
        with contextlib.suppress(InvalidStateError), handle.use():
            handle.await_runs()
    for handle in list(workers):
        if isinstance(handle, PodHandle):  # MPI ends before the last objects do.
            handle.close()

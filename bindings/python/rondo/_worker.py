"""Workers, and the memory that lasts across their runs."""

from __future__ import annotations

import contextlib
import ctypes
import dataclasses
import gc
import json
import os
import time
import weakref
from collections import abc
from typing import Any, Literal, Protocol

from rondo import _abi, _checks, _library
from rondo._arrays import DeviceArray
from rondo._bound import Bound
from rondo._callable import Callable
from rondo._config import CallConfig
from rondo._dtypes import dtype_code
from rondo._errors import InvalidArgumentError, StaleTensorError
from rondo._integers import signed
from rondo._kernel import KernelLike, Program
from rondo._memory import FOREVER, Block, PodHandle, RunMemory, WorkerHandle
from rondo._native import CALL_THREAD_HOOK, POD_ALLOCATOR, Tensor
from rondo._rings import RuntimeEnv
from rondo._run import nanoseconds
from rondo._run_state import cancel_runs

_LEVELS = ("chip", "host", "pod")


class Communicator(Protocol):
    """Such as mpi4py's."""

    def py2f(self) -> int: ...


def read_ordinals(devices: int | abc.Iterable[int]) -> tuple[int, ...]:
    if not isinstance(devices, abc.Iterable):
        return tuple(range(_checks.unsigned("devices", devices, 16)))
    return tuple(_checks.unsigned("devices", ordinal, 31) for ordinal in devices)


class Worker:
    """Cores, or child processes, and the rings that feed them. Use it in a `with` block.

    Args:
        core_count: Per chip, the calling thread included; 0 for all that the process may use.
        platform: By default `platform_name()`. Both can serve in one process.
        platform_options: For sim, such as `{"seed": 7, "check": True}`, or the same as JSON.
        level: What runs the tasks: a chip's cores; a host's chips, one process each; or a pod's
            hosts, one MPI rank each. Every rank makes the pod, and all but rank 0 then `serve`.
        child_count: A host's chips, or those of each host in a pod; 0 goes by shared cache.
        communicator: A pod's ranks: mpi4py's, or a Fortran handle; by default the world.
        cube_count: Splits the cores evenly; 0 goes by shared cache.
        fork: A host forks its children at the first run, so that they can run Python programs.
        pin: Pins the worker's own threads.
        inline: Lets a kernel that has been cheap run inside `submit`.
        devices: The ordinals of the accelerators to use, or their count. A host deals them out.
        device_cache_bytes: The most that copies of views take on each; 0 for most of what is free.
        stack_bytes: Of each thread that the worker starts; 0 for as much as the main thread's.
        processors: For each of a chip's cores, the processor to pin it to.
        on_thread: Called with the core and True on each thread that the worker starts, and with
            False as that ends. It must not use the worker.
        run_count: The most runs of `concurrent` programs that are in progress at once; 0 for 16.
    """

    def __init__(
        self,
        core_count: int = 0,
        *,
        platform: Literal["onboard", "sim"] | None = None,
        platform_options: abc.Mapping[str, Any] | str | None = None,
        level: Literal["chip", "host", "pod"] = "chip",
        child_count: int = 0,
        communicator: Communicator | int | None = None,
        cube_count: int = 0,
        fork: bool = False,
        pin: bool = False,
        inline: bool = True,
        devices: int | abc.Iterable[int] = (),
        device_cache_bytes: int = 0,
        stack_bytes: int = 0,
        processors: abc.Iterable[int] | None = None,
        on_thread: abc.Callable[[int, bool], object] | None = None,
        run_count: int = 0,
    ) -> None:
        ordinals = read_ordinals(devices)
        options = _abi.rondo_worker_options(
            device_count=len(ordinals),
            devices=(ctypes.c_uint32 * len(ordinals))(*ordinals) if ordinals else None,
            device_cache_bytes=_checks.unsigned("device_cache_bytes", device_cache_bytes, 64),
            stack_bytes=_checks.unsigned("stack_bytes", stack_bytes, 64),
            run_count=_checks.unsigned("run_count", run_count),
            level=_checks.choice("level", level, _LEVELS),
            core_count=_checks.unsigned("core_count", core_count),
            child_count=_checks.unsigned("child_count", child_count),
            cube_count=_checks.unsigned("cube_count", cube_count),
            flags=_abi.WORKER_FORK * bool(fork)
            | _abi.WORKER_PIN * bool(pin)
            | _abi.WORKER_NO_INLINE * (not inline),
        )
        if processors is not None:
            numbers = [_checks.unsigned("processors", number) for number in processors]
            if not numbers or core_count not in (0, len(numbers)):
                raise InvalidArgumentError(
                    f"processors has {len(numbers)} entries, and takes one for each core"
                )
            options.core_count = len(numbers)
            options.processors = (ctypes.c_uint32 * len(numbers))(*numbers)
        if on_thread is not None:
            if not callable(on_thread):
                raise TypeError(f"on_thread must be a function, not {type(on_thread).__name__}")
            options.on_thread, options.thread_context = CALL_THREAD_HOOK, id(on_thread)
        if platform_options is not None:
            if not isinstance(platform_options, str):
                platform_options = json.dumps(dict(platform_options))
            options.platform_options = _checks.c_string("platform_options", platform_options)
        if communicator is not None:
            if level != "pod":
                raise InvalidArgumentError(f"communicator is for a pod, and level is {level!r}")
            number = communicator.py2f() if hasattr(communicator, "py2f") else communicator
            options.communicator = signed("communicator", number, 32)
        if level == "pod":
            options.allocator = ctypes.cast(POD_ALLOCATOR, ctypes.POINTER(_abi.rondo_allocator))
        library = _library.load(platform)
        pointer = self._create(library, options)
        self._handle = (
            PodHandle(library, pointer)
            if level == "pod"
            else WorkerHandle(library, pointer, ordinals if level == "chip" else ())
        )
        self._handle.on_thread = on_thread
        self._handle.is_driven_by_waits = level == "chip" and self.core_count == 1
        self._callables: weakref.WeakSet[Callable] = weakref.WeakSet()
        self._level = level

    def _create(
        self, library: _library.Library, options: _abi.rondo_worker_options
    ) -> ctypes.c_void_p:
        pointer = ctypes.c_void_p()
        library.call("rondo_worker_create", ctypes.byref(options), ctypes.byref(pointer))
        return pointer

    @property
    def platform(self) -> str:
        return self._handle.library.platform

    @property
    def level(self) -> str:
        return self._level

    def _count(self, function: str) -> int:
        with self._handle.use():
            return int(getattr(self._handle.library.c, function)(self._handle.pointer))

    @property
    def core_count(self) -> int:
        """The caller's (core 0) included."""
        return self._count("rondo_worker_core_count")

    @property
    def cube_count(self) -> int:
        return self._count("rondo_worker_cube_count")

    @property
    def child_count(self) -> int:
        """A host's chips or a pod's ranks; 0 for a chip."""
        return self._count("rondo_worker_child_count")

    @property
    def device_count(self) -> int:
        """A chip's accelerators; 0 for a host or pod, whose chips have them."""
        return self._count("rondo_worker_device_count")

    @property
    def rank(self) -> int:
        """This process's rank in a pod, or else 0. Only rank 0 binds, runs and allocates."""
        return self._count("rondo_worker_rank")

    def serve(self) -> None:
        """On a pod's other ranks, runs what rank 0 sends until that closes. So does `close`."""
        with self._handle.use():
            self._handle.library.call("rondo_worker_serve", self._handle.pointer)

    def cube_cores(self, cube: int) -> range:
        """The cores of a cube."""
        handle = self._handle
        first, count = ctypes.c_uint32(), ctypes.c_uint32()
        with handle.use():
            status = handle.library.c.rondo_worker_cube_cores(
                handle.pointer,
                _checks.unsigned("cube", cube),
                ctypes.byref(first),
                ctypes.byref(count),
            )
        _library.check(status, f"there is no cube {cube}: the worker has {self.cube_count}")
        return range(first.value, first.value + count.value)

    def resolve_rings(self, config: CallConfig | None = None) -> RuntimeEnv:
        """The ring sizes that a run under `config` would get."""
        return RuntimeEnv._over(self._handle.resolve_rings(None if config is None else config._raw))

    def bind(
        self,
        orchestration: abc.Callable[..., object] | Program,
        kernels: abc.Iterable[KernelLike | Program] = (),
        **settings: Any,
    ) -> Callable:
        """Binds a `Program`, or makes one first: `settings` are its own, such as `static_graph`."""
        program = orchestration if isinstance(orchestration, Program) else Program(orchestration)
        program = dataclasses.replace(program, kernels=(*program.kernels, *kernels), **settings)
        bound = Callable(Bound(self._handle, program))
        self._callables.add(bound)
        return bound

    def bind_plugin(self, library: str | os.PathLike[str], name: str, **settings: Any) -> Callable:
        """Binds the callable that a plugin defines under `name`."""
        return self.bind(Program.from_plugin(library, name, **settings))

    def malloc(self, shape: int | abc.Sequence[int], dtype: Any, *, space: int = 0) -> Tensor:
        """Uninitialised memory that lasts until `free`, `close`, or the end of its last view.

        On a chip, space n is the memory of its device n - 1.

        A host shares space 0 with its children. Space n is resident in child n - 1: only that
        child's tasks, collectives and `copy` can touch it, and it is stale once the child is lost.
        """
        extents = shape if isinstance(shape, abc.Sequence) else [shape]
        sizes = (ctypes.c_int64 * len(extents))(
            *(_checks.unsigned("shape", n, 63) for n in extents)
        )
        handle, view = self._handle, _abi.rondo_tensor()
        with handle.use():
            handle.library.call(
                "rondo_malloc",
                handle.pointer,
                _checks.unsigned("space", space),
                dtype_code(dtype),
                len(sizes),
                sizes,
                ctypes.byref(view),
            )
        return Tensor._lent(ctypes.addressof(view), Block(handle, view), handle.devices)

    def copy(self, to: object, source: object) -> None:
        """Copies between arrays of one shape and dtype, in any spaces, after the runs so far."""
        handle = self._handle
        handle.check_can_wait()
        tensors = Tensor(to)._placed(handle.devices), Tensor(source)._placed(handle.devices)
        with handle.use(), contextlib.ExitStack() as pins:
            for tensor in tensors:
                if isinstance(tensor._owner, Block | RunMemory):
                    pins.enter_context(tensor._owner.pin())
                elif isinstance(tensor._owner, DeviceArray):
                    tensor._owner.await_work(self.platform)
            views = (ctypes.c_void_p(tensor._address) for tensor in tensors)
            handle.library.call("rondo_copy", handle.pointer, *views)

    def free(self, tensor: Tensor) -> None:
        """Frees the `malloc` block that `tensor` views, after the runs so far.

        Its tensors are then stale. Its NumPy arrays stay valid, and the memory goes with the last.
        """
        block = tensor._owner if isinstance(tensor, Tensor) else None
        if not isinstance(block, Block) or block.handle is not self._handle:
            raise InvalidArgumentError("free() takes a Tensor of this worker's malloc()")
        if block.freed:
            raise StaleTensorError("the tensor was freed already")
        with self._handle.use():
            self._handle.await_runs()
        block.free()

    def wait(self, timeout: float | None = None) -> None:
        """Waits for the runs started so far, whose results stay with each `Run`.

        After `timeout` seconds it raises `PendingError`. Ctrl-C cancels the run that it waits for.
        """
        deadline = None if timeout is None else time.monotonic() + timeout

        def patience_ns() -> int:
            return nanoseconds(None if deadline is None else deadline - time.monotonic())

        with self._handle.use():
            self._handle.check_can_wait()
            self._await_started(patience_ns)
            self._handle.await_runs(patience_ns())

    def _await_started(self, patience_ns: abc.Callable[[], int]) -> None:
        """Unlike the runtime's wait for all runs, Ctrl-C ends these."""
        for state in self._handle.runs.copy():
            if state.launch.is_started:
                state.launch.wait(patience_ns())
                if state.launch.has_ended:
                    state.end()

    def trim(self) -> bool:
        """Gives back the memory of the rings that no run is using.

        It does not, and returns False, while a NumPy array of a ring's heap is alive.
        """
        if self._handle.trim():
            return True
        gc.collect()
        return self._handle.trim()

    @property
    def closed(self) -> bool:
        return self._handle.closed

    def close(self) -> None:
        """Waits for the runs, and closes the callables. Dropping them all does the same.

        The threads, children and memory go now, or with the last NumPy array of that memory. A pod
        always ends now.
        """
        self._await_started(lambda: FOREVER)
        self._handle.close()
        for bound in list(self._callables):
            bound.close()

    def __enter__(self) -> Worker:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind is not None:
            cancel_runs(self._handle)
        self.close()

    def __repr__(self) -> str:
        state = "closed" if self.closed else f"{self.core_count} cores"
        return f"<rondo.Worker: {self.platform} {self.level}, {state}>"

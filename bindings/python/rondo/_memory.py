"""The life of a worker and its memory.

A NumPy array cannot be told that its memory has gone. So each one over a worker's memory holds a
`Pin`, and whatever would unmap that memory waits for the last pin. `Block`, `RunMemory` and `Pin`
are the owners of lent tensors: the extension calls their `pin` and `lend_to`.
"""

from __future__ import annotations

import contextlib
import ctypes
import gc
import os
import threading
import weakref
from typing import Protocol

from rondo import _abi
from rondo._errors import InvalidStateError, StaleTensorError
from rondo._library import Library
from rondo._native import Devices, Launch, Remains
from rondo._stats import RunStats

FOREVER = (1 << 64) - 1

_abandoned_hooks: list[object] = []  # Of workers that could not be destroyed.


class RunInProgress(Protocol):
    launch: Launch

    def end(self) -> RunStats: ...


class WorkerHandle:
    """Owns a `rondo_worker`. Of the user's objects it holds only its runs and its hook."""

    def __init__(
        self, library: Library, pointer: ctypes.c_void_p, ordinals: tuple[int, ...] = ()
    ) -> None:
        self.library = library
        self.ordinals = ordinals  # Of a chip's devices.
        self.devices = Devices(ordinals)
        self.dumps_arguments = "args" in os.environ.get("RONDO_TRACE", "")
        self.pointer = pointer
        self.closed = False
        self.runs: set[RunInProgress] = set()
        self.graph_threads: set[int] = set()  # Those inside a `graph` block on this worker.
        self.pins: dict[int, object] = {}  # By id: a RunMemory, a block's key or None.
        self.heap_lock = threading.RLock()  # Keeps a heap from being pinned while it is trimmed.
        self.on_thread: object = None
        self.is_driven_by_waits = False  # As a chip of one core is.
        self.unfreed: list[_abi.rondo_tensor] = []
        self._undestroyed = [pointer]  # Popping it picks one of several threads.
        self._process = os.getpid()
        workers[self] = None

    def check_open(self) -> None:
        if self.closed:
            raise InvalidStateError("the worker is closed")

    def check_can_wait(self) -> None:
        if threading.get_ident() in self.graph_threads:
            raise InvalidStateError("this would wait for the worker's graph, from inside its block")

    def use(self) -> Pin:
        """A `with` block for a call, which another thread's close() then cannot cut short."""
        pin = Pin(self, None)
        self.check_open()
        return pin

    def await_runs(self, patience_ns: int = FOREVER) -> None:
        """Waits for the runs started so far, in a `use` block."""
        self.check_can_wait()
        if self._process == os.getpid():  # No run goes on in a forked child.
            self.library.call("rondo_worker_wait", self.pointer, ctypes.c_uint64(patience_ns))

    def trim(self) -> bool:
        with self.use(), self.heap_lock:
            if any(isinstance(holder, RunMemory) for holder in list(self.pins.values())):
                return False
            self.library.call("rondo_worker_trim", self.pointer)
            return True

    def close(self) -> None:
        with Pin(self, None):
            if not self.closed:
                self.await_runs()
                self.closed = True

    def destroy(self) -> None:
        try:
            pointer = self._undestroyed.pop()
        except IndexError:
            return
        self._destroy(pointer)

    __del__ = destroy

    def _destroy(self, pointer: ctypes.c_void_p) -> None:
        if self.library.c.rondo_worker_destroy(pointer) != _abi.OK:
            _abandoned_hooks.append(self.on_thread)

    def settle(self) -> None:
        """Once it is closed, as each pin goes."""
        if not self.pins:
            self.destroy()

    def collect(self) -> None:
        """Frees the blocks that were given up and that nothing can reach, if that need not wait."""
        if self.closed or self.runs:
            return
        pinned = list(self.pins.values())
        if any(isinstance(holder, RunMemory) for holder in pinned):
            return  # A kernel's array may be of any block.
        waiting = []
        with contextlib.suppress(IndexError):  # Another thread may take some of them.
            while True:
                waiting.append(self.unfreed.pop())
        with Pin(self, None):
            for view in waiting:
                if self.closed or id(view) in pinned:
                    self.unfreed.append(view)
                else:
                    self.library.c.rondo_free(self.pointer, ctypes.byref(view), None)

    def resolve_rings(self, config: _abi.rondo_call_config | None) -> _abi.rondo_runtime_env:
        rings = _abi.rondo_runtime_env()
        given = None if config is None else ctypes.byref(config)
        with self.use():
            self.library.call(
                "rondo_worker_resolve_rings", self.pointer, given, ctypes.byref(rings)
            )
        return rings

    def check_heaps_stay(self, config: _abi.rondo_call_config | None) -> None:
        """A heap that grows moves, which it must not do under an array."""
        if not self._would_move_heap(config):
            return
        gc.collect()
        if self._would_move_heap(config):
            raise InvalidStateError(
                "ring_heap cannot grow while an array of an earlier run's heap is alive; "
                "copy what a kernel or an orchestration wants to keep"
            )

    def _would_move_heap(self, config: _abi.rondo_call_config | None) -> bool:
        for holder in list(self.pins.values()):
            if isinstance(holder, RunMemory) and holder.stats is not None:
                wanted = self.resolve_rings(config).ring_heap
                if any(map(int.__gt__, wanted, holder.stats.resolved.ring_heap)):
                    return True
        return False


class PodHandle(WorkerHandle):
    """The other ranks wait for its end, so arrays keep only its memory from going."""

    def __init__(self, library: Library, pointer: ctypes.c_void_p) -> None:
        super().__init__(library, pointer)
        self._rank = library.c.rondo_worker_rank(pointer)
        self._remains: Remains | None = None

    def await_runs(self, patience_ns: int = FOREVER) -> None:
        if self._rank == 0:
            super().await_runs(patience_ns)

    def _destroy(self, pointer: ctypes.c_void_p) -> None:
        self._remains = Remains(self.library.api, pointer.value or 0)

    def settle(self) -> None:
        if None not in list(self.pins.values()):
            self.destroy()
        if not self.pins:
            self._remains = None


workers: weakref.WeakKeyDictionary[WorkerHandle, None] = weakref.WeakKeyDictionary()
"""In the order of their making, which for pods is the same on every rank."""


class Pin:
    """Keeps a worker, and some of its memory, from going."""

    __slots__ = ("_block", "_handle")

    def __init__(self, handle: WorkerHandle, holder: Block | RunMemory | None) -> None:
        self._handle = handle
        self._block = holder if isinstance(holder, Block) else None
        if isinstance(holder, RunMemory):
            holder.is_exposed = True
            with handle.heap_lock:
                handle.pins[id(self)] = holder
        else:
            handle.pins[id(self)] = None if holder is None else id(holder.view)

    def pin(self) -> Pin:
        return self

    def lend_to(self, memory: RunMemory) -> Pin:
        return self

    def release(self, *_: object) -> None:
        handle = self._handle
        holder = handle.pins.pop(id(self), None)
        if handle.closed:
            handle.settle()
        elif holder is not None and handle.unfreed:
            handle.collect()

    def __enter__(self) -> None:
        pass

    __exit__ = __del__ = release


class Block:
    """Owns what one rondo_malloc gave."""

    __slots__ = ("freed", "handle", "view")

    def __init__(self, handle: WorkerHandle, view: _abi.rondo_tensor) -> None:
        self.handle = handle
        self.view = view
        self.freed = False

    def _check(self) -> None:
        if self.freed or self.handle.closed:
            cause = "it was freed" if self.freed else "its worker is closed"
            raise StaleTensorError(f"the tensor is stale: {cause}")

    def pin(self) -> Pin:
        pin = Pin(self.handle, self)
        self._check()
        return pin

    def lend_to(self, memory: RunMemory) -> Block | Pin:
        """What a run must hold to use the block. Another worker's cannot tell that it is freed."""
        self._check()
        return self if memory.handle is self.handle else self.pin()

    def free(self) -> None:
        if not self.freed:
            self.freed = True
            self.handle.unfreed.append(self.view)
            self.handle.collect()

    __del__ = free


class RunMemory:
    """Stands for the heaps, the scratch and the blocks, as one run sees them."""

    __slots__ = ("handle", "is_exposed", "stats")

    def __init__(self, handle: WorkerHandle) -> None:
        self.handle = handle
        self.is_exposed = False  # A tensor or an array may refer to it, so it serves no other run.
        self.stats: RunStats | None = None  # Set as the run ends.

    def pin(self) -> Pin:
        if self.stats is not None or self.handle.closed:
            raise StaleTensorError("the tensor is stale: its run has ended")
        return Pin(self.handle, self)

    def lend_to(self, memory: RunMemory) -> Pin:
        return self.pin()

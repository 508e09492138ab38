"""For this package's own modules: calling further C functions on the binding's objects.

    library = library_of(worker)                 # or load(), for functions that need no worker
    with borrow(worker) as handle:
        library.call("rondo_something", handle, pointer(tensor), ctypes.byref(out))

`Library.call` appends the `rondo_error*` and raises; `Library.function` gives any other function;
`check` raises from a status and a `rondo_error` or a message. The structs are in `_abi`.

To submit from C, `orch.task(kernel, *args)` gives a `Task`, whose pointer is a complete
`rondo_task`, and keeps its memory alive for the run. Call `keep` for any other tensor, and
`check_orch` on the status. A Python kernel's scalars include a record of its arguments' order (see
native/arguments.h): C may replace its tensors, and append scalars, which it then gets as ints.
"""

import contextlib
import ctypes
from collections.abc import Iterator

from rondo import _abi
from rondo._callable import Callable
from rondo._errors import refusal
from rondo._library import Library, check, load
from rondo._native import KernelCall, Orch, Task, Tensor
from rondo._worker import Worker

__all__ = [
    "Library",
    "borrow",
    "check",
    "check_orch",
    "keep",
    "library_of",
    "load",
    "pointer",
    "view_like",
]


def library_of(owner: Worker | Callable | Orch) -> Library:
    """The runtime that the object belongs to. The other platform's must not be given it."""
    if isinstance(owner, Orch):
        library: Library = owner._state.library
        return library
    return (owner._handle if isinstance(owner, Worker) else owner._open().handle).library


@contextlib.contextmanager
def borrow(owner: Worker | Callable) -> Iterator[ctypes.c_void_p]:
    """The `rondo_worker*` or `rondo_callable*`, which no other thread can close meanwhile."""
    if isinstance(owner, Worker):
        with owner._handle.use():
            yield owner._handle.pointer
    else:
        bound = owner._open()
        yield ctypes.c_void_p(bound.pointer)


def pointer(owner: Orch | Task | Tensor | KernelCall) -> ctypes.c_void_p:
    """The `rondo_orch*`, `rondo_task*` and so on, for as long as the caller holds the object."""
    return ctypes.c_void_p(owner._address)


def view_like(tensor: Tensor, view: _abi.rondo_tensor) -> Tensor:
    """A descriptor that C derived from `tensor`, as a Tensor with the same owner."""
    return tensor._with_view(ctypes.addressof(view))


def keep(orch: Orch, array: object) -> None:
    """Keeps the array's memory alive for the run, and for its recording."""
    orch._keep(array)


def check_orch(status: int) -> None:
    """Raises as `Orch.submit` does. The run's caller gets the runtime's message."""
    if status != 0:
        raise refusal(status)

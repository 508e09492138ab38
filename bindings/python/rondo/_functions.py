"""Fitting a user's function to where it runs: without the GIL, or with a task's stream current."""

import contextlib
import functools
import importlib
import inspect
import sys
import weakref
from collections.abc import Callable, Iterator
from typing import Any, Literal, TypeAlias

import numpy as np

from rondo._errors import InvalidArgumentError
from rondo._native import KernelCall, Tensor

Arrays: TypeAlias = Literal["torch", "cupy"]
Function: TypeAlias = Callable[..., Any]

_without_gil: weakref.WeakKeyDictionary[Any, Function] = weakref.WeakKeyDictionary()


def check_runs_its_body(function: object) -> None:
    if not callable(function):
        raise TypeError(f"expected a function, not {type(function).__name__}")
    kinds = inspect.iscoroutinefunction, inspect.isgeneratorfunction, inspect.isasyncgenfunction
    if any(is_kind(function) for is_kind in kinds):
        raise TypeError(f"calling {function!r} would not run its body")


def without_gil(function: Any) -> Function:
    """For a Numba `njit` function, the same compiled to release the GIL. Any other is returned."""
    numba = sys.modules.get("numba")
    is_jitted = numba is not None and isinstance(function, numba.core.registry.CPUDispatcher)
    if (
        not is_jitted
        or function.targetoptions.get("nogil")
        or function.targetoptions.get("forceobj")
    ):
        return function  # type: ignore[no-any-return]
    if function not in _without_gil:
        # Numba's cache on disk does not tell the two apart, so this one stays out of it.
        options = {**function.targetoptions, "nogil": True}
        twin = type(function)(function.py_func, function.locals, options)
        if not function._can_compile:
            for signature in function.nopython_signatures:
                twin.compile(signature)
            twin.disable_compile()
        _without_gil[function] = twin
    return _without_gil[function]


def convert(value: Any, arrays: Arrays | None) -> Any:
    """A kernel's argument as that library's array. CuPy has none for the CPU's memory."""
    if arrays is None or not isinstance(value, Tensor | np.ndarray):
        return value
    tensor = Tensor(value)
    if arrays == "cupy" and tensor.__dlpack_device__()[0] == 1:
        return value
    if arrays == "torch" and min(tensor.strides, default=0) < 0:
        raise InvalidArgumentError("PyTorch cannot view a tensor with a negative stride")
    # Neither library has read-only arrays.
    return importlib.import_module(arrays).from_dlpack(tensor._writable())


@contextlib.contextmanager
def stream_current(stream: int, ordinal: int, arrays: Arrays | None) -> Iterator[None]:
    """Makes a task's device and stream current in PyTorch and CuPy, if the program uses them."""
    if arrays is not None and stream:
        importlib.import_module(arrays)
    with contextlib.ExitStack() as current:
        torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
        if stream and torch is not None and torch.cuda.is_available():
            current.enter_context(torch.cuda.device(ordinal))
            current.enter_context(torch.cuda.stream(torch.cuda.ExternalStream(stream, ordinal)))
        if stream and cupy is not None:
            current.enter_context(cupy.cuda.Device(ordinal))
            current.enter_context(cupy.cuda.ExternalStream(stream, ordinal))
        yield


def for_core(function: Function, arrays: Arrays | None) -> Function:
    function = without_gil(function)
    if arrays is None:
        return function

    @functools.wraps(function)
    def call_converted(*values: object) -> object:
        return function(*(convert(value, arrays) for value in values))

    return call_converted


def for_device(function: Function, arrays: Arrays | None, takes_call: bool) -> Function:
    def call_on_stream(call: KernelCall, *values: object) -> object:
        with stream_current(call.stream, call._ordinal, arrays):
            converted = [convert(value, arrays) for value in values]
            return function(call, *converted) if takes_call else function(*converted)

    return call_on_stream

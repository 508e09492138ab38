"""What kernels and orchestrations return, which nothing receives."""

import inspect
import reprlib
from typing import Any

import numpy as np


def _place(value: Any) -> object:
    """Where an array of NumPy, PyTorch, CuPy or Rondo starts, and its shape; else None."""
    if isinstance(value, np.ndarray):
        return value.ctypes.data, value.shape
    if hasattr(value, "data_ptr"):
        return value.data_ptr(), tuple(value.shape)
    if hasattr(value, "__cuda_array_interface__"):
        return value.__cuda_array_interface__["data"][0], value.shape
    return (value.address, value.shape) if hasattr(value, "_with_view") else None


def _loses_nothing(result: object, arguments: list[object]) -> bool:
    if isinstance(result, tuple | list):
        return all(_loses_nothing(item, arguments) for item in result)
    if result is None or result is True or (type(result) is int and result == 0):
        return True
    place = _place(result)
    return place is not None and place in map(_place, arguments)


def check_kernel_result(result: object, arguments: list[object]) -> None:
    """A kernel may report success, or hand back an argument as `np.add(a, b, out=c)` does."""
    if not _loses_nothing(result, arguments):
        raise TypeError(
            f"the kernel returned {reprlib.repr(result)}, which would be lost; write it to an "
            "argument, raise to fail, or use rondo.task, whose calls return futures"
        )


def check_orchestration_result(result: object) -> None:
    if inspect.iscoroutine(result) or inspect.isgenerator(result):
        result.close()
        raise TypeError(f"the orchestration returned {result!r}, and did not run its body")

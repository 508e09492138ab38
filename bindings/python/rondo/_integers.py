"""Passing signed integers, and lists of them, to C without truncation."""

import ctypes
import operator
from collections.abc import Iterable
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rondo._errors import InvalidArgumentError, OutOfMemoryError

Ranks = NDArray[np.int64]


def signed(name: str, value: SupportsIndex, bits: int = 64) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} takes integers, not {type(value).__name__}") from None
    if not -(1 << bits - 1) <= number < 1 << bits - 1:
        raise InvalidArgumentError(f"{name}: {number} overflows {bits} bits")
    return number


def int64s(name: str, values: Iterable[SupportsIndex]) -> "ctypes.Array[ctypes.c_int64]":
    numbers = [signed(name, value) for value in values]
    return (ctypes.c_int64 * len(numbers))(*numbers)


def rank_table(name: str, values: ArrayLike) -> Ranks:
    """A row-major copy, of the same shape."""
    given = np.asarray(values)
    if given.size and (given.dtype.kind not in "iu" or given.max() > np.iinfo(np.int64).max):
        raise InvalidArgumentError(f"{name} must hold integers that fit in 64 bits")
    return given.astype(np.int64, order="C")


def room_for(count: int) -> Ranks:
    try:
        return np.empty(count, np.int64)
    except (MemoryError, ValueError):
        raise OutOfMemoryError(f"there is no memory to list {count} ranks") from None


def span(array: Ranks) -> tuple[Any, ctypes.c_int64]:
    """The pointer and the count, for a call during which the caller holds `array`."""
    return ctypes.cast(array.ctypes.data, ctypes.POINTER(ctypes.c_int64)), ctypes.c_int64(
        array.size
    )

"""Element types, between NumPy's names and DLPack's packed triple."""

import functools
from typing import Any

import numpy as np

from rondo._errors import InvalidArgumentError

_CODES = {"i": 0, "u": 1, "f": 2, "c": 5, "b": 6}
_BFLOAT16 = 0x11004


def _pack(dtype: np.dtype[Any]) -> int:
    return _CODES[dtype.kind] | dtype.itemsize << 11 | 1 << 16


_DTYPES = {_pack(dtype): dtype for dtype in map(np.dtype, "bhilqBHILQefdFD?")}


@functools.lru_cache(maxsize=128, typed=True)
def dtype_code(dtype: Any) -> int:
    """From whatever `numpy.dtype` takes, a PyTorch dtype, "bfloat16", or the packed value."""
    if isinstance(dtype, int):
        return dtype
    if type(dtype).__module__ == "torch":
        dtype = str(dtype).removeprefix("torch.")
    if str(dtype) == "bfloat16":
        return _BFLOAT16
    known = np.dtype(dtype)
    if known not in _DTYPES.values():
        raise InvalidArgumentError(f"a tensor cannot have the dtype {known}")
    return _pack(known)


def dtype_of_code(code: int) -> np.dtype[Any] | str | int:
    """A NumPy dtype where there is one; `dtype_code` takes the result back in any case."""
    return "bfloat16" if code == _BFLOAT16 else _DTYPES.get(code, code)

"""Checks of what ctypes would silently pass to C as something else."""

import operator
from typing import SupportsIndex

from rondo._errors import InvalidArgumentError


def unsigned(name: str, value: SupportsIndex, bits: int = 32) -> int:
    """Checks a value for an unsigned field, which ctypes would silently truncate."""
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be an integer, not {type(value).__name__}") from None
    if not 0 <= number < 1 << bits:
        raise InvalidArgumentError(f"{name} must be from 0 to 2**{bits} - 1, not {number}")
    return number


def choice(name: str, value: str, names: tuple[str, ...]) -> int:
    """The constant that `value` names, where `names` lists them from 0."""
    if value not in names:
        raise InvalidArgumentError(f"{name} must be one of {', '.join(names)}, not {value!r}")
    return names.index(value)


def c_string(name: str, value: str | bytes) -> bytes:
    """Checks text for a C function, which would silently stop at a NUL."""
    encoded = value.encode() if isinstance(value, str) else value
    if not isinstance(encoded, bytes):
        raise TypeError(f"{name} must be a string, not {type(value).__name__}")
    if b"\0" in encoded:
        raise InvalidArgumentError(f"{name} contains a NUL")
    return encoded

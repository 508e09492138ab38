"""Numbers, and the types that foreign kernels' signatures declare for them."""

import re
from collections.abc import Iterable
from typing import Any

from rondo._errors import InvalidArgumentError

_PARAMETER = re.compile(r"\b([fiu](?:8|16|32|64)|c64|c128|bool|char|ptr)\s*&?\s*([sr])(\d{1,3})\b")
ANY_TYPE = " "
CONFLICT = "!"


def as_number(value: Any) -> int | float:
    """The value of a NumPy scalar, if a scalar argument can hold it."""
    number = float(value) if value.dtype.kind == "f" else value.item()
    if value.dtype.kind in "mM" or not isinstance(number, int | float):
        raise TypeError(f"a scalar argument is an int or a float, not {type(value).__name__}")
    return number


def declared_types(signatures: Iterable[str], source: str) -> str:
    """A character for each scalar ("s") or run scalar ("r"), as `_native.scalar_bits` takes it."""
    found: dict[int, set[str]] = {}
    for signature in signatures:
        for name, letter, index in _PARAMETER.findall(signature):
            if letter != source:
                continue
            # A complex number takes two scalars.
            types = {"bool": "p", "char": "p", "c64": "ff", "c128": "ff"}.get(name, name[0])
            for place, wanted in enumerate(types, int(index)):
                found.setdefault(place, set()).add(wanted)
    return "".join(_common_type(found.get(i, set())) for i in range(max(found, default=-1) + 1))


def _common_type(types: set[str]) -> str:
    if len(types) <= 1:
        return next(iter(types), ANY_TYPE)
    return CONFLICT if "f" in types else "p"


def refuse_conflicts(types: str, source: str) -> None:
    if CONFLICT in types:
        name = f"{source}{types.index(CONFLICT)}"
        raise InvalidArgumentError(f"{name} is declared both as an integer and as a float")

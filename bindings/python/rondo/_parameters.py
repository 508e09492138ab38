"""The access that a function's annotations give its parameters."""

import functools
import inspect
import re
import sys
import typing
from typing import Any

from rondo import _abi, _native
from rondo._containers import ATOMS
from rondo._errors import InvalidArgumentError

# They mark arguments when called, and parameters as annotations.
# As `Any`, a type checker takes both.
In: Any = _native.In
Out: Any = _native.Out
InOut: Any = _native.InOut
NoDep: Any = _native.NoDep
Commute: Any = _native.Commute
IntoSum: Any = _native.IntoSum
IntoProduct: Any = _native.IntoProduct
IntoMin: Any = _native.IntoMin
IntoMax: Any = _native.IntoMax

UNMARKED = 0
_MARKS = {
    "In": (In, _abi.IN),
    "Out": (Out, _abi.OUT),
    "InOut": (InOut, _abi.INOUT),
    "NoDep": (NoDep, _abi.NO_DEP),
    "Commute": (Commute, _abi.COMMUTE),
    "IntoSum": (IntoSum, _abi.INTO_SUM),
    "IntoProduct": (IntoProduct, _abi.INTO_PRODUCT),
    "IntoMin": (IntoMin, _abi.INTO_MIN),
    "IntoMax": (IntoMax, _abi.INTO_MAX),
}


if sys.version_info >= (3, 14):  # It evaluates annotations on demand, and they may name anything.
    import annotationlib

    _signature = functools.partial(
        inspect.signature, annotation_format=annotationlib.Format.FORWARDREF
    )
else:
    _signature = inspect.signature


def _access(annotation: Any, names: dict[str, Any]) -> int:
    if isinstance(annotation, typing.ForwardRef):
        return _access(annotation.__forward_arg__, names)
    if isinstance(annotation, str):
        try:
            return _access(eval(annotation, names), names)
        except (NameError, AttributeError, SyntaxError, TypeError):  # Such as a local import.
            words = set(re.findall(r"\w+", annotation))
            return _union(access for name, (_, access) in _MARKS.items() if name in words)
    own = (access for mark, access in _MARKS.values() if mark is annotation)
    parts = () if typing.get_origin(annotation) is typing.Literal else typing.get_args(annotation)
    return _union([*own, *(_access(part, names) for part in parts if not isinstance(part, str))])


def _union(accesses: typing.Iterable[int]) -> int:
    result = UNMARKED
    for access in accesses:
        if result and access not in (UNMARKED, result) and max(result, access) >= _abi.COMMUTE:
            raise InvalidArgumentError("a parameter that commutes or reduces takes no other mark")
        result |= access
    return result


class Parameters:
    """By position and by name. `rest` and `other_names` are for `*args` and `**kwargs`."""

    def __init__(self, function: Any) -> None:
        self.by_position: list[int] = []
        self.by_name: dict[str, int] = {}
        self.rest = self.other_names = UNMARKED
        self.reduces = False
        self.defaults: list[tuple[str, int | None, Any]] = []  # Those that tasks could change.
        try:
            parameters = _signature(function).parameters
        except ValueError:  # Many built-in functions have none.
            return
        names = getattr(inspect.unwrap(function), "__globals__", {})
        for name, parameter in parameters.items():
            access = _access(parameter.annotation, names)
            if parameter.kind == parameter.VAR_POSITIONAL:
                self.rest = access
            elif parameter.kind == parameter.VAR_KEYWORD:
                self.other_names = access
            else:
                self._add(name, parameter, access)
            self.reduces |= access >= _abi.INTO_SUM

    def of_positions(self, count: int) -> list[int]:
        return self.by_position + [self.rest] * (count - len(self.by_position))

    def _add(self, name: str, parameter: inspect.Parameter, access: int) -> None:
        position = None if parameter.kind == parameter.KEYWORD_ONLY else len(self.by_position)
        if position is not None:
            self.by_position.append(access)
        self.by_name[name] = access
        if type(parameter.default) not in ATOMS:
            self.defaults.append((name, position, parameter.default))

"""Looking for arrays and futures inside a task's arguments."""

import copy
import dataclasses
from collections import ChainMap, UserDict, UserList, deque
from collections.abc import MappingView, Sequence
from types import MappingProxyType, SimpleNamespace
from typing import Any

import numpy as np

from rondo._future import Future
from rondo._native import Use

ATOMS = frozenset({type(None), bool, int, float, complex, str, bytes, slice, range, type})
"""They never change, and hold no array."""


def items_of(value: Any) -> Sequence[Any]:
    """Those of a list, tuple, set, dict or dataclass, unless all are atoms."""
    if isinstance(value, list | tuple | set | frozenset):
        items = tuple(value)
    elif isinstance(value, dict):
        items = tuple(value.values())
    elif dataclasses.is_dataclass(type(value)):
        items = tuple(getattr(value, field.name, None) for field in dataclasses.fields(value))
    else:
        return ()
    return () if ATOMS.issuperset(map(type, items)) else items


def held_by(value: Any) -> Sequence[Any]:
    """What any other standard container holds. It orders tasks, but is passed as it is."""
    if isinstance(value, np.ndarray):
        items = tuple(value.flat) if value.dtype.kind == "O" else ()
    elif isinstance(value, deque | UserList | MappingView):
        items = tuple(value)  # type: ignore[arg-type]
    elif isinstance(value, UserDict | ChainMap | MappingProxyType):
        items = tuple(value.values())
    elif isinstance(value, SimpleNamespace):
        items = tuple(vars(value).values())
    elif isinstance(value, np.flatiter):
        items = (value.base,)
    else:
        return ()
    return () if ATOMS.issuperset(map(type, items)) else items


def with_items(value: Any, items: Sequence[Any]) -> Any:
    """A container like `value`, with these in the places of its `items_of`."""
    if isinstance(value, list | tuple | set | frozenset):
        return getattr(value, "_make", type(value))(items)
    other = copy.copy(value)
    if isinstance(value, dict):
        for key, item in zip(value, items, strict=True):
            other[key] = item
    else:
        for field, item in zip(dataclasses.fields(value), items, strict=True):
            object.__setattr__(other, field.name, item)
    return other


def unwrap(value: Any, outer: tuple[int, ...] = ()) -> Any:
    """For an ordinary call: the argument without marks such as `In`, and with futures' values."""
    if type(value) in ATOMS:
        return value
    if isinstance(value, Use):
        return unwrap(value.array, outer)
    if isinstance(value, Future):
        return value.result()
    items = () if id(value) in outer else items_of(value)
    plain = [unwrap(item, (*outer, id(value))) for item in items]
    is_same = all(new is old for new, old in zip(plain, items, strict=True))
    return value if is_same else with_items(value, plain)

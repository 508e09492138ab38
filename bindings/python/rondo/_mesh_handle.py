"""Owning a `rondo_mesh`, and the recipes by which one is made again after pickling."""

from __future__ import annotations

import ctypes
import functools
from collections.abc import Iterable, Sequence
from ctypes import byref, c_char_p, c_int64, c_uint32, c_void_p
from typing import Any, TypeAlias

from rondo import _abi, _checks
from rondo._errors import InvalidArgumentError
from rondo._integers import Ranks, int64s, span
from rondo._library import load

Steps: TypeAlias = tuple[tuple[Any, ...], ...]
"""Each is the name of a method of `MeshHandle`, and then its arguments."""


def c_name(name: str) -> bytes:
    if not isinstance(name, str):
        raise TypeError(f"a dim's name must be a str, not {type(name).__name__}")
    return _checks.c_string("a dim's name", name)


def _c_names(names: Sequence[str]) -> ctypes.Array[c_char_p]:
    return (c_char_p * len(names))(*map(c_name, names))


def _c_sizes(sizes: Sequence[int], names: Sequence[str]) -> ctypes.Array[c_int64]:
    if len(sizes) != len(names):
        raise InvalidArgumentError(f"there are {len(sizes)} sizes and {len(names)} names")
    return int64s("sizes", sizes)


@functools.cache
def getter(name: str, result: Any = c_int64) -> Any:
    return load().function(f"rondo_mesh_{name}", result)


class MeshHandle:
    """Meshes hold no state of a platform, so a worker of either can use one."""

    __slots__ = ("_destroy", "pointer")

    def __init__(self, function: str, *arguments: object) -> None:
        self.pointer = c_void_p()
        self._destroy = getter("destroy", None)  # Globals may be gone when __del__ runs.
        load().call(function, *arguments, byref(self.pointer))

    def __del__(self) -> None:
        if self.pointer:
            self._destroy(self.pointer)

    def slice(self, names: Sequence[str]) -> MeshHandle:
        return MeshHandle("rondo_mesh_slice", self.pointer, _c_names(names), len(names))

    def flatten(self, name: str | None) -> MeshHandle:
        text = None if name is None else c_name(name)
        return MeshHandle("rondo_mesh_flatten", self.pointer, text)

    def unflatten(self, dim: int, sizes: Sequence[int], names: Sequence[str]) -> MeshHandle:
        parts = _c_sizes(sizes, names), _c_names(names), len(names)
        return MeshHandle("rondo_mesh_unflatten", self.pointer, c_uint32(dim), *parts)

    def for_rank(self, rank: int) -> MeshHandle:
        return MeshHandle("rondo_mesh_for_rank", self.pointer, c_int64(rank))

    def follow(self, steps: Steps) -> MeshHandle:
        handle = self
        for method, *arguments in steps:
            handle = getattr(handle, method)(*arguments)
        return handle


class Family:
    """A root mesh, and how the dims that it remembers were made."""

    def __init__(
        self,
        shape: Sequence[int],
        names: Sequence[str],
        table: Ranks | None,
        rank: int,
        flattens: Iterable[tuple[str, Steps]] = (),
    ) -> None:
        self.rank = rank
        self._arguments = shape, names, table, rank
        desc = _abi.rondo_mesh_desc(
            dim_count=len(shape), rank=rank, shape=_c_sizes(shape, names), names=_c_names(names)
        )
        if table is not None:
            desc.ranks, desc.rank_count = span(table)
        self.root = MeshHandle("rondo_mesh_create", byref(desc))
        self.flattens = dict(flattens)
        for steps in self.flattens.values():
            self.root.follow(steps)

    def __reduce__(self) -> tuple[object, tuple[object, ...]]:
        return Family, (*self._arguments, list(self.flattens.items()))

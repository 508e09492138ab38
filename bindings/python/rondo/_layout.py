"""Layouts: sizes and strides that stand for a list of ranks."""

from __future__ import annotations

import ctypes
import math
from collections.abc import Iterable, Sequence
from ctypes import byref, c_int64, c_size_t
from typing import SupportsIndex, TypeAlias

from numpy.typing import ArrayLike

from rondo import _abi
from rondo._errors import InvalidArgumentError
from rondo._integers import Ranks, int64s, rank_table, room_for, signed, span
from rondo._library import load

Nested: TypeAlias = "SupportsIndex | Iterable[Nested]"
Dims: TypeAlias = tuple[int | tuple[int, ...], ...]


def _leaves(value: Nested) -> list[SupportsIndex]:
    if isinstance(value, str):
        raise TypeError("a layout takes integers, not str")
    if isinstance(value, Iterable):
        return [leaf for item in value for leaf in _leaves(item)]
    return [value]


def _dims(value: Nested) -> list[list[SupportsIndex]]:
    return [_leaves(dim) for dim in value] if isinstance(value, Iterable) else [[value]]


class Layout:
    """The sums of index times stride, with the last dim fastest. It never changes.

    Each entry of `sizes` and `strides` is a dim: an integer, or a sequence of them. Two layouts are
    equal if each dim has the same members.
    """

    __slots__ = ("_raw",)

    def __init__(self, sizes: Nested, strides: Nested) -> None:
        size_dims, stride_dims = _dims(sizes), _dims(strides)
        counts = [len(dim) for dim in size_dims]
        if counts != [len(dim) for dim in stride_dims]:
            raise InvalidArgumentError("strides must be nested as sizes is")
        self._raw = _abi.rondo_layout()
        load().call(
            "rondo_layout_make",
            byref(self._raw),
            sum(counts),
            int64s("sizes", _leaves(size_dims)),
            int64s("strides", _leaves(stride_dims)),
            len(counts),
            (ctypes.c_uint8 * len(counts))(*counts),
        )

    @classmethod
    def _of(cls, raw: _abi.rondo_layout) -> Layout:
        layout = object.__new__(cls)
        layout._raw = raw
        return layout

    @classmethod
    def _from(cls, function: str, *arguments: object) -> Layout:
        raw = _abi.rondo_layout()
        load().call(function, byref(raw), *arguments)
        return cls._of(raw)

    def _nest(self, values: Sequence[int]) -> Dims:
        modes = iter(values)
        counts = self._raw.dim_modes[: self._raw.dim_count]
        dims = [tuple(next(modes) for _ in range(count)) for count in counts]
        return tuple(dim[0] if len(dim) == 1 else dim for dim in dims)

    @property
    def sizes(self) -> Dims:
        return self._nest(self._raw.sizes)

    @property
    def strides(self) -> Dims:
        return self._nest(self._raw.strides)

    @property
    def shape(self) -> tuple[int, ...]:
        """The number of members of each dim."""
        return tuple(math.prod(dim) if isinstance(dim, tuple) else dim for dim in self.sizes)

    @property
    def size(self) -> int:
        """The number of members."""
        return math.prod(self.shape)

    def __getitem__(self, dim: int) -> Layout:
        """One dim, with each of its modes as a dim."""
        return Layout(self.sizes[dim], self.strides[dim])

    def ranks(self) -> list[int]:
        """The members."""
        out = room_for(self.size)
        load().call("rondo_layout_ranks", byref(self._raw), *span(out))
        members: list[int] = out.tolist()
        return members

    def check_non_overlap(self) -> bool:
        """Whether each stride clears the modes with smaller ones, so that no member repeats."""
        verdict = ctypes.c_int32()
        load().call("rondo_layout_check_non_overlap", byref(self._raw), byref(verdict))
        return bool(verdict)

    def coalesce(self) -> Layout:
        """The shortest layout with the same list of members."""
        return self._from("rondo_layout_coalesce", byref(self._raw))

    def complement(self, world: int) -> Layout:
        """The offsets at which copies cover `range(world)` exactly once. Refused if none do."""
        count = c_int64(signed("world", world))
        return self._from("rondo_layout_complement", byref(self._raw), count)

    def compose(self, inner: Layout) -> Layout:
        """For each member i of `inner`, this layout's member number i."""
        if not isinstance(inner, Layout):
            raise TypeError(f"inner must be a Layout, not {type(inner).__name__}")
        return self._from("rondo_layout_compose", byref(self._raw), byref(inner._raw))

    def global_ranks(self, world: int) -> list[list[int]]:
        """The members, shifted by each offset of the complement."""
        out = room_for(self.complement(world).size * self.size)
        load().call("rondo_layout_global_ranks", byref(self._raw), c_int64(out.size), *span(out))
        groups: list[list[int]] = out.reshape(-1, self.size).tolist()
        return groups

    def remap(self, ranks: ArrayLike) -> Ranks:
        """`global_ranks` over a table, as an array of shape (groups, *shape)."""
        table = rank_table("ranks", ranks)
        out = room_for(table.size)
        load().call("rondo_layout_remap", byref(self._raw), *span(table), *span(out))
        return out.reshape(-1, *self.shape)

    def to_json(self) -> str:
        text = ctypes.create_string_buffer(_abi.LAYOUT_JSON_BYTES)
        load().call("rondo_layout_to_json", byref(self._raw), text, c_size_t(len(text)))
        return text.value.decode()

    @classmethod
    def from_json(cls, text: str | bytes) -> Layout:
        encoded = text.encode() if isinstance(text, str) else bytes(memoryview(text))
        return cls._from("rondo_layout_from_json", encoded, c_size_t(len(encoded)))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Layout):
            return NotImplemented
        return bool(load().c.rondo_layout_equal(byref(self._raw), byref(other._raw)))

    def __hash__(self) -> int:
        return int(load().function("rondo_layout_hash", c_int64)(byref(self._raw)))

    def __reduce__(self) -> tuple[object, tuple[str]]:
        return type(self).from_json, (self.to_json(),)

    def __repr__(self) -> str:
        return f"Layout({self.sizes}, {self.strides})"

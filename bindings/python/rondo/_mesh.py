"""Device meshes: ranks arranged along named dims."""

from __future__ import annotations

import ctypes
import functools
from collections.abc import Iterable
from ctypes import byref, c_int64
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rondo import _abi
from rondo._errors import InvalidArgumentError, NotFoundError
from rondo._integers import Ranks, int64s, rank_table, room_for, signed, span
from rondo._layout import Layout
from rondo._library import load
from rondo._mesh_handle import Family, MeshHandle, Steps, c_name, getter
from rondo._piece import Piece


def _name_list(names: str | Iterable[str]) -> tuple[str, ...]:
    return tuple(names) if isinstance(names, Iterable) and not isinstance(names, str) else (names,)


def placement_code(dim: int | None, ndim: int = 0) -> int:
    """The C form of a placement. A negative dim counts back from `ndim`."""
    if dim is None:
        return int(_abi.PLACE_REPLICATE)
    number = signed("placements", dim, 32)
    if number < -ndim:
        raise InvalidArgumentError(f"there is no dim {number} to split; None replicates")
    return number + ndim if number < 0 else number


class DeviceMesh:
    """Ranks along named dims. `mesh["cp", "dp"]` slices it, in any order, through the asker.

    Args:
        shape: The size of each dim.
        names: The name of each dim.
        ranks: Distinct ranks, flat or of that shape; by default 0, 1, 2...
        rank: Who is asking. If the mesh lacks it, slices pass through the first rank.
    """

    _family: Family
    _steps: Steps
    _handle: MeshHandle

    def __init__(
        self,
        shape: Iterable[int],
        names: str | Iterable[str],
        ranks: ArrayLike | None = None,
        rank: int = 0,
    ) -> None:
        sizes = tuple(shape)
        table = None if ranks is None else rank_table("ranks", ranks)
        if table is not None and table.ndim > 1 and table.shape != sizes:
            raise InvalidArgumentError(f"ranks has the shape {table.shape}, not {sizes}")
        self._family = Family(sizes, _name_list(names), table, signed("rank", rank))
        self._steps, self._handle = (), self._family.root

    @classmethod
    def _of(cls, family: Family, steps: Steps, handle: MeshHandle) -> DeviceMesh:
        mesh = object.__new__(cls)
        mesh._family, mesh._steps, mesh._handle = family, steps, handle
        return mesh

    def _then(self, *step: Any) -> DeviceMesh:
        return self._of(self._family, (*self._steps, step), self._handle.follow((step,)))

    def _call(self, function: str, *arguments: object) -> None:
        load().call(f"rondo_mesh_{function}", self._handle.pointer, *arguments)

    def _get(self, function: str, *arguments: object) -> int:
        return int(getter(function)(self._handle.pointer, *arguments))

    def _dim(self, dim: str | int) -> int:
        if isinstance(dim, str):
            found = ctypes.c_uint32()
            self._call("find_dim", c_name(dim), byref(found))
            return found.value
        if not -self.ndim <= signed("dim", dim) < self.ndim:
            raise InvalidArgumentError(f"a mesh of {self.ndim} dims has no dim {dim}")
        return int(dim) % self.ndim

    @property
    def ndim(self) -> int:
        return int(getter("dim_count", ctypes.c_uint32)(self._handle.pointer))

    @functools.cached_property
    def names(self) -> tuple[str, ...]:
        name_of = getter("dim_name", ctypes.c_char_p)
        return tuple(name_of(self._handle.pointer, dim).decode() for dim in range(self.ndim))

    @functools.cached_property
    def shape(self) -> tuple[int, ...]:
        return tuple(self._get("dim_size", dim) for dim in range(self.ndim))

    @property
    def size(self) -> int:
        """The number of ranks."""
        return self._get("size")

    @property
    def rank(self) -> int:
        """Who is asking."""
        return self._get("asker")

    @property
    def ranks(self) -> Ranks:
        """A new array of the mesh's shape."""
        out = room_for(self.size)
        self._call("ranks", *span(out))
        return out.reshape(self.shape)

    @property
    def layout(self) -> Layout:
        """Its members are distances in the root's table, not ranks."""
        raw = _abi.rondo_layout()
        self._call("layout", byref(raw))
        return Layout._of(raw)

    @property
    def root(self) -> DeviceMesh:
        """The mesh that this one came from, which alone can be sliced by flattened dims."""
        return self._of(self._family, (), MeshHandle("rondo_mesh_root", self._handle.pointer))

    @property
    def coordinate(self) -> tuple[int, ...] | None:
        """The asker's index along each dim, or None if it is outside the mesh."""
        return self.coordinate_of(self.rank)

    def coordinate_of(self, rank: int) -> tuple[int, ...] | None:
        out = room_for(self.ndim)
        try:
            self._call("coordinate", c_int64(signed("rank", rank)), *span(out))
        except NotFoundError:
            return None
        return tuple(out.tolist())

    def group(self, dim: str | int, rank: int | None = None) -> list[int]:
        """The line along `dim` through `rank`, or through the asker."""
        index = self._dim(dim)
        out = room_for(self.shape[index])
        through = self.rank if rank is None else signed("rank", rank)
        self._call("group", index, c_int64(through), *span(out))
        members: list[int] = out.tolist()
        return members

    def groups(self, dim: str | int) -> list[list[int]]:
        """Every line along `dim`, in the order of the other dims."""
        index = self._dim(dim)
        lines = np.moveaxis(self.ranks, index, -1).reshape(-1, self.shape[index])
        groups: list[list[int]] = lines.tolist()
        return groups

    def __getitem__(self, names: str | Iterable[str]) -> DeviceMesh:
        return self._then("slice", _name_list(names))

    def flatten(self, name: str | None = None) -> DeviceMesh:
        """Merges all dims into one, which the root remembers. By default "_" joins the names."""
        flat = self._then("flatten", name)
        # A lone dim under its own name is not remembered, so its recipe must not hide a real one.
        if flat.names != self.names:
            self._family.flattens.setdefault(flat.names[0], flat._steps)
        return flat

    def unflatten(self, dim: str | int, sizes: Iterable[int], names: Iterable[str]) -> DeviceMesh:
        """Splits one dim in place, the first size slowest."""
        return self._then("unflatten", self._dim(dim), tuple(sizes), _name_list(names))

    def for_rank(self, rank: int) -> DeviceMesh:
        """The same dims through another rank of the root, which becomes the asker."""
        return self._of(self._family, self._steps, self._handle.for_rank(signed("rank", rank)))

    def shard(
        self,
        shape: Iterable[int],
        placements: Iterable[int | None],
        coordinate: Iterable[int] | None = None,
    ) -> Piece:
        """The piece of a tensor at `coordinate`, or at the asker's, as DTensor cuts it.

        `placements` has, for each mesh dim, the tensor dim that it splits, or None to replicate.
        """
        extents = int64s("shape", shape)
        codes = [placement_code(dim, len(extents)) for dim in placements]
        indices = None if coordinate is None else int64s("coordinate", coordinate)
        if indices is not None and len(indices) != self.ndim:
            raise InvalidArgumentError(f"a coordinate has {self.ndim} indices, not {len(indices)}")
        raw = _abi.rondo_piece()
        c_codes = (ctypes.c_int32 * len(codes))(*codes)
        self._call("shard", len(extents), extents, c_codes, indices, len(codes), byref(raw))
        return Piece._of(raw)

    def _outline(self) -> tuple[object, ...]:
        return self.names, self.shape, self._get("rank_at", c_int64(0))

    def __eq__(self, other: object) -> bool:
        """Whether the names and ranks are the same, whoever asks."""
        if not isinstance(other, DeviceMesh):
            return NotImplemented
        if self._outline() != other._outline():
            return False
        if self._family is other._family:
            return self.layout == other.layout
        return np.array_equal(self.ranks, other.ranks)

    def __hash__(self) -> int:
        return hash(self._outline())

    def __reduce__(self) -> tuple[object, tuple[object, ...]]:
        return _restore_v1, (self._family, self._steps, self.rank)

    def __repr__(self) -> str:
        return f"<DeviceMesh {dict(zip(self.names, self.shape, strict=True))}, rank {self.rank}>"


def _restore_v1(family: Family, steps: Steps, rank: int) -> DeviceMesh:
    """Pickles name this function, so another form of them takes another name."""
    mesh = DeviceMesh._of(family, steps, family.root.follow(steps))
    return mesh if rank == family.rank else mesh.for_rank(rank)

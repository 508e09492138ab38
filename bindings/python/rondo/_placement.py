"""Splitting tensors over cubes and PEs, and running a kernel on the pieces."""

from __future__ import annotations

import ctypes
import dataclasses
from collections.abc import Iterable, Sequence
from ctypes import byref, c_uint64
from typing import Literal, TypeAlias, cast, get_args

from rondo import _abi, _checks, _interop
from rondo._errors import InvalidArgumentError
from rondo._integers import int64s, signed
from rondo._mesh import DeviceMesh, placement_code
from rondo._native import Orch, Task, Tensor
from rondo._piece import Piece

Split: TypeAlias = Literal["replicate", "row_wise", "column_wise"]
Placements: TypeAlias = Sequence[int | None]


def _count(name: str, value: int | None) -> int:
    if value is not None and signed(name, value, 32) < 1:
        raise InvalidArgumentError(f"{name} must be at least 1, or None, not {value}")
    return value or 0


@dataclasses.dataclass(frozen=True)
class DPPolicy:
    """How a tensor is split over cubes, and then over each cube's PEs (cores).

    "row_wise" splits the first dim, and "column_wise" the last. Counts given here override the
    call's. `cube_start` shifts the cubes' ids, and changes nothing else.
    """

    cube: Split = "replicate"
    pe: Split = "replicate"
    num_cubes: int | None = None
    num_pes: int | None = None
    cube_start: int = 0

    def __post_init__(self) -> None:
        self._raw()

    def _raw(self) -> _abi.rondo_dp_policy:
        if signed("cube_start", self.cube_start, 32) < 0:
            raise InvalidArgumentError(f"cube_start = {self.cube_start} is negative")
        return _abi.rondo_dp_policy(
            cube=_checks.choice("cube", self.cube, get_args(Split)),
            pe=_checks.choice("pe", self.pe, get_args(Split)),
            num_cubes=_count("num_cubes", self.num_cubes),
            num_pes=_count("num_pes", self.num_pes),
            cube_start=self.cube_start,
        )


@dataclasses.dataclass(frozen=True)
class ShardSpec:
    """The share of one PE of one cube of one SIP (chip)."""

    sip: int
    cube: int
    pe: int
    offset_bytes: int
    """Its place if the distinct pieces are packed in order; replicas share one."""
    nbytes: int
    origin: tuple[int, ...]
    extent: tuple[int, ...]

    @classmethod
    def _of(cls, raw: _abi.rondo_shard_spec) -> ShardSpec:
        box = Piece._of(raw.piece)
        return cls(raw.sip, raw.cube, raw.pe, raw.offset_bytes, raw.nbytes, box.offset, box.shape)

    def view(self, array: object) -> Tensor:
        """This shard of the whole `array`, without a copy."""
        return Piece(self.extent, self.origin).view(array)


def resolve_dp_policy(
    policy: DPPolicy,
    *,
    shape: Iterable[int],
    itemsize: int,
    num_pe: int = 1,
    num_cubes: int = 1,
    target_sip: int = 0,
) -> list[ShardSpec]:
    """A spec for each cube and PE, cube-major."""
    extents = int64s("shape", shape)
    request = (
        "rondo_resolve_dp_policy",
        byref(policy._raw()),
        len(extents),
        extents,
        ctypes.c_int64(signed("itemsize", itemsize)),
        signed("num_pe", num_pe, 32),
        signed("num_cubes", num_cubes, 32),
        signed("target_sip", target_sip, 32),
    )
    count = c_uint64()
    _interop.load().call(*request, None, c_uint64(0), byref(count))
    specs = (_abi.rondo_shard_spec * count.value)()
    _interop.load().call(*request, specs, count, None)
    return [ShardSpec._of(spec) for spec in specs]


def _over_mesh(
    mesh: DeviceMesh, placements: Placements | Sequence[Placements] | None
) -> _abi.rondo_sharding:
    given = list(placements or ())
    is_nested = any(isinstance(item, Sequence) for item in given)
    rows = cast("list[Placements]", given if is_nested else [given])
    if any(not isinstance(row, Sequence) or len(row) != mesh.ndim for row in rows):
        raise InvalidArgumentError(f"a tensor takes a placement for each of {mesh.ndim} mesh dims")
    codes = [placement_code(dim) for row in rows for dim in row]
    return _abi.rondo_sharding(
        tensor_count=len(rows),
        mesh=mesh._handle.pointer,
        placements=(ctypes.c_int32 * len(codes))(*codes),
    )


def submit_shards(
    orch: Orch,
    task: Task,
    over: DPPolicy | Sequence[DPPolicy] | DeviceMesh,
    placements: Placements | Sequence[Placements] | None = None,
    *,
    pass_index: bool = False,
) -> int:
    """Submits a task for each shard, on its cube or chip. Returns the first of their ids.

    Args:
        task: From `orch.task`, over the whole tensors.
        over: A policy for all its tensors or one for each, or a mesh of the worker's children.
        placements: With a mesh: as for `DeviceMesh.shard`, but never negative; for all the
            tensors, or one list for each.
        pass_index: The kernel gets the shard's number as its last argument.
    """
    if not isinstance(orch, Orch) or not isinstance(task, Task):
        raise TypeError("submit_shards takes an Orch, and a Task from its task()")
    if isinstance(over, DeviceMesh):
        sharding = _over_mesh(over, placements)
    elif placements is not None:
        raise InvalidArgumentError("placements go with a mesh, not with policies")
    else:
        policies = [policy._raw() for policy in ([over] if isinstance(over, DPPolicy) else over)]
        array = (_abi.rondo_dp_policy * len(policies))(*policies)
        sharding = _abi.rondo_sharding(tensor_count=len(policies), policies=array)
    sharding.flags = _abi.SHARDS_PASS_INDEX if pass_index else 0
    first = c_uint64()
    submit = _interop.library_of(orch).c.rondo_submit_shards
    _interop.check_orch(
        submit(_interop.pointer(orch), _interop.pointer(task), byref(sharding), byref(first))
    )
    return first.value

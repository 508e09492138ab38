"""Tasks that combine or exchange the tensors of several members."""

from __future__ import annotations

import ctypes
from collections.abc import Iterable
from typing import Literal, TypeAlias, get_args

from numpy.typing import ArrayLike

from rondo import _abi, _checks, _interop
from rondo._errors import InvalidArgumentError
from rondo._integers import rank_table, signed
from rondo._mesh import DeviceMesh
from rondo._mesh_handle import c_name
from rondo._native import Orch, Tensor

Kind: TypeAlias = Literal["all_reduce", "all_gather", "reduce_scatter", "broadcast", "all_to_all"]
Reduction: TypeAlias = Literal["sum", "product", "min", "max"]


def _views(orch: Orch, tensors: list[Tensor]) -> object:
    for tensor in tensors:
        _interop.keep(orch, tensor)
    views = (_abi.rondo_tensor.from_address(tensor._address) for tensor in tensors)
    return (_abi.rondo_tensor * len(tensors))(*views)


def submit_collective(
    orch: Orch,
    kind: Kind,
    inputs: Iterable[object],
    outputs: Iterable[object] | None = None,
    *,
    mesh: DeviceMesh | None = None,
    mesh_dim: str | None = None,
    tensor_dim: int = 0,
    reduction: Reduction = "sum",
    root: int = 0,
    splits: ArrayLike | None = None,
    priority: int = 0,
) -> None:
    """Adds a collective to the graph, where its tensors order it like any task.

    Args:
        inputs: An array for each member, in the order of the mesh's ranks.
        outputs: Likewise; by default the inputs.
        mesh: Whose ranks are children. Without one, all members are one group.
        mesh_dim: The dim to group along; by default the whole mesh is one group.
        tensor_dim: The tensors' dim to cut and join along.
        root: For "broadcast": an index within each group. Other members' inputs are ignored.
        splits: For "all_to_all": a row for each member, with the length of its piece for each
            member of its group. By default it cuts as `DeviceMesh.shard` does.
    """
    if not isinstance(orch, Orch) or not isinstance(mesh, DeviceMesh | None):
        raise TypeError("submit_collective takes an Orch, and as its mesh a DeviceMesh")
    sources = [Tensor(array) for array in inputs]
    targets = sources if outputs is None else [Tensor(array) for array in outputs]
    count = len(sources)
    if count == 0 or count != len(targets):
        raise InvalidArgumentError(f"there are {count} inputs and {len(targets)} outputs")
    dim = signed("tensor_dim", tensor_dim, 32)
    if dim < -targets[0].ndim:
        raise InvalidArgumentError(f"the tensors have no dim {dim}")
    request = _abi.rondo_collective(
        kind=1 + _checks.choice("kind", kind, get_args(Kind)),
        mesh=None if mesh is None else mesh._handle.pointer,
        mesh_dim=None if mesh_dim is None else c_name(mesh_dim),
        inputs=_views(orch, sources),
        outputs=_views(orch, targets),
        member_count=count,
        tensor_dim=dim + targets[0].ndim if dim < 0 else dim,
        reduction=_checks.choice("reduction", reduction, get_args(Reduction)),
        root=_checks.unsigned("root", root),
        priority=signed("priority", priority, 32),
    )
    if splits is not None:
        lengths = rank_table("splits", splits)
        group = count if mesh is None or mesh_dim is None else mesh.shape[mesh._dim(mesh_dim)]
        if lengths.shape != (count, group):
            raise InvalidArgumentError(f"splits has the shape {lengths.shape}, not {count, group}")
        request.splits = lengths.ctypes.data_as(ctypes.POINTER(ctypes.c_int64))
    submit = _interop.library_of(orch).c.rondo_submit_collective
    _interop.check_orch(submit(_interop.pointer(orch), ctypes.byref(request)))

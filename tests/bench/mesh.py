"""Times slicing and flattening a mesh of a million ranks, beside PyTorch's DeviceMesh.

Run it with an interpreter that has rondo and torch. The exit status is 1 on a wrong result, and 3
if Rondo's cost grows with the number of ranks.
"""

import statistics
import sys
import time
from collections.abc import Callable
from typing import Any
from unittest import mock

import numpy as np
import torch
from torch.distributed.device_mesh import DeviceMesh
from torch.testing._internal.distributed.fake_pg import FakeStore

import rondo

NAMES = ("dp", "cp", "tp")
ROUNDS = 7
Operation = Callable[[Any, str], Any]


def microseconds(operation: Operation, mesh: Any, name: str, repeats: int) -> float:
    names = [f"{name}_{repeat}" for repeat in range(repeats)]  # A repeated flatten may be cached.
    start = time.perf_counter()
    for fresh in names:
        operation(mesh, fresh)
    return (time.perf_counter() - start) / repeats * 1e6


# Rondo's meshes make no process groups, so PyTorch is spared that work.
@mock.patch.object(DeviceMesh, "_init_process_groups", lambda *_: [])
def main() -> int:
    random = np.random.default_rng(1)
    small, large = (random.permutation(side**3).reshape(side, side, side) for side in (2, 100))
    few, many = (rondo.DeviceMesh(table.shape, NAMES, table) for table in (small, large))
    torch.distributed.init_process_group("fake", rank=0, world_size=large.size, store=FakeStore())
    peer = DeviceMesh("cpu", torch.from_numpy(large), mesh_dim_names=NAMES)
    parts = [mesh["dp", "tp"] for mesh in (few, many, peer)]
    if not np.array_equal(many["dp", "tp"].ranks, parts[2].mesh):
        return 1

    def take(mesh: Any, _: str) -> Any:
        return mesh["dp", "tp"]

    def flatten(mesh: Any, name: str) -> Any:
        return mesh._flatten(name) if isinstance(mesh, DeviceMesh) else mesh.flatten(name)

    cases: list[tuple[str, Operation, list[Any]]] = [
        ("slice", take, [few, many, peer]),
        ("flatten", flatten, parts),
    ]
    print(f"median us   8 ranks   1M ranks   PyTorch {torch.__version__}, 1M ranks")
    is_flat = True
    for title, operation, meshes in cases:
        rounds = [
            [
                microseconds(operation, mesh, f"round{index}", repeats)
                for mesh, repeats in zip(meshes, (50, 50, 1), strict=True)
            ]
            for index in range(ROUNDS)
        ]
        ours_few, ours, theirs = map(statistics.median, zip(*rounds, strict=True))
        print(f"{title:9} {ours_few:9.1f} {ours:10.1f} {theirs:12.0f} ({theirs / ours:.0f}x)")
        is_flat &= ours < 2 * ours_few
    return 0 if is_flat else 3


if __name__ == "__main__":
    sys.exit(main())

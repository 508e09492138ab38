"""c = a + b, one task for each chunk."""

import sys

import numpy as np
from numpy.typing import NDArray

import rondo
from rondo import In, Out

N, CHUNK = 4096, 512


def add(x: NDArray[np.float32], y: NDArray[np.float32], total: NDArray[np.float32]) -> None:
    np.add(x, y, out=total)


# Sequential code. Rondo orders the tasks whose views overlap, and runs the rest in parallel.
def orchestrate(orch: rondo.Orch, a: rondo.Tensor, b: rondo.Tensor, c: rondo.Tensor) -> None:
    for i in range(0, N, CHUNK):
        part = slice(i, i + CHUNK)
        orch.submit(add, In(a[part]), In(b[part]), Out(c[part]))


a = np.arange(N, dtype=np.float32)
b, c = 2 * a, np.empty_like(a)
with rondo.Worker() as worker:
    worker.bind(orchestrate, [add]).run(In(a), In(b), Out(c))
if not np.array_equal(c, a + b):
    sys.exit("wrong result")
print("c = a + b: correct")

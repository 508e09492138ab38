"""Each of two processes sums the squares of its share, and an all-reduce adds up their sums."""

import numpy as np
from numpy.typing import NDArray

import rondo
from rondo import In, Orch, Out, Tensor


@rondo.kernel(In, Out)
def sum_squares(values: NDArray[np.int64], total: NDArray[np.int64]) -> None:
    total[...] = values @ values


def on_chip(orch: Orch, values: Tensor, total: Tensor) -> None:
    orch.submit(sum_squares, values[orch.rank :: orch.member_count], total)


chip = rondo.Program(on_chip, [sum_squares])


def on_host(orch: Orch, values: Tensor, totals: Tensor) -> None:
    sums = [totals[child] for child in range(orch.child_count)]
    orch.submit_group(orch.task(chip, In(values), Out(own)) for own in sums)
    rondo.submit_collective(orch, "all_reduce", sums)


with rondo.Worker(level="host", child_count=2, fork=True) as host:
    totals = np.zeros(2, np.int64)
    host.bind(on_host, [chip]).run(np.arange(10), totals)
    print(totals)

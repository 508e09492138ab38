"""Commuting and reducing access, early release, and complex and boolean arrays."""

import contextlib
from typing import Annotated

import numpy as np
import pytest

import rondo
from rondo import Commute, In, IntoMax, IntoMin, IntoProduct, IntoSum, Out


@pytest.fixture(params=["graph", "ordinary calls"])
def block(request, worker):
    return rondo.graph(worker) if request.param == "graph" else contextlib.nullcontext()


def test_commuting_calls_all_take_effect(block):
    @rondo.task
    def count(pair: Commute, seen: Commute, name):
        pair += 1
        seen[name] = seen.get(name, 0) + 1

    counts, seen = np.zeros(5), {}
    with block:
        for i in range(4):
            count(counts[i : i + 2], seen, i % 2)
    assert (counts.tolist(), seen) == ([1, 2, 2, 2, 1], {0: 2, 1: 2})


def test_reductions_give_the_same_bits_in_a_graph_and_outside(block):
    @rondo.task
    def part(total: IntoSum, product: Annotated[np.ndarray, IntoProduct], term, *, least: IntoMin):
        assert (total.any(), product[0], least[0, 0]) == (False, 1, 127)
        total[...] = term
        product *= 1j
        least[...] = len(str(term))

    total, product, least = np.ones(4), np.array([2 + 0j]), np.full((2, 2), 4, np.int8)
    found = np.zeros(3, bool)
    with block:
        for i, term in enumerate([1e16, 1.0, -1e16, 1.0]):
            part(total[::-2], product, term, least=least.T[:1])
            rondo.task(np.copyto)(IntoMax(found), np.arange(3) == 2 * i)
    assert (total.tolist(), product[0]) == ([1, 1, 1, 1], 2)
    assert (least.tolist(), found.tolist()) == ([[3, 4], [3, 4]], [True, False, True])


def test_what_cannot_be_reduced_is_refused(block):
    with pytest.raises(TypeError, match="not a list"), block:
        rondo.task(print)(IntoSum([0]))


def test_a_reduction_takes_no_other_mark():
    @rondo.task
    def both(x: Annotated[np.ndarray, IntoSum, IntoProduct]):
        pass

    with pytest.raises(rondo.InvalidArgumentError, match="no other mark"):
        both(np.zeros(1))


def test_kernels_commute_and_reduce_in_a_replay(worker):
    @rondo.kernel(In, IntoSum, Commute)
    def dot(x, total, count):
        total += np.vdot(x, x)
        count += 1

    def orchestrate(orch, x, total, count):
        for start in range(0, 6, 2):
            orch.submit(dot, x[start : start + 2], total, count)

    bound = worker.bind(orchestrate, [dot], static_graph=True)
    for replayed in False, True:
        total, count = np.zeros(1, np.complex64), np.zeros(1)
        assert bound.run(np.arange(6, dtype=np.complex64) * 1j, total, count).replayed == replayed
        assert (total[0], count[0]) == (55, 3)


def test_complex_and_boolean_arrays_pass_by_dlpack():
    for dtype in np.complex64, np.complex128, np.bool_:
        given = np.array([0, 1], dtype)
        tensor = rondo.Tensor(given)
        assert np.from_dlpack(tensor).dtype == tensor.dtype == dtype
        assert np.from_dlpack(tensor).tolist() == [0, 1]


def test_released_blocks_make_room_and_are_stale(worker):
    @rondo.kernel(Out)
    def fill(x):
        x[...] = 1

    def orchestrate(orch):
        for _ in range(10):
            block = orch.alloc(4096, np.uint8)
            orch.submit(fill, block)
            orch.release(block[1:])
        orch.submit(fill, block)

    config = rondo.CallConfig()
    config.runtime_env.ring_heap = 8192
    with pytest.raises(rondo.StaleTensorError) as raised:
        worker.bind(orchestrate, [fill]).run(config=config)
    assert raised.value.stats.task_count == 10

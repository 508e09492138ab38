import random
import threading

import numpy as np
import pytest
from support import one_task

import rondo
from rondo import In, InOut, NoDep, Out


def nothing(*args):
    pass


@rondo.kernel(In, InOut)
def mix(source, target, salt):
    target[...] = (target * 31 + source.sum() + salt) % 1009


@rondo.kernel(In, Out)
def copy(source, target):
    target[...] = source


def test_random_programs_equal_their_serial_result(worker):
    rng = random.Random(2)

    def box():
        return tuple(slice(rng.randrange(8), None, rng.choice([1, 2, -1, -3])) for _ in range(2))

    steps = [(box(), box(), salt) for salt in range(200)]

    def orchestrate(orch, grid):
        for source, target, salt in steps:
            orch.submit(mix, grid[source], grid.T[target], salt)

    bound = worker.bind(orchestrate, [mix], static_graph=True)
    for replayed in (False, True):
        grid = np.arange(64).reshape(8, 8) + replayed
        expected = grid.copy()
        for source, target, salt in steps:
            mix(expected[source], expected.T[target], salt)
        stats = bound.run(grid)
        np.testing.assert_array_equal(grid, expected)
        assert (stats.task_count, stats.replayed) == (200, replayed)


@pytest.mark.parametrize("repeats", [0, 1, 4, 9])
def test_arguments_keep_their_order_and_types(worker, repeats):
    seen = []
    given = (1.5, np.ones(1), -3, (1 << 64) - 1, np.float32(0.25), np.int8(-1), 2.0, np.ones(2))
    one_task(worker, lambda *args: seen.extend(args)).run(*given * repeats)
    assert [type(x) for x in seen] == [
        float,
        np.ndarray,
        int,
        int,
        float,
        int,
        float,
        np.ndarray,
    ] * repeats
    assert all(np.array_equal(x, y) for x, y in zip(seen, given * repeats, strict=True))


@pytest.mark.parametrize("scalar", [1 << 64, -(1 << 63) - 1])
def test_an_integer_past_64_bits_is_refused(worker, scalar):
    with pytest.raises(rondo.InvalidArgumentError, match="64 bits"):
        one_task(worker, nothing).run(scalar)


def modelled_length(orchestrate):
    """In tasks: sim gives each 1000 ns."""
    options = {"submit_ns": 0, "dispatch_ns": 0}
    with rondo.Worker(4, platform="sim", platform_options=options) as worker:
        return worker.bind(orchestrate, [nothing]).run(np.zeros(4)).device_wall_ns / 1000


@pytest.mark.parametrize(
    ("first", "second", "length"),
    [
        (In, In, 1),
        (In, Out, 2),
        (Out, In, 2),
        (In, lambda x: x, 2),
        (Out, NoDep, 1),
        (Out, lambda x: NoDep(In(x)), 1),
        (lambda x: Out(x[::2]), lambda x: Out(x.reshape(2, 2)[:, 1]), 1),
    ],
)
def test_access_decides_the_order(first, second, length):
    def orchestrate(orch, x):
        orch.submit(nothing, first(x))
        orch.submit(nothing, second(x))

    assert modelled_length(orchestrate) == length


def test_a_manual_scope_has_only_the_edges_given():
    def orchestrate(orch, x):
        with orch.scope(manual=True):
            ids = [orch.submit(nothing, x) for _ in range(3)]
            assert ids == [1, 2, 3]
            orch.submit(nothing, x, after=orch.submit(nothing, x, after=[*ids, None]))

    assert modelled_length(orchestrate) == 3


def test_priority_goes_first():
    order = []

    def orchestrate(orch):
        for priority in (0, 2, 1):
            orch.submit(order.append, priority, priority=priority)

    with rondo.Worker(1, inline=False) as worker:
        worker.bind(orchestrate, [order.append]).run()
    assert order == [2, 1, 0]


def test_scopes_recycle_a_small_heap(worker):
    def orchestrate(orch, source, target):
        for row in range(len(source)):
            with orch.scope():
                between = orch.alloc(source.shape[1], source.dtype)
                orch.submit(copy, source[row], between[::-1])
                orch.submit("copy", between, target[row])

    config = rondo.CallConfig()
    config.runtime_env.ring_heap = 1024
    source = np.arange(50 * 128.0).reshape(50, 128)
    target = np.zeros_like(source)
    stats = worker.bind(orchestrate, [copy]).run(source, target, config=config)
    np.testing.assert_array_equal(target, source[:, ::-1])
    assert stats.resolved.ring_heap == [1024] * 4
    assert stats.peak.ring_heap[1] >= 1024


def test_wait_lets_the_orchestration_read(worker):
    seen = []

    def orchestrate(orch, x):
        y = orch.alloc((2,), np.float64)
        orch.submit(copy, x, y)
        orch.wait(In(y))
        seen.extend(y.numpy())

    worker.bind(orchestrate, [copy]).run(np.array([3.0, 4.0]))
    assert seen == [3, 4]


def test_blocks_meet_at_a_barrier(worker):
    @rondo.kernel(takes_call=True, scratch_bytes=16)
    def total(call, parts, sums):
        call.scratch[:] = call.block_index + 1
        parts[call.block_index] = call.scratch.sum()
        call.barrier()
        sums[call.block_index] = parts.sum() + call.block_count

    sums = np.zeros(3)
    one_task(worker, total, blocks=3, sync_start=True).run(np.zeros(3), sums)
    assert sums.tolist() == [16 * 6 + 3] * 3
    with pytest.raises(rondo.InvalidStateError, match="sync_start"):
        one_task(worker, total).run(np.zeros(3), sums)


def test_groups_and_targets_choose_cores():
    seen = []

    @rondo.kernel(takes_call=True)
    def note(call, label):
        seen.append((label, call.task, call.member_index, call.member_count, call.cube))
        assert call.core in worker.cube_cores(call.cube)

    def orchestrate(orch):
        members = (orch.task(note, label, targets=[1]) for label in (10, 11))
        orch.submit(note, 12, targets=2, after=orch.submit_group(members, same_cube=True))

    with rondo.Worker(6, cube_count=3, platform="sim") as worker:
        worker.bind(orchestrate, [note]).run()
    assert sorted(seen) == [(10, 1, 0, 2, 1), (11, 1, 1, 2, 1), (12, 2, 0, 1, 2)]


def test_a_deferred_task_holds_its_dependants(worker):
    @rondo.kernel(takes_call=True)
    def later(call, x):
        completion = call.defer()
        threading.Timer(0.01, lambda: (x.fill(5), completion.complete())).start()

    def orchestrate(orch, x, y):
        orch.submit(later, x)
        orch.submit(copy, x, y)

    y = np.zeros(1)
    worker.bind(orchestrate, [later, copy]).run(np.zeros(1), y)
    assert y[0] == 5


def test_a_replay_sees_new_run_scalars_and_run_data(worker):
    @rondo.kernel(takes_call=True)
    def note(call):
        call.run_data.append(call.run_scalars)

    bound = worker.bind(lambda orch: orch.submit(note), [note], static_graph=True)
    first = rondo.CallConfig(run_scalars=[1, 0.5], run_data=[])
    second = rondo.CallConfig(run_scalars=[np.int32(-2)], run_data=[])
    assert bound.run(config=first).replay_miss == rondo.ReplayMiss.NEW_KEY
    assert bound.run(config=second).replayed
    assert (first.run_data, second.run_data) == ([(1, 0.5)], [(-2,)])


def test_verify_finds_a_graph_that_changes(worker):
    sizes = iter([1, 2])
    bound = worker.bind(
        lambda orch, x: orch.submit(nothing, x[: next(sizes)]),
        [nothing],
        static_graph=True,
        verify_graph=True,
    )
    bound.run(np.zeros(2))
    with pytest.raises(rondo.OrchestrationFailedError, match="task 1"):
        bound.run(np.zeros(2))


def test_sim_takes_costs_from_shapes():
    kernels = [
        rondo.Kernel(nothing, name="sized", core_kind="matrix", cost_ns=lambda x: 10 * x[0] * x[1]),
        rondo.Kernel(nothing, name="fixed", cost_ns=7),
        rondo.Kernel(nothing, name="broken", cost_ns=lambda x: 1 // 0),
    ]
    with rondo.Worker(platform="sim", platform_options='{"submit_ns":0,"dispatch_ns":0}') as worker:
        bound = worker.bind(lambda orch, x, n: [orch.submit(k, x) for k in kernels[:n]], kernels)
        stats = bound.run(np.zeros((3, 4)), 2)
        assert stats.device_wall_ns == 127
        assert stats.utilisation["matrix"] > 0
        with pytest.raises(ZeroDivisionError):
            bound.run(np.zeros((3, 4)), 3)

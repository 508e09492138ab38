"""A static graph gives the results of a streamed one, whatever its orchestration does itself."""

import array
import ctypes
import types

import numpy as np
import pytest

import rondo
from rondo import In, InOut, Out


@rondo.kernel(In, InOut)
def add(x, y):
    y += x


@rondo.kernel(In, Out)
def copy(x, y):
    y[...] = x


def three_results(worker, orchestrate, **settings):
    bound = worker.bind(orchestrate, [add, copy], static_graph=True, **settings)
    x, y = np.ones(1), np.zeros(1)
    return [(bound.run(x, y).replayed, y[0]) for _ in range(3)]


@pytest.mark.parametrize("verify", [False, True])
@pytest.mark.parametrize(
    "clear",
    [
        lambda y: y.numpy().fill(0),
        lambda y: np.copyto(np.asarray(y[:1]), 0),
        lambda y: np.from_dlpack(y).fill(0),
        lambda y: memoryview(y).__setitem__(0, 0.0),
        lambda y: ctypes.memset(y.address, 0, 8),
    ],
)
def test_a_store_by_the_orchestration_happens_in_every_run(worker, clear, verify):
    def orchestrate(orch, x, y):
        clear(y)
        orch.submit(add, x, y)

    assert three_results(worker, orchestrate, verify_graph=verify) == [(False, 1)] * 3


model = types.SimpleNamespace()


def kept_elsewhere():
    model.total = np.zeros(1)
    return model.total


@pytest.mark.parametrize(
    "make",
    [
        lambda: np.zeros(1),
        lambda: np.zeros((4, 4))[1, 2:3],
        lambda: np.frombuffer(bytearray(8)),
        lambda: array.array("d", [0]),
        lambda: rondo.Tensor(np.zeros(1)),
        kept_elsewhere,
    ],
)
def test_an_array_that_the_orchestration_makes_is_new_in_every_run(worker, make):
    def orchestrate(orch, x, y):
        total = make()
        orch.submit(add, x, total)
        orch.submit(copy, total, y)

    assert three_results(worker, orchestrate) == [(False, 1)] * 3


@pytest.mark.parametrize("wrap", [lambda a: a, lambda a: rondo.Tensor(memoryview(a))])
def test_an_array_from_before_is_captured_and_replayed(worker, wrap):
    total = wrap(np.zeros(2))

    def orchestrate(orch, x, y):
        for row in np.arange(1):  # An array of its own that no task gets does no harm.
            orch.submit(add, x, total[row : row + 1])
        orch.submit(copy, total[:1], y)

    assert three_results(worker, orchestrate) == [(False, 1), (True, 2), (True, 3)]


def test_verifying_finds_a_store_in_a_captured_array(worker):
    total = np.zeros(1)

    def orchestrate(orch, x, y):
        total[...] = 0
        orch.submit(add, x, total)

    with pytest.raises(rondo.OrchestrationFailedError):
        three_results(worker, orchestrate, verify_graph=True)


def test_a_view_of_run_data_follows_it(worker):
    bound = worker.bind(
        lambda orch, x: orch.submit(add, x, orch.run_data), [add], static_graph=True
    )
    targets = np.zeros(1), np.zeros(1)
    for target in targets:
        bound.run(np.ones(1), config=rondo.CallConfig(run_data=target))
    assert [target[0] for target in targets] == [1, 1]


@pytest.mark.parametrize(
    "look",
    [np.sum, lambda t: t.numpy()[0], lambda t: memoryview(t)[0], lambda t: np.from_dlpack(t)[0]],
)
def test_the_orchestration_reads_what_earlier_tasks_wrote(look):
    seen = []

    def orchestrate(orch, x, y):
        with orch.scope(manual=True):
            orch.submit(add, x, y)
            seen.append(look(y))

    with rondo.Worker(1, inline=False) as worker:  # Its tasks run only when something waits.
        worker.bind(orchestrate, [add]).run(np.ones(1), np.ones(1))
    assert seen == [2]


def test_a_native_kernel_sees_no_run_data_unless_runs_overlap(worker):
    """Device work can be replayed as one graph only then."""
    seen = []

    @ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.POINTER(rondo._abi.rondo_kernel_call))
    def note(call):
        seen.append(call.contents.run_data)
        return 0

    bound = worker.bind(lambda orch: orch.submit(note), [note], static_graph=True)
    bound.run()
    bound.start().wait()
    bound.run()
    assert seen == [None] * 3

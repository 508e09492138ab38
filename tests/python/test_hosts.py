"""Hosts whose children are spawned, and run a plugin."""

import os
import signal
import threading

import numpy as np
import pytest
from support import (
    ALLOCATE,
    AWAIT_CANCEL,
    FACT_COUNT,
    FAIL,
    HANG,
    IDENTIFY,
    INCREASE,
    MEMBER_COUNT,
    PARENT_PID,
    PID,
    RAISE,
    RANK,
    RUN_SCALAR,
    child_program,
    one_task,
    wait_until,
)

import rondo
from rondo import CallConfig, Out


@pytest.fixture(params=["onboard", "sim"])
def host(request):
    with rondo.Worker(1, platform=request.param, level="host", child_count=2) as made:
        yield made


@pytest.fixture
def chip():
    return child_program("chip")


def test_a_group_has_a_process_for_each_member(host, chip):
    def orchestrate(orch, facts):
        assert (orch.rank, orch.member_count, orch.child_count) == (0, 1, 2)
        orch.submit_group(orch.task(chip, Out(row), IDENTIFY) for row in (facts[0], facts[1]))

    facts = np.zeros((2, FACT_COUNT), np.int64)
    host.bind(orchestrate, [chip]).run(facts)
    assert (host.level, host.child_count, host.rank) == ("host", 2, 0)
    assert len({*facts[:, PID], os.getpid()}) == 3
    columns = facts[:, [PARENT_PID, RANK, MEMBER_COUNT]].tolist()
    assert columns == [[os.getpid(), 0, 2], [os.getpid(), 1, 2]]


def test_a_chip_has_no_children_and_does_not_serve(worker):
    seen = []
    worker.bind(lambda orch: seen.append((orch.rank, orch.member_count, orch.child_count))).run()
    assert (seen, worker.child_count, worker.rank) == ([(0, 1, 0)], 0, 0)
    with pytest.raises(rondo.InvalidStateError, match="only a pod's"):
        worker.serve()
    with pytest.raises(rondo.InvalidArgumentError, match="for a pod"):
        rondo.Worker(communicator=0)


def test_children_and_python_kernels_share_a_replayed_graph(host, chip):
    def double(x):
        x *= 2

    def orchestrate(orch, x):
        orch.submit(chip, x[::2], INCREASE, 1)
        orch.submit(double, x)
        orch.submit("chip", x, INCREASE, 10, targets=1)

    bound = host.bind(orchestrate, [chip, double], static_graph=True)
    for x in np.zeros(4, np.int64), host.malloc(4, np.int64).numpy():
        for _ in range(2):
            x[...] = 0
            stats = bound.run(x)
            assert x.tolist() == [12, 10, 12, 10]
        assert stats.replayed


def test_a_task_has_its_own_config(host, chip):
    facts = np.zeros(FACT_COUNT, np.int64)
    for own, expected in (None, 5), (CallConfig(run_scalars=[6]), 6):
        one_task(host, chip, config=own).run(facts, IDENTIFY, config=CallConfig(run_scalars=[5]))
        assert facts[RUN_SCALAR] == expected
    small = CallConfig(runtime_env=rondo.RuntimeEnv(ring_heap=4096))
    one_task(host, chip).run(ALLOCATE, 8192)
    with pytest.raises(rondo.HeapExhaustedError):
        one_task(host, chip, config=small).run(ALLOCATE, 8192)
    with pytest.raises(rondo.TimedOutError):
        one_task(host, chip, config=CallConfig(timeout_ms=5)).run(AWAIT_CANCEL)


def test_a_task_may_name_only_its_runs_token(host, chip):
    config = CallConfig(cancel=rondo.CancelToken())
    bound, x = one_task(host, chip, config=config), np.zeros(1, np.int64)
    bound.run(x, INCREASE, 1, config=config)
    with pytest.raises(rondo.InvalidArgumentError, match="another token"):
        bound.run(x, INCREASE, 1)
    assert x[0] == 1


def test_a_childs_failure_is_the_runs(host, chip):
    with pytest.raises(rondo.KernelFailedError, match=r"xxxx\$") as raised:
        one_task(host, chip).run(FAIL, 7, 5)
    assert raised.value.user_code == 7


def test_a_spawned_child_cannot_run_python(host):
    with pytest.raises(rondo.InvalidArgumentError, match="FORK"):
        one_task(host, rondo.Program(lambda orch: None))


def test_a_resident_tensor_is_reached_only_by_its_child_and_by_copy(host, chip):
    resident, fetched = host.malloc(4, np.int64, space=2), np.zeros(4, np.int64)
    host.copy(resident, np.arange(4))
    one_task(host, chip).run(resident[1:], INCREASE, 10)
    host.copy(fetched, resident)
    assert (resident[1:].space, fetched.tolist()) == (2, [0, 11, 12, 13])
    for expose in rondo.Tensor.numpy, np.asarray, np.from_dlpack, memoryview:
        with pytest.raises(rondo.InvalidArgumentError, match=r"Worker\.copy"):
            expose(rondo.Tensor(resident.reshape(2, 2).T))
    with pytest.raises(rondo.InvalidArgumentError, match=r"Worker\.copy"):
        host.bind(lambda orch, x: x.numpy()).run(resident)
    with pytest.raises(rondo.InvalidArgumentError, match="resident tensors"):
        one_task(host, lambda x: None).run(resident)
    with pytest.raises(rondo.InvalidArgumentError, match="space 3"):
        host.malloc(4, np.int64, space=3)


def test_a_lost_child_is_replaced_without_its_tensors(host, chip):
    bound, fetched = one_task(host, chip), np.zeros(1, np.int64)
    kept, lost = (host.malloc(1, np.int64, space=space) for space in (1, 2))
    host.copy(kept, np.array([3]))
    with pytest.raises(rondo.ChildLostError, match=r"child 1 .*SIGKILL"):
        bound.run(lost, RAISE, signal.SIGKILL)
    with pytest.raises(rondo.StaleTensorError):
        bound.run(lost, INCREASE, 1)
    with pytest.raises(rondo.StaleTensorError):
        host.copy(fetched, lost)
    host.free(lost)
    host.copy(fetched, kept)
    one_task(host, chip, targets=1).run(fetched, INCREASE, 1)
    assert fetched[0] == 4


def test_a_timeout_kills_a_child_that_hangs(host, chip):
    with pytest.raises(rondo.TimedOutError):
        one_task(host, chip).run(HANG, config=CallConfig(timeout_ms=20))


def test_ctrl_c_cancels_the_children_and_spares_them(host, chip):
    bound, started = one_task(host, chip, targets=0), host.malloc(1, np.int64).numpy()
    before, after = np.zeros((2, FACT_COUNT), np.int64)
    bound.run(before, IDENTIFY)
    started[0] = 0

    def interrupt():
        wait_until(lambda: started[0] == 1)
        for process in before[PID], os.getpid():  # As a terminal does.
            os.kill(process, signal.SIGINT)

    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        bound.run(started, AWAIT_CANCEL)
    bound.run(after, IDENTIFY)
    assert after[PID] == before[PID]

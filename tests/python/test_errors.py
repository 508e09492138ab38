import pickle
import sys
import threading
import traceback

import numpy as np
import pytest
from support import REFUSE, one_task

import rondo
from rondo import Out


class Singular(Exception):
    pass


def nothing(*args):
    pass


def throw(*args):
    raise Singular("pivot \0 \udc80 " + "é" * 500)


def test_every_status_has_an_error():
    classes = [getattr(rondo, name) for name in rondo.__all__ if name.endswith("Error")]
    assert all(issubclass(kind, rondo.Error) for kind in classes)
    assert {kind.status for kind in classes} == {None, *rondo.Status} - {rondo.Status.OK}


def test_a_kernels_exception_resurfaces_and_stops_its_dependants(worker):
    ran = []

    def orchestrate(orch, x, fails):
        orch.submit(throw if fails else nothing, x)
        orch.submit(ran.append, x)

    bound = worker.bind(orchestrate, [throw, nothing, ran.append])
    with pytest.raises(Singular) as caught:
        bound.run(np.zeros(1), True)
    assert traceback.extract_tb(caught.tb)[-1].name == "throw"
    if sys.version_info >= (3, 11):
        assert "task 1 (kernel 'throw')" in caught.value.__notes__[0]
    assert not ran
    assert bound.run(np.zeros(1), False).task_count == 2


@pytest.mark.parametrize("kind", [Singular, SystemExit, KeyboardInterrupt])
def test_an_orchestrations_exception_resurfaces_through_its_scopes(worker, kind):
    raised = kind()

    def orchestrate(orch):
        with orch.scope():
            orch.submit(nothing)
            raise raised

    with pytest.raises(kind) as caught:
        worker.bind(orchestrate, [nothing]).run()
    assert caught.value is raised


def test_a_native_failure_has_its_message_code_and_task(worker, plugin):
    with pytest.raises(rondo.KernelFailedError, match=r"'refuse'.*not today") as caught:
        worker.bind(plugin["one"]).run(REFUSE)
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.user_code, error.task, error.stats.task_count) == (7, 1, 1)


def test_a_refusal_has_the_runtimes_message_and_the_orchestrations_line(worker):
    def greedy(orch):
        with orch.scope():
            orch.alloc(1 << 20, "u1")

    config = rondo.CallConfig(runtime_env=rondo.RuntimeEnv(ring_heap=4096))
    with pytest.raises(rondo.HeapExhaustedError, match=r"ring_heap\[1\]") as caught:
        worker.bind(greedy).run(config=config)
    assert "orch.alloc" in traceback.extract_tb(caught.tb)[-1].line


@pytest.mark.parametrize("convert", [rondo.Tensor, np.asarray])
def test_a_view_past_its_scope_is_stale(worker, convert):
    def orchestrate(orch):
        with orch.scope():
            x = orch.alloc(4, "f4")
        orch.submit(nothing, convert(x)[1:])

    with pytest.raises(rondo.StaleTensorError):
        worker.bind(orchestrate, [nothing]).run()


def test_sim_catches_an_output_left_unwritten():
    with rondo.Worker(platform="sim", platform_options={"check": True}) as worker:
        bound = worker.bind(lambda orch, x: orch.submit(nothing, Out(x)), [nothing])
        with pytest.raises(rondo.AccessViolationError, match="nothing"):
            bound.run(np.zeros(4))


@pytest.mark.parametrize(
    ("misuse", "kind", "text"),
    [
        (lambda orch: orch.submit(throw), rondo.NotFoundError, "throw.*not among the kernels"),
        (lambda orch: orch.submit([]), rondo.NotFoundError, "not among the kernels"),
        (lambda orch: orch.submit(nothing, "text"), TypeError, "not str"),
        (lambda orch: orch.submit(nothing, None), TypeError, "not NoneType"),
        (lambda orch: orch.submit(nothing, after=[-1]), ValueError, "after cannot hold -1"),
        (lambda orch: orch.submit(nothing, after=9), ValueError, "9"),
        (lambda orch: orch.submit(nothing, blocks=0), ValueError, "at least 1"),
        (lambda orch: orch.submit(nothing, config={}), TypeError, "CallConfig"),
        (lambda orch: orch.submit(nothing, *[b"x"] * 257), ValueError, "256"),
        (lambda orch: orch.submit_group([nothing]), TypeError, "task()"),
        (lambda orch: orch.alloc(-1, "f4"), ValueError, "-1"),
        (lambda orch: orch.alloc(1, "U3"), ValueError, "dtype <U3"),
        (lambda orch: orch.wait(3), TypeError, "takes an array"),
    ],
)
def test_a_bad_call_names_its_cause(worker, misuse, kind, text):
    with pytest.raises(kind, match=text):
        worker.bind(misuse, [nothing]).run()


@pytest.mark.parametrize(
    ("options", "text"),
    [
        ({"core_count": -1}, "core_count"),
        ({"core_count": 1 << 32}, "core_count"),
        ({"core_count": 5000}, "4096"),
        ({"platform": "gpu"}, "onboard, sim"),
        ({"level": "rack"}, "chip, host, pod"),
        ({"child_count": 2}, "for a host"),
        ({"fork": True}, "for a host"),
        ({"platform": "sim", "platform_options": {"sead": 1}}, "sead"),
    ],
)
def test_bad_worker_options_are_named(options, text):
    with pytest.raises(rondo.InvalidArgumentError, match=text):
        rondo.Worker(**options)


def test_an_orch_serves_only_its_orchestration(worker):
    escaped, refusals = [], []

    def intrude():
        with pytest.raises(rondo.InvalidStateError, match="only the orchestration") as caught:
            escaped[0].submit(nothing)
        refusals.append(caught.value)

    def orchestrate(orch):
        escaped.append(orch)
        thread = threading.Thread(target=intrude)
        thread.start()
        thread.join()
        x = orch.alloc(1, "f4")
        orch.submit("intrude", Out(x))
        orch.wait(x)

    worker.bind(orchestrate, [nothing, rondo.Kernel(lambda x: intrude(), name="intrude")]).run()
    assert len(refusals) == 2
    with pytest.raises(rondo.InvalidStateError, match="has returned"):
        escaped[0].submit(nothing)


def test_a_call_serves_only_its_kernel(worker):
    calls = []
    one_task(worker, rondo.Kernel(calls.append, takes_call=True)).run()
    with pytest.raises(rondo.InvalidStateError, match="has returned"):
        calls[0].barrier()


def test_a_worker_cannot_be_reentered(worker):
    other = worker.bind(nothing)
    for reenter in (other.run, other.start, worker.close):
        with pytest.raises(rondo.InvalidStateError, match="inside"):
            one_task(worker, reenter).run()
    assert other.run().task_count == 0


@pytest.mark.parametrize(
    ("kernel", "kind"),
    [
        (lambda call: call.defer().complete(Singular()), Singular),
        (lambda call: throw(call.defer()), Singular),
        (lambda call: call.defer(), rondo.KernelFailedError),
    ],
)
def test_a_deferral_that_goes_wrong_fails_the_run(worker, kernel, kind):
    with pytest.raises(kind):
        one_task(worker, rondo.Kernel(kernel, takes_call=True)).run()

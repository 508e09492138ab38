import asyncio
import os
import signal
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import ENDLESS, one_task, run_script, wait_until

import rondo


@pytest.fixture
def begun():
    return np.zeros(1, np.int32)


def once_begun(begun, action):
    """On another thread, which could never run if the GIL were held."""
    thread = threading.Thread(target=lambda: (wait_until(begun.any), action()))
    thread.start()
    return thread


def interrupt():
    os.kill(os.getpid(), signal.SIGINT)


def increment(x):
    x += 1


def test_started_runs_take_turns(worker):
    order = []
    bound = one_task(worker, order.append)
    runs = [bound.start(index) for index in range(20)]
    assert [run.wait().task_count for run in reversed(runs)] == [1] * 20
    assert order == list(range(20))
    assert runs[0].done()
    assert runs[0].wait() is runs[0].stats


def test_each_started_run_has_its_own_exception(worker):
    bound = one_task(worker, lambda key: {0: 0}[key])
    runs = [bound.start(key) for key in range(3)]
    for key in (2, 1, 2):
        with pytest.raises(KeyError) as caught:
            runs[key].wait()
        assert caught.value.args == (key,)
    assert runs[0].wait().task_count == runs[1].stats.task_count == 1


def test_threads_share_a_callable(worker):
    bound, total = one_task(worker, increment), np.zeros(1)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(bound.run, [total] * 100))
        run = bound.start(total)
        assert len(set(pool.map(run.wait, [None] * 4))) == 1
    assert total[0] == 101


def test_a_wait_can_give_up_and_a_run_be_cancelled(onboard, plugin, begun):
    run = onboard.bind(plugin["one"]).start(begun, ENDLESS)
    with pytest.raises(TimeoutError):
        run.wait(timeout=0.01)
    assert not run.done()
    run.cancel()
    with pytest.raises(rondo.CancelledError):
        run.wait()


def test_a_refused_wait_leaves_the_run_going(onboard):
    started = threading.Event()

    def wait_for_itself():
        started.wait()
        with pytest.raises(rondo.InvalidStateError, match="inside"):
            run.wait()

    run = one_task(onboard, wait_for_itself).start()
    started.set()
    assert run.wait().task_count == 1


def test_a_token_cancels_now_and_later(worker, plugin, begun):
    config = rondo.CallConfig(cancel=rondo.CancelToken())
    bound = worker.bind(plugin["one"])
    once_begun(begun, config.cancel.trigger)
    for _ in range(2):
        with pytest.raises(rondo.CancelledError):
            bound.run(begun, ENDLESS, config=config)
    assert begun[0] == 1


def test_a_python_kernel_sees_a_timeout(worker):
    kernel = rondo.Kernel(lambda call: wait_until(lambda: call.cancelled), takes_call=True)
    with pytest.raises(rondo.TimedOutError):
        one_task(worker, kernel).run(config=rondo.CallConfig(timeout_ms=20))


@pytest.mark.parametrize("platform", ["onboard", "sim"])
@pytest.mark.parametrize("cores", [1, 2])
@pytest.mark.parametrize("started", [False, True])
def test_ctrl_c_cancels_a_native_run(plugin, begun, platform, cores, started):
    config = rondo.CallConfig(cancel=rondo.CancelToken())
    with pytest.raises(KeyboardInterrupt), rondo.Worker(cores, platform=platform) as worker:
        bound = worker.bind(plugin["one"])
        once_begun(begun, interrupt)
        if started:
            bound.start(begun, ENDLESS, config=config).wait()
        else:
            bound.run(begun, ENDLESS, config=config)
    assert not config.cancel.triggered
    with pytest.raises(KeyboardInterrupt):
        signal.raise_signal(signal.SIGINT)


def test_a_programs_own_handler_is_left_alone(onboard):
    signals = []
    before = signal.signal(signal.SIGINT, lambda *_: signals.append(1))
    try:
        assert one_task(onboard, interrupt).run().task_count == 1
        wait_until(lambda: signals)
    finally:
        signal.signal(signal.SIGINT, before)


def test_an_exception_in_the_with_block_cancels_the_workers_runs(plugin, begun):
    with pytest.raises(ZeroDivisionError), rondo.Worker(2) as worker:
        run = worker.bind(plugin["one"]).start(begun, ENDLESS)
        raise ZeroDivisionError
    with pytest.raises(rondo.CancelledError):
        run.wait()


def test_a_run_can_be_awaited(onboard, plugin, begun):
    async def main():
        assert (await one_task(onboard, increment).start(np.zeros(1))).task_count == 1
        run = onboard.bind(plugin["one"]).start(begun, ENDLESS)
        with pytest.raises(asyncio.TimeoutError):
            await asyncio.wait_for(run, 0.02)
        return run

    with pytest.raises(rondo.CancelledError):
        asyncio.run(main()).wait()


def test_a_replay_keeps_nothing_of_the_one_before(worker):
    seen = []
    note = rondo.Kernel(
        lambda call, x: seen.append((call.run_data, call.run_scalars)), takes_call=True
    )
    bound = worker.bind(lambda orch, x: orch.submit(note, x), [note], static_graph=True)
    token, x = rondo.CancelToken(), np.zeros(1)
    bound.run(x)
    first = bound.run(x, config=rondo.CallConfig(cancel=token, run_data="a", run_scalars=[1]))
    token.trigger()
    assert first.replayed and bound.run(x).replayed
    assert seen[1:] == [("a", (1,)), (None, ())]
    array = weakref.ref(x)
    del x
    assert array() is None


def test_a_handler_installed_outside_python_is_put_back():
    script = """
        import faulthandler, signal, rondo

        signal.signal(signal.SIGINT, signal.default_int_handler)
        bound = rondo.Worker(1).bind(lambda orch: None)
        bound.run()
        faulthandler.register(signal.SIGINT)
        bound.run()
        signal.raise_signal(signal.SIGINT)
    """
    done = run_script(script)
    assert done.returncode == 0 and "most recent call first" in done.stderr


@pytest.mark.skipif(sys.version_info < (3, 11), reason="asyncio.run has no handler of its own")
@pytest.mark.parametrize("started", [False, True])
def test_ctrl_c_cancels_a_blocking_run_under_asyncio(onboard, plugin, begun, started):
    async def main():
        assert signal.getsignal(signal.SIGINT) is not signal.default_int_handler
        once_begun(begun, interrupt)
        bound = onboard.bind(plugin["one"])
        bound.start(begun, ENDLESS).wait() if started else bound.run(begun, ENDLESS)

    with pytest.raises(KeyboardInterrupt):
        asyncio.run(main())

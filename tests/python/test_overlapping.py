"""Runs that overlap, polled tasks, and the worker's own threads."""

import asyncio
import contextvars
import ctypes
import os
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import one_task

import rondo


def concurrent(worker, kernel, **settings):
    return worker.bind(
        lambda orch, *args: orch.submit(kernel, *args), [kernel], concurrent=True, **settings
    )


@pytest.mark.parametrize("static_graph", [False, True])
def test_each_run_in_progress_has_its_own_state(onboard, static_graph):
    name, arrived, ended = contextvars.ContextVar("name"), set(), []

    @rondo.kernel(takes_call=True)
    def meet(call, x):
        number = call.run_data
        arrived.add(number)
        x[0] = name.get() + call.run_scalars[0]

        def has_met():
            if len(arrived) == 3 and number == 2:
                raise KeyError(name.get())
            return len(arrived) == 3

        call.poll(has_met)

    bound, runs, results = concurrent(onboard, meet, static_graph=static_graph), [], np.zeros(3)
    for i in range(3):
        name.set(10 * i)
        config = rondo.CallConfig(
            run_data=i, run_scalars=[i], priority=i, on_done=ended.append, timeout_ms=60_000
        )
        runs.append(bound.start(results[i : i + 1], config=config))
    onboard.wait()
    assert sorted(ended) == [rondo.Status.OK, rondo.Status.OK, rondo.Status.KERNEL_FAILED]
    assert [run.wait().task_count for run in runs[:2]] == [1, 1]
    with pytest.raises(KeyError, match="20"):
        runs[2].wait()
    assert results.tolist() == [0, 11, 22]


def test_an_awaited_run_needs_no_thread_of_asyncios(onboard):
    may_end = threading.Event()

    @rondo.kernel(takes_call=True)
    def request(call, is_slow):
        call.poll(lambda: may_end.is_set() or not is_slow)

    bound = concurrent(onboard, request)

    async def serve():
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(1))
        slow = asyncio.gather(bound.start(1), bound.start(1))
        await asyncio.sleep(0)
        await asyncio.wait_for(asyncio.ensure_future(bound.start(0)), 60)
        with pytest.raises(rondo.PendingError):
            onboard.wait(0)
        may_end.set()
        return await slow

    assert [stats.task_count for stats in asyncio.run(serve())] == [1, 1]


@pytest.mark.parametrize("cores", [1, 3])
@pytest.mark.parametrize("platform", ["onboard", "sim"])
def test_a_kernel_runs_its_own_callable(platform, cores):
    def descend(x, depth):
        if depth == 0:
            raise KeyError(depth)
        try:
            bound.run(x, depth - 1)
        except KeyError:
            x[0] = 10
        x[0] += 1

    x = np.zeros(1)
    with rondo.Worker(cores, platform=platform, run_count=1) as worker:
        bound = concurrent(worker, descend)
        bound.run(x, 3)
    assert x[0] == 13


def test_a_run_inside_a_task_is_not_in_that_tasks_graph(onboard):
    seen, negate = [], rondo.task(lambda n: -n)

    def library():
        seen.append(negate(1))
        with rondo.graph():
            seen.append(negate(2).result())

    with rondo.Worker(1) as other:

        @rondo.task
        def parent():
            with rondo.graph():
                one_task(other, library).run()

        with rondo.graph(onboard):
            parent()
    assert seen == [-1, -2]


def test_a_blocking_run_tells_of_its_end_once(worker):
    ended = []
    bound = one_task(worker, lambda: None)
    bound.run(config=rondo.CallConfig(on_done=ended.append))
    bound.run()
    assert ended == [rondo.Status.OK]


def test_rings_are_not_trimmed_under_an_array(worker):
    kept = []

    def orchestrate(orch):
        kept.append(orch.alloc(4096, np.uint8).numpy())
        kept[0][...] = 3

    worker.bind(orchestrate).run()
    assert (worker.trim(), kept[0][-1]) == (False, 3)
    kept.clear()
    assert worker.trim()


def test_a_core_gets_the_processor_and_stack_that_were_asked_for():
    libc, seen = ctypes.CDLL(None), {}
    libc.pthread_self.restype = ctypes.c_void_p
    processor = max(os.sched_getaffinity(0))

    @rondo.kernel(takes_call=True)
    def look(call):
        attributes, size = (ctypes.c_uint64 * 16)(), ctypes.c_size_t()
        libc.pthread_getattr_np(ctypes.c_void_p(libc.pthread_self()), attributes)
        libc.pthread_attr_getstacksize(attributes, ctypes.byref(size))
        libc.pthread_attr_destroy(attributes)
        seen[call.core] = (os.sched_getaffinity(0), size.value >> 20)

    options = {"processors": [processor] * 2, "stack_bytes": 48 << 20}
    with rondo.Worker(platform="onboard", **options) as worker:
        one_task(worker, look, blocks=2, sync_start=True).run()
    assert seen[1] == ({processor}, 48)


def test_the_thread_hook_prepares_each_thread_for_its_kernels():
    own, calls, seen = threading.local(), [], []

    def on_thread(core, starting):
        calls.append((core, starting))
        own.core = core

    @rondo.kernel(takes_call=True)
    def look(call):
        seen.append((call.core, getattr(own, "core", 0)))

    with rondo.Worker(2, platform="onboard", on_thread=on_thread) as worker:
        one_task(worker, look, blocks=2, sync_start=True).run()
    assert (sorted(seen), calls) == ([(0, 0), (1, 1)], [(1, True), (1, False)])

import gc
import itertools
import os
import threading
import time
import weakref

import numpy as np
import pytest
from support import merge_reference_counts, one_task, wait_until

import rondo
from rondo import Out

# Large enough that freeing it unmaps it, so that a late access crashes.
LARGE = 1 << 23


def fill(values, value):
    values[:: LARGE // 8] = value


def thread_count():
    return len(os.listdir("/proc/self/task"))


@pytest.mark.parametrize("platform", ["onboard", "sim"])
def test_objects_go_in_any_order(platform):
    before = thread_count()
    for order in itertools.permutations(range(4)):
        worker = rondo.Worker(2, platform=platform)
        block = worker.malloc(LARGE, "f8")
        array = block.numpy()
        bound = one_task(worker, fill)
        objects = [worker, block, bound, bound.start(block, 3)]
        del worker, block, bound
        for index in order:
            if isinstance(objects[index], rondo.Worker | rondo.Callable) and order[0] % 2:
                objects[index].close()
            objects[index] = None
        wait_until(lambda array=array: array[LARGE // 8 * 7] == 3)
    del array
    wait_until(lambda: thread_count() <= before)


def test_a_run_keeps_what_it_was_given_and_then_lets_go(onboard):
    gate, alive = threading.Event(), []

    def temporary():
        array = np.zeros(LARGE)
        alive.append(weakref.ref(array))
        return array[1:]

    def orchestrate(orch, given):
        held = orch.submit(gate.wait)
        orch.submit(fill, given.numpy(), 1, after=held)
        orch.submit(fill, temporary(), 1, after=held)

    run = onboard.bind(orchestrate, [gate.wait, fill]).start(temporary())
    wait_until(lambda: len(alive) == 2)
    gc.collect()
    kept = [array() is not None for array in alive]
    gate.set()
    run.wait()
    merge_reference_counts()
    assert kept == [True, True]
    assert [array() for array in alive] == [None, None]


def test_a_recording_keeps_what_it_captured_but_no_argument(worker):
    arrays, seen = [np.full(LARGE, 5, np.int8)], []
    captured = [weakref.ref(arrays[0])]

    def orchestrate(orch, given):
        orch.submit("note", arrays[0], given)

    note = rondo.Kernel(lambda array, given: seen.append(int(array[-1])), name="note")
    bound = worker.bind(orchestrate, [note], static_graph=True)
    given = np.zeros(1)
    argument = weakref.ref(given)
    bound.run(given)
    del given, arrays[0]
    assert argument() is None
    assert bound.run(np.zeros(1)).replayed
    assert seen == [5, 5]
    bound.close()
    assert captured[0]() is None


def test_a_buffer_cannot_move_during_a_run(worker):
    buffer = bytearray(4)
    with pytest.raises(BufferError):
        one_task(worker, lambda x: buffer.extend(bytes(LARGE))).run(buffer)
    one_task(worker, fill).run(buffer, 1)
    merge_reference_counts()
    gc.collect()
    buffer.append(2)
    assert list(buffer) == [1, 0, 0, 0, 2]


def test_a_cycle_through_the_orchestration_is_collected():
    class Model:
        def __init__(self):
            self.step = rondo.Worker(2).bind(self.orchestrate, [self.kernel])

        def orchestrate(self, orch):
            orch.submit(self.kernel)

        def kernel(self):
            gc.collect()

    model = Model()
    model.step.run()
    gone = weakref.ref(model)
    del model
    gc.collect()
    assert gone() is None


def test_arrays_that_escape_a_kernel_stay_readable():
    escaped = []

    def keep(*arrays):
        for array in arrays:
            array[-1] = 4
        escaped.extend(arrays)

    def orchestrate(orch, given, block):
        heap = orch.alloc(LARGE, "u1")
        orch.submit(keep, given, block, Out(heap))
        tensors.append(heap)

    tensors = []
    config = rondo.CallConfig(runtime_env=rondo.RuntimeEnv(ring_heap=LARGE))
    with rondo.Worker(2) as worker:
        bound = worker.bind(orchestrate, [keep])
        bound.run(np.zeros(LARGE), worker.malloc(LARGE, "f8"), config=config)
        config.runtime_env.ring_heap = 2 * LARGE
        with pytest.raises(rondo.InvalidStateError, match="cannot grow"):
            bound.prewarm(config)
    assert [array[-1] for array in escaped] == [4, 4, 4]
    with pytest.raises(rondo.StaleTensorError, match="its run has ended"):
        tensors[0].numpy()


def test_a_users_array_that_escapes_a_kernel_holds_only_itself():
    escaped, before = [], thread_count()
    with rondo.Worker(3) as worker:
        one_task(worker, escaped.append).run(np.ones(LARGE)[::-2])
    wait_until(lambda: thread_count() <= before)
    assert escaped[0][0] == 1


def test_a_failed_run_can_be_retried_on_a_larger_heap(worker):
    def orchestrate(orch):
        array = orch.alloc(1024, "u1").numpy()
        orch.alloc(array.size, "u1")

    bound = worker.bind(orchestrate)
    try:
        bound.run(config=rondo.CallConfig(runtime_env=rondo.RuntimeEnv(ring_heap=1024)))
    except rondo.HeapExhaustedError:
        stats = bound.run(config=rondo.CallConfig(runtime_env=rondo.RuntimeEnv(ring_heap=4096)))
    assert stats.peak.ring_heap[0] == 2048


def test_free_makes_tensors_stale_and_spares_arrays(worker):
    block = worker.malloc((2, LARGE), np.float64)
    worker.copy(block[1, -2:], np.array([1.0, 2.0])[::-1])
    array = block[1].numpy()
    worker.free(block[0])
    assert array[-2:].tolist() == [2, 1]
    for use in (np.asarray, one_task(worker, fill).run, worker.free, lambda x: worker.copy(x, x)):
        with pytest.raises(rondo.StaleTensorError):
            use(block)
    with pytest.raises(rondo.InvalidArgumentError, match="malloc"):
        worker.free(array)


def test_a_dropped_block_is_freed(worker):
    def mapped_bytes():
        with open("/proc/self/statm") as file:
            return int(file.read().split()[0]) * os.sysconf("SC_PAGE_SIZE")

    bound = one_task(worker, fill)
    before = mapped_bytes()
    for _ in range(64):
        bound.run(worker.malloc(LARGE, "f8"), 1)
    assert mapped_bytes() - before < 16 * 8 * LARGE


def test_another_workers_run_keeps_a_block(onboard):
    gate = threading.Event()
    with rondo.Worker(1) as owner:
        run = one_task(onboard, lambda x: (gate.wait(), fill(x, 1))).start(
            owner.malloc(LARGE, "f8")
        )
    gate.set()
    assert run.wait().task_count == 1


@pytest.mark.parametrize("call", ["close", "free"])
def test_close_and_free_wait_for_started_runs(worker, call):
    block, ended = worker.malloc(1, "f4"), []

    def slow(orch):
        time.sleep(0.05)
        ended.append(True)

    run = worker.bind(slow).start()
    worker.close() if call == "close" else worker.free(block)
    assert ended == [True]
    run.wait()


def test_a_closed_worker_refuses(worker):
    bound, block = worker.bind(lambda orch: None), worker.malloc(1, "f4")
    worker.close()
    assert "closed" in repr(worker)
    for use in (bound.run, bound.prewarm, block.numpy, worker.resolve_rings):
        with pytest.raises(rondo.Error, match="closed"):
            use()

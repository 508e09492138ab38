"""Streams and DLPack on the stand-in driver, which does no work until something waits for it."""

import sys

import numpy as np
import pytest
import tiny_cuda
from support import one_task, run_script

import rondo
from rondo import In, Out


@pytest.fixture
def worker(monkeypatch):
    monkeypatch.setitem(sys.modules, "cupy", tiny_cuda.cupy)
    with rondo.Worker(2, devices=[0]) as made, tiny_cuda.on_device(0):
        yield made


@rondo.task(device=True, arrays="cupy")
def copy(source: In, target: Out):
    target[...] = source


@pytest.mark.parametrize("library", ["cupy", "torch"])
def test_a_kernel_runs_with_its_tasks_stream_current(worker, monkeypatch, library):
    monkeypatch.delitem(sys.modules, "cupy")
    monkeypatch.setitem(sys.modules, library, getattr(tiny_cuda, library))
    streams = []

    @rondo.kernel(In, Out, device=True, arrays=library, takes_call=True)
    def note_and_copy(call, source, target):
        streams.append((tiny_cuda.current_stream(), call.stream))
        target[...] = source

    bound = worker.bind(
        lambda orch, x, y: orch.submit(note_and_copy, x, y), [note_and_copy], static_graph=True
    )
    for run in range(4):
        y = np.zeros(3)
        bound.run(np.full(3, run + 1.0), y)
        assert y.tolist() == [run + 1] * 3
    assert len(streams) == 4 and all(now == own > 2 for now, own in streams)
    assert tiny_cuda.current_stream() == tiny_cuda.DEFAULT_STREAM


def test_a_kernel_that_may_be_captured_is_not_called_in_replays(worker):
    calls = []

    @rondo.kernel(In, Out, device=True, arrays="cupy", capture=True)
    def note_and_copy(source, target):
        calls.append(1)
        target[...] = source

    def orchestrate(orch, x, y, z):
        orch.submit(note_and_copy, x, y)
        orch.submit(note_and_copy, y, z)

    bound = worker.bind(orchestrate, [note_and_copy], static_graph=True)
    x, y, z = (tiny_cuda.Array(2) for _ in range(3))
    for run in range(6):
        calls.clear()
        x[...] = tiny_cuda.array([run, 1])
        stats = bound.run(x, y, z)
        assert z.get() == [run, 1]
    assert stats.replayed and not calls


@pytest.mark.parametrize("way", ["argument", "wrapped before", "captured", "graph", "copy"])
def test_a_task_follows_the_work_in_the_producers_stream(worker, way):
    kernel = rondo.Kernel(copy._function, [In, Out], device=True, arrays="cupy")
    x, y = tiny_cuda.Array(2), np.zeros(2)
    wrapped = rondo.Tensor(x)
    with tiny_cuda.Stream():
        x[...] = tiny_cuda.array([3, 4])
        if way == "graph":
            with rondo.graph(worker):
                copy(x, y)
        elif way == "captured":
            worker.bind(lambda orch: orch.submit(kernel, x, y), [kernel]).run()
        elif way == "copy":
            worker.copy(y, x)
        else:
            stats = one_task(worker, kernel).run(x if way == "argument" else wrapped, y)
            assert stats.bytes_to_devices == 0
    assert y.tolist() == [3, 4]


def test_a_workers_memory_goes_to_a_library_and_back(worker):
    block, y = worker.malloc(2, float, space=1), np.zeros(2)
    theirs = tiny_cuda.from_dlpack(block)
    assert theirs.address == block.address
    worker.copy(block, np.array([1.0, 2.0]))
    with tiny_cuda.Stream() as stream:
        assert theirs.get() == [1, 2]
        theirs[...] = tiny_cuda.array([5, 6])
    one_task(worker, np.copyto).run(y, In(block), config=rondo.CallConfig(stream=stream))
    assert y.tolist() == [5, 6]


def test_a_graph_moves_arrays_to_its_device_and_back(worker):
    x, between, y = np.arange(4.0), tiny_cuda.Array(4), np.zeros(4)
    with rondo.graph(devices=[0]):
        copy(x, between)
        copy(between, y)
        total = rondo.task(np.sum)(In(between))
    assert (y.tolist(), between.get(), total.result()) == ([0, 1, 2, 3], [0, 1, 2, 3], 6)


def test_a_kernels_tensor_is_refused_to_another_stream(worker):
    other = tiny_cuda.Stream()
    kernel = rondo.Kernel(lambda x: x.__dlpack__(stream=other.ptr), device=True)
    with pytest.raises(BufferError, match="its task's stream"):
        one_task(worker, kernel).run(np.zeros(1))


def test_the_devices_are_listed():
    assert [device.ordinal for device in rondo.devices()][:1] == [0]
    assert rondo.describe_device(0).multiprocessor_count > 0


def test_a_kernel_in_a_forked_child_learns_its_device():
    script = """
        import numpy as np, rondo

        def note(x):
            print(x.__dlpack_device__())

        kernel = rondo.Kernel(note, [rondo.In], device=True)
        chip = rondo.Program(lambda orch, x: orch.submit(kernel, x), [kernel])
        with rondo.Worker(1, level="host", child_count=2, fork=True, devices=[0, 2]) as host:
            host.bind(lambda orch, x: orch.submit(chip, x, targets=1), [chip]).run(np.zeros(1))
    """
    done = run_script(script)  # CUDA does not survive a fork, so that process must not load it.
    assert done.stdout == "(2, 2)\n", done.stderr

"""Devices on sim, where a device kernel gets NumPy arrays and computes directly."""

import ctypes
import random

import numpy as np
import pytest
from support import cuda_capsule, one_task

import rondo
from rondo import In, InOut, Out


@pytest.fixture
def worker():
    with rondo.Worker(2, platform="sim", devices=2, platform_options={"seed": 5}) as made:
        yield made


class OnDevice:
    """Another library's CUDA array. Sim takes any memory for a device's own."""

    def __init__(self, array, ordinal=0):
        self.array, self.ordinal, self.streams = array, ordinal, []

    def __dlpack_device__(self):
        return 2, self.ordinal

    def __dlpack__(self, *, stream, max_version):
        self.streams.append(stream)
        return cuda_capsule(self.array, self.ordinal)


def mix(source: In, target: InOut, salt):
    target[...] = (target * 31 + source.sum() + salt) % 1009


def random_steps(count):
    rng = random.Random(4)

    def box():
        return tuple(slice(rng.randrange(8), None, rng.choice([1, 2, -1])) for _ in range(2))

    return [(rng.randrange(3), box(), box(), salt) for salt in range(count)]


def serial_result(grids, steps):
    expected = grids.copy()
    for _, source, target, salt in steps:
        mix(expected[salt % 2][source], expected[1 - salt % 2][target], salt)
    return expected


@pytest.mark.parametrize("resident", [False, True])
def test_kernels_on_cores_and_devices_give_the_serial_result(worker, resident):
    kernels = [rondo.Kernel(mix, [In, InOut], device=where) for where in (False, True, mix)]
    steps, grids = random_steps(60), np.arange(128).reshape(2, 8, 8)

    def orchestrate(orch, grids):
        for which, source, target, salt in steps:
            orch.submit(kernels[which], grids[salt % 2][source], grids[1 - salt % 2][target], salt)

    bound = worker.bind(orchestrate, kernels, static_graph=True)
    for _ in range(3):
        expected = serial_result(grids, steps)
        stats = bound.run(OnDevice(grids, 1) if resident else grids)
        np.testing.assert_array_equal(grids, expected)
        assert stats.device_task_count >= sum(step[0] == 1 for step in steps)


def test_tasks_on_cores_and_devices_give_the_serial_result(worker):
    tasks = [rondo.task(mix, device=where) for where in (False, True, mix)]
    steps, grids = random_steps(60), np.arange(128).reshape(2, 8, 8)
    expected = serial_result(grids, steps)
    views = grids[0], rondo.Tensor(OnDevice(grids[1]))
    with rondo.graph(worker) as running:
        for which, source, target, salt in steps:
            tasks[which](views[salt % 2][source], views[1 - salt % 2][target], salt)
    np.testing.assert_array_equal(grids, expected)
    assert running.stats.device_task_count >= sum(step[0] == 1 for step in steps)


def test_a_block_reads_a_device_tasks_result_after_waiting(worker):
    x = np.zeros(4)
    with rondo.graph(worker) as running:
        rondo.task(np.ndarray.fill, device=True)(Out(x), 3)
        running.wait(In(x))
        assert x.tolist() == [3] * 4


def test_the_stats_count_what_moved(worker):
    copy = rondo.Kernel(np.copyto, [Out, In], device=True)
    target = np.zeros(100)
    stats = one_task(worker, copy).run(target, np.ones(100))
    assert target.all() and worker.device_count == 2
    assert (stats.bytes_to_devices, stats.bytes_from_devices) == (800, 800)
    assert (stats.device_task_count, stats.device_launch_count) == (1, 1)


def test_a_devices_array_is_used_in_place_and_in_stream_order(worker):
    seen, array = [], OnDevice(np.zeros(4), 1)

    @rondo.kernel(device=True, takes_call=True)
    def note(call, x):
        seen.append((call.device, call.stream, x.ctypes.data))

    tensor = rondo.Tensor(array)
    stats = one_task(worker, note).run(tensor, config=rondo.CallConfig(stream=0x40))
    assert seen == [(1, 0, array.array.ctypes.data)]
    assert (array.streams, stats.bytes_to_devices) == ([1, 0x40], 0)
    assert tensor[1:].__dlpack_device__() == (2, 1)


def test_a_captured_array_is_ordered_in_each_replay(worker):
    array, fill = OnDevice(np.zeros(4)), rondo.Kernel(lambda x: x.fill(1), device=True)
    tensor = rondo.Tensor(array)
    bound = worker.bind(lambda orch: orch.submit(fill, tensor), [fill], static_graph=True)
    assert any(bound.run().replayed for _ in range(5))
    array.streams.clear()
    assert bound.run(config=rondo.CallConfig(stream=0x40)).replayed
    assert array.streams == [0x40]


def test_a_workers_spaces_follow_its_list_of_ordinals():
    array, fetched = OnDevice(np.arange(3.0), 1), np.zeros(3)
    with rondo.Worker(1, platform="sim", devices=[1]) as worker:
        block = worker.malloc(3, float, space=1)
        worker.copy(block, array)
        worker.copy(fetched, block)
        assert (fetched.tolist(), block.__dlpack_device__()) == ([0, 1, 2], (2, 1))
        with pytest.raises(rondo.InvalidArgumentError, match="device's memory"):
            block.numpy()
        with pytest.raises(rondo.InvalidArgumentError, match=r"devices=\[0\]"):
            one_task(worker, print).run(OnDevice(fetched, 0))


def test_a_native_function_can_be_a_device_kernel(worker):
    @ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.POINTER(rondo._abi.rondo_kernel_call))
    def set_seven(call):
        ctypes.c_double.from_address(call.contents.args.tensors[0].tensor.contents.data).value = 7
        return 0

    x = np.zeros(1)
    assert one_task(worker, rondo.Kernel(set_seven, device=True)).run(x).device_task_count == 1
    assert x[0] == 7
    with pytest.raises(rondo.InvalidArgumentError, match="both native or both Python"):
        one_task(worker, rondo.Kernel(print, device=set_seven))


def test_a_device_kernels_exception_is_raised_as_itself(worker):
    with pytest.raises(ZeroDivisionError):
        one_task(worker, rondo.Kernel(lambda x: 1 / 0, device=True)).run(np.zeros(1))


def test_a_task_for_a_device_needs_one():
    with pytest.raises(rondo.InvalidArgumentError, match="needs a device"), rondo.graph():
        assert rondo.task(abs, device=print)(-1).result() == 1
        rondo.task(print, device=True)()


def test_devices_are_listed():
    listed = rondo.devices(platform="sim")
    assert listed == [rondo.describe_device(0, platform="sim")]
    assert listed[0].memory_bytes > 0 and listed[0].name
    with pytest.raises(rondo.NotFoundError):
        rondo.describe_device(len(listed), platform="sim")

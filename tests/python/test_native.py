import asyncio
import ctypes
import gc
import threading

import numpy as np
import pytest
from support import ADD, REPORT, one_task

import rondo
from rondo import In, Out


def test_a_plugins_callable_runs(worker, plugin):
    assert list(plugin) == ["one"]
    values = np.array([1.0, 2.0, 0.0])
    bound = worker.bind_plugin(plugin.path, "one")
    bound.run(In(values[:1]), In(values[1:2]), Out(values[2:]), ADD)
    assert values[2] == 3
    assert bound.identity == worker.bind(plugin["one"]).identity != 0


def test_a_plugin_gets_run_data_and_run_scalars(worker, plugin):
    result = np.zeros(1)
    config = rondo.CallConfig(run_data=np.array([3.0]), run_scalars=[0.5])
    worker.bind(plugin["one"]).run(result, REPORT, config=config)
    assert result[0] == 1.5


def test_a_native_kernel_under_python_gets_run_data(onboard, plugin):
    result, gate = np.zeros(1), threading.Event()
    report = plugin.kernel("report")
    bound = onboard.bind(lambda orch, x: (gate.wait(), orch.submit(report, x)), [report])
    config = rondo.CallConfig(run_data=np.array([3.0]), run_scalars=[0.5])
    run = bound.start(result, config=config)
    with pytest.raises(rondo.InvalidStateError, match="same run_data"):
        bound.start(result, config=config)
    gate.set()
    run.wait()
    assert result[0] == 1.5


def test_python_submits_a_plugins_kernels(worker, plugin):
    values = np.array([1.0, 2.0, 0.0])
    one_task(worker, plugin.kernel("add", In, In, Out)).run(values[:1], values[1:], values[2:])
    assert values[2] == 3
    with pytest.raises(rondo.KernelFailedError, match="not today"):
        one_task(worker, plugin.kernel("refuse")).run()


def test_what_a_plugin_lacks_is_named(worker, plugin):
    with pytest.raises(rondo.NotFoundError, match="it has count, endless"):
        plugin.kernel("missing")
    with pytest.raises(KeyError, match="lists one"):
        plugin["missing"]
    with pytest.raises(rondo.NotFoundError, match="it has one"):
        worker.bind_plugin(plugin.path, "missing")
    with pytest.raises(rondo.NotFoundError, match=r"missing\.so"):
        rondo.Plugin("./missing.so")


@pytest.mark.parametrize("factor", [2.0, 2, np.int32(2)])
def test_a_foreign_kernel_takes_an_int_for_a_double(worker, plugin, factor):
    scale = ctypes.CDLL(plugin.path).scale
    values = np.arange(3.0)
    kernel = rondo.Kernel(scale, signature="void(f64 s0, f64* t0, i64 t0.size)")
    one_task(worker, kernel).run(factor, values)
    assert values.tolist() == [0, 2, 4]
    with pytest.raises(rondo.InvalidArgumentError, match="f64"):
        one_task(worker, kernel).run(factor, np.arange(3))


def test_a_ctypes_kernel_keeps_its_user_data(worker, plugin):
    function = ctypes.CDLL(plugin.path).add_user_data
    bound = one_task(worker, rondo.Kernel(function, user_data=ctypes.c_double(2.5)))
    gc.collect()
    value = np.ones(1)
    bound.run(value)
    assert value[0] == 3.5


def test_a_bare_ctypes_function_can_be_submitted(worker, plugin):
    calls = np.zeros(1, np.int32)
    function = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_void_p)(plugin.kernel("count").function)
    one_task(worker, function).run(calls)
    assert calls[0] == 1


def test_a_bad_kernel_is_refused_at_bind(worker, plugin):
    scale = ctypes.CDLL(plugin.path).scale
    scale.argtypes = (ctypes.c_double, ctypes.c_void_p, ctypes.c_int64)
    for kernel, text in [
        (scale, "needs a signature"),
        (rondo.Kernel(scale, signature="void(f65 s0)"), "column"),
        (rondo.Kernel(print, signature="void()"), "not native"),
        (rondo.Kernel(print, ["in"]), "rondo.In"),
        (rondo.Kernel(print, core_kind="tensor"), "any, matrix, vector"),
        (asyncio.sleep, "would not run its body"),
        ("print", "expected a function"),
    ]:
        with pytest.raises((TypeError, rondo.InvalidArgumentError), match=text):
            one_task(worker, kernel)


def test_native_kernels_never_take_the_gil(onboard, plugin):
    """The main thread holds the GIL all along, in a call through PyDLL."""
    count = plugin.kernel("count")
    gate, calls = np.zeros(1, np.int32), np.zeros(1, np.int32)
    hold = rondo.Kernel(ctypes.CDLL(plugin.path).await_value, signature="void(i32* t0, i32 1)")

    def orchestrate(orch):
        held = orch.submit(hold, gate)
        for _ in range(50):
            orch.submit(count, calls, after=held)

    bound = onboard.bind(orchestrate, [hold, count], static_graph=True)
    gate[0] = 1
    bound.run()
    gate[0] = 0
    run = bound.start()
    holding = ctypes.PyDLL(plugin.path)
    holding.open_and_await(
        ctypes.c_void_p(gate.ctypes.data), ctypes.c_void_p(calls.ctypes.data), 100
    )
    assert calls[0] == 100
    assert run.wait().replayed

import ctypes
import os

import numba
import numpy as np
import pytest
from support import one_task, wait_until

import rondo
from rondo import In, Out


@numba.cfunc("void(CPointer(float64), int64, int64)")
def square(values, count, stride):
    for i in range(count):
        values[i * stride] *= values[i * stride]


SQUARE = rondo.Kernel(square, signature="void(f64* t0, i64 t0.shape[0], i64 t0.strides[0])")


@pytest.mark.parametrize("key", [np.s_[0], np.s_[:, 0], np.s_[::-1, 1]])
def test_a_cfunc_is_a_foreign_kernel(worker, key):
    values = np.arange(2.0, 8).reshape(3, 2)
    expected = values.copy()
    expected[key] **= 2
    one_task(worker, SQUARE).run(values[key])
    np.testing.assert_array_equal(values, expected)


@rondo.task
@numba.njit
def running_sum(source: In, target: Out, *, start: float = 0):
    for i in range(len(source)):
        start += source[i]
        target[i] = start
    return start


def test_an_njit_task_takes_strided_and_read_only_arrays():
    source, target = np.arange(12.0).reshape(4, 3), np.zeros((4, 3))
    source.flags.writeable = False
    with rondo.graph():
        totals = [running_sum(source[::-1, j], target[:, j], start=1.0) for j in range(3)]
    np.testing.assert_array_equal(target, 1 + source[::-1].cumsum(0))
    assert [total.result() for total in totals] == [19, 23, 27]


def test_compiled_code_can_call_an_njit_task():
    twice = numba.njit(lambda x, y: 2 * running_sum(x, y, 0.0))
    assert twice(np.ones(3), np.zeros(3)) == 6


@pytest.mark.parametrize("signature", [None, "void(int32[:])"])
def test_an_njit_function_runs_without_the_gil(onboard, signature):
    """It waits for a word that only Python code will set."""
    await_value = ctypes.CDLL(os.environ["RONDO_TEST_PLUGIN"]).await_value
    await_value.argtypes, await_value.restype = (ctypes.c_void_p, ctypes.c_int32), None

    @numba.njit(signature)
    def meet(words):
        words[1] = 1
        await_value(words.ctypes.data, 1)

    def answer(words):
        wait_until(words.any)
        words[0] = 1

    words = np.zeros((2, 2), np.int32)
    run = one_task(onboard, meet).start(words[0])
    answer(words[0])
    run.wait()
    with rondo.graph():
        rondo.task(meet)(words[1])
        answer(words[1])
    assert words.all()

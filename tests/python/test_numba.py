import numba
import numpy as np
from support import one_task

import rondo


@numba.cfunc("void(CPointer(float64), int64)")
def square(values, count):
    for i in range(count):
        values[i] *= values[i]


def test_a_cfunc_is_a_foreign_kernel(worker):
    values = np.arange(4.0)
    one_task(worker, rondo.Kernel(square, signature="void(f64* t0, i64 t0.size)")).run(values)
    assert values.tolist() == [0, 1, 4, 9]

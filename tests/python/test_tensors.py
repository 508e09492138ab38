import array
import ctypes
import io
import random

import ml_dtypes
import numpy as np
import pytest
from support import one_task

import rondo
from rondo import In, Out, Tensor


class OnlyDLPack:
    def __init__(self, source):
        self.source = source

    def __dlpack__(self, **options):
        return self.source.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.source.__dlpack_device__()


def fill(values, value):
    values[...] = value


def random_key(rng, shape):
    def bound(n):
        return rng.choice([None, rng.randint(-n - 2, n + 2)])

    key = [
        rng.randrange(-n, n)
        if rng.random() < 0.3
        else slice(bound(n), bound(n), rng.choice([None, 2, -1, -3]))
        for n in shape
    ]
    start = rng.randint(0, len(key))
    key[start : rng.randint(start, len(key))] = [...]
    if rng.random() < 0.3:
        key.insert(rng.randint(0, len(key)), None)
    return tuple(key)


def test_indexing_agrees_with_numpy():
    rng = random.Random(1)
    whole = np.arange(4 * 5 * 6, dtype=np.int16).reshape(4, 5, 6)[::-1].transpose(0, 2, 1)
    for _ in range(500):
        key = random_key(rng, whole.shape)
        view = Tensor(whole)[key].numpy()
        np.testing.assert_array_equal(view, whole[key], strict=True)
        assert view.size == 0 or np.shares_memory(view, whole)


@pytest.mark.parametrize("key", [3, -4, (0, 0, 0), (..., ...), (None,) * 5, 1 << 70])
def test_an_index_outside_is_refused(key):
    with pytest.raises(IndexError):
        Tensor(np.zeros((3, 2)))[key]


@pytest.mark.parametrize("key", [[0, 1], 1.0, True, "a", np.arange(2)])
def test_an_index_that_would_copy_is_refused(key):
    with pytest.raises(TypeError):
        Tensor(np.zeros((3, 2)))[key]


def test_transposes_and_reshapes_are_views():
    whole = np.arange(24.0).reshape(2, 3, 4)
    tensor = Tensor(whole)
    assert (tensor.shape, tensor.strides, tensor.size, len(tensor)) == (
        (2, 3, 4),
        (12, 4, 1),
        24,
        2,
    )
    assert repr(tensor) == "Tensor(shape=(2, 3, 4), dtype=float64)"
    np.testing.assert_array_equal(tensor.T, whole.T)
    np.testing.assert_array_equal(tensor.transpose(0, -2), whole.swapaxes(0, 1))
    np.testing.assert_array_equal(tensor.reshape(-1, 6), whole.reshape(4, 6))
    assert tensor.reshape((24,)).address == whole.ctypes.data
    assert [row.shape for row in tensor] == [(3, 4)] * 2
    with pytest.raises(rondo.InvalidArgumentError, match=r"no view of shape \(24,\)"):
        tensor.T.reshape(24)


@pytest.mark.parametrize("code", "bhilqBHILQefdFD?")
def test_each_dtype_reaches_a_kernel(worker, code):
    seen = []
    one_task(worker, lambda x: seen.append(x.dtype)).run(np.zeros(2, code))
    assert seen == [np.dtype(code)]
    assert worker.malloc(1, code).dtype == Tensor(OnlyDLPack(np.zeros(2, code))).dtype == seen[0]


@pytest.mark.parametrize(
    "buffer",
    [
        bytearray(3),
        array.array("d", [0] * 3),
        (ctypes.c_int32 * 3)(),
        memoryview(bytearray(6))[::2],
    ],
)
def test_buffers_are_used_in_place(worker, buffer):
    one_task(worker, fill).run(buffer, 7)
    assert list(buffer) == [7, 7, 7]


def test_dlpack_goes_both_ways_in_place(worker):
    whole = np.zeros((4, 4))
    one_task(worker, fill).run(OnlyDLPack(whole[1::2, 1]), 7)
    assert np.flatnonzero(whole).tolist() == [5, 13]
    back = np.from_dlpack(Tensor(whole)[1::2])
    assert (back.ctypes.data, back.strides) == (whole[1].ctypes.data, (64, 8))


@pytest.mark.parametrize("wrap", [lambda a: a, memoryview, OnlyDLPack, lambda a: Tensor(a)[1:]])
def test_read_only_is_honoured(worker, wrap):
    frozen = np.zeros(4)
    frozen.flags.writeable = False
    tensor = Tensor(wrap(frozen))
    assert tensor.readonly
    assert not tensor.numpy().flags.writeable
    assert not np.from_dlpack(tensor).flags.writeable
    with pytest.raises(rondo.InvalidArgumentError, match="read-only"):
        one_task(worker, fill).run(Out(wrap(frozen)), 1)
    with pytest.raises(ValueError, match="read-only"):
        one_task(worker, fill).run(wrap(frozen), 1)
    assert not frozen.any()


def test_a_kernel_cannot_write_what_it_only_reads(worker):
    bound = worker.bind(lambda orch, x: orch.submit(fill, In(x), 1), [fill])
    with pytest.raises(ValueError, match="read-only"):
        bound.run(np.zeros(2))


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        (np.zeros(2, np.dtype("f4").newbyteorder()), "byte order"),
        (np.zeros(2, object), "format is 'O'"),
        (np.zeros(2, "i4,i4"), "format is 'T"),
        (np.zeros(2, "i4,i1")["f0"], "whole number of elements"),
        (np.zeros((1,) * 7), "at most 6 dimensions"),
    ],
)
def test_what_no_view_can_describe_is_refused(bad, reason):
    with pytest.raises(rondo.InvalidArgumentError, match=reason):
        Tensor(bad)


def test_a_list_is_not_copied_into_an_array(worker):
    with pytest.raises(TypeError, match="not list"):
        one_task(worker, fill).run([1, 2], 0)


def test_a_strided_tensor_is_not_read_as_contiguous():
    tensor = Tensor(np.arange(4, dtype=np.uint8))
    assert io.BytesIO().write(tensor) == 4
    with pytest.raises(BufferError, match="not contiguous"):
        io.BytesIO().write(tensor[::2])


def test_a_dtype_that_numpy_lacks_stays_a_tensor(worker):
    seen = []
    halves = worker.malloc(4, "bfloat16")
    one_task(worker, lambda x: seen.append((type(x), x.dtype, x.itemsize))).run(halves)
    assert seen == [(Tensor, "bfloat16", 2)]
    with pytest.raises(BufferError, match="use DLPack"):
        np.asarray(halves)


def test_a_bfloat16_array_of_ml_dtypes_is_viewed_in_place(worker):
    source = np.arange(12).astype(ml_dtypes.bfloat16).reshape(3, 4)
    view = Tensor(source[1:, ::2])
    assert (view.dtype, view.shape, view.strides) == ("bfloat16", (2, 2), (4, 2))
    assert view.address == source.ctypes.data + 8
    target = np.zeros((2, 2), ml_dtypes.bfloat16)
    worker.copy(target, view)
    assert target.astype(float).tolist() == [[4, 6], [8, 10]]
    with pytest.raises(ValueError, match="dtype"):
        Tensor(np.zeros(2, ml_dtypes.float8_e4m3fn))

"""An argument arrives as what it is, or is refused."""

import ctypes
import mmap
import operator
import threading

import ml_dtypes
import numpy as np
import pytest
from support import one_task

import rondo
from rondo import In, Out, Tensor

C_TYPES = {
    "i64": ctypes.c_int64,
    "u64": ctypes.c_uint64,
    "i32": ctypes.c_int32,
    "f64": ctypes.c_double,
    "f32": ctypes.c_float,
}


def received(worker, declared, value, source):
    seen = []
    function = ctypes.CFUNCTYPE(None, C_TYPES[declared])(seen.append)
    bound = one_task(worker, rondo.Kernel(function, signature=f"void({declared} {source})"))
    scalars = [0] * int(source[1:]) + [value]
    if source[0] == "s":
        bound.run(*scalars)
    else:
        bound.run(config=rondo.CallConfig(run_scalars=scalars))
    return seen[0]


@pytest.mark.parametrize("source", ["s0", "s70", "r0", "r2"])
@pytest.mark.parametrize(
    ("declared", "value"),
    [
        ("i64", 3.0),
        ("i32", np.float32(-3)),
        ("u64", 2.0**63),
        ("f64", 3),
        ("f32", -3),
        ("f64", np.uint8(7)),
        ("f64", np.longdouble(1)),
    ],
)
def test_a_number_is_converted_to_its_declared_type(onboard, declared, value, source):
    assert received(onboard, declared, value, source) == value


@pytest.mark.parametrize("source", ["s0", "r1"])
@pytest.mark.parametrize(
    ("declared", "value"),
    [
        ("i64", 3.5),
        ("i64", np.nan),
        ("i32", np.inf),
        ("u64", -1),
        ("i64", 1 << 63),
        ("i32", (1 << 64) - 1),
    ],
)
def test_a_number_that_its_type_cannot_hold_is_refused(onboard, declared, value, source):
    with pytest.raises(rondo.InvalidArgumentError, match="cannot hold"):
        received(onboard, declared, value, source)


@pytest.mark.parametrize(("declared", "part"), [("c64", "f32"), ("c128", "f64")])
def test_both_parts_of_a_complex_number_are_converted(onboard, declared, part):
    seen = []
    pointer = ctypes.POINTER(C_TYPES[part])
    function = ctypes.CFUNCTYPE(None, pointer, pointer)(lambda a, b: seen.extend(a[:2] + b[:2]))
    kernel = rondo.Kernel(function, signature=f"void({declared}& s1, {declared}& r0)")
    one_task(onboard, kernel).run(0, 2, -3, config=rondo.CallConfig(run_scalars=[0.5, 4]))
    assert seen == [2, -3, 0.5, 4]


def test_a_scalar_of_two_types_is_refused(onboard):
    function = ctypes.CFUNCTYPE(None, ctypes.c_int64, ctypes.c_double)(print)
    with pytest.raises(rondo.InvalidArgumentError, match="s0 is declared both"):
        one_task(onboard, rondo.Kernel(function, signature="void(i64 s0, f64 s0)"))


@pytest.mark.parametrize(
    "value", [np.datetime64(1, "ns"), np.timedelta64(1, "ns"), np.complex64(1)]
)
def test_a_numpy_scalar_that_is_no_int_or_float_is_refused(onboard, value):
    with pytest.raises(TypeError, match="an int or a float"):
        one_task(onboard, print).run(value)


def test_a_masked_array_is_refused(worker):
    with pytest.raises(rondo.InvalidArgumentError, match="mask"):
        one_task(worker, print).run(np.ma.array([1, 2], mask=[0, 1]))


def test_a_read_only_tensor_is_not_given_to_a_consumer_that_would_write():
    frozen = Tensor(b"abc")
    for options in {}, {"max_version": (0, 8)}:
        with pytest.raises(BufferError, match="read-only"):
            frozen.__dlpack__(**options)
    assert not np.from_dlpack(frozen).flags.writeable


def test_a_producers_refusal_stands():
    class Refuses:
        def __dlpack__(self, **options):
            raise BufferError("not this one")

    with pytest.raises(BufferError, match="not this one"):
        Tensor(Refuses())


def test_a_bfloat16_array_like_jaxs_is_read_in_place(worker):
    source, target = np.arange(4).astype(ml_dtypes.bfloat16), np.zeros(4, ml_dtypes.bfloat16)

    class Array(mmap.mmap):
        """Once closed it refuses its buffer. Its DLPack is too old to say that it is read-only."""

        __module__ = "jaxlib._jax"

        def __dlpack__(self, stream=None):
            return Tensor(source).__dlpack__()

    array = Array(-1, 1)
    array.close()
    view = Tensor(array)
    assert (view.dtype, view.readonly, view.address) == ("bfloat16", True, source.ctypes.data)
    worker.copy(target, array)
    assert target.astype(int).tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize(
    "use",
    [
        bool,
        int,
        float,
        lambda t: t == 1,
        lambda t: t != t,
        lambda t: 1 in t,
        lambda t: operator.lt(t, 1),
    ],
)
def test_a_tensor_has_no_value(use):
    tensor = Tensor(np.array([49], np.uint8))
    with pytest.raises(TypeError):
        use(tensor)
    assert {tensor: 1}[tensor] == 1
    assert tensor not in [None]


@pytest.mark.parametrize(
    "kernel",
    [
        lambda x, y: x + 1,
        lambda x, y: x.sum(),
        lambda x, y: 1,
        lambda x, y: False,
        lambda x, y: (None, y[:1]),
    ],
)
def test_a_result_that_would_be_lost_fails_the_run(worker, kernel):
    with pytest.raises(TypeError, match="would be lost"):
        one_task(worker, kernel).run(In(np.ones(2)), Out(np.ones(2)))


def test_a_kernel_may_hand_back_its_argument(worker):
    y = np.zeros(2)
    one_task(worker, lambda x, y: np.add(x, 1, out=y)).run(np.ones(2), y)
    assert y.tolist() == [2, 2]


def test_an_orchestration_whose_body_never_ran_fails(worker):
    async def orchestrate(orch):
        pass

    with pytest.raises(TypeError, match="did not run its body"):
        worker.bind(lambda orch: orchestrate(orch)).run()


@pytest.mark.parametrize("static", [False, True])
def test_a_kernel_that_defers_and_then_raises_ends_the_run(worker, static):
    completions, ran, fails = [], [], threading.Event()

    @rondo.kernel(takes_call=True)
    def hand_over(call, x):
        completions.append(call.defer())
        if fails.is_set():
            raise KeyError("lost")
        completions.pop().complete()

    def orchestrate(orch, x):
        orch.submit(hand_over, x)
        orch.submit(ran.append, x)

    bound, x = worker.bind(orchestrate, [hand_over, ran.append], static_graph=static), np.zeros(1)
    bound.run(x)
    fails.set()
    with pytest.raises(KeyError, match="lost"):
        bound.run(x)
    completions.pop().complete()  # Whoever was given it may still do so.
    fails.clear()
    bound.run(x)
    assert len(ran) == 2

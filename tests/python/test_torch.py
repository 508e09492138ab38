"""The only test that needs PyTorch."""

import gc

import numpy as np
import pytest
import torch
from support import one_task

import rondo


def double(x):
    x *= 2


def test_a_slice_is_used_in_place(worker):
    whole = torch.ones(3, 4)
    one_task(worker, double).run(whole[1:, ::2].T)
    assert whole.tolist() == [[1, 1, 1, 1], [2, 1, 2, 1], [2, 1, 2, 1]]


def test_bfloat16_goes_through_dlpack(worker):
    values = torch.tensor([1.5, -2], dtype=torch.bfloat16)
    one_task(worker, lambda x: double(torch.from_dlpack(x))).run(values)
    assert values.tolist() == [3, -4]


def test_each_side_keeps_the_others_memory(worker):
    tensor = rondo.Tensor(torch.full((1 << 23,), 3.0))
    block = torch.from_dlpack(worker.malloc(1 << 23, torch.float32))
    worker.copy(block, tensor)
    worker.close()
    gc.collect()
    assert block[-1] == tensor.numpy()[-1] == 3


def test_a_tensor_without_memory_here_is_refused():
    with pytest.raises((BufferError, RuntimeError, ValueError), match="meta"):
        rondo.Tensor(torch.empty(2, device="meta"))


@pytest.mark.parametrize("view", [torch.conj, lambda z: z.mH, lambda z: z.conj().imag])
def test_a_lazily_conjugated_or_negated_view_is_refused(view):
    with pytest.raises(rondo.InvalidArgumentError, match="resolve_conj"):
        rondo.Tensor(view(torch.tensor([[1 + 2j, 3 + 4j]])))


def test_a_tensor_under_autograd_is_read_only(worker):
    weights, seen = torch.ones(2, requires_grad=True), []
    one_task(worker, lambda x: seen.extend(x)).run(weights)
    assert seen == [1, 1]
    with pytest.raises(ValueError, match="read-only"):
        one_task(worker, double).run(weights)


def test_a_kernel_can_ask_for_tensors(worker):
    kernel = rondo.kernel(rondo.In, rondo.Out, arrays="torch")(lambda x, y: y.copy_(x * 2))
    x, y = torch.tensor([1.5, -2], dtype=torch.bfloat16), torch.zeros(2, dtype=torch.bfloat16)
    one_task(worker, kernel).run(x, y)
    assert y.tolist() == [3, -4]


def test_a_task_gets_the_callers_tensors_and_grad_mode():
    @rondo.task
    def step(weights: rondo.InOut, by: rondo.In):
        weights -= by

    weights, z = torch.ones(4, requires_grad=True), torch.tensor([1 + 2j, 3 + 4j])
    with torch.no_grad(), rondo.graph():
        for _ in range(10):
            step(weights[:2], z.conj().imag)
            step(weights[2:], weights[:2])
    assert weights.tolist() == [21, 41, -119, -229]


def test_numpys_error_settings_reach_every_core(onboard):
    """This interpreter may have NumPy 1, which keeps them for each thread."""
    seen = []
    note = rondo.Kernel(
        lambda call: (call.barrier(), seen.append(np.geterr()["over"])), takes_call=True
    )
    with np.errstate(over="raise"):
        one_task(onboard, note, blocks=3, sync_start=True).run()
        with rondo.graph():
            rondo.task(lambda: seen.append(np.geterr()["over"]))()
    assert seen == ["raise"] * 4


def test_a_task_takes_tensors_that_dlpack_cannot_describe():
    flags, sparse = torch.zeros([2] * 7, dtype=torch.bool), torch.eye(2).to_sparse()
    with rondo.graph():
        rondo.task(torch.Tensor.fill_)(flags[0], True)
        counts = [
            rondo.task(lambda t: int(t.to_dense().sum()))(t) for t in (flags, sparse, flags[:0])
        ]
    assert [count.result() for count in counts] == [64, 2, 0]

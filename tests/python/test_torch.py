"""The only test that needs PyTorch."""

import gc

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

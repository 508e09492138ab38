"""Lays a checkpoint's weights out as plugin/model.h describes."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .checkpoint import BFLOAT16, Checkpoint, Config

Array = NDArray[Any]
CACHE_LINE = 64


class Weights(NamedTuple):
    embedding: Array
    gains: Array
    qkv: Array
    mix: Array
    gate_up: Array
    down: Array
    unembedding: Array


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    """NumPy aligns to 16 bytes, so half of all 32-byte loads would straddle two cache lines."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    memory = np.zeros(size + CACHE_LINE, np.uint8)
    return memory[-memory.ctypes.data % CACHE_LINE :][:size].view(dtype).reshape(shape)


def _stack(count: int, matrix_at: Callable[[int], Array]) -> Array:
    """Keeps bfloat16, with the halves of each row interleaved, and widens the rest to float32."""
    matrices = [matrix_at(index) for index in range(count)]
    narrow = all(matrix.dtype == BFLOAT16 for matrix in matrices)
    stack = aligned_zeros((count, *matrices[0].shape), BFLOAT16 if narrow else np.float32)
    for target, matrix in zip(stack, matrices, strict=True):
        if narrow:
            bits = target.view(np.uint16)
            bits[:, 0::2], bits[:, 1::2] = np.hsplit(matrix.view(np.uint16), 2)
        else:
            target[:] = matrix
    return stack


def _tables(config: Config, checkpoint: Checkpoint) -> tuple[Array, Array]:
    """The embedding and its reverse. Tying only lets one stand for the other, if that is absent."""

    def table(name: str) -> Array:
        shape = (config.vocabulary, config.hidden)
        return np.asarray(_stack(1, lambda _: checkpoint.read(name, *shape))[0])

    names = ["model.embed_tokens", "lm_head"]
    if config.tied:
        names = [name for name in names if name in checkpoint] or names
    tables = [table(name) for name in names]
    return tables[0], tables[-1]


def lay_out(config: Config, checkpoint: Checkpoint) -> Weights:
    hidden, feed_forward = config.hidden, config.feed_forward
    query_rows, key_rows = config.heads * config.head_size, config.kv_heads * config.head_size

    def read(layer: int, name: str, *shape: int) -> Array:
        return checkpoint.read(f"model.layers.{layer}.{name}", *shape)

    def interleave(layer: int, groups: int, rows_by_name: dict[str, int]) -> Array:
        """The first group of rows of each matrix, then the second of each, and so on."""
        parts = [read(layer, name, rows, hidden) for name, rows in rows_by_name.items()]
        if len({part.dtype for part in parts}) > 1:
            parts = [part.astype(np.float32) for part in parts]
        return np.hstack([part.reshape(groups, -1) for part in parts]).reshape(-1, hidden)

    qkv = {
        "self_attn.q_proj": query_rows,
        "self_attn.k_proj": key_rows,
        "self_attn.v_proj": key_rows,
    }
    gate_up = {"mlp.gate_proj": feed_forward, "mlp.up_proj": feed_forward}
    gains = [
        read(layer, name, hidden)
        for layer in range(config.layers)
        for name in ("input_layernorm", "post_attention_layernorm")
    ]
    embedding, unembedding = _tables(config, checkpoint)
    return Weights(
        embedding=embedding,
        gains=np.array([*gains, checkpoint.read("model.norm", hidden)], np.float32),
        qkv=_stack(config.layers, lambda layer: interleave(layer, config.kv_heads, qkv)),
        mix=_stack(
            config.layers, lambda layer: read(layer, "self_attn.o_proj", hidden, query_rows)
        ),
        gate_up=_stack(config.layers, lambda layer: interleave(layer, feed_forward, gate_up)),
        down=_stack(
            config.layers, lambda layer: read(layer, "mlp.down_proj", hidden, feed_forward)
        ),
        unembedding=unembedding,
    )

"""One sequence on one worker: its paged KV cache, and the runs of the plugin that extend it."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import rondo

from .checkpoint import Config
from .weights import Weights, aligned_zeros

PAGE_TOKENS = 32  # As in plugin/operations.h.
BLOCKS_A_CORE = 2


def _rotations(config: Config, positions: int) -> NDArray[np.float32]:
    """The angles are rounded to float32, as they were when the model was trained."""
    exponents = np.arange(0, config.head_size, 2, dtype=np.float32) / config.head_size
    frequencies = 1 / np.float32(config.rope_theta) ** exponents
    angles = np.outer(np.arange(positions, dtype=np.float32), frequencies)
    return np.hstack([np.cos(angles), np.sin(angles)], dtype=np.float32)


class Decoder:
    """Holds at most `capacity` tokens. `logits` and `stats` are those of the latest run."""

    stats: rondo.RunStats

    def __init__(
        self,
        worker: rondo.Worker,
        plugin: Path,
        config: Config,
        weights: Weights,
        capacity: int,
        blocks: int = 0,
    ) -> None:
        self._prefill = worker.bind_plugin(plugin, "prefill")
        self._step = worker.bind_plugin(plugin, "decode_step")
        pages = -(-capacity // PAGE_TOKENS)
        page_shape = (config.layers, config.kv_heads, 2, PAGE_TOKENS, config.head_size)
        self._free_pages = list(range(pages))
        self._page_table = np.full(pages, -1, np.int32)
        self._token = np.zeros(1, np.int32)
        self._call = rondo.CallConfig()
        self.length = 0
        self.logits = aligned_zeros((config.vocabulary,), np.float32)
        inputs = (*weights, _rotations(config, pages * PAGE_TOKENS), self._page_table)
        # All that follows the tokens in plugin/model.h.
        self.arguments = (
            *(rondo.In(rondo.Tensor(array)) for array in inputs),
            rondo.InOut(rondo.Tensor(aligned_zeros((pages, *page_shape), np.float32))),
            rondo.Out(rondo.Tensor(self.logits[np.newaxis])),
            config.epsilon,
            blocks or BLOCKS_A_CORE * worker.core_count,
        )

    def _extend(self, forward: rondo.Callable, tokens: NDArray[np.int32]) -> None:
        length = self.length + len(tokens)
        for page in range(-(-self.length // PAGE_TOKENS), -(-length // PAGE_TOKENS)):
            if not self._free_pages:
                raise ValueError(f"the cache has no room for {length} tokens")
            self._page_table[page] = self._free_pages.pop()
        self._call.run_scalars = [self.length]
        self.stats = forward.run(rondo.In(tokens), *self.arguments, config=self._call)
        self.length = length

    def prefill(self, tokens: Sequence[int]) -> None:
        self._extend(self._prefill, np.array(tokens, np.int32))
        self._token[0] = tokens[-1]

    def step(self, token: int) -> None:
        self._token[0] = token
        self._extend(self._step, self._token)

    def generate(self, prompt: Sequence[int]) -> Iterator[int]:
        """Starts afresh, and yields the likeliest token for as long as it is asked."""
        self._free_pages = list(range(len(self._page_table)))
        self.length = 0
        self.prefill(prompt)
        while True:
            token = int(self.logits.argmax())
            yield token
            self.step(token)

    def repeat_step(self, trace_folder: Path | None = None) -> None:
        """Computes the latest token's step again, which changes nothing, so as to measure it."""
        call = rondo.CallConfig(run_scalars=[self.length - 1])
        if trace_folder is not None:
            call.diagnostics = "swimlane,deps,scopes"
            call.output_prefix = trace_folder
        self.stats = self._step.run(rondo.In(self._token), *self.arguments, config=call)

"""Writes the scene's inputs, and the result that plain attention in float64 gives for them."""

from pathlib import Path

import numpy as np

HEADS, HEAD_SIZE, PAGE_TOKENS, PAGES = 4, 16, 8, 12
LENGTHS = [29, 1, 16]


def main() -> None:
    random = np.random.default_rng(1)
    query = random.standard_normal((len(LENGTHS), HEADS, HEAD_SIZE), np.float32)
    key_cache = random.standard_normal((PAGES, PAGE_TOKENS, HEAD_SIZE), np.float32)
    value_cache = random.standard_normal(key_cache.shape, np.float32)
    block_table = random.permutation(PAGES).astype(np.int32).reshape(len(LENGTHS), -1)

    expected = np.empty(query.shape)
    for sequence, length in enumerate(LENGTHS):
        keys = key_cache[block_table[sequence]].reshape(-1, HEAD_SIZE)[:length]
        values = value_cache[block_table[sequence]].reshape(-1, HEAD_SIZE)[:length]
        weights = np.exp(query[sequence].astype(np.float64) @ keys.T / np.sqrt(HEAD_SIZE))
        expected[sequence] = weights / weights.sum(axis=1, keepdims=True) @ values

    folder = Path(__file__).parent
    np.save(folder / "query.npy", query)
    np.save(folder / "key_cache.npy", key_cache)
    np.save(folder / "value_cache.npy", value_cache)
    np.save(folder / "block_table.npy", block_table)
    np.save(folder / "lengths.npy", np.array(LENGTHS, np.int32))
    np.save(folder / "expected.npy", expected)


if __name__ == "__main__":
    main()

"""Finds the primes below 10,000. No task knows beforehand how many it will find."""

import numpy as np
from numpy.typing import NDArray

import rondo


@rondo.task
def primes_among(numbers: rondo.In) -> NDArray[np.int64]:
    divisors = np.arange(2, 100)[:, None]
    return np.extract(((numbers % divisors != 0) | (numbers == divisors)).all(0), numbers)


numbers = np.arange(2, 10_000)
with rondo.graph():
    parts = [primes_among(numbers[tile]) for tile in rondo.tiles(numbers.shape, 1000)]
    primes = rondo.task(np.concatenate)(parts)
print(len(primes.result()))

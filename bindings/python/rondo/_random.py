"""Giving each forked child random numbers of its own."""

import gc
import random
import sys
from typing import Any

import numpy as np

_fork_count = 0


def count_fork() -> None:
    global _fork_count
    _fork_count += 1


def reseed() -> None:
    """Moves each generator to a stream that follows from its state and from the child's number.

    A seeded program therefore stays repeatable. Python itself reseeds the module `random`.
    """
    numpy_random = sys.modules.get("numpy.random")
    kinds = (random.Random,) if numpy_random is None else (random.Random, numpy_random.BitGenerator)
    for generator in [item for item in gc.get_objects() if issubclass(type(item), kinds)]:
        if not isinstance(generator, random.Random):
            _reseed_numpy(generator)
        elif not isinstance(generator, random.SystemRandom):
            generator.seed(f"{generator.getrandbits(128)} {_fork_count}")
    if numpy_random is not None:  # It may hold back one normal deviate.
        np.random.set_state({**np.random.get_state(legacy=False), "has_gauss": 0})
    if (torch := sys.modules.get("torch")) is not None:
        drawn = int(torch.randint(1 << 62, (), device="cpu"))
        torch.default_generator.manual_seed(random.Random(f"{drawn} {_fork_count}").getrandbits(63))


def _reseed_numpy(generator: Any) -> None:
    seed = np.random.SeedSequence(generator.random_raw(4).tolist(), spawn_key=[_fork_count])
    generator.state = type(generator)(seed).state

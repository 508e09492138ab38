"""Running programs in turn, and printing their figures as the manual's tables."""

import os
import random
import statistics
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

Key = TypeVar("Key")

# OpenMP's best settings for tasks that keep every thread busy.
SPINNING_OPENMP = {"OMP_WAIT_POLICY": "active", "OMP_PROC_BIND": "true"}


@dataclass
class Comparison:
    build: Path
    cores: int
    rounds: int
    is_quick: bool
    missed: list[str] = field(default_factory=list)

    def program(self, name: str) -> Path:
        return self.build / "tests/bench/compared" / name

    def run(
        self, command: Sequence[object], settings: Mapping[str, str]
    ) -> subprocess.CompletedProcess[str]:
        """Exits if the program fails, as it does when its result is wrong."""
        words = [str(word) for word in command]
        common = {"OMP_NUM_THREADS": str(self.cores), "OPENBLAS_NUM_THREADS": "1"}
        environment = {**os.environ, **common, **settings}
        done = subprocess.run(words, env=environment, text=True, capture_output=True, check=False)
        if done.returncode != 0:
            sys.exit(f"{' '.join(words)} ended with {done.returncode}\n{done.stderr}")
        return done

    def medians(self, cases: Sequence[Callable[[], Mapping[Key, float]]]) -> dict[Key, float]:
        """The cases take turns, in a new order each round, so that drift treats them alike."""
        samples: dict[Key, list[float]] = defaultdict(list)
        for _ in range(self.rounds):
            for case in random.sample(cases, len(cases)):
                for key, value in case().items():
                    samples[key].append(value)
        return {key: statistics.median(values) for key, values in samples.items()}

    def judge(self, label: str, ratio: float, *, least: float = 0, most: float = 0) -> str:
        """Notes a missed target, and returns the ratio as text. 0 stands for no target."""
        if ratio < least or 0 < most < ratio:
            bound = f"at least {least}x" if least else f"at most {most}x"
            self.missed.append(f"{label}: {ratio:.2f}x, where the target is {bound}")
        return f"{ratio:.1f}x" if ratio >= 3 else f"{ratio:.2f}x"


def print_table(title: str, head: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print(f"\n{title}\n")
    print("| " + " | ".join(head) + " |\n" + "|---" * len(head) + "|")
    for row in rows:
        print("| " + " | ".join(row) + " |", flush=True)

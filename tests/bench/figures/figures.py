"""Measures the figures of the README and the performance page, and prints them as tables.

The exit status is 1 on a wrong result, and 3 if a target was missed.
"""

import argparse
import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from comparison import Comparison
from graphs import compare_graphs
from programs import compare_instructions, compare_times

MISSED_A_TARGET = 3


def run_benchmark(comparison: Comparison, title: str, *command: object) -> None:
    """For a benchmark that takes its own turns, and prints its own figures."""
    print(f"\n{title}\n", flush=True)
    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
    status = subprocess.call([str(word) for word in command], env=environment)
    if status == MISSED_A_TARGET:
        comparison.missed.append(f"{title}: see its own lines")
    elif status != 0:
        sys.exit(f"{command[0]} ended with {status}")


def measure_chip(comparison: Comparison) -> None:
    names = ["views", "record", "latency"] if comparison.is_quick else []
    program = comparison.build / "tests/bench/rondo_bench"
    run_benchmark(comparison, "The chip runtime", program, *names)


def measure_decoding(comparison: Comparison) -> None:
    script = Path(__file__).parent.parent / "decode/run"
    run_benchmark(comparison, "Decoding a language model", script, "--rounds", comparison.rounds)


PARTS: dict[str, Callable[[Comparison], None]] = {
    "graphs": compare_graphs,
    "programs": compare_times,
    "instructions": compare_instructions,
    "chip": measure_chip,
    "decode": measure_decoding,
}


def main() -> int:
    processors = sorted(os.sched_getaffinity(0))
    parser = argparse.ArgumentParser(prog="tests/bench/run figures", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}")
    parser.add_argument("--cores", type=int, default=len(processors), help="the default is all")
    parser.add_argument("--quick", action="store_true", help="fewer rounds, and no decoding")
    parser.add_argument("--rounds", type=int, help="the default is 15, or 5 if quick")
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    options = parser.parse_args()
    rounds = options.rounds if options.rounds is not None else 5 if options.quick else 15
    if unknown := [part for part in options.parts if part not in PARTS]:
        parser.error(f"there is no part '{unknown[0]}'")
    if not 1 <= options.cores <= len(processors):
        parser.error(f"--cores must be from 1 to {len(processors)}")
    if rounds < 1:
        parser.error("--rounds must be at least 1")

    os.sched_setaffinity(0, processors[: options.cores])  # Every program inherits it.
    comparison = Comparison(options.build, options.cores, rounds, options.quick)
    print(f"{options.cores} cores; times are medians of {rounds} interleaved rounds")
    for part in options.parts or [part for part in PARTS if part != "decode" or not options.quick]:
        PARTS[part](comparison)
    print()
    for line in comparison.missed:
        print("MISSED:", line)
    return MISSED_A_TARGET if comparison.missed else 0


if __name__ == "__main__":
    sys.exit(main())

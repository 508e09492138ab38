"""Measures the simulator: figures.py PROBE LIBRONDO_SIM (accuracy | speed | plot FILE.svg)."""

import json
import os
import statistics
import subprocess
import sys
from pathlib import Path

from plot import draw

ORDER, TILE = 3000, 200  # The Cholesky example's defaults.


def probe(sim_options: dict | None, *words: object) -> list[str]:
    """Runs the probe onboard, or on sim if it has options."""
    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
    if sim_options is not None:
        environment |= {"LD_PRELOAD": sys.argv[2], "RONDO_SIM_OPTIONS": json.dumps(sim_options)}
    command = [sys.argv[1], *map(str, words)]
    platform, *results = subprocess.check_output(command, env=environment, text=True).split()
    if platform != ("onboard" if sim_options is None else "sim"):
        sys.exit(f"the probe ran on {platform}")
    return results


def accuracy() -> None:
    ratios = []
    for _ in range(5):
        real_ns = int(probe(None, "cholesky", 2, ORDER, TILE)[0])
        model_ns = int(probe({"measured_costs": True}, "cholesky", 2, ORDER, TILE)[0])
        ratios.append(model_ns / real_ns)
        print(f"Cholesky on 2 cores: onboard {real_ns / 1e6:.1f} ms, sim {model_ns / 1e6:.1f} ms")
    print(f"median sim / onboard: {statistics.median(ratios):.3f}")


def speed() -> None:
    # At the default cost few cores are busy at once; at 1 ms all are, and the ring is full.
    busy = {"default_cost_ns": 10**6}
    for options in {}, {"seed": 1}, busy, {**busy, "seed": 1}:
        few, many = (float(probe(options, "empty", cores, 200_000)[0]) for cores in (72, 720))
        times = f"{few:4.0f} ns a task on 72 cores, {many:4.0f} on 720"
        print(f"{json.dumps(options):42} {times}: {many / few:.2f}x")


def plot(path: str) -> None:
    _, *words = probe(None, "cholesky", 1, ORDER, TILE)
    costs = dict(zip(words[::2], map(int, words[1::2]), strict=True))

    # With costs by name, a matrix of as many tiles has the same times, however small they are.
    def makespan_ns(cores: int, **options: int) -> int:
        return int(probe({"costs": costs, **options}, "cholesky", cores, ORDER // TILE, 1)[0])

    speed_ups = {cores: makespan_ns(1) / makespan_ns(cores) for cores in range(1, 73)}
    free = {"submit_ns": 0, "dispatch_ns": 0}
    bound = makespan_ns(1, **free) / makespan_ns(1000, **free)
    Path(path).write_text(draw(f"Cholesky, order {ORDER} in tiles of {TILE}", speed_ups, bound))
    print(f"costs {costs}; work / critical path {bound:.1f}")
    print(", ".join(f"{speed_ups[cores]:.1f}x on {cores}" for cores in (2, 8, 16, 32, 72)))


if __name__ == "__main__":
    {"accuracy": accuracy, "speed": speed, "plot": plot}[sys.argv[3]](*sys.argv[4:])

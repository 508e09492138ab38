"""Measures the simulator: figures.py PROBE LIBRONDO_SIM COMMAND, with the commands of `run`."""

import json
import os
import statistics
import subprocess
import sys
from pathlib import Path

from plot import draw, draw_task_sizes

ORDER, TILE = 3000, 200  # The Cholesky example's defaults.


def probe(sim_options: dict | None, *words: object, program: str = "sim_probe") -> list[str]:
    """Runs the probe onboard, or on sim if it has options."""
    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
    if sim_options is not None:
        environment |= {"LD_PRELOAD": sys.argv[2], "RONDO_SIM_OPTIONS": json.dumps(sim_options)}
    command = [str(Path(sys.argv[1]).with_name(program)), *map(str, words)]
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
    by_name = dict(zip(words[::2], map(int, words[1::2]), strict=True))

    # With costs by name, a matrix of as many tiles has the same times, however small they are.
    def makespan_ns(cores: int, **options: int) -> int:
        return int(probe({"costs": by_name, **options}, "cholesky", cores, ORDER // TILE, 1)[0])

    speed_ups = {cores: makespan_ns(1) / makespan_ns(cores) for cores in range(1, 73)}
    free = {"submit_ns": 0, "dispatch_ns": 0}
    bound = makespan_ns(1, **free) / makespan_ns(1000, **free)
    Path(path).write_text(draw(f"Cholesky, order {ORDER} in tiles of {TILE}", speed_ups, bound))
    print(f"costs {by_name}; work / critical path {bound:.1f}")
    print(", ".join(f"{speed_ups[cores]:.1f}x on {cores}" for cores in (2, 8, 16, 32, 72)))


def costs() -> None:
    submit_ns, dispatch_ns = probe(None, "costs", program="sim_strips")
    print(json.dumps({"submit_ns": int(submit_ns), "dispatch_ns": int(dispatch_ns)}))


def smallest_task_ns(way: str, cores: int) -> int:
    """To within 2%: the shortest kernel in which the cores spend 80% of the makespan."""

    def keeps_busy(task_ns: int) -> bool:
        options = {"costs": {"cell": task_ns, "strip": 0}}
        tasks, makespan_ns = map(int, probe(options, way, cores, program="sim_strips"))
        return tasks * task_ns >= 0.8 * cores * makespan_ns

    too_short, long_enough = 50, 200_000
    if keeps_busy(too_short) or not keeps_busy(long_enough):
        sys.exit(f"{way} on {cores} cores: it is not between {too_short} and {long_enough} ns")
    while long_enough > 1.02 * too_short:
        middle = round((too_short * long_enough) ** 0.5)
        too_short, long_enough = (
            (too_short, middle) if keeps_busy(middle) else (middle, long_enough)
        )
    return long_enough


def sizes(path: str) -> None:
    # The model runs one thread at a time, and they hand over fastest on one processor.
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    counts = (2, 4, 8, 16, 32, 64)
    curves = {
        way: {cores: smallest_task_ns(way, cores) / 1000 for cores in counts}
        for way in ("streamed", "nested", "replayed")
    }
    Path(path).write_text(draw_task_sizes(curves))
    print("| Cores | " + " | ".join(map(str, counts)) + " |\n" + "|---" * (len(counts) + 1) + "|")
    for way, curve in curves.items():
        print(
            f"| {way.capitalize()} | " + " | ".join(f"{us:.1f} µs" for us in curve.values()) + " |"
        )


if __name__ == "__main__":
    commands = {"accuracy": accuracy, "speed": speed, "costs": costs, "plot": plot, "sizes": sizes}
    commands[sys.argv[3]](*sys.argv[4:])

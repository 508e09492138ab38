"""Five task graphs on Rondo and on other runtimes. The drivers are in ../peers."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from statistics import geometric_mean

from comparison import SPINNING_OPENMP, Comparison, print_table

# Otherwise the runtimes that allocate each task would also pay for page faults.
KEEP_MEMORY = {
    "GLIBC_TUNABLES": "glibc.malloc.trim_threshold=2000000000:glibc.malloc.top_pad=67108864"
    ":glibc.malloc.mmap_threshold=33554432"
}
SETTINGS = {
    "libgomp": SPINNING_OPENMP,
    "libomp": SPINNING_OPENMP,
    "starpu": {"STARPU_SILENT": "1"},
    "tbb": KEEP_MEMORY,
    "taskflow": KEEP_MEMORY,
}

SERIAL, INFERRING, BUILDING = "a serial loop", "OpenMP and StarPU", "TBB and Taskflow"
RERUNNING = "TBB and Taskflow, running their graphs again"
PEERS = {
    SERIAL: ["serial"],
    INFERRING: ["libgomp", "libomp", "starpu"],
    BUILDING: ["tbb-build", "taskflow-build"],
    RERUNNING: ["tbb-rerun", "taskflow-rerun"],
}
PARALLEL_GRAPHS = ["stencil", "cholesky", "fan"]
ALL_GRAPHS = ["independent", "chain", *PARALLEL_GRAPHS]


@dataclass(frozen=True)
class Figure:
    title: str
    way: str
    grain: int  # Multiplications in a task, of about 1 ns each.
    targets: dict[str, float]  # By peers, on two cores. 0 stands for none.


FIGURES = [
    Figure("1 µs, streamed", "rondo", 1000, {SERIAL: 1.75, BUILDING: 1}),
    Figure("0.3 µs, streamed", "rondo", 300, {SERIAL: 1.4, BUILDING: 1.3}),
    Figure("Empty, streamed, none inline", "rondo-scheduled", 0, {INFERRING: 6, BUILDING: 2}),
    Figure("0.3 µs, replayed", "rondo-replay", 300, {SERIAL: 1.5, RERUNNING: 1.3}),
    Figure("Empty, replayed, so run in order", "rondo-replay", 0, {RERUNNING: 4}),
    Figure("Empty, run inline", "rondo", 0, {INFERRING: 10, BUILDING: 3}),
]
# One submitter cannot keep more than a few cores busy with the tasks above.
ON_MANY_CORES = [Figure("10 µs, streamed", "rondo", 10_000, {SERIAL: 0, INFERRING: 0, BUILDING: 0})]

Times = dict[tuple[str, str], float]  # Nanoseconds a task, by way and graph.


def graphs_at(grain: int) -> list[str]:
    return PARALLEL_GRAPHS if grain else ALL_GRAPHS


def measure(comparison: Comparison, grain: int, ways: list[str]) -> Times:
    tasks = 32_768 if grain < 1000 else 16_384
    expected: dict[str, str] = {}

    def run(driver: str, graph: str) -> Times:
        command = [comparison.program(driver), graph, grain, tasks, comparison.cores]
        settings = {"STARPU_HOME": str(comparison.build), **SETTINGS.get(driver, {})}
        times = {}
        for way, ns, checksum in map(
            str.split, comparison.run(command, settings).stdout.splitlines()
        ):
            if expected.setdefault(graph, checksum) != checksum:
                sys.exit(f"{way} gave the wrong result on {graph}")
            times[way, graph] = float(ns)
        return times

    for graph in graphs_at(grain):
        run("serial", graph)
    drivers = {way.split("-")[0] for way in ways}
    for absent in sorted(name for name in drivers if not comparison.program(name).exists()):
        print(f"\nThe driver {absent} was not built, so it is LEFT OUT of the figures below.")
        drivers.remove(absent)
    return comparison.medians(
        [partial(run, d, graph) for d in drivers for graph in graphs_at(grain)]
    )


def rows_of(comparison: Comparison, figure: Figure, times: Times) -> Iterator[list[str]]:
    for position, (peers, target) in enumerate(figure.targets.items()):
        ratio = geometric_mean(
            min(times[way, graph] for way in PEERS[peers] if (way, graph) in times)
            / times[figure.way, graph]
            for graph in graphs_at(figure.grain)
        )
        least = target if comparison.cores == 2 else 0
        text = comparison.judge(f"{figure.title}, beside {peers}", ratio, least=least)
        yield [figure.title if position == 0 else "", peers, text]


def compare_graphs(comparison: Comparison) -> None:
    figures = (ON_MANY_CORES if comparison.cores > 2 else []) + FIGURES
    times = {}
    for grain in sorted({figure.grain for figure in figures}):
        peers = [way for f in figures if f.grain == grain for p in f.targets for way in PEERS[p]]
        times[grain] = measure(comparison, grain, ["serial", "rondo", *peers])
        graphs = graphs_at(grain)
        print_table(
            f"Nanoseconds a task, with {grain} multiplications in each",
            ["Runtime", *graphs],
            (
                [way, *(f"{times[grain][way, graph]:.0f}" for graph in graphs)]
                for way in sorted({way for way, _ in times[grain]})
            ),
        )
    print_table(
        "Task graphs",
        ["Tasks", "Beside", "Rondo's speed"],
        (row for figure in figures for row in rows_of(comparison, figure, times[figure.grain])),
    )

"""The whole programs of ../programs on Rondo and on its peers, by time and by instructions."""

import re
import statistics
from dataclasses import dataclass, field
from functools import partial

from comparison import SPINNING_OPENMP, Comparison, print_table


@dataclass(frozen=True)
class Case:
    title: str
    command: str  # The program and its sizes.
    beside: dict[str, float]  # By mode, the most that Rondo's time may be of it. 0 is no target.
    settings: dict[str, str] = field(default_factory=dict)
    mode: str = "rondo"


CASES = [
    Case("LU with pivoting, order 1,536 in tiles of 96", "lu 1536 96", {"serial": 0, "omp": 0}),
    Case("The same, order 768 in tiles of 16", "lu 768 16", {"serial": 0, "omp": 0}),
    Case(
        "Conjugate gradients, 65,536 unknowns in 16 blocks",
        "cg 256 16",
        {"serial": 0, "omp": 0, "omp-for": 0, "rondo-replay": 1.3},
    ),
    Case("Quicksort of 3,000,000 numbers", "quicksort 3000000 2000", {"serial": 0, "omp": 0}),
    Case("Fibonacci of 32, with no cut-off", "fibonacci 32", {"tbb": 1.5, "omp": 0}),
    Case("A server: 100 requests from four threads", "server 25", {"rondo-worker-each": 1.1}),
    Case(
        "Assembly by commuting strips, on 8 threads whose kernels sleep",
        "assembly",
        {"rondo-colour": 1.3, "omp": 0},
        {"NAP": "1", "OMP_NUM_THREADS": "8"},
    ),
    Case("Dot products in 128 blocks, by reduction", "dot", {"rondo-partial": 1.2, "omp": 0}),
]
MODE_TITLES = {
    "tbb": "TBB's `task_group`",
    "serial": "a serial loop",
    "omp": "OpenMP tasks",
    "omp-for": "OpenMP loops",
    "rondo-replay": "its own replay",
    "rondo-worker-each": "a worker for each thread",
    "rondo-colour": "colouring by hand",
    "rondo-partial": "partial sums by hand",
}

# Rondo must add fewer instructions to these than either OpenMP library.
COUNTED = {
    "LU with pivoting, order 256 in tiles of 8, three times": "lu 256 8 3",
    "Conjugate gradients, 4,096 unknowns in 16 blocks": "cg 64 16",
    "Quicksort of 200,000 numbers, down to 100": "quicksort 200000 100",
}
# A thread that spins would count its waiting. Valgrind lacks the newest vector instructions.
COUNTING = {"OMP_WAIT_POLICY": "passive", "KMP_BLOCKTIME": "0", "OPENBLAS_CORETYPE": "Haswell"}


def time_case(comparison: Comparison, case: Case) -> dict[str, float]:
    """Milliseconds by mode. For OpenMP, the better of its two libraries counts."""
    name, *sizes = case.command.split()

    def run(program: str, mode: str) -> dict[tuple[str, str], float]:
        # Binding applies to the whole process, and spinning starves threads that share a core.
        is_spinning = mode.startswith("omp") and not case.settings
        settings = SPINNING_OPENMP if is_spinning else case.settings
        output = comparison.run([comparison.program(program), mode, *sizes], settings).stdout
        return {(program, mode): float(output.split()[0])}

    modes = [case.mode, *case.beside]
    runs = [partial(run, name, mode) for mode in modes]
    runs += [partial(run, f"{name}_clang", mode) for mode in modes if mode.startswith("omp")]
    times = comparison.medians(runs)
    return {mode: min(ms for (_, of), ms in times.items() if of == mode) for mode in modes}


def compare_times(comparison: Comparison) -> None:
    rows = []
    for case in CASES:
        times = time_case(comparison, case)
        first_cells = [case.title, f"{times[case.mode]:.1f} ms"]
        for mode, most in case.beside.items():
            peer = MODE_TITLES.get(mode, f"`{mode}`")
            ratio = times[case.mode] / times[mode]
            text = comparison.judge(f"{case.title}, beside {peer}", ratio, most=most)
            rows.append([*first_cells, peer, text])
            first_cells = ["", ""]
    print_table("Whole programs", ["Program", "Rondo", "Beside", "Ratio of times"], rows)


def count_millions(comparison: Comparison, program: str, mode: str, sizes: list[str]) -> float:
    valgrind = ["valgrind", "--tool=callgrind", "--callgrind-out-file=/dev/null"]
    counts = []
    for _ in range(1 if comparison.is_quick or mode == "serial" else 3):
        log = comparison.run([*valgrind, comparison.program(program), mode, *sizes], COUNTING)
        counts.append(int(re.findall(r"Collected : (\d+)", log.stderr)[0]) / 1e6)
    return statistics.median(counts)


def compare_instructions(comparison: Comparison) -> None:
    rows = []
    for title, command in COUNTED.items():
        name, *sizes = command.split()
        by_gcc = partial(count_millions, comparison, name, sizes=sizes)
        by_clang = partial(count_millions, comparison, f"{name}_clang", sizes=sizes)
        serial = by_gcc("serial")
        added = [
            by_gcc("rondo") - serial,
            by_gcc("omp") - serial,
            by_clang("omp") - by_clang("serial"),
        ]
        comparison.judge(f"{title}, instructions beside OpenMP", added[0] / min(added[1:]), most=1)
        rows.append([title, *(f"{millions:.1f}M" for millions in added)])
    print_table(
        "Instructions added to the serial program, on all threads",
        ["Program", "Rondo", "GNU OpenMP", "LLVM OpenMP"],
        rows,
    )

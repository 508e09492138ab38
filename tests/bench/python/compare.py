"""compare.py PLUGIN: the Python binding beside C and Dask, on one stencil graph. See `run`."""

import ctypes
import os
import signal
import statistics
import sys
import threading
import time

import dask.threaded
import numpy as np

import rondo
from rondo import In, Out, _interop

WIDTH, ROUNDS = 16, 9

plugin = rondo.Plugin(sys.argv[1])
native_mean = plugin.kernel("mean", In, In, Out)
time_runs = ctypes.CDLL(plugin.path).time_runs
time_runs.restype = ctypes.c_double


@rondo.kernel(In, In, Out)
def python_mean(a, b, c):
    c[0] = (a[0] + b[0]) / 2


def new_grid(length=1):
    return np.random.default_rng(1).random((2, WIDTH, length))


def cells_of(step):
    return [(step % 2, i, (i + 1) % WIDTH, 1 - step % 2) for i in range(WIDTH)]


def on_kept_views(kernel, convert=lambda grid: grid):
    def orchestrate(orch, grid, steps):
        grid = convert(grid)
        views = [
            [(grid[old, i], grid[old, j], grid[new, i]) for old, i, j, new in cells_of(parity)]
            for parity in range(2)
        ]
        for step in range(steps):
            for a, b, c in views[step % 2]:
                orch.submit(kernel, a, b, c)

    return orchestrate


def on_new_views(convert=lambda grid: grid):
    def orchestrate(orch, grid, steps):
        grid, cells = convert(grid), [cells_of(0), cells_of(1)]
        for step in range(steps):
            for old, i, j, new in cells[step % 2]:
                orch.submit(native_mean, In(grid[old, i]), In(grid[old, j]), Out(grid[new, i]))

    return orchestrate


def from_python(bound, grid, steps, runs=1):
    def case():
        start = time.perf_counter()
        for _ in range(runs):
            bound.run(grid, steps)
        return time.perf_counter() - start

    return case


def from_c(bound, grid, steps, runs=1):
    def case():
        tensor, counts = rondo.Tensor(grid), map(ctypes.c_uint64, (steps, runs))
        with _interop.borrow(bound) as pointer:
            seconds = time_runs(pointer, _interop.pointer(tensor), *counts)
        assert seconds > 0
        return seconds

    return case


def on_dask(grid, steps, threads):
    """The graph is built beforehand, so only the scheduler is timed."""
    graph = {("cell", 0, i): float(grid[0, i, 0]) for i in range(WIDTH)}
    for step in range(steps):
        for _, i, j, _ in cells_of(step):
            inputs = ("cell", step, i), ("cell", step, j)
            graph["cell", step + 1, i] = (lambda a, b: (a + b) / 2, *inputs)

    def case():
        start = time.perf_counter()
        last = dask.threaded.get(
            graph, [("cell", steps, i) for i in range(WIDTH)], num_workers=threads
        )
        seconds = time.perf_counter() - start
        grid[steps % 2, :, 0] = last
        return seconds

    return case


def medians(grid, cases):
    """Interleaves the cases after a round to warm up. All must leave the same result."""
    initial, results = grid.copy(), set()
    samples = {name: [] for name in cases}
    for _ in range(ROUNDS + 1):
        for name, case in cases.items():
            grid[...] = initial
            samples[name].append(case())
            results.add(grid[0].tobytes())
    assert len(results) == 1, "the results differ"
    return {name: statistics.median(times[1:]) for name, times in samples.items()}


def submit(worker):
    grid, steps = new_grid(), 2000
    styles = {
        "Tensor views, kept": on_kept_views(native_mean),
        "NumPy views, kept": on_kept_views(native_mean, np.asarray),
        "Tensor views, made and marked in the call": on_new_views(),
        "NumPy views, made and marked in the call": on_new_views(np.asarray),
    }
    cases = {"C": from_c(worker.bind(plugin["stencil"]), grid, steps)}
    for name, orchestrate in styles.items():
        cases[name] = from_python(worker.bind(orchestrate, [native_mean]), grid, steps)
    print("A streamed task of three tensors, in ns")
    for name, seconds in medians(grid, cases).items():
        print(f"  {name:44}{seconds / steps / WIDTH * 1e9:8.0f}")


def replay(worker):
    in_c = worker.bind(plugin["stencil"], static_graph=True)
    in_python = worker.bind(on_kept_views(native_mean), [native_mean], static_graph=True)
    print("A replayed run, in us: tasks, elements a task, C, Python, ratio")
    for steps, length, runs in [(2, 1, 2000), (64, 1, 500), (640, 1, 100), (64, 1024, 50)]:
        grid = new_grid(length)
        cases = {
            "C": from_c(in_c, grid, steps, runs),
            "Python": from_python(in_python, grid, steps, runs),
        }
        c, python = (seconds / runs * 1e6 for seconds in medians(grid, cases).values())
        assert in_c.run(grid, steps).replayed and in_python.run(grid, steps).replayed
        print(f"  {steps * WIDTH:6}{length:6}{c:10.1f}{python:10.1f}{python / c:7.2f}")


def beside_dask(worker):
    grid, steps = new_grid(), 128
    cases = {"Dask": on_dask(grid, steps, worker.core_count)}
    for name, kernel in [("native kernel", native_mean), ("Python kernel", python_mean)]:
        cases[name] = from_python(worker.bind(on_kept_views(kernel), [kernel]), grid, steps)
    print("A streamed task, in us, and Dask's time over that")
    times = medians(grid, cases)
    for name, seconds in times.items():
        print(f"  {name:16}{seconds / steps / WIDTH * 1e6:8.2f}{times['Dask'] / seconds:8.1f}")


def interrupt(worker):
    bound, sent, delays = worker.bind(plugin["stencil"]), [], []

    def send():
        sent.append(time.perf_counter())
        os.kill(os.getpid(), signal.SIGINT)

    for _ in range(ROUNDS):
        try:
            threading.Timer(0.02, send).start()
            bound.run(new_grid(), 1 << 24)
        except KeyboardInterrupt:
            delays.append(time.perf_counter() - sent[-1])
    print(f"From Ctrl-C to KeyboardInterrupt: at most {max(delays) * 1e3:.2f} ms")


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
    with rondo.Worker() as shared_worker:
        print(f"{shared_worker.core_count} cores, medians of {ROUNDS} interleaved rounds")
        for benchmark in (submit, replay, beside_dask, interrupt):
            benchmark(shared_worker)

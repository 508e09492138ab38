"""jobs.py [SCALE]: three whole jobs on Rondo, Dask, joblib and a thread pool. See `run`.

Within a job all call the same NumPy functions on the same tiles, with as many threads, and each is
timed from its input to its result. "Dask array" is Dask's own routine for the job, if it has one.
The lines counted are those of each version's function, which declares its own tasks.
"""

import inspect
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import dask
import dask.array
import joblib
import numpy as np

import rondo
from rondo import In, InOut, Out

ROUNDS = 7
SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1
THREADS = rondo.Worker().core_count
TILE, HALO = 256, 2

# Like Rondo's and Dask's, these threads last from one job to the next.
pool = ThreadPoolExecutor(THREADS)
parallel = joblib.Parallel(THREADS, prefer="threads").__enter__()
dask.config.set(scheduler="threads", num_workers=THREADS)


def smooth(image):
    for _ in range(2):
        wide = np.pad(image, [(HALO, HALO), (0, 0)])
        image = ((wide[:-4] + wide[4:] + 4 * (wide[1:-3] + wide[3:-1]) + 6 * wide[2:-2]) / 16).T
    return image


def smooth_into(source: In, target: Out, crop):
    target[...] = smooth(source)[crop]


class Filter:
    """A 5 x 5 blur of an image, in tiles with a halo."""

    @staticmethod
    def make():
        return np.random.default_rng(1).random((int(4096 * SCALE),) * 2, np.float32)

    @staticmethod
    def serial(image):
        result = np.empty_like(image)
        for inner, halo in rondo.tiles(image.shape, TILE, HALO):
            smooth_into(image[halo], result[inner], inner.within(halo))
        return result

    @staticmethod
    def rondo(image):
        result, blur = np.empty_like(image), rondo.task(smooth_into)
        with rondo.graph():
            for inner, halo in rondo.tiles(image.shape, TILE, HALO):
                blur(image[halo], result[inner], inner.within(halo))
        return result

    @staticmethod
    def dask_delayed(image):
        result, blur, calls = np.empty_like(image), dask.delayed(smooth_into), []
        for inner, halo in rondo.tiles(image.shape, TILE, HALO):
            calls.append(blur(image[halo], result[inner], inner.within(halo)))
        dask.compute(calls)
        return result

    @staticmethod
    def dask_array(image):
        tiled = dask.array.from_array(image, TILE, name=False)
        return tiled.map_overlap(smooth, depth=HALO, boundary="none", dtype=image.dtype).compute()

    @staticmethod
    def joblib(image):
        result, blur = np.empty_like(image), joblib.delayed(smooth_into)
        tiles = rondo.tiles(image.shape, TILE, HALO)
        parallel(blur(image[halo], result[inner], inner.within(halo)) for inner, halo in tiles)
        return result

    @staticmethod
    def thread_pool(image):
        result, calls = np.empty_like(image), []
        for inner, halo in rondo.tiles(image.shape, TILE, HALO):
            calls.append(pool.submit(smooth_into, image[halo], result[inner], inner.within(halo)))
        for call in calls:
            call.result()
        return result


# Each works in place. It also returns its tile, by which Dask orders its calls.
def factor(a: InOut):
    a[...] = np.linalg.cholesky(a)
    return a


def invert(diagonal: In):
    return np.linalg.inv(diagonal).T


def solve(a: InOut, inverse: In):
    a[...] = a @ inverse
    return a


def update(a: InOut, left: In, right: In):
    a -= left @ right.T
    return a


def lower_tiles(matrix):
    result, starts = np.tril(matrix), range(0, len(matrix), TILE)
    return result, [[result[i : i + TILE, j : j + TILE] for j in starts] for i in starts]


class Cholesky:
    """A right-looking factorisation, in tiles."""

    @staticmethod
    def make():
        n = TILE * max(round(12 * SCALE), 2)
        half = np.random.default_rng(1).random((n, n))
        return half + half.T + 2 * n * np.eye(n)

    @staticmethod
    def serial(matrix):
        result, a = lower_tiles(matrix)
        for k in range(len(a)):
            inverse = invert(factor(a[k][k]))
            for i in range(k + 1, len(a)):
                solve(a[i][k], inverse)
                for j in range(k + 1, i + 1):
                    update(a[i][j], a[i][k], a[j][k])
        return result

    @staticmethod
    def rondo(matrix):
        result, a = lower_tiles(matrix)
        potrf, inv, trsm, gemm = map(rondo.task, (factor, invert, solve, update))
        with rondo.graph():
            for k in range(len(a)):
                inverse = inv(potrf(a[k][k]))
                for i in range(k + 1, len(a)):
                    trsm(a[i][k], inverse)
                    for j in range(k + 1, i + 1):
                        gemm(a[i][j], a[i][k], a[j][k])
        return result

    @staticmethod
    def dask_delayed(matrix):
        result, a = lower_tiles(matrix)
        potrf, inv, trsm, gemm = map(dask.delayed, (factor, invert, solve, update))
        for k in range(len(a)):
            inverse = inv(potrf(a[k][k]))
            for i in range(k + 1, len(a)):
                a[i][k] = trsm(a[i][k], inverse)
                for j in range(k + 1, i + 1):
                    a[i][j] = gemm(a[i][j], a[i][k], a[j][k])
        inverse.compute()
        return result

    @staticmethod
    def dask_array(matrix):
        tiled = dask.array.from_array(matrix, TILE, name=False)
        return dask.array.linalg.cholesky(tiled, lower=True).compute()

    @staticmethod
    def joblib(matrix):
        result, a = lower_tiles(matrix)
        trsm, gemm = joblib.delayed(solve), joblib.delayed(update)
        for k in range(len(a)):
            inverse, rest = invert(factor(a[k][k])), range(k + 1, len(a))
            parallel(trsm(a[i][k], inverse) for i in rest)
            parallel(gemm(a[i][j], a[i][k], a[j][k]) for i in rest for j in rest if j <= i)
        return result

    @staticmethod
    def thread_pool(matrix):
        result, a = lower_tiles(matrix)
        for k in range(len(a)):
            inverse, rest = invert(factor(a[k][k])), range(k + 1, len(a))
            list(pool.map(solve, [a[i][k] for i in rest], [inverse] * len(rest)))
            triples = [(a[i][j], a[i][k], a[j][k]) for i in rest for j in rest if j <= i]
            list(pool.map(lambda tiles: update(*tiles), triples))
        return result


def distinct(chunk: In):
    ordered = np.sort(chunk)
    return ordered[np.append(True, ordered[1:] != ordered[:-1])]


def merge(parts: In):
    return distinct(np.concatenate(parts))


def groups(parts):
    return [parts[i : i + 4] for i in range(0, len(parts), 4)]


class MapReduce:
    """The distinct values of chunks of varying size, merged four at a time."""

    @staticmethod
    def make():
        rng = np.random.default_rng(1)
        sizes = rng.integers(1000, 60_000, int(512 * SCALE))
        return [rng.integers(0, size // 8, size, np.int32) for size in sizes]

    @staticmethod
    def serial(chunks):
        parts = list(map(distinct, chunks))
        while len(parts) > 1:
            parts = list(map(merge, groups(parts)))
        return parts[0]

    @staticmethod
    def rondo(chunks):
        with rondo.graph():
            parts = list(map(rondo.task(distinct), chunks))
            while len(parts) > 1:
                parts = list(map(rondo.task(merge), groups(parts)))
        return parts[0].result()

    @staticmethod
    def dask_delayed(chunks):
        parts = list(map(dask.delayed(distinct), chunks))
        while len(parts) > 1:
            parts = list(map(dask.delayed(merge), groups(parts)))
        return parts[0].compute()

    @staticmethod
    def joblib(chunks):
        parts = parallel(map(joblib.delayed(distinct), chunks))
        while len(parts) > 1:
            parts = parallel(map(joblib.delayed(merge), groups(parts)))
        return parts[0]

    @staticmethod
    def thread_pool(chunks):
        parts = list(pool.map(distinct, chunks))
        while len(parts) > 1:
            parts = list(pool.map(merge, groups(parts)))
        return parts[0]


def measure(job):
    """Interleaves the versions, after a round to warm up in which each result is checked."""
    versions = {name: getattr(job, name) for name in vars(job) if name[0] != "_" and name != "make"}
    given, samples = job.make(), {name: [] for name in versions}
    expected = job.serial(given)
    for version in versions.values():
        np.testing.assert_allclose(version(given), expected, rtol=1e-5, atol=1e-9)
    for _ in range(ROUNDS):
        for name, version in versions.items():
            start = time.perf_counter()
            version(given)
            samples[name].append(time.perf_counter() - start)
    print(f"{job.__doc__}\n  {'':14}{'ms':>8}{'/ Rondo':>9}{'lines':>7}")
    for name, version in versions.items():
        seconds, own = statistics.median(samples[name]), statistics.median(samples["rondo"])
        lines = len(inspect.getsourcelines(version)[0]) - 2
        print(f"  {name.replace('_', ' '):14}{seconds * 1e3:8.1f}{seconds / own:9.2f}{lines:7}")


if __name__ == "__main__":
    print(f"{THREADS} threads, medians of {ROUNDS} interleaved rounds")
    for job in Filter, Cholesky, MapReduce:
        measure(job)

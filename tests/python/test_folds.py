"""A reduction's fold comes after its task has returned, and uses memory that the task does not."""

import threading
import time
import weakref
from typing import Any

import numpy as np
import pytest
from support import merge_reference_counts, run_script

import rondo
from rondo import In, IntoMax, IntoMin, IntoProduct, IntoSum


@rondo.task
def add_one(total: IntoSum) -> None:
    total += 1


@rondo.task
def linger(total: IntoSum) -> None:
    time.sleep(0.02)  # A later fold waits for this, and its task does not.


def test_a_target_lives_until_it_is_folded() -> None:
    @rondo.task
    def hold(total: IntoSum, gate: threading.Event) -> None:
        assert gate.wait(10)

    @rondo.task
    def add_to_both(total: IntoSum, unwanted: IntoSum) -> None:
        total += 1

    gate, total, unwanted = threading.Event(), np.zeros(1), np.zeros(1)
    watched = weakref.ref(unwanted)
    with rondo.graph(cores=2):
        hold(total, gate)
        future = add_to_both(total, unwanted)
        del unwanted
        future.result()
        was_alive = watched() is not None
        gate.set()
    merge_reference_counts()
    assert (was_alive, watched() is None, total[0]) == (True, True, 1)


def test_targets_that_nobody_keeps_do_not_pile_up(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr("rondo._targets._ALLOWED_BYTES", 1 << 12)
    watched = []
    with rondo.graph(cores=2), rondo.graph():
        for _ in range(100):
            target = np.zeros(128)
            watched.append(weakref.ref(target))
            add_one(target)
        merge_reference_counts()
        assert sum(alive() is not None for alive in watched) < 10


def count_in_a_block(total: np.ndarray) -> float:
    with rondo.graph():
        add_one(total)
        add_one(total[:])
    return float(total[0])


def test_an_inner_block_waits_for_its_folds() -> None:
    total = np.zeros(1)
    with rondo.graph(cores=2):
        linger(total)
        assert count_in_a_block(total) == 2


def test_an_inner_block_of_a_task_waits_for_its_folds(worker: rondo.Worker) -> None:
    @rondo.task
    def parent() -> float:
        total = np.zeros(1)
        with rondo.graph():
            linger(total)
            return count_in_a_block(total)

    with rondo.graph(worker):
        count = parent()
    assert count.result() == 2


def test_a_block_with_settings_of_its_own_follows_the_outer_folds() -> None:
    for _ in range(5):
        total = np.zeros(1 << 19)
        with rondo.graph():
            for _ in range(8):
                add_one(total)
            with rondo.graph(cores=1):
                last = rondo.task(lambda array: float(array[-1]))(In(total))
        assert last.result() == 8


def test_a_private_array_that_is_kept_outlives_its_worker() -> None:
    ended = run_script("""
        import numpy as np, rondo
        kept = []

        @rondo.task
        def add(total: rondo.IntoSum, fails):
            total += 1
            if fails:
                raise ValueError(total)
            kept.append(total)

        for fails in False, True:
            try:
                with rondo.Worker(2) as worker, rondo.graph(worker):
                    add(np.zeros(1 << 17), fails)
            except ValueError as error:
                kept.append(error.args[0])
            print(kept.pop().sum())
    """)
    assert (ended.returncode, ended.stdout.split()) == (0, ["131072.0"] * 2)


def test_a_private_array_that_is_not_kept_lets_the_worker_trim(onboard: rondo.Worker) -> None:
    with rondo.graph(onboard):
        add_one(np.zeros(1))
    assert onboard.trim()


def test_a_private_array_that_is_kept_outlives_a_larger_reduction() -> None:
    ended = run_script("""
        import numpy as np, rondo
        kept = []
        keep = rondo.task(lambda total: kept.append(total))
        for count in 1 << 17, 1 << 21:
            with rondo.graph():
                keep(rondo.IntoSum(np.zeros(count)))
        print(len(kept[0].tobytes()))
    """)
    assert (ended.returncode, ended.stdout.split()) == (0, [str(1 << 20)])


@pytest.mark.parametrize(
    ("mark", "dtype"),
    [(IntoProduct, "c8"), (IntoProduct, "c16")]
    + [(mark, dtype) for mark in (IntoMin, IntoMax) for dtype in ("f2", "f4", "f8")],
)
def test_an_ordinary_call_folds_to_the_same_bits(mark: Any, dtype: str) -> None:
    rows = np.random.default_rng(1).normal(size=(4, 64))
    if mark is IntoProduct:
        rows = rows + 1j * rows[::-1]
    else:
        rows[:, 0], rows[:, 1], rows[1, 2] = [0.0, 0.0, 0.0, -0.0], [-0.0, 0.0, 0.0, 0.0], np.nan
    rows, put = rows.astype(dtype), rondo.task(np.copyto)
    inside, outside = rows[0].copy(), rows[0].copy()
    with rondo.graph(cores=2):
        for row in rows[1:]:
            put(mark(inside), row)
    for row in rows[1:]:
        put(mark(outside), row)
    assert inside.tobytes() == outside.tobytes()


def test_a_future_can_be_reduced_into(worker: rondo.Worker) -> None:
    with rondo.graph(worker):
        total = rondo.task(np.ones)(2)
        before = rondo.task(np.sum)(total)
        add_one(total)
        add_one(total)
        after = rondo.task(np.sum)(total)
    assert (before.result(), after.result(), total.result().tolist()) == (2, 6, [3, 3])

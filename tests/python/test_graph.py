"""rondo.task and rondo.graph."""

import array
import collections
import contextvars
import dataclasses
import os
import pickle
import random
import signal
import sys
import threading
import time
import types
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated
from xml.etree import ElementTree

import numpy as np
import pytest
from support import run_script, wait_until

import rondo
from rondo import In, InOut, Out


@pytest.fixture(params=["default", "one core", "three cores", "sim"])
def graph(request):
    """Makes a graph, in each of the ways in which one can be driven."""
    if request.param == "default":
        yield lambda **settings: rondo.graph(cores=3, **settings)
        return
    platform, options = ("sim", {"seed": 3}) if request.param == "sim" else ("onboard", None)
    cores = 1 if request.param == "one core" else 3
    with rondo.Worker(cores, platform=platform, platform_options=options) as worker:
        yield lambda **settings: rondo.graph(worker, **settings)


@rondo.task
def mix(source: In, target: InOut, *, salt: int = 0):
    target[...] = (target * 31 + source.sum() + salt) % 1009
    return int(target.sum())


@rondo.task
def assign(target: Out, value: In):
    time.sleep(0.002)  # A task that failed to wait for this one would be first.
    target[...] = value


@rondo.task
def call(function, *args: In, **kwargs: In):
    return function(*args, **kwargs)


def test_outside_a_graph_a_task_is_an_ordinary_call():
    target = np.ones(2, int)
    assert mix(In(np.arange(3)), target=target, salt=1) == 70
    assert (mix.__name__, target.tolist()) == ("mix", [35, 35])


def test_random_programs_equal_their_serial_result(graph):
    def program(grid):
        rng, results = random.Random(5), [0]

        def box():
            return tuple(
                slice(rng.randrange(8), None, rng.choice([1, 2, -1, -3])) for _ in range(2)
            )

        for _ in range(300):
            results.append(mix(grid[box()], grid.T[box()], salt=rng.choice(results)))
        return call(list, results)

    expected, grid = np.arange(64).reshape(8, 8), np.arange(64).reshape(8, 8)
    with graph() as running:
        results = program(grid)
    assert results.result() == program(expected)
    np.testing.assert_array_equal(grid, expected)
    assert running.stats.task_count == 301


def test_independent_tasks_run_at_once_while_the_block_does_something_else():
    barrier, rows = threading.Barrier(4, timeout=60), np.zeros((3, 2), "i4,U3")
    meet = rondo.task(lambda column, barrier: barrier.wait())
    with rondo.graph(cores=3):
        for column in rows[:, 0], rows[:, 1]["f0"], rows[:, 1]["f1"]:
            meet(column, barrier)
        barrier.wait()
    assert not barrier.broken


Pair = collections.namedtuple("Pair", "left right")


@dataclasses.dataclass(frozen=True)
class Box:
    inside: object


def test_futures_are_found_inside_containers(graph):
    with graph():
        two, text = call(len, "ab"), call(str.upper, "a")
        parts = [two, (text, None), {"k": Pair(two, Box(text))}, {two}]
        nested = call(lambda *args, **kwargs: (args, kwargs), parts, key=two)
        parts.clear()
    assert nested.result() == (([2, ("A", None), {"k": Pair(2, Box("A"))}, {2}],), {"key": 2})
    assert call(sum, [two, two]) == 4


def in_object_array(item):
    holder = np.empty(1, object)
    holder[0] = item
    return holder


@pytest.mark.parametrize(
    ("wrap", "unwrap"),
    [
        (lambda x: collections.deque([x]), lambda holder: holder[0]),
        (lambda x: collections.UserList([x]), lambda holder: holder[0]),
        (lambda x: types.MappingProxyType({0: x}), lambda holder: holder[0]),
        (lambda x: {0: x}.values(), lambda holder: next(iter(holder))),
        (lambda x: types.SimpleNamespace(x=x), lambda holder: holder.x),
        (in_object_array, lambda holder: holder[0]),
        (lambda x: x.flat, lambda holder: holder),
    ],
)
def test_an_array_inside_any_standard_container_orders_tasks(wrap, unwrap):
    @rondo.task
    def slow_set(target: Out):
        time.sleep(0.02)
        target[...] = 1

    x = np.zeros(1)
    with rondo.graph(cores=3):
        slow_set(x)
        seen = call(lambda holder: float(unwrap(holder)[0]), wrap(x))
    assert seen.result() == 1


def test_any_value_arrives_as_itself(graph):
    loop = []
    loop.append(loop)
    values = [1 << 100, 1j, None, True, "text", {1: [2]}, object(), print, np.float32(1), loop]
    with graph():
        futures = [call(id, value) for value in values]
    assert [future.result() for future in futures] == list(map(id, values))


def test_results_of_unknown_size_are_mapped_and_reduced(graph):
    data = np.random.default_rng(1).random(1000)
    with graph():
        parts = [call(lambda x: x[x > 0.5], data[tile]) for tile in rondo.tiles(data.shape, 3)]
        whole = call(np.concatenate, parts)
    np.testing.assert_array_equal(whole.result(), data[data > 0.5])


@pytest.mark.parametrize(
    ("target", "value"),
    [
        (np.zeros(6, "i4,f8,S3"), np.array((1, 2.5, b"abc"), "i4,f8,S3")),
        (np.zeros(6, "i4,i1")["f0"], 7),
        (np.zeros(6, "M8[s]"), np.datetime64("2001-02-03")),
        (np.zeros(6, "U5"), "héllo"),
        (np.zeros(6, ">f4"), 1.5),
        (np.zeros(6, object), "x"),
        (np.zeros(6, np.dtypes.StringDType()), "long enough to live outside the array"),
        (np.zeros((6, *[2] * 7)), 3),
        (np.ma.zeros(6), 3),
    ],
    ids=lambda item: str(getattr(item, "dtype", "")),
)
def test_every_array_is_a_view_like_any_other(graph, target, value):
    target = target.copy()
    expected = target.copy()
    expected[::-2] = value
    with graph():
        assign(target[::-2], value)
        seen = call(np.copy, target[1:4])
    np.testing.assert_array_equal(seen.result(), np.asarray(expected[1:4]), strict=True)


def test_a_record_of_a_structured_array_is_a_view(graph):
    records = np.zeros(2, [("when", "M8[s]"), ("count", int)])
    with graph():
        assign(records["count"], 4)
        count = call(lambda record: int(record["count"]), records[1])
    assert count.result() == 4


def test_annotations_may_name_what_only_a_type_checker_imports():
    source = "def fill(x: Annotated[Missing, rondo.In]): x.fill(1)"
    names = {"rondo": rondo, "Annotated": Annotated}
    exec(
        ("" if sys.version_info >= (3, 14) else "from __future__ import annotations\n") + source,
        names,
    )
    with pytest.raises(ValueError, match="read-only"), rondo.graph():
        rondo.task(names["fill"])(np.zeros(1))


def test_a_masked_array_keeps_its_mask(graph):
    values = np.ma.array([1, 2, 4], mask=[0, 1, 0])
    with graph():
        assign(values.mask[:1], True)
        total = call(np.sum, values)
    assert total.result() == 4


def test_buffers_and_tensors_are_ordered_with_their_arrays(graph):
    buffer = array.array("d", [0, 0])
    with graph():
        assign(np.frombuffer(buffer), 2)
        totals = call(sum, buffer), call(np.sum, rondo.Tensor(buffer))
    assert [total.result() for total in totals] == [4, 4]


def test_a_task_takes_any_number_of_arrays(graph):
    cells = np.zeros((600, 1))
    with graph():
        assign(cells[-1], 5)
        total = call(lambda rows: (time.sleep(0.005), np.sum(rows))[1], list(cells))
        assign(cells[-2], 100)
    assert total.result() == 5


def test_an_object_that_is_marked_as_written_orders_its_tasks(graph):
    @rondo.task
    def append(log: "Annotated[list[int], rondo.InOut]", item):
        time.sleep(0.001 * (item % 2))
        log.append(item)

    log = []
    with graph():
        made = call(list)
        lengths = [
            (append(log, i), append(made, i), call(len, log), call(len, made)) for i in range(6)
        ]
        assert made.result() == list(range(6))
    assert log == list(range(6))
    assert [(a.result(), b.result()) for _, _, a, b in lengths] == [(i, i) for i in range(1, 7)]


def test_default_arguments_and_methods_are_ordered(graph):
    shared = np.zeros(1)

    class Counter:
        count = 0

        @rondo.task
        def add(self: InOut, by: In = shared):
            self.count += by[0]

    counter = Counter()
    with graph():
        assign(shared, 2)
        counter.add()
        assign(shared, 3)
        counter.add()
    assert counter.count == 5


def test_what_a_task_only_reads_cannot_be_written(graph):
    for source in (lambda: np.zeros(1)), lambda: call(np.zeros, 1):
        with pytest.raises(ValueError, match="read-only"), graph():
            call(np.ndarray.fill, source(), 1)


def test_a_result_does_not_change_with_the_argument_that_it_viewed(graph):
    values = np.arange(3)
    with graph():
        head = call(lambda x: {"head": x[:2]}, values)
        assign(values, 9)
    assert head.result()["head"].tolist() == [0, 1]


def test_a_result_that_the_block_has_taken_is_still_ordered(graph):
    with graph():
        made = call(np.ones, 2)
        before = call(lambda x: (time.sleep(0.01), x.sum())[1], made)
        assign(made.result(), 5)
        after = call(np.sum, made)
    assert (before.result(), after.result()) == (2, 10)


def test_the_block_can_wait_and_decide(graph):
    x, steps = np.array([1.0]), 0
    with graph() as running:
        while call(np.sum, x).result() < 8:
            assign(x, call(np.multiply, x, 2))
            steps += 1
        assign(x, 0)
        running.wait(In(x))
        assert x[0] == 0
        last = call(abs, -1)
        wait_until(last.done)
    assert steps == 3


def test_a_future_is_not_its_value():
    gate = threading.Event()
    with rondo.graph():
        future = call(gate.wait)
        for misuse in bool, np.asarray, lambda f: f == 1:
            with pytest.raises(TypeError, match="result"):
                misuse(future)
        with pytest.raises(TimeoutError):
            future.result(timeout=0)
        assert not future.done()
        gate.set()
    assert pickle.loads(pickle.dumps(future)).result() is True


@pytest.mark.parametrize("notice", ["at the end", "in result", "in a later call"])
def test_an_exception_is_raised_as_itself_and_stops_its_dependants(graph, notice):
    ran, futures = [], []
    with pytest.raises(KeyError, match="missing"), graph():
        futures.append(call({}.__getitem__, "missing"))
        futures.append(call(ran.append, futures[0]))
        if notice == "in result":
            futures[1].result()
        while notice == "in a later call":
            call(int)
    assert not ran
    with pytest.raises(KeyError):
        futures[-1].result()
    with graph():
        assert call(abs, -1).result() == 1


def test_an_exception_in_the_block_cancels_what_has_not_started():
    begun, ended = threading.Event(), []
    with pytest.raises(ZeroDivisionError), rondo.graph():
        first = call(lambda: (begun.set(), time.sleep(0.05), ended.append(1)))
        rest = [call(lambda _: time.sleep(1), first)]
        rest += [call(ended.append, rest[0])]
        begun.wait()
        raise ZeroDivisionError
    assert ended == [1]
    with pytest.raises(rondo.CancelledError):
        rest[1].result()


def endless_chain():
    last = None
    for _ in range(1000):
        last = call(lambda _: time.sleep(0.1), last)
    return last


@pytest.mark.parametrize("in_result", [False, True])
def test_ctrl_c_cancels_a_graph(in_result):
    with pytest.raises(KeyboardInterrupt), rondo.graph():
        last = endless_chain()
        threading.Timer(0.05, os.kill, [os.getpid(), signal.SIGINT]).start()
        if in_result:
            last.result()
    with pytest.raises(rondo.CancelledError):
        last.result()


def test_a_timeout_ends_a_graph():
    with pytest.raises(rondo.TimedOutError), rondo.graph(config=rondo.CallConfig(timeout_ms=30)):
        endless_chain().result()


def test_a_task_has_the_context_of_its_call(graph):
    colour = contextvars.ContextVar("colour")
    with graph():
        seen = []
        for mode in "raise", "ignore":
            colour.set(mode)
            with np.errstate(over=mode):
                seen.append(call(lambda: (colour.get(), np.geterr()["over"])))
    assert [future.result() for future in seen] == [("raise", "raise"), ("ignore", "ignore")]


def test_graphs_nest(graph):
    def library_function(x):
        with rondo.graph():
            assign(x, 2)
            total = call(np.sum, x)
        return x[0] + total.result()

    with graph():
        direct = library_function(np.zeros(2))
        in_task = call(lambda: library_function(np.zeros(3)) + call(abs, -1))
    assert (direct, in_task.result()) == (6, 9)


def test_a_graph_with_its_own_settings_follows_the_one_around_it(graph):
    x = np.zeros(1)
    with graph():
        assign(x, 2)
        with rondo.graph(cores=1) as inner:
            assign(x, call(np.multiply, x, 3))
        total = call(np.sum, x)
    assert (total.result(), inner.stats.task_count) == (6, 2)


def test_a_wait_that_could_never_end_is_refused(onboard):
    bound, gate, x = onboard.bind(lambda orch: None), threading.Event(), np.zeros(1)
    with pytest.raises(rondo.InvalidStateError, match="as an argument"), rondo.graph(onboard):
        for waits in bound.run, bound.prewarm, onboard.close, lambda: onboard.copy(x, x):
            with pytest.raises(rondo.InvalidStateError, match="inside its block"):
                waits()
        first = call(lambda: (gate.wait(), second.result()))
        second = call(str, first)
        gate.set()
    assert bound.run().task_count == 0


def test_another_thread_can_wait_for_a_future(graph):
    with ThreadPoolExecutor(1) as pool, graph():
        future = call(lambda: (time.sleep(0.01), 7)[1])
        assert pool.submit(future.result).result() == 7


def test_threads_have_graphs_of_their_own():
    barrier = threading.Barrier(3, timeout=60)

    def job(n):
        with rondo.graph():
            return call(lambda _: n, call(barrier.wait)).result()

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(job, range(3))) == [0, 1, 2]


def test_a_long_graph_holds_few_tasks_at_a_time(graph):
    config = rondo.CallConfig(runtime_env=rondo.RuntimeEnv(ring_task_window=16))
    log, most_ahead = [], 0
    with graph(config=config):
        last = None
        for count in range(300):
            last = call(lambda _: log.append(1), last)
            most_ahead = max(most_ahead, count - len(log))
    assert (len(log), most_ahead <= 16) == (300, True)


def test_a_forked_process_and_an_unfinished_block_end_well():
    script = """
        import multiprocessing, warnings, rondo

        @rondo.task
        def square(x):
            return x * x

        def job(x):
            with rondo.graph():
                return square(x).result()

        warnings.simplefilter("ignore")
        job(1)
        with multiprocessing.get_context("fork").Pool(1) as pool:
            print(pool.map(job, [2, 3]), pool.map(square, [4]))
        rondo.graph().__enter__()
        square(5)
    """
    done = run_script(script)
    assert (done.returncode, done.stdout, done.stderr) == (0, "[4, 9] [16]\n", "")


@rondo.kernel(In, Out)
def copy(source, target):
    target[...] = source


def test_tasks_and_kernels_pickle():
    assert pickle.loads(pickle.dumps((mix, copy))) == (mix, copy)
    again = pickle.loads(pickle.dumps(rondo.task(abs, priority=2)))
    assert (again(-1), again._priority) == (1, 2)
    kernel = pickle.loads(pickle.dumps(rondo.Kernel(np.copyto, [Out, In], name="c")))
    assert [mark(()).access for mark in kernel.access] == [Out(()).access, In(()).access]


def test_the_progress_bar_counts_the_tasks(capsys):
    with rondo.graph(progress=True):
        for n in range(7):
            call(abs, n)
    assert "7/7" in capsys.readouterr().err


def test_a_notebook_gets_a_timeline():
    nap = rondo.task(time.sleep, name="<b>nap</b>")
    with rondo.graph(cores=1) as running:
        for _ in range(3):
            nap(0.002)
    page = ElementTree.fromstring(running._repr_html_())
    assert page.find(".//b") is None
    assert "3 tasks" in "".join(page.itertext()) and "<b>nap</b> (3)" in "".join(page.itertext())
    assert all(float(bar.get("width")) > 0 for bar in page.iter("rect"))
    assert 1 <= len(page.findall(".//rect")) <= 3


def test_diagnostics_name_the_tasks(tmp_path):
    config = rondo.CallConfig(diagnostics="deps,args", output_prefix=tmp_path)
    with rondo.graph(config=config):
        mix(np.ones(1 << 20), np.ones(1))
    assert "mix" in next(tmp_path.glob("*/deps.dot")).read_text()


@pytest.mark.parametrize(
    ("misuse", "text"),
    [
        (lambda: rondo.task(3), "expected a function"),
        (lambda: rondo.task(lambda: (yield)), "would not run its body"),
        (lambda: rondo.graph(4), "takes a Worker"),
        (lambda: rondo.graph(rondo.Worker(1), cores=2), "its own cores"),
        (lambda: rondo.tiles((4, 4), 0), "at least 1"),
        (lambda: rondo.tiles((4, 4), (2, 2, 2)), "3 entries"),
        (lambda: rondo.tiles((4, 4), 2, halo=(1,)), "takes 2"),
    ],
)
def test_misuse_names_its_cause(misuse, text):
    with pytest.raises((TypeError, ValueError), match=text):
        misuse()


def test_tiles_cover_an_array_once_and_their_halos_stay_inside():
    counts = np.zeros((5, 7, 3), int)
    for inner, halo in rondo.tiles(counts.shape, (2, 4), halo=(1, 2)):
        counts[halo][inner.within(halo)] += 1
        assert counts[inner].all()
        for own, wide, margin, n in zip(inner, halo, (1, 2), counts.shape, strict=False):
            assert (wide.start, wide.stop) == (
                max(own.start - margin, 0),
                min(own.stop + margin, n),
            )
    assert (counts == 1).all()
    assert list(rondo.tiles(3, 2)) == [(slice(0, 2),), (slice(2, 3),)]
    assert list(rondo.tiles((0, 3), 2)) == []


@pytest.mark.skipif("free-threading" not in sys.version, reason="this Python has a GIL")
def test_the_gil_stays_off():
    assert not sys._is_gil_enabled()

"""Tasks that make tasks, in graphs and in kernels."""

import contextlib
import contextvars
import gc
import time
import weakref

import numpy as np
import pytest
from support import merge_reference_counts, one_task

import rondo
from rondo import In, InOut, Out


@rondo.task
def sort(values: InOut):
    if len(values) > 1:
        middle = len(values) // 2
        values.partition(middle)
        with rondo.graph():
            sort(values[:middle])
            sort(values[middle:])


@rondo.task
def fibonacci(n):
    if n < 2:
        return n
    with rondo.graph():
        total = rondo.task(sum)([fibonacci(n - 1), fibonacci(n - 2)])
        return total.result()


@rondo.task
def assign(target: Out, value):
    target[...] = value


def test_a_graph_inside_a_task_recurses(worker):
    values = np.random.default_rng(1).permutation(100)
    with rondo.graph(worker):
        sort(values)
        number = fibonacci(8)
    assert (values.tolist(), number.result()) == (list(range(100)), 21)


def test_nested_calls_are_tasks_and_their_own_calls_are_ordinary(worker):
    @rondo.task
    def parent(x: InOut):
        order = []

        @rondo.task(priority=1)
        def child(log: InOut, name):
            log.append((name, type(fibonacci(1))))

        for name in "ab":
            with rondo.graph() as block:
                assert isinstance(child(order, name), rondo.Future)
                assign(x, ord(name))
                block.wait(In(x))
                assert x[0] == ord(name)
        return order

    with rondo.graph(worker):
        order = parent(np.zeros(1))
    assert order.result() == [("a", int), ("b", int)]


def test_a_child_cannot_write_what_its_parent_only_reads(worker):
    @rondo.task
    def parent(arrays: In):
        with rondo.graph():
            assign(arrays[0], 1)

    x = np.zeros(1)
    with pytest.raises(rondo.InvalidArgumentError, match="RONDO_IN"), rondo.graph(worker):
        parent([x])
    assert x[0] == 0


def test_a_childs_exception_is_raised_from_the_outermost_block(worker):
    @rondo.task
    def descend(depth):
        with rondo.graph():
            descend(depth - 1) if depth else rondo.task(int)("no number")

    with pytest.raises(ValueError, match="no number"), rondo.graph(worker):
        descend(3)


def test_a_task_outlasts_a_block_that_it_left_open(worker):
    def block(x):
        with rondo.graph():
            yield assign(x, 4)

    x, left = np.zeros(1), []

    @rondo.task
    def parent(x: InOut):
        left.append(contextvars.copy_context())
        left.append(block(x))
        left[0].run(next, left[1])

    with rondo.graph(worker):
        parent(x)
    assert x[0] == 4
    left[0].run(left[1].close)


@rondo.kernel(Out, takes_call=True)
def add_up(call, result, n):
    if n < 2:
        result[0] = n
        return
    orch = call.orch()
    parts = orch.alloc(2, np.int64) if n % 2 else np.zeros(2, np.int64)
    orch.submit(add_up, parts[:1], n - 1)
    orch.submit(add_up, parts[1:], n - 2)
    if n % 3:
        orch.submit(total, parts, result)
    else:
        call.wait()
        result[0] = np.sum(parts)


@rondo.kernel(In, Out)
def total(parts, result):
    result[0] = parts.sum()


def test_a_kernel_submits_on_its_arguments_its_blocks_and_its_own_arrays(worker):
    bound = worker.bind(
        lambda orch, x: orch.submit(add_up, x, 9), [add_up, total], static_graph=True
    )
    for replayed in False, True:
        result = np.zeros(1, np.int64)
        assert (bound.run(result).replayed, result[0]) == (replayed, 34)


def test_a_kernels_own_array_goes_with_it_unless_a_child_has_kept_it(worker):
    arrays, kept = [], []

    @rondo.kernel(takes_call=True)
    def parent(call):
        for keeps in 0, 1:
            own = np.full(1 << 16, 7.0)
            arrays.append(weakref.ref(own))
            call.orch().submit(child, own, keeps)

    def child(x, keeps):
        kept.extend([x] * keeps)

    worker.bind(lambda orch: orch.submit(parent), [parent, child]).run()
    gc.collect()
    merge_reference_counts()
    assert [array() is None for array in arrays] == [True, False]
    assert kept[0][-1] == 7


def test_a_child_has_the_context_of_its_submit(worker):
    variable, seen = contextvars.ContextVar("variable"), []

    @rondo.kernel(takes_call=True)
    def parent(call):
        call.orch().submit(child)
        call.wait()
        variable.set("kernel")
        call.orch().submit(child)

    def child():
        seen.append(variable.get())

    def orchestrate(orch):
        variable.set("orchestration")
        orch.submit(parent)

    worker.bind(orchestrate, [parent, child]).run()
    assert seen == ["orchestration", "kernel"]


def test_a_kernels_handle_is_its_own(worker):
    handles = []

    @rondo.kernel(takes_call=True)
    def parent(call):
        handles.append(call.orch())
        handles[0].submit(child)
        call.wait()

    def child():
        handles[0].submit(child)

    with pytest.raises(rondo.InvalidStateError, match="gets its own"):
        worker.bind(lambda orch: orch.submit(parent), [parent, child]).run()
    with pytest.raises(rondo.InvalidStateError):
        handles[0].submit(child)


def test_a_refused_child_is_reported_with_its_cause(worker):
    @rondo.kernel(In, takes_call=True)
    def parent(call, x):
        call.orch().submit(parent, Out(x))

    with pytest.raises(rondo.InvalidArgumentError, match="read-only"):
        one_task(worker, parent).run(np.zeros(1))


def test_a_graph_on_a_kernels_own_worker_is_refused(worker: rondo.Worker) -> None:
    def kernel(x: np.ndarray) -> None:
        with rondo.graph(worker):
            assign(x, 1)

    with pytest.raises(rondo.InvalidStateError, match="inside a kernel"):
        one_task(worker, kernel).run(np.zeros(1))


def test_a_graph_in_a_task_honours_its_config(worker: rondo.Worker) -> None:
    token = rondo.CancelToken()
    token.trigger()

    @rondo.task
    def library() -> int:
        config = rondo.CallConfig(cancel=token)
        with pytest.raises(rondo.CancelledError), rondo.graph(config=config):
            fibonacci(1)
        with rondo.graph(config=rondo.CallConfig(timeout_ms=60_000)), rondo.graph():
            return fibonacci(5).result()

    with rondo.graph(worker):
        number = library()
    assert number.result() == 5


@pytest.mark.parametrize("is_joined", [False, True])
def test_a_graph_in_a_task_honours_its_cores(onboard: rondo.Worker, is_joined: bool) -> None:
    log = []

    @rondo.task
    def step(number: int) -> None:
        log.append(number)
        time.sleep(0.002)  # Another core would start the next meanwhile.
        log.append(number)

    @rondo.task
    def library() -> None:
        with rondo.graph() if is_joined else contextlib.nullcontext(), rondo.graph(cores=1):
            for number in range(4):
                step(number)

    with rondo.graph(onboard):
        library()
    assert log == [0, 0, 1, 1, 2, 2, 3, 3]


def test_a_graph_in_a_task_runs_on_the_worker_that_it_names(onboard: rondo.Worker) -> None:
    @rondo.task
    def descend(*workers: rondo.Worker) -> bool:
        """Whether the next graph was a run of its own."""
        with rondo.graph(workers[0]) as block:
            descend(*workers[1:]) if workers[1:] else fibonacci(2)
        return block.stats is not None

    with rondo.Worker(2) as other:
        with rondo.graph(onboard):
            own_runs = descend(onboard), descend(other, other)
        assert [future.result() for future in own_runs] == [False, True]
        with pytest.raises(rondo.InvalidStateError, match="around this task"), rondo.graph(onboard):
            descend(other, onboard)

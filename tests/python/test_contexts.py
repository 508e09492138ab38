"""A kernel sees the context variables of its submit, on whichever core it runs."""

import contextvars
import decimal

import numpy as np
import pytest
from support import one_task

import rondo

colour = contextvars.ContextVar("colour", default="none")


def on_every_core(worker, look, **settings):
    seen = []

    @rondo.kernel(takes_call=True)
    def note(call):
        call.barrier()
        seen.append(look())
        colour.set("leaked")

    def orchestrate(orch):
        with rondo.span("test", "submit"):
            orch.submit(note, blocks=3, sync_start=True)

    return worker.bind(orchestrate, [note], **settings), seen


@pytest.mark.parametrize("launch", [rondo.Callable.run, lambda bound: bound.start().wait()])
def test_the_callers_context_reaches_every_core_in_each_run(worker, launch):
    def look():
        return colour.get(), np.geterr()["divide"], decimal.getcontext().prec

    def run_with(name, mode, digits):
        colour.set(name)
        decimal.setcontext(decimal.Context(prec=digits))
        with np.errstate(divide=mode):
            stats = launch(bound)
        assert colour.get() == name
        return stats

    bound, seen = on_every_core(worker, look, static_graph=True)
    contextvars.copy_context().run(run_with, "red", "raise", 5)
    assert contextvars.copy_context().run(run_with, "blue", "ignore", 7).replayed
    assert seen == [("red", "raise", 5)] * 3 + [("blue", "ignore", 7)] * 3


@pytest.mark.parametrize("static", [False, True])
@pytest.mark.parametrize("argument_count", [0, 30, 31, 70])
def test_what_the_orchestration_sets_reaches_the_tasks_after_it(worker, static, argument_count):
    def note(index, *rest):
        assert rest == tuple(range(argument_count))
        colour.get().append((index, np.geterr()["over"]))

    def orchestrate(orch):
        for index, mode in enumerate(["raise", "ignore", "raise"]):
            token = colour.set(lists[index])  # They are equal, and not the same.
            with np.errstate(over=mode):
                orch.submit(note, index, *range(argument_count))
            colour.reset(token)

    bound = worker.bind(orchestrate, [note], static_graph=static)
    for _ in range(2):
        lists = [[], [], []]
        bound.run()
        assert lists == [[(0, "raise")], [(1, "ignore")], [(2, "raise")]]


def test_a_started_orchestration_has_the_context_of_its_start(worker):
    seen = []
    token = colour.set("green")
    run = worker.bind(lambda orch: seen.append(colour.get())).start()
    colour.reset(token)
    run.wait()
    assert seen == ["green"]


def test_an_error_that_numpy_is_to_raise_fails_the_run(worker):
    with np.errstate(divide="raise"), pytest.raises(FloatingPointError):
        one_task(worker, lambda x: np.reciprocal(x, out=x)).start(np.zeros(1)).wait()

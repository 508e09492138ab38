"""Hosts whose children are forked, and run Python."""

import os
import random

import numpy as np
import pytest
from support import one_task, run_script

import rondo
from rondo import CallConfig, In, Kernel, Out, Program


@pytest.fixture(params=["onboard", "sim"])
def host(request):
    with rondo.Worker(2, platform=request.param, level="host", child_count=2, fork=True) as made:
        yield made


def in_child(kernel, **settings):
    return Program(lambda orch, *args: orch.submit(kernel, *args), [kernel], **settings)


@pytest.mark.parametrize("launch", ["run", "start"])
def test_children_run_python_orchestrations_and_kernels(host, launch):
    def scale(source, target, factor):
        target[...] = source * factor

    def on_chip(orch, x, y, factor):
        between = orch.alloc(x.shape, x.dtype)
        orch.submit(scale, In(x), Out(between), factor)
        orch.submit(scale, In(between), Out(y), 10 * orch.member_count + orch.rank)

    def on_host(orch, x, y):
        orch.submit_group(orch.task(chip, In(x), Out(y[rank]), 0.5) for rank in range(2))

    chip = Program(on_chip, [scale], static_graph=True)
    bound, y = host.bind(on_host, [chip]), np.zeros((2, 2))
    for x in np.array([2.0, 4.0]), np.array([6.0, 8.0]):
        bound.run(x, y) if launch == "run" else bound.start(x, y).wait()
        assert y.tolist() == [list(x * 10), list(x * 10.5)]


def test_a_child_reads_its_resident_tensor_as_an_array(host):
    resident, fetched = host.malloc(3, np.int64, space=2), np.zeros(3, np.int64)
    one_task(host, in_child(lambda x: x.fill(os.getppid()))).run(resident)
    host.copy(fetched, resident)
    assert fetched.tolist() == [os.getpid()] * 3


def test_a_kernels_exception_arrives_as_text(host):
    def refuse(number):
        raise ValueError(f"no {number}")

    bound = one_task(host, in_child(refuse))
    for number in range(2):
        with pytest.raises(rondo.KernelFailedError, match=rf"ValueError: no {number} \(test_forks"):
            bound.run(number)


def test_an_orchestrations_exception_reaches_a_parent_that_waits(host):
    def on_host(orch, x):
        orch.submit(chip, x)
        orch.wait(x)

    chip = Program(lambda orch, x: 1 / 0)
    with pytest.raises(rondo.OrchestrationFailedError) as raised:
        host.bind(on_host, [chip]).run(np.zeros(1))
    assert "ZeroDivisionError" in str(raised.value)


def test_a_child_gets_run_scalars_and_no_run_data(host):
    def note(call, seen):
        seen[:] = call.run_data is None, *call.run_scalars

    def on_chip(orch, seen):
        assert orch.run_data is None and orch.child_count == 0
        orch.submit(note, seen)

    chip, seen = Program(on_chip, [Kernel(note, takes_call=True)]), np.zeros(2, np.int64)
    config = CallConfig(run_data="the parent's", run_scalars=[9])
    plain, configured = one_task(host, chip), one_task(host, chip, config=config)
    plain.run(seen, config=config)
    assert seen.tolist() == [1, 9]
    with pytest.raises(rondo.InvalidArgumentError, match="run_data"):
        configured.run(seen)


def test_a_child_runs_a_plugins_kernel(host, plugin):
    a, c = np.array([1.5]), np.zeros(1)
    one_task(host, in_child(plugin.kernel("add", In, In, Out))).run(a, a, c)
    assert c[0] == 3


def test_a_child_that_exits_is_forked_again(host):
    def leave_or_mark(x, status):
        if status:
            os._exit(status)
        x[0] = 1

    bound, x = one_task(host, in_child(leave_or_mark), targets=1), np.zeros(1)
    with pytest.raises(rondo.ChildLostError, match="exited with status 3"):
        bound.run(x, 3)
    bound.run(x, 0)
    assert x[0] == 1


def test_a_program_bound_after_the_fork_is_refused(host):
    one_task(host, in_child(lambda: None)).run()
    with pytest.raises(rondo.Error, match="fork"):
        one_task(host, in_child(lambda: None))


def test_output_is_neither_lost_nor_repeated():
    script = """
        import rondo

        chip = rondo.Program(lambda orch: print("child"))
        print("before")
        with rondo.Worker(1, level="host", child_count=2, fork=True) as host:
            host.bind(lambda orch: orch.submit(chip), [chip]).run()
        print("after")
    """
    done = run_script(script, env={**os.environ, "PYTHONUNBUFFERED": ""})
    assert (done.stdout, done.stderr) == ("before\nchild\nafter\n", "")


def test_each_child_draws_its_own_random_numbers(host):
    np.random.seed(1)
    np.random.normal()
    generator, own = np.random.default_rng(1), random.Random(1)

    def draw(row):
        row[:] = (
            np.random.normal(),
            np.random.rand(),
            generator.random(),
            random.random(),
            own.random(),
        )

    def on_host(orch, drawn):
        orch.submit_group(orch.task(chip, drawn[rank]) for rank in range(2))

    chip, drawn = in_child(draw), np.zeros((3, 5))
    host.bind(on_host, [chip]).run(drawn)
    draw(drawn[2])
    assert len(np.unique(drawn)) == drawn.size
    assert drawn[2, 2] == np.random.default_rng(1).random()


def test_numpys_error_settings_reach_a_child(host):
    def note(x):
        x[0] = ["ignore", "warn", "raise"].index(np.geterr()["divide"])

    chip, x = in_child(note, static_graph=True), np.zeros(1)
    bound = host.bind(lambda orch, x: orch.submit(chip, x, targets=0), [chip], static_graph=True)
    for index, mode in [*enumerate(["ignore", "warn", "raise"])] * 2:
        with np.errstate(divide=mode):
            bound.run(x)
        assert x[0] == index


@pytest.mark.parametrize("own_config", [False, True])
def test_run_scalars_keep_their_types_in_a_child(host, own_config):
    @rondo.kernel(takes_call=True)
    def note(call, text):
        text[:] = list(repr(call.run_scalars).encode().ljust(len(text)))

    chip, text = in_child(note, static_graph=True), np.zeros(200, np.uint8)

    def on_host(orch, text):
        orch.submit(chip, text, targets=0, config=config if own_config else None)

    bound = host.bind(on_host, [chip], static_graph=not own_config)
    for scalars in [(0.5, -2, 1 << 63), (-1, 2.0, *[1] * 29, 0.25, 7)] * 2:
        config = CallConfig(run_scalars=scalars)
        bound.run(text, config=CallConfig(run_scalars=[9.0]) if own_config else config)
        assert text.tobytes().decode().strip() == repr(scalars)
    config = CallConfig(run_scalars=[0] * 32 + [0.5])
    with pytest.raises(rondo.InvalidArgumentError, match="first 32"):
        bound.run(text, config=config)

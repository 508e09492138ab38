import json

import numpy as np
import pytest
from support import one_task

import rondo


def increment(x):
    x += 1


@pytest.fixture
def spans():
    lines = []

    def log(line):
        lines.append(dict(word.split("=") for word in line.split(" ")[1:]))

    rondo.set_log_callback(log)
    yield lines
    rondo.set_log_callback(None)


def test_a_runs_spans_reach_the_callback_inside_the_programs_own(onboard, spans):
    bound = one_task(onboard, increment)
    with rondo.span("app", "step", note="a b"), rondo.span("app", "inner"):
        bound.run(np.zeros(1), config=rondo.CallConfig(diagnostics="spans"))
    run, inner, step = spans[-3:]
    assert (run["name"], int(run["hid"], 16)) == (rondo.span_name("host"), bound.identity)
    assert (inner["name"], inner["depth"]) == ("ext.app.inner", "1")
    assert (step["name"], step["depth"], step["note"]) == ("ext.app.step", "0", "a%20b")
    assert 0 <= int(run["ts"]) - int(step["ts"]) <= int(step["dur"]) - int(run["dur"])


def test_both_platforms_use_the_callback_until_it_is_unset(worker, spans, capfd):
    bound, config = worker.bind(lambda orch: None), rondo.CallConfig(diagnostics="spans")
    bound.start(config=config).wait()
    assert spans[-1]["name"] == "chip.run"
    assert capfd.readouterr().err == ""
    rondo.set_log_callback(None)
    bound.run(config=config)
    assert "name=chip.run " in capfd.readouterr().err


def test_files_go_under_the_prefix(worker, tmp_path):
    config = rondo.CallConfig(
        diagnostics=rondo.Diagnostics.DEPS | rondo.Diagnostics.ARGS,
        output_prefix=tmp_path,
        dump_tasks="2",
    )
    bound = worker.bind(lambda orch, x: [orch.submit(increment, x) for _ in "abc"], [increment])
    run = bound.start(np.zeros(1), config=config)
    config.output_prefix = config.dump_tasks = None
    run.wait()
    (folder,) = tmp_path.iterdir()
    assert json.loads((folder / "run.json").read_text())["task_count"] == 3
    assert "increment" in (folder / "deps.dot").read_text()
    assert sorted(np.load(file)[0] for file in folder.glob("args/*.npy")) == [1, 2]


def test_bad_input_is_refused(worker, tmp_path):
    (tmp_path / "file").touch()
    config = rondo.CallConfig(diagnostics="deps", output_prefix=tmp_path / "file")
    with pytest.raises(rondo.InputOutputError, match="file"):
        worker.bind(lambda orch: None).run(config=config)
    with pytest.raises(rondo.InvalidArgumentError, match="ts"):
        rondo.emit_span("app", "step", 0, 1, ts=3)
    with pytest.raises(rondo.NotFoundError):
        rondo.span_name("other")

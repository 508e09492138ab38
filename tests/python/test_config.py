import copy
import pickle

import numpy as np
import pytest

import rondo


def test_one_size_broadcasts_and_four_are_per_ring():
    cfg = rondo.CallConfig()
    assert cfg.runtime_env.ring_heap == [0] * 4
    cfg.runtime_env.ring_heap = 1 << 20
    cfg.runtime_env.ring_task_window = [4, 8, 16, 32]
    cfg.runtime_env.ring_dep_pool = np.int64(64)
    cfg.runtime_env.ring_dep_pool[2] = 128
    assert isinstance(cfg.runtime_env.ring_heap, list)
    assert repr(cfg) == (
        "CallConfig(runtime_env=RuntimeEnv(ring_task_window=[4, 8, 16, 32], "
        "ring_heap=[1048576, 1048576, 1048576, 1048576], ring_dep_pool=[64, 64, 128, 64]))"
    )
    with rondo.Worker(1) as worker:
        assert worker.resolve_rings(cfg) == cfg.runtime_env
        bound = worker.bind(lambda orch: None)
        bound.prewarm(cfg)
        assert bound.run(config=cfg).resolved == cfg.runtime_env


def test_a_misspelt_attribute_raises():
    cfg = rondo.CallConfig()
    with pytest.raises(AttributeError):
        cfg.runtime_env.ring_heep = 1
    with pytest.raises(AttributeError):
        cfg.timeout = 1


@pytest.mark.parametrize("bad", [[1, 2], [], [1] * 5, -1, 1 << 64, 1e6, "1024", None])
def test_a_bad_size_is_refused_and_changes_nothing(bad):
    env = rondo.RuntimeEnv(ring_heap=2048)
    with pytest.raises((TypeError, rondo.InvalidArgumentError), match="ring_heap"):
        env.ring_heap = bad
    assert env.ring_heap == [2048] * 4


def test_the_runtime_judges_the_range(worker):
    config = rondo.CallConfig(runtime_env=rondo.RuntimeEnv(ring_task_window=[4, 4, 5, 4]))
    with pytest.raises(rondo.InvalidArgumentError, match=r"ring_task_window\[2\]"):
        worker.bind(lambda orch: None).run(config=config)


@pytest.mark.parametrize(
    "clone",
    [
        copy.copy,
        copy.deepcopy,
        lambda config: pickle.loads(pickle.dumps(config)),
        lambda config: rondo.CallConfig.from_json(config.to_json()),
    ],
)
def test_a_clone_is_equal_and_separate(clone):
    config = rondo.CallConfig(
        runtime_env=rondo.RuntimeEnv(ring_heap=[1024, 0, 0, (1 << 60) + 1]),
        timeout_ms=5,
        diagnostics="spans, deps",
        output_prefix="söme/where",
        dump_tasks="1-3,gemm",
        run_scalars=[3, (1 << 64) - 1],
    )
    twin = clone(config)
    assert twin == config
    assert twin.diagnostics == rondo.Diagnostics.SPANS | rondo.Diagnostics.DEPS
    twin.runtime_env.ring_heap = 0
    assert twin != config


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_reads_however_it_was_saved(tmp_path, encoding):
    path = tmp_path / "config.json"
    path.write_text('{\r\n"timeout_ms": 9\r\n}\r\n', encoding=encoding)
    assert rondo.CallConfig.load(path).timeout_ms == 9
    path.write_text('{\n"timeout": 9}', encoding=encoding)
    with pytest.raises(rondo.InvalidArgumentError, match=r"config.json:2.*timeout"):
        rondo.CallConfig.load(path)


def test_an_unknown_diagnostic_lists_the_known():
    with pytest.raises(rondo.InvalidArgumentError, match="spans, swimlane, deps, scopes, args"):
        rondo.CallConfig(diagnostics="span")

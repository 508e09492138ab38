"""The plugin against the NumPy reference."""

import itertools

import numpy as np
import pytest
from rondo_decode.checkpoint import Checkpoint, read_config
from rondo_decode.decoder import Decoder
from rondo_decode.weights import lay_out
from tiny_model import TinyModel

import rondo

# Two chunks, the second not a whole number of tiles. The steps then cross into a third page.
PROMPT = np.random.default_rng(1).integers(101, size=59).tolist()
COUNT = 9


def decoder_of(worker, plugin, folder, **settings):
    config = read_config(folder)
    return Decoder(worker, plugin, config, lay_out(config, Checkpoint(folder)), 96, **settings)


def generate(decoder, prompt=PROMPT):
    steps = itertools.islice(decoder.generate(prompt), COUNT)
    tokens, logits, stats = zip(
        *((token, decoder.logits.copy(), decoder.stats) for token in steps), strict=True
    )
    return list(tokens), np.array(logits), stats


def assert_agrees(model, decoder, prompt=PROMPT):
    tokens, logits, _ = generate(decoder, prompt)
    expected = model.logits(prompt + tokens[:-1])[-COUNT:]
    np.testing.assert_allclose(logits, expected, rtol=0, atol=1e-4)
    assert tokens == expected.argmax(axis=1).tolist()
    assert len(set(tokens)) > 3


@pytest.mark.parametrize("baseline", [False, True])
@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"dtype": np.float32, "tie_word_embeddings": False},
        {"dtype": np.float16, "num_key_value_heads": 6, "head_dim": 32},
    ],
)
def test_logits_are_those_of_the_reference(plugin, tmp_path, monkeypatch, changes, baseline):
    if baseline:
        monkeypatch.setenv("DECODE_BASELINE", "1")
    copy = tmp_path / plugin.name  # The instruction set is chosen when a file is loaded.
    copy.write_bytes(plugin.read_bytes())
    model = TinyModel(**changes)
    with rondo.Worker(3, inline=False) as worker:
        decoder = decoder_of(worker, copy, model.save(tmp_path))
        assert_agrees(model, decoder)
        assert_agrees(model, decoder, [5])


def test_prefill_streams_and_every_step_after_the_first_replays(plugin, folder):
    with rondo.Worker(2) as worker:
        _, _, (prefill, first, *later) = generate(decoder_of(worker, plugin, folder))
    assert prefill.replay_miss == rondo.ReplayMiss.NOT_STATIC
    assert first.recorded
    assert [step.replayed for step in later] == [True] * (COUNT - 2)


@pytest.mark.parametrize("blocks", [1, 5, 100])
def test_any_number_of_blocks_gives_the_same_logits(plugin, model, folder, blocks):
    with rondo.Worker(2) as worker:
        assert_agrees(model, decoder_of(worker, plugin, folder, blocks=blocks))


def test_the_smallest_rings_suffice(plugin, model, folder, monkeypatch):
    monkeypatch.setenv("PTO2_RING_TASK_WINDOW", "4")
    monkeypatch.setenv("PTO2_RING_HEAP", "80K")
    with rondo.Worker(3, inline=False) as worker:
        assert_agrees(model, decoder_of(worker, plugin, folder))


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_sim_finds_no_undeclared_access(plugin, model, folder, seed):
    with rondo.Worker(platform="sim", platform_options={"check": True, "seed": seed}) as worker:
        assert_agrees(model, decoder_of(worker, plugin, folder, blocks=6))


def test_blocks_and_heads_run_side_by_side(plugin, folder):
    options = {"default_cost_ns": 1000, "dispatch_ns": 0}
    with rondo.Worker(platform="sim", platform_options=options) as worker:
        step = generate(decoder_of(worker, plugin, folder))[2][-1]
    assert step.task_count > 140
    stages = 1 + 2 * 7 + 2
    assert step.device_wall_ns == 1000 * stages


def test_repeating_a_step_changes_nothing(plugin, folder):
    with rondo.Worker(2) as worker:
        decoder = decoder_of(worker, plugin, folder)
        logits = generate(decoder)[1][-1]
        decoder.repeat_step()
    np.testing.assert_array_equal(decoder.logits, logits)


@pytest.mark.parametrize(
    ("index", "value", "position", "message"),
    [
        (0, np.array([101], np.int32), 0, "outside the vocabulary"),
        (0, np.array([1], np.int64), 0, "TOKENS has the wrong type"),
        (0, np.array([1], np.int32), 96, "past the page table"),
        (0, np.array([1], np.int32), -1, "past the page table"),
        (0, np.array([1], np.int32), 32, "page outside the cache"),
        (2, np.ones((48, 5), np.float32).T, 0, "GAINS has the wrong"),
        (11, np.ones((1, 100), np.float32), 0, "LOGITS has the wrong"),
        (13, 0, 0, "BLOCKS must be"),
    ],
)
def test_bad_arguments_are_refused(plugin, folder, index, value, position, message):
    with rondo.Worker(2) as worker:
        decoder = decoder_of(worker, plugin, folder)
        decoder.prefill([1])
        arguments = [np.array([1], np.int32), *decoder.arguments]
        arguments[index] = value
        step = worker.bind_plugin(plugin, "decode_step")
        with pytest.raises(rondo.Error, match=message):
            step.run(*arguments, config=rondo.CallConfig(run_scalars=[position]))

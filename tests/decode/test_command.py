"""`examples/run decode`, on a folder that holds the tiny model."""

import json
import re

import pytest
from rondo_decode import check
from rondo_decode.overhead import shares_of
from safetensors.numpy import save_file

SHORT = ("--prompt", "w3 w14 w15", "--tokens", "6", "--cores", "2")


def words(tokens):
    return " ".join(f"w{token}" for token in tokens)


def edit_config(folder, **changes):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_prints_the_text_and_the_figures(command, model, tmp_path):
    status, text, figures = command(*SHORT, "--trace", str(tmp_path / "trace"))
    assert (status, text) == (0, words(model.generate([3, 14, 15], 6)) + "\n")
    assert re.search(r"5 steps, [\d.]+ tokens a second on 2 cores", figures)
    assert re.search(r"runtime overhead [\d.]+%", figures)
    (run,) = (tmp_path / "trace").glob("*/run.json")
    assert json.loads(run.read_text())["replayed"]


def test_sim_predicts_a_step_on_72_cores(command, model):
    status, text, figures = command(*SHORT[:4], "--sim")
    assert (status, text) == (0, words(model.generate([3, 14, 15], 6)) + "\n")
    assert re.search(r"predicted step on 72 cores: [\d.]+ ms", figures)


def test_stops_at_an_end_token(command, model, folder):
    tokens = model.generate([3, 14, 15], 6)
    (folder / "generation_config.json").write_text(json.dumps({"eos_token_id": [tokens[3]]}))
    assert command(*SHORT)[1] == words(tokens[: tokens.index(tokens[3])]) + "\n"


def test_stops_at_the_end_of_the_context(command, model):
    status, text, figures = command("--prompt", words(range(100)))
    assert (status, text) == (0, words(model.generate(range(100), 1)) + "\n")
    assert "end of the model's context" in figures


def test_the_chat_template_wraps_the_prompt_and_not_the_reverse(command, model, folder):
    template = (
        "{{ bos_token }} {{ messages[0].content }}{% if add_generation_prompt %} w2{% endif %}"
    )
    settings = {"chat_template": template, "bos_token": {"content": "w1"}}
    (folder / "tokenizer_config.json").write_text(json.dumps(settings))
    assert command(*SHORT)[1] == words(model.generate([1, 3, 14, 15, 2], 6)) + "\n"
    assert command(*SHORT, "--raw")[1] == words(model.generate([3, 14, 15], 6)) + "\n"
    assert command(*SHORT, "--prompt", "{{w3}}")[1] == words(model.generate([1, 0, 2], 6)) + "\n"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_reads_shards_and_json_as_editors_save_it(command, model, folder, encoding):
    (folder / "model.safetensors").unlink()
    for shard in (0, 1):
        tensors = dict(list(model.tensors.items())[shard::2])
        save_file(tensors, folder / f"model-0000{shard + 1}-of-00002.safetensors")
    for path in folder.glob("*.json"):
        path.write_text(path.read_text(), encoding, newline="\r\n")
    assert command(*SHORT)[1] == words(model.generate([3, 14, 15], 6)) + "\n"


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({"model_type": "gpt2"}, [], "unsupported architecture 'gpt2'"),
        ({"rope_scaling": {"rope_type": "llama3"}}, [], "rope_type is 'llama3'"),
        ({"attention_bias": True}, [], "attention_bias is True"),
        ({"hidden_size": 40}, [], "hidden_size must be a multiple of 16"),
        ({"num_key_value_heads": 4}, [], "num_attention_heads must be a multiple of 4"),
        ({"vocab_size": "101"}, [], "vocab_size must be a positive number"),
        ({"vocab_size": 15}, [], "token 15, which the model lacks"),
        ({"intermediate_size": 64}, [], r"gate_proj.weight has shape \[272, 48\]"),
        ({"tie_word_embeddings": False}, [], "lack lm_head.weight"),
        ({}, ["--prompt", "w1 " * 101], "101 tokens, but the model's context is 100"),
        ({}, ["--prompt", ""], "the prompt is empty"),
        ({}, ["--prompt", "\udcff"], "not valid UTF-8"),
        ({}, ["--model", "./absent"], "./absent is not a folder"),
    ],
)
def test_refusals_name_their_cause(command, folder, changes, options, message):
    edit_config(folder, **changes)
    status, text, said = command(*SHORT, *options)
    assert (status, text) == (2, "")
    assert re.search(message, said)


@pytest.mark.parametrize("name", ["config.json", "tokenizer.json", "model.safetensors"])
def test_a_cut_file_is_refused_by_name(command, folder, name):
    (folder / name).write_bytes((folder / name).read_bytes()[:-9])
    status, _, said = command(*SHORT)
    assert status == 2
    assert f"cannot read {folder / name}" in said


@pytest.mark.parametrize(
    ("error", "status", "verdict"),
    [
        (0, 0, "passed: the same 6 tokens"),
        (2e-3, 1, "FAILED: the same 6 tokens as transformers; logits differ by at most 2.0e-03"),
        (99, 1, "FAILED: token 3 is"),
        (float("nan"), 1, "FAILED"),
    ],
)
def test_check_fails_on_a_difference(command, model, monkeypatch, error, status, verdict):
    def reference(folder, prompt, tokens):
        logits = model.logits(prompt + tokens[:-1])[-len(tokens) :]
        logits[2, logits[2].argmin()] += error
        return logits

    monkeypatch.setattr(check, "reference_logits", reference)
    result = command(*SHORT, "--check")
    assert result[0] == status
    assert verdict in result[2]


def test_overhead_is_the_time_that_a_ready_task_and_a_free_core_wait(tmp_path):
    slices = [(1, 1, 1, 39), (2, 2, 3, 47), (3, 1, 52, 46)]  # Task, thread, start and length.
    events = [
        {"cat": "task", "tid": thread, "ts": start, "dur": length, "args": {"task": task}}
        for task, thread, start, length in slices
    ]
    for name, content in {
        "run": {"device_wall_ns": 100_000, "cores": [{}, {}]},
        "swimlane": {"traceEvents": events},
        "deps": {"edges": [{"from": 1, "to": 3}, {"from": 2, "to": 3}]},
    }.items():
        (tmp_path / f"{name}.json").write_text(json.dumps(content))
    shares = shares_of(tmp_path)
    assert shares.overhead == pytest.approx((1 + 3 + 2 + 2 * 2) / 200)
    assert shares.waiting == pytest.approx((10 + 48) / 200)

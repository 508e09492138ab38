"""Folders that hold more than the simplest model. Each is read as transformers reads it."""

import json
from datetime import datetime

import ml_dtypes
import numpy as np
import pytest
from rondo_decode.checkpoint import Checkpoint, read_config
from rondo_decode.files import INDEX, WHOLE, RefusalError
from rondo_decode.text import Text
from rondo_decode.weights import lay_out
from safetensors.numpy import save_file
from tiny_model import TinyModel
from tokenizers import Tokenizer, models, normalizers

EMBEDDING, HEAD = "model.embed_tokens.weight", "lm_head.weight"


def write(folder, name, **settings):
    path = folder / name
    path.write_text(json.dumps((json.loads(path.read_text()) if path.exists() else {}) | settings))


def weights_of(folder):
    return lay_out(read_config(folder), Checkpoint(folder))


def assert_same(actual, expected):
    for ours, theirs in zip(actual, expected, strict=True):
        np.testing.assert_array_equal(ours, theirs)


def zeroed(model):
    return {name: np.zeros_like(tensor) for name, tensor in model.tensors.items()}


def save_shards(folder, tensors, names):
    """Returns the index's weight_map."""
    placed = {key: names[n % len(names)] for n, key in enumerate(tensors)}
    for name in names:
        save_file({key: tensors[key] for key in tensors if placed[key] == name}, folder / name)
    return placed


def numbered(count):
    return [f"model-{n + 1:05}-of-{count:05}.safetensors" for n in range(count)]


def test_the_whole_file_comes_before_variants_and_shards(model, folder):
    expected = weights_of(folder)
    for name in ("model.zeroed.safetensors", "model_old.safetensors"):
        save_file(zeroed(model), folder / name)
    write(folder, INDEX, weight_map=save_shards(folder, zeroed(model), numbered(2)))
    assert_same(weights_of(folder), expected)


@pytest.mark.parametrize("names", [numbered(2), ["first.safetensors", "second.safetensors"]])
def test_the_index_chooses_the_shards(model, folder, names):
    expected = weights_of(folder)
    (folder / WHOLE).unlink()
    save_shards(folder, zeroed(model), numbered(3))
    placed = save_shards(folder, model.tensors, names)
    if names == numbered(2):
        with pytest.raises(RefusalError, match="not one whole set"):
            weights_of(folder)
    write(folder, INDEX, weight_map=placed)
    assert_same(weights_of(folder), expected)
    (folder / names[1]).unlink()
    with pytest.raises(RefusalError, match=f"has no {names[1]}"):
        weights_of(folder)


def test_the_config_may_name_the_weights(model, folder):
    expected = weights_of(folder)
    (folder / WHOLE).rename(folder / "tuned.safetensors")
    save_file(zeroed(model), folder / WHOLE)
    write(folder, "config.json", transformers_weights="tuned.safetensors")
    assert_same(weights_of(folder), expected)
    write(folder, "config.json", transformers_weights="../model/tuned.safetensors")
    with pytest.raises(RefusalError, match="no file inside it"):
        weights_of(folder)


def test_tied_files_hold_either_table_or_have_no_prefix(model, folder):
    expected = weights_of(folder)
    for rename in (lambda key: key.replace(EMBEDDING, HEAD), lambda key: key[len("model.") :]):
        save_file({rename(key): tensor for key, tensor in model.tensors.items()}, folder / WHOLE)
        assert_same(weights_of(folder), expected)


def test_a_stored_head_is_used_though_the_config_ties_it(tmp_path):
    folder = TinyModel(tie_word_embeddings=False).save(tmp_path)
    expected = weights_of(folder)
    write(folder, "config.json", tie_word_embeddings=True)
    assert_same(weights_of(folder), expected)


def test_tensors_of_one_layer_may_differ_in_type(tmp_path):
    model = TinyModel(np.float16)
    key = "model.layers.0.self_attn.k_proj.weight"
    narrow = model.tensors[key].astype(ml_dtypes.bfloat16)
    model.tensors[key] = narrow.astype(np.float32)
    expected = weights_of(model.save(tmp_path))
    model.tensors[key] = narrow
    assert_same(weights_of(model.save(tmp_path)), expected)


@pytest.mark.parametrize(
    ("changes", "field", "value"),
    [
        ({"rope_parameters": {"rope_theta": 7}, "rope_scaling": None}, "rope_theta", 7),
        ({"rope_parameters": {"rope_type": "default"}}, "rope_theta", 500),
        (
            {"rope_parameters": {"rope_theta": 7}, "rope_scaling": {"rope_theta": 9}},
            "rope_theta",
            9,
        ),
        ({"sliding_window": 40}, "context", 40),
        ({"sliding_window": None, "hidden_act": "swish"}, "context", 100),
    ],
)
def test_settings_have_the_precedence_of_transformers(folder, changes, field, value):
    write(folder, "config.json", **changes)
    assert getattr(read_config(folder), field) == value


@pytest.mark.parametrize(
    ("name", "changes", "message"),
    [
        ("config.json", {"rope_scaling": {"rope_type": "linear"}}, "rope_type is 'linear'"),
        ("config.json", {"rope_scaling": {"type": "yarn"}}, "rope_type is 'yarn'"),
        ("config.json", {"rope_parameters": {"full_attention": {"rope_theta": 9}}}, "RoPE is"),
        ("config.json", {"is_causal": False}, "is_causal is False"),
        ("adapter_config.json", {}, "holds an adapter"),
    ],
)
def test_other_arithmetic_is_never_hidden(folder, name, changes, message):
    write(folder, "config.json", rope_parameters={"rope_type": "default", "rope_theta": 500})
    write(folder, name, **changes)
    with pytest.raises(RefusalError, match=message):
        read_config(folder)


@pytest.mark.parametrize(
    ("template", "tokens"),
    [
        ("{% generation %}{{ messages[0].content }}{% endgeneration %} w2", [3, 2]),
        (
            "{% for n in range(1, 9) %}w{{ n }} {% if n == 2 %}{% break %}{% endif %}{% endfor %}",
            [1, 2],
        ),
        ("{% if tools is none and documents is none %}w4{% endif %}", [4]),
        ("{% if {'b': 'é<', 'a': 1} | tojson == '{\"b\": \"é<\", \"a\": 1}' %}w5{% endif %}", [5]),
        ("{{ pad_token }} w6 {{ add_bos_token }}", [6]),
        ([{"name": "tool_use", "template": "w1"}, {"name": "default", "template": "w7"}], [7]),
        ("{# Nothing. #}", []),
    ],
)
def test_templates_have_what_transformers_gives_them(folder, template, tokens):
    settings = {"chat_template": template, "pad_token": None, "add_bos_token": True}
    write(folder, "tokenizer_config.json", **settings)
    assert Text(folder).encode("w3", raw=False) == tokens


def test_a_template_can_ask_for_the_date(folder):
    write(folder, "tokenizer_config.json", chat_template="w{{ strftime_now('%m') | int }}")
    before = datetime.now().month
    assert Text(folder).encode("w3", raw=False) in ([before], [datetime.now().month])


@pytest.mark.parametrize(
    ("template", "message"),
    [
        ("{{ raise_exception('needs a system turn') }}", "needs a system turn"),
        ([{"name": "rag", "template": "w1"}], "is named 'default'"),
        ("{{ 1 / 0 }}", "division by zero"),
    ],
)
def test_a_template_that_fails_says_why(folder, template, message):
    write(folder, "tokenizer_config.json", chat_template=template)
    with pytest.raises(RefusalError, match=message):
        Text(folder).encode("w3", raw=False)


def test_special_tokens_of_the_settings_are_whole_tokens(folder):
    write(folder, "special_tokens_map.json", bos_token={"content": "<go>"})
    write(folder, "tokenizer_config.json", chat_template="w9")
    (folder / "chat_template.jinja").write_text("{{ bos_token }}{{ messages[0].content }}<end>")
    write(folder, "added_tokens.json", **{"<end>": 101})
    assert Text(folder).encode("w3", raw=False) == [102, 3, 101]


@pytest.mark.parametrize(
    ("settings", "pieces"),
    [
        ({}, ["a", "▁a"]),
        ({"legacy": True}, ["▁a", "▁a"]),
        ({"add_prefix_space": False}, ["a", "▁a"]),
    ],
)
def test_the_settings_say_where_sentencepiece_adds_a_space(folder, settings, pieces):
    ids = {piece: n for n, piece in enumerate(["<unk>", "<s>", "</s>", "▁", "a", "▁a"])}
    tokenizer = Tokenizer(models.BPE(ids, [("▁", "a")], byte_fallback=True))
    spaces = [normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")]
    tokenizer.normalizer = normalizers.Sequence(spaces)
    tokenizer.save(str(folder / "tokenizer.json"))
    template = "{{ bos_token }}{{ messages[0].content }}{{ eos_token }} a"
    write(folder, "tokenizer_config.json", tokenizer_class="LlamaTokenizer", **settings)
    write(folder, "tokenizer_config.json", chat_template=template)
    assert Text(folder).encode("a", raw=False) == [1, ids[pieces[0]], 2, ids[pieces[1]]]


def test_generation_settings_replace_the_end_tokens_of_the_config(folder):
    write(folder, "config.json", eos_token_id=5)
    assert 5 in Text(folder).end_tokens
    write(folder, "generation_config.json", max_length=9)
    assert 5 not in Text(folder).end_tokens

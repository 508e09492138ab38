"""Converts a checkpoint for llama.cpp, at its stored width, and times llama-bench on it."""

import json
import subprocess
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray
from rondo_decode.checkpoint import BFLOAT16, Checkpoint, Config
from rondo_decode.files import read_object


def _pair_rotated_rows(matrix: NDArray[Any], config: Config) -> NDArray[Any]:
    """llama.cpp rotates neighbouring rows together, and Hugging Face rows half a head apart."""
    halves = matrix.reshape(-1, 2, config.head_size // 2, config.hidden)
    return halves.transpose(0, 2, 1, 3).reshape(matrix.shape)


def _add_tokenizer(writer: gguf.GGUFWriter, folder: Path) -> None:
    model = read_object(folder / "tokenizer.json")["model"]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(sorted(model["vocab"], key=model["vocab"].get))
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in model["merges"]])
    settings = read_object(folder / "config.json")
    writer.add_bos_token_id(settings["bos_token_id"])
    writer.add_eos_token_id(settings["eos_token_id"])


def convert(folder: Path, config: Config, target: Path) -> None:
    checkpoint = Checkpoint(folder)
    writer = gguf.GGUFWriter(target, "llama")
    writer.add_block_count(config.layers)
    writer.add_context_length(config.context)
    writer.add_embedding_length(config.hidden)
    writer.add_feed_forward_length(config.feed_forward)
    writer.add_head_count(config.heads)
    writer.add_head_count_kv(config.kv_heads)
    writer.add_layer_norm_rms_eps(config.epsilon)
    writer.add_rope_freq_base(config.rope_theta)
    _add_tokenizer(writer, folder)

    def add(theirs: str, ours: str, *shape: int) -> None:
        tensor = checkpoint.read(f"model.{ours}", *shape)
        if theirs.endswith(("attn_q", "attn_k")):
            tensor = _pair_rotated_rows(tensor, config)
        if tensor.ndim == 2 and tensor.dtype == BFLOAT16:
            raw = gguf.GGMLQuantizationType.BF16
            writer.add_tensor(f"{theirs}.weight", tensor.view(np.uint8), raw_dtype=raw)
        else:
            writer.add_tensor(f"{theirs}.weight", tensor.astype(np.float32))

    hidden, inner, keys = config.hidden, config.feed_forward, config.kv_heads * config.head_size
    add("token_embd", "embed_tokens", config.vocabulary, hidden)
    add("output_norm", "norm", hidden)
    for layer in range(config.layers):
        for theirs, ours, shape in [
            ("attn_norm", "input_layernorm", [hidden]),
            ("attn_q", "self_attn.q_proj", [hidden, hidden]),
            ("attn_k", "self_attn.k_proj", [keys, hidden]),
            ("attn_v", "self_attn.v_proj", [keys, hidden]),
            ("attn_output", "self_attn.o_proj", [hidden, hidden]),
            ("ffn_norm", "post_attention_layernorm", [hidden]),
            ("ffn_gate", "mlp.gate_proj", [inner, hidden]),
            ("ffn_up", "mlp.up_proj", [inner, hidden]),
            ("ffn_down", "mlp.down_proj", [hidden, inner]),
        ]:
            add(f"blk.{layer}.{theirs}", f"layers.{layer}.{ours}", *shape)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def seconds_a_token(program: str, model: Path, cores: int, depth: int, tokens: int) -> float:
    """The faster of its two forms of attention."""
    options = {"-m": model, "-t": cores, "-p": 0, "-d": depth, "-n": tokens, "-r": 1}
    command = [program, "-o", "json", "-fa", "0,1"]
    command += [str(word) for option in options.items() for word in option]
    results = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    return min(1 / float(result["avg_ts"]) for result in results)

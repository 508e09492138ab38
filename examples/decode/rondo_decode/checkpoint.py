"""Reads a model as Hugging Face stores it, and refuses what the plugin cannot run."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
import safetensors
from numpy.typing import NDArray

from .files import RefusalError, read_object, weight_files

BFLOAT16 = np.dtype(ml_dtypes.bfloat16)
WIDTH_MULTIPLE = 16  # As in plugin/operations.h.

# Any other value of these settings changes the arithmetic.
PLAIN_LLAMA = {
    "hidden_act": ("silu", "swish"),
    "attention_bias": (False,),
    "mlp_bias": (False,),
    "is_causal": (True,),
    "rope_type": ("default",),
    "partial_rotary_factor": (1,),
    "quantization_config": (),
}


@dataclass(frozen=True)
class Config:
    layers: int
    hidden: int
    feed_forward: int
    heads: int
    kv_heads: int
    head_size: int
    vocabulary: int
    context: int
    epsilon: float
    rope_theta: float
    tied: bool


def _rope_settings(settings: dict[str, Any], path: Path) -> dict[str, Any]:
    """As in transformers, rope_scaling replaces the whole of rope_parameters."""
    rope = settings.get("rope_scaling") or settings.get("rope_parameters") or {}
    if not isinstance(rope, dict) or any(isinstance(value, dict) for value in rope.values()):
        raise RefusalError(f"unsupported architecture: RoPE is {rope!r} in {path}")
    inherited = ("rope_theta", "partial_rotary_factor")
    return {key: rope.get(key, settings.get(key)) for key in inherited} | {
        "rope_type": rope.get("rope_type", rope.get("type"))
    }


def read_config(folder: Path) -> Config:
    path = folder / "config.json"
    settings = read_object(path)
    if settings.get("model_type") != "llama":
        raise RefusalError(
            f"unsupported architecture {settings.get('model_type')!r} in {path}: "
            "only 'llama' is implemented"
        )
    if (folder / "adapter_config.json").exists():
        raise RefusalError(f"{folder} holds an adapter; merge it into the weights first")
    settings |= _rope_settings(settings, path)
    for key, plain in PLAIN_LLAMA.items():
        if settings.get(key) not in (None, *plain):
            raise RefusalError(f"unsupported architecture: {key} is {settings[key]!r} in {path}")

    def positive(key: str, default: float | None = None) -> float:
        value = default if settings.get(key) is None else settings[key]
        if isinstance(value, bool) or not isinstance(value, int | float) or not 0 < value < 2**63:
            raise RefusalError(f"{path}: {key} must be a positive number, not {value!r}")
        return value

    def count(key: str, default: int | None = None, multiple_of: int = 1) -> int:
        value = positive(key, default)
        if value % multiple_of != 0:
            raise RefusalError(f"{path}: {key} must be a multiple of {multiple_of}, not {value}")
        return int(value)

    hidden = count("hidden_size", multiple_of=WIDTH_MULTIPLE)
    kv_heads = count("num_key_value_heads", count("num_attention_heads"))
    heads = count("num_attention_heads", multiple_of=kv_heads)
    context = count("max_position_embeddings", 2048)
    return Config(
        layers=count("num_hidden_layers"),
        hidden=hidden,
        feed_forward=count("intermediate_size", multiple_of=WIDTH_MULTIPLE),
        heads=heads,
        kv_heads=kv_heads,
        head_size=count("head_dim", hidden // heads, multiple_of=WIDTH_MULTIPLE),
        vocabulary=count("vocab_size"),
        # Past a sliding window, attention would have to forget the first tokens.
        context=min(context, count("sliding_window", context)),
        epsilon=float(positive("rms_norm_eps", 1e-6)),
        rope_theta=float(positive("rope_theta", 10000)),
        tied=bool(settings.get("tie_word_embeddings")),
    )


class Checkpoint:
    """The tensors of a folder's safetensors files, each read when it is asked for."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._files: dict[str, Any] = {}
        for path in (folder / name for name in weight_files(folder)):
            if not path.exists():
                raise RefusalError(f"{folder} has no {path.name}")
            try:
                file = safetensors.safe_open(path, framework="numpy")
            except (OSError, safetensors.SafetensorError) as error:
                raise RefusalError(f"cannot read {path}: {error}") from error
            self._files |= dict.fromkeys(file.keys(), file)

    def _key(self, name: str) -> str:
        """A model that was saved without its head has no "model." before its names."""
        key = f"{name}.weight"
        bare = key.removeprefix("model.")
        return bare if key not in self._files and bare in self._files else key

    def __contains__(self, name: str) -> bool:
        return self._key(name) in self._files

    def read(self, name: str, *shape: int) -> NDArray[Any]:
        name = self._key(name)
        if name not in self._files:
            raise RefusalError(f"the weights in {self._folder} lack {name}")
        stored = self._files[name].get_slice(name)
        if stored.get_dtype() not in ("BF16", "F16", "F32"):
            raise RefusalError(f"{name} is {stored.get_dtype()}, not BF16, F16 or F32")
        if tuple(stored.get_shape()) != shape:
            raise RefusalError(
                f"{name} has shape {stored.get_shape()}, but config.json implies {list(shape)}"
            )
        return np.asarray(self._files[name].get_tensor(name))

"""Reads a model as Hugging Face stores it, and refuses what the plugin cannot run."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
import safetensors
from numpy.typing import NDArray

from .files import RefusalError, read_object

BFLOAT16 = np.dtype(ml_dtypes.bfloat16)
WIDTH_MULTIPLE = 16  # As in plugin/operations.h.

# Any other value of these settings changes the arithmetic.
PLAIN_LLAMA = {
    "hidden_act": "silu",
    "attention_bias": False,
    "mlp_bias": False,
    "rope_type": "default",
    "type": "default",
    "partial_rotary_factor": 1,
    "quantization_config": None,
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


def read_config(folder: Path) -> Config:
    path = folder / "config.json"
    settings = read_object(path)
    if settings.get("model_type") != "llama":
        raise RefusalError(
            f"unsupported architecture {settings.get('model_type')!r} in {path}: "
            "only 'llama' is implemented"
        )
    for key in ("rope_scaling", "rope_parameters"):
        if isinstance(settings.get(key), dict):
            settings |= settings[key]
    for key, plain in PLAIN_LLAMA.items():
        if settings.get(key, plain) != plain:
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
    return Config(
        layers=count("num_hidden_layers"),
        hidden=hidden,
        feed_forward=count("intermediate_size", multiple_of=WIDTH_MULTIPLE),
        heads=heads,
        kv_heads=kv_heads,
        head_size=count("head_dim", hidden // heads, multiple_of=WIDTH_MULTIPLE),
        vocabulary=count("vocab_size"),
        context=count("max_position_embeddings", 2048),
        epsilon=float(positive("rms_norm_eps", 1e-6)),
        rope_theta=float(positive("rope_theta", 10000)),
        tied=bool(settings.get("tie_word_embeddings")),
    )


class Checkpoint:
    """The tensors of a folder's safetensors files, each read when it is asked for."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._files: dict[str, Any] = {}
        for path in sorted(folder.glob("model*.safetensors")):
            try:
                file = safetensors.safe_open(path, framework="numpy")
            except (OSError, safetensors.SafetensorError) as error:
                raise RefusalError(f"cannot read {path}: {error}") from error
            self._files |= dict.fromkeys(file.keys(), file)
        if not self._files:
            raise RefusalError(f"{folder} has no model.safetensors")

    def read(self, name: str, *shape: int) -> NDArray[Any]:
        name += ".weight"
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

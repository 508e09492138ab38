"""A small seeded Llama, saved as Hugging Face saves one, and its forward pass in plain NumPy."""

import json

import ml_dtypes
import numpy as np
from safetensors.numpy import save_file
from tokenizers import Tokenizer, models, pre_tokenizers

# No size is a power of two that it need not be, and the heads together are wider than the model.
SETTINGS = {
    "model_type": "llama",
    "num_hidden_layers": 2,
    "hidden_size": 48,
    "intermediate_size": 272,
    "num_attention_heads": 6,
    "num_key_value_heads": 2,
    "head_dim": 16,
    "vocab_size": 101,
    "max_position_embeddings": 100,
    "rms_norm_eps": 1e-2,
    "rope_theta": 500.0,
    "tie_word_embeddings": True,
}


class TinyModel:
    def __init__(self, dtype=ml_dtypes.bfloat16, **changes):
        self.settings = settings = SETTINGS | changes
        hidden, inner = settings["hidden_size"], settings["intermediate_size"]
        queries = settings["num_attention_heads"] * settings["head_dim"]
        keys = settings["num_key_value_heads"] * settings["head_dim"]
        shapes = {"model.embed_tokens": (settings["vocab_size"], hidden), "model.norm": (hidden,)}
        if not settings["tie_word_embeddings"]:
            shapes["lm_head"] = shapes["model.embed_tokens"]
        for layer in range(settings["num_hidden_layers"]):
            for name, shape in {
                "input_layernorm": (hidden,),
                "self_attn.q_proj": (queries, hidden),
                "self_attn.k_proj": (keys, hidden),
                "self_attn.v_proj": (keys, hidden),
                "self_attn.o_proj": (hidden, queries),
                "post_attention_layernorm": (hidden,),
                "mlp.gate_proj": (inner, hidden),
                "mlp.up_proj": (inner, hidden),
                "mlp.down_proj": (hidden, inner),
            }.items():
                shapes[f"model.layers.{layer}.{name}"] = shape

        random = np.random.default_rng(7)

        def draw(shape):
            if len(shape) == 1:
                return random.uniform(0.5, 1.5, shape)
            return random.normal(0, 1.5 / np.sqrt(shape[1]), shape)

        self.tensors = {f"{name}.weight": draw(s).astype(dtype) for name, s in shapes.items()}

    def save(self, folder):
        """Token n is the word `wn`."""
        folder.mkdir(exist_ok=True)
        (folder / "config.json").write_text(json.dumps(self.settings))
        save_file(self.tensors, folder / "model.safetensors")
        words = {f"w{token}": token for token in range(self.settings["vocab_size"])}
        tokenizer = Tokenizer(models.WordLevel(words, unk_token="w0"))
        tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
        tokenizer.save(str(folder / "tokenizer.json"))
        return folder

    def logits(self, tokens):
        """A row for each token, in float64, from the whole sequence at once and with no cache."""
        settings, count, size = self.settings, len(tokens), self.settings["head_dim"]
        group = settings["num_attention_heads"] // settings["num_key_value_heads"]
        angles = np.outer(range(count), settings["rope_theta"] ** -(np.arange(0, size, 2) / size))

        def weight(name):
            return self.tensors[f"{name}.weight"].astype(np.float64)

        def norm(x, name):
            mean_square = (x * x).mean(axis=1, keepdims=True)
            return x / np.sqrt(mean_square + settings["rms_norm_eps"]) * weight(name)

        def heads(x, name):
            return (x @ weight(name).T).reshape(count, -1, size).transpose(1, 0, 2)

        def rotate(x):
            turned = (x[..., : size // 2] + 1j * x[..., size // 2 :]) * np.exp(1j * angles)
            return np.concatenate([turned.real, turned.imag], axis=-1)

        state = weight("model.embed_tokens")[tokens]
        for layer in (f"model.layers.{n}" for n in range(settings["num_hidden_layers"])):
            x = norm(state, f"{layer}.input_layernorm")
            queries = rotate(heads(x, f"{layer}.self_attn.q_proj"))
            keys = rotate(heads(x, f"{layer}.self_attn.k_proj")).repeat(group, axis=0)
            values = heads(x, f"{layer}.self_attn.v_proj").repeat(group, axis=0)
            shares = np.tril(np.exp(queries @ keys.transpose(0, 2, 1) / np.sqrt(size)))
            attended = shares / shares.sum(axis=-1, keepdims=True) @ values
            state = state + np.hstack(attended) @ weight(f"{layer}.self_attn.o_proj").T

            x = norm(state, f"{layer}.post_attention_layernorm")
            gate = x @ weight(f"{layer}.mlp.gate_proj").T
            gated = gate / (1 + np.exp(-gate)) * (x @ weight(f"{layer}.mlp.up_proj").T)
            state = state + gated @ weight(f"{layer}.mlp.down_proj").T
        last = "model.embed_tokens" if settings["tie_word_embeddings"] else "lm_head"
        return norm(state, "model.norm") @ weight(last).T

    def generate(self, prompt, count):
        tokens = list(prompt)
        for _ in range(count):
            tokens.append(int(self.logits(tokens)[-1].argmax()))
        return tokens[len(prompt) :]

"""Turns a prompt into tokens, and tokens back into text as they come."""

import json
from pathlib import Path
from typing import Any

from tokenizers import AddedToken, Tokenizer
from tokenizers.decoders import DecodeStream
from tokenizers.pre_tokenizers import Metaspace

from .chat import as_chat
from .files import RefusalError, read_object

LLAMA_TOKENS = {"bos_token": "<s>", "eos_token": "</s>", "unk_token": "<unk>"}


def _is_llama_class(settings: dict[str, Any]) -> bool:
    return str(settings.get("tokenizer_class")).startswith("LlamaTokenizer")


def _read_settings(folder: Path) -> dict[str, Any]:
    settings = read_object(folder / "tokenizer_config.json", optional=True)
    if _is_llama_class(settings):
        settings = LLAMA_TOKENS | settings
    if "added_tokens_decoder" not in settings:  # The older layout, with a file for each part.
        settings |= read_object(folder / "special_tokens_map.json", optional=True)
        added = read_object(folder / "added_tokens.json", optional=True)
        settings["added_tokens_decoder"] = {n: {"content": text} for text, n in added.items()}
    if isinstance(settings.get("extra_special_tokens"), dict):
        settings |= settings.pop("extra_special_tokens")
    return settings


def _content(token: object) -> object:
    return token.get("content") if isinstance(token, dict) else token


def _named_tokens(settings: dict[str, Any]) -> dict[str, str]:
    """Such as bos_token. One that is null is left out, or a template would print it as None."""
    named = {key: _content(value) for key, value in settings.items() if key.endswith("_token")}
    return {key: text for key, text in named.items() if isinstance(text, str)}


def _add_declared_tokens(tokenizer: Tokenizer, settings: dict[str, Any]) -> None:
    """A token that only the settings declare would otherwise be cut up like ordinary text."""
    for _, fields in sorted((int(n), f) for n, f in settings["added_tokens_decoder"].items()):
        tokenizer.add_tokens([AddedToken(**fields)])
    known = {token.content for token in tokenizer.get_added_tokens_decoder().values()}
    extra = settings.get("extra_special_tokens") or settings.get("additional_special_tokens") or []
    for text in (*_named_tokens(settings).values(), *(str(_content(token)) for token in extra)):
        if text not in known:
            # One that is a plain word must not cut the longer words that hold it.
            token = AddedToken(text, special=True, normalized=False, single_word=text.isalnum())
            tokenizer.add_tokens([token])


def _mark_spaces(tokenizer: Tokenizer, settings: dict[str, Any]) -> None:
    """For a SentencePiece model, the settings and not the file say where a word gets a space."""
    if not _is_llama_class(settings) or not getattr(tokenizer.model, "byte_fallback", False):
        return
    after_special_tokens = "always" if settings.get("legacy") else "first"
    scheme = "never" if settings.get("add_prefix_space") is False else after_special_tokens
    tokenizer.normalizer = None
    tokenizer.pre_tokenizer = Metaspace(prepend_scheme=scheme, split=False)


class Text:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._settings = _read_settings(folder)
        try:
            content = (folder / "tokenizer.json").read_bytes()
            self._tokenizer = Tokenizer.from_str(content.decode(json.detect_encoding(content)))
        except Exception as error:  # The library raises nothing narrower.
            raise RefusalError(f"cannot read {folder / 'tokenizer.json'}: {error}") from error
        try:
            _add_declared_tokens(self._tokenizer, self._settings)
        except (AttributeError, TypeError, ValueError) as error:
            raise RefusalError(f"cannot read the added tokens of {folder}: {error}") from error
        _mark_spaces(self._tokenizer, self._settings)
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        self._tokenizer.encode_special_tokens = bool(self._settings.get("split_special_tokens"))
        self._stream = DecodeStream(skip_special_tokens=True)
        generation = folder / "generation_config.json"
        settings = read_object(generation if generation.exists() else folder / "config.json")
        ends = settings.get("eos_token_id")
        self.end_tokens: list[int | None] = ends if isinstance(ends, list) else [ends]

    def encode(self, prompt: str, *, raw: bool) -> list[int]:
        """Unless `raw`, the prompt is a user's turn in the model's chat template, if it has one."""
        try:
            prompt.encode()
        except UnicodeError as error:
            raise RefusalError("the prompt is not valid UTF-8") from error
        named = _named_tokens(self._settings)
        chat = None if raw else as_chat(self._folder, self._settings, named, prompt)
        if chat is None:
            return list(self._tokenizer.encode(prompt).ids)
        return list(self._tokenizer.encode(chat, add_special_tokens=False).ids)

    def decode_next(self, token: int) -> str:
        """Empty while the tokens so far end in the middle of a character."""
        return self._stream.step(self._tokenizer, token) or ""

"""Turns a prompt into tokens, and tokens back into text as they come."""

import json
from pathlib import Path

import jinja2.sandbox
from tokenizers import Tokenizer
from tokenizers.decoders import DecodeStream

from .files import RefusalError, read_object


class Text:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        try:
            content = (folder / "tokenizer.json").read_bytes()
            self._tokenizer = Tokenizer.from_str(content.decode(json.detect_encoding(content)))
        except Exception as error:  # The library raises nothing narrower.
            raise RefusalError(f"cannot read {folder / 'tokenizer.json'}: {error}") from error
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        self._stream = DecodeStream(skip_special_tokens=True)
        settings = read_object(folder / "config.json")
        settings |= read_object(folder / "generation_config.json", optional=True)
        ends = settings.get("eos_token_id")
        self.end_tokens: list[int | None] = ends if isinstance(ends, list) else [ends]

    def encode(self, prompt: str, *, raw: bool) -> list[int]:
        """Unless `raw`, the prompt is a user's turn in the model's chat template, if it has one."""
        try:
            prompt.encode()
        except UnicodeError as error:
            raise RefusalError("the prompt is not valid UTF-8") from error
        chat = None if raw else self._as_chat(prompt)
        return list(self._tokenizer.encode(chat or prompt, add_special_tokens=not chat).ids)

    def decode_next(self, token: int) -> str:
        """Empty while the tokens so far end in the middle of a character."""
        return self._stream.step(self._tokenizer, token) or ""

    def _as_chat(self, prompt: str) -> str | None:
        settings = read_object(self._folder / "tokenizer_config.json", optional=True)
        special_tokens = {
            key: value.get("content") if isinstance(value, dict) else value
            for key, value in settings.items()
            if key.endswith("_token")
        }
        own_file = self._folder / "chat_template.jinja"
        # A template is code from the model's publisher.
        sandbox = jinja2.sandbox.ImmutableSandboxedEnvironment(trim_blocks=True, lstrip_blocks=True)
        try:
            template = (
                own_file.read_text("utf-8-sig")
                if own_file.exists()
                else settings.get("chat_template")
            )
            if not template:
                return None
            return sandbox.from_string(template).render(
                messages=[{"role": "user", "content": prompt}],
                add_generation_prompt=True,
                **special_tokens,
            )
        except (jinja2.TemplateError, TypeError, ValueError) as error:
            raise RefusalError(f"cannot apply the chat template: {error}; try --raw") from error

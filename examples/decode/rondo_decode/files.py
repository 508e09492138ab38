"""Finds a model's folder, and reads its JSON."""

import json
from pathlib import Path
from typing import Any

SETTINGS = ["config.json", "generation_config.json", "tokenizer*.json", "chat_template.jinja"]
WEIGHTS = ["model*.safetensors"]


class RefusalError(Exception):
    """A model or a prompt that cannot be decoded. The message is for the user."""


def locate(name_or_folder: str, patterns: list[str]) -> Path:
    """The folder itself, or the one into which those files of a hub model were downloaded."""
    if Path(name_or_folder).is_dir():
        return Path(name_or_folder)
    if name_or_folder.startswith((".", "/")) or Path(name_or_folder).exists():
        raise RefusalError(f"{name_or_folder} is not a folder")
    import huggingface_hub  # Slow to import, and a folder does without it.

    try:
        return Path(huggingface_hub.snapshot_download(name_or_folder, allow_patterns=patterns))
    except Exception as error:  # The hub's errors and its HTTP client's share no other base.
        raise RefusalError(
            f"{name_or_folder} is not a folder, and cannot be downloaded: {error}"
        ) from error


def read_object(path: Path, *, optional: bool = False) -> dict[str, Any]:
    if optional and not path.exists():
        return {}
    try:
        content = json.loads(path.read_bytes())  # Given bytes, json detects the encoding.
    except (OSError, ValueError) as error:
        raise RefusalError(f"cannot read {path}: {error}") from error
    if not isinstance(content, dict):
        raise RefusalError(f"{path} must hold a JSON object")
    return content

"""Finds a model's folder and its weights, and reads its JSON."""

import json
from pathlib import Path
from typing import Any

WHOLE = "model.safetensors"
INDEX = "model.safetensors.index.json"
SHARDS = "model-?????-of-?????.safetensors"
SETTINGS = [
    "config.json",
    "generation_config.json",
    "adapter_config.json",
    "tokenizer*.json",
    "special_tokens_map.json",
    "added_tokens.json",
    "chat_template.jinja",
    "additional_chat_templates/*.jinja",
    "*.safetensors.index.json",
]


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


def _indexed_files(index: Path) -> list[Any]:
    by_tensor = read_object(index).get("weight_map")
    if not isinstance(by_tensor, dict):
        raise RefusalError(f"{index} has no weight_map")
    return list(by_tensor.values())


def _numbered_shards(folder: Path) -> list[str]:
    shards = sorted(path.name for path in folder.glob(SHARDS))
    count = len(shards)
    if shards != [f"model-{n + 1:05}-of-{count:05}.safetensors" for n in range(count)]:
        raise RefusalError(f"{folder} has no {INDEX}, and its shards are not one whole set")
    return shards


def weight_files(folder: Path) -> list[str]:
    """The files that transformers would load. They need not have been downloaded yet.

    Folders often hold others too: variants, backups, and the shards of an earlier save.
    """
    present = (name for name in (WHOLE, INDEX) if (folder / name).exists())
    chosen = read_object(folder / "config.json").get("transformers_weights") or next(present, None)
    if chosen is None:
        return _numbered_shards(folder) or [WHOLE]
    names = _indexed_files(folder / chosen) if str(chosen).endswith(".json") else [chosen]
    for name in names:
        if not isinstance(name, str) or Path(name).is_absolute() or ".." in Path(name).parts:
            raise RefusalError(f"{folder} names {name!r} as weights, which is no file inside it")
    return sorted(set(names))

"""Applies a model's chat template, with the tags, filters and names that transformers offers."""

import json
from datetime import datetime
from pathlib import Path
from typing import Any, NoReturn

import jinja2
import jinja2.ext
import jinja2.nodes
import jinja2.parser
import jinja2.sandbox

from .files import RefusalError


class _GenerationTag(jinja2.ext.Extension):
    """`{% generation %}` marks the assistant's words for training, and changes no text."""

    tags = {"generation"}  # noqa: RUF012 - Jinja declares it for instances.

    def parse(self, parser: jinja2.parser.Parser) -> jinja2.nodes.Node:
        next(parser.stream)
        return jinja2.nodes.Scope(parser.parse_statements(("name:endgeneration",), True))


def _to_json(value: object, ensure_ascii: bool = False, indent: Any = None, **options: Any) -> str:
    """Jinja's own filter escapes for HTML, and sorts keys."""
    return json.dumps(value, ensure_ascii=ensure_ascii, indent=indent, **options)


def _raise(message: str) -> NoReturn:
    raise jinja2.TemplateError(message)


def _default_template(folder: Path, settings: dict[str, Any]) -> Any:
    """A model may have several templates by name. Those in files hide those in its settings."""
    files = {path.stem: path for path in folder.glob("additional_chat_templates/*.jinja")}
    if (folder / "chat_template.jinja").exists():
        files.setdefault("default", folder / "chat_template.jinja")
    named = {name: path.read_text("utf-8-sig") for name, path in files.items()}
    stored = named or settings.get("chat_template")
    if isinstance(stored, list):
        stored = {entry["name"]: entry["template"] for entry in stored}
    if not isinstance(stored, dict):
        return stored
    if "default" not in stored:
        raise ValueError(f"none of {sorted(stored)} is named 'default'")
    return stored["default"]


def as_chat(
    folder: Path, settings: dict[str, Any], special_tokens: dict[str, str], prompt: str
) -> str | None:
    """The prompt as a user's turn, or None if the model has no template."""
    # A template is code from the model's publisher.
    sandbox = jinja2.sandbox.ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=[_GenerationTag, jinja2.ext.loopcontrols]
    )
    sandbox.filters["tojson"] = _to_json
    try:
        template = _default_template(folder, settings)
        if template is None:
            return None
        return sandbox.from_string(template).render(
            special_tokens,
            messages=[{"role": "user", "content": prompt}],
            add_generation_prompt=True,
            tools=None,
            documents=None,
            raise_exception=_raise,
            strftime_now=lambda pattern: datetime.now().strftime(pattern),
        )
    except Exception as error:  # A template can raise whatever a Python expression can.
        raise RefusalError(f"cannot apply the chat template: {error}; try --raw") from error

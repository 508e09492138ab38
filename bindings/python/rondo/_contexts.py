"""The context variables that a kernel sees, `np.errstate` among them: those of its submit.

A call to Python code carries a word that names its context in the run's `Contexts`. The word 0 is
the context of the run's caller. Other even words are contexts that the orchestration has made. A
child process cannot be given objects, so an odd word spells out NumPy's error settings, and above
them the kinds of the run scalars, as digits in base 3.
"""

import contextvars
import functools
import itertools
import struct
from collections.abc import Callable
from contextvars import Context, ContextVar
from typing import Any

import numpy as np

from rondo._errors import InvalidArgumentError

_ERRORS = ("divide", "over", "under", "invalid")
_MODES = ("ignore", "warn", "raise", "call", "print", "log")
_BITS_A_MODE = 3
_SETTINGS_BITS = 1 + len(_ERRORS) * _BITS_A_MODE
_UNSIGNED, _SIGNED, _FLOAT = range(3)
_MOST_KINDS = 32  # So many digits fit in the rest of the word.

_even_words = itertools.count(2, 2)  # Kernels draw on it too, from any thread.
_kinds = ContextVar("rondo_run_scalar_kinds", default=0)

span_depth = ContextVar("rondo_span_depth", default=0)
"""Only for diagnostics, which must not keep a run from being recorded."""

# Before NumPy 2 its settings belong to the thread, so the binding carries them in a variable.
SETTINGS_ARE_THREADS = np.lib.NumpyVersion(np.__version__).major < 2
_settings: ContextVar[dict[str, Any]] = ContextVar("rondo_numpy_errors")


def _snapshot_with_settings() -> Context:
    context = contextvars.copy_context()
    context.run(_settings.set, {**np.geterr(), "call": np.geterrcall()})
    return context


snapshot = _snapshot_with_settings if SETTINGS_ARE_THREADS else contextvars.copy_context


def under_error_settings(function: Callable[..., Any]) -> Callable[..., Any]:
    """Makes the function follow the settings of the snapshot that it is called in."""
    if not SETTINGS_ARE_THREADS:
        return function

    @functools.wraps(function)
    def follow(*args: Any, **kwargs: Any) -> Any:
        with np.errstate(**_settings.get({})):
            return function(*args, **kwargs)

    return follow


def error_settings_word() -> int:
    settings: Any = np.geterr()
    modes = (_MODES.index(settings[error]) for error in _ERRORS)
    return 1 + 2 * sum(mode << _BITS_A_MODE * i for i, mode in enumerate(modes))


def with_run_scalars(word: int, scalars: tuple[int | float, ...]) -> int:
    kinds = [_FLOAT if isinstance(n, float) else _SIGNED if n < 0 else _UNSIGNED for n in scalars]
    if any(kinds[_MOST_KINDS:]):
        raise InvalidArgumentError(
            f"a child's floats and negative numbers must be the first {_MOST_KINDS} run scalars"
        )
    digits: int = sum(kind * 3**i for i, kind in enumerate(kinds))
    return word % (1 << _SETTINGS_BITS) | digits << _SETTINGS_BITS


def run_scalars_in_child(bits: list[int]) -> tuple[int | float, ...]:
    formats = ("Qqd"[_kinds.get() // 3**i % 3] for i in range(len(bits)))
    return struct.unpack("".join(formats), struct.pack(f"{len(bits)}Q", *bits))


def _follow_word(word: int) -> None:
    _kinds.set(word >> _SETTINGS_BITS)
    modes = (word >> 1 + _BITS_A_MODE * i & (1 << _BITS_A_MODE) - 1 for i in range(len(_ERRORS)))
    settings: Any = {error: _MODES[mode] for error, mode in zip(_ERRORS, modes, strict=True)}
    if SETTINGS_ARE_THREADS:
        _settings.set(settings)
    else:
        np.seterr(**settings)


def _holds_the_same(first: Context, second: Context) -> bool:
    absent = object()
    variables = {*first, *second} - {span_depth}
    return all(first.get(name, absent) is second.get(name, absent) for name in variables)


class Contexts(dict[int, Context]):
    """A run's contexts, by word."""

    def __init__(self, has_python_children: bool) -> None:
        self._has_python_children = has_python_children
        self.run_scalars: tuple[int | float, ...] = ()
        self.first_word = 0  # That of the context which the orchestration began in.

    def __missing__(self, word: int) -> Context:
        context = self[0].copy()
        context.run(_follow_word, word)
        return self.setdefault(word, context)

    def words_for(
        self, first: Context, now: Context, first_word: int | None
    ) -> tuple[int, int, bool]:
        """The words for a kernel and for a child, and whether the submitter made `now`.

        That began in `first`. It is a kernel with that context's word, or else the orchestration.
        """
        child_word = 0
        if self._has_python_children:
            child_word = with_run_scalars(error_settings_word(), self.run_scalars)
        if _holds_the_same(first, now):
            return self.first_word if first_word is None else first_word, child_word, False
        word = next(_even_words)
        self[word] = now
        return word, child_word, True

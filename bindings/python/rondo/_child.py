"""Python in a child that a host has forked."""

from __future__ import annotations

import contextlib
import contextvars
import os
import sys
import traceback
from typing import NoReturn

from rondo import _random
from rondo._contexts import Contexts, run_scalars_in_child
from rondo._errors import InvalidArgumentError
from rondo._holdings import Holdings
from rondo._library import Library
from rondo._run_state import describe


def before_fork() -> None:
    """Flushes the streams, or each child would write the same output again."""
    _random.count_fork()
    for stream in sys.stdout, sys.stderr:
        with contextlib.suppress(AttributeError, OSError, ValueError):
            stream.flush()


def after_fork() -> None:
    """In the child. It ends without Python's shutdown, so its streams must not hold output back."""
    for stream in sys.stdout, sys.stderr:
        with contextlib.suppress(AttributeError, OSError, ValueError):
            stream.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    _random.reseed()


class ChildState(Holdings):
    """Stands in for every `RunState`, and their memory."""

    run_data = handle = None

    def __init__(self, library: Library, is_static: bool) -> None:
        super().__init__()
        self.library = library
        self._is_static = is_static
        self._may_be_recorded = False
        self._recordings_captured: dict[int, object] = {}
        self.captured: dict[int, object] = {}
        self.contexts = Contexts(has_python_children=False)

    @property
    def memory(self) -> ChildState:
        return self

    def pin(self) -> ChildState:
        return self

    def owner_of(self, address: int) -> list[object]:
        return [self._recordings_captured, *self.captured.values(), *self._kernels_arrays()]

    def begin_orchestration(self, word: int) -> tuple[None, contextvars.Context]:
        if self._may_be_recorded:
            self._recordings_captured.update(self.captured)
        self._may_be_recorded, self.captured = self._is_static, {}
        self.polls.clear()
        self.contexts.clear()
        self.contexts[0], self.contexts.first_word = contextvars.copy_context(), word
        return None, self.contexts[word]

    def note_streaming(self) -> None:
        self._may_be_recorded = False

    def capture_device_array(self, owner: object) -> NoReturn:
        raise InvalidArgumentError("a child's orchestration cannot capture an array on a device")

    def task_config(self, config: object, is_python: bool, run_scalar_types: str) -> NoReturn:
        raise InvalidArgumentError("config is for a child's Program, and a chip has no children")

    def fail(self, exception: BaseException, task: int) -> bytes:
        """The traceback stays in this process, so the text says where it ends."""
        frames = traceback.extract_tb(exception.__traceback__)[-1:]
        places = (f" ({os.path.basename(frame.filename)}:{frame.lineno})" for frame in frames)
        return describe(exception) + os.fsencode("".join(places))

    def run_scalars(self, bits: list[int]) -> tuple[int | float, ...]:
        return run_scalars_in_child(bits)

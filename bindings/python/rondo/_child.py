"""Python in a child that a host has forked."""

from __future__ import annotations

import contextlib
import os
import sys
import traceback
from typing import NoReturn

from rondo._errors import InvalidArgumentError
from rondo._library import Library
from rondo._run_state import describe


def flush_streams() -> None:
    """Before the fork, or each child would write the same output again."""
    for stream in sys.stdout, sys.stderr:
        with contextlib.suppress(AttributeError, OSError, ValueError):
            stream.flush()


def unbuffer_streams() -> None:
    """In the child, which ends without Python's shutdown."""
    for stream in sys.stdout, sys.stderr:
        with contextlib.suppress(AttributeError, OSError, ValueError):
            stream.reconfigure(line_buffering=True)  # type: ignore[union-attr]


class ChildState:
    """Stands in for every `RunState`, and their memory."""

    run_data = handle = None

    def __init__(self, library: Library, is_static: bool) -> None:
        self.library = library
        self._is_static = is_static
        self.captured: list[object] = []

    @property
    def memory(self) -> ChildState:
        return self

    def pin(self) -> ChildState:
        return self

    def owner_of(self, address: int) -> list[object]:
        return self.captured

    def begin_orchestration(self) -> None:
        if not self._is_static:
            self.captured = []

    def task_data(self, config: object, is_python: bool) -> NoReturn:
        raise InvalidArgumentError("config is for a child's Program, and a chip has no children")

    def fail(self, exception: BaseException, task: int) -> bytes:
        """The traceback stays in this process, so the text says where it ends."""
        frames = traceback.extract_tb(exception.__traceback__)[-1:]
        places = (f" ({os.path.basename(frame.filename)}:{frame.lineno})" for frame in frames)
        return describe(exception) + os.fsencode("".join(places))

    def run_scalars(self, bits: list[int]) -> tuple[int, ...]:
        return tuple(bits)

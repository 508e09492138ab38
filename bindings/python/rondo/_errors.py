"""An exception for each status of the runtime."""

from __future__ import annotations

import enum
from typing import Any, ClassVar

from rondo._abi import rondo_error


class Status(enum.IntEnum):
    """The values of `rondo_status`."""

    OK = 0
    INVALID_ARGUMENT = 1
    INVALID_STATE = 2
    NOT_FOUND = 3
    UNSUPPORTED = 4
    OUT_OF_MEMORY = 5
    HEAP_EXHAUSTED = 6
    STALE_TENSOR = 7
    KERNEL_FAILED = 8
    ORCHESTRATION_FAILED = 9
    CANCELLED = 10
    TIMED_OUT = 11
    CHILD_LOST = 12
    ACCESS_VIOLATION = 13
    IO_ERROR = 14
    PENDING = 15
    DEVICE_FAILED = 16


_CLASSES: dict[int, type[Error]] = {}


class Error(Exception):
    """A refusal or a failure. Its text is the runtime's message."""

    status: ClassVar[Status | None] = None
    user_code = 0
    """What the failing native kernel or orchestration returned."""
    task = 0
    """The task that failed or was refused, or 0."""
    stats: Any = None
    """The `RunStats` of what the run did before it failed, or None."""
    _is_echo = False  # It only tells an orchestration of a failure that the runtime holds.

    def __init_subclass__(cls, status: Status | None = None) -> None:
        if status is not None:
            cls.status = status
            cls.__module__ = "rondo"
            _CLASSES[status] = cls


class InvalidArgumentError(Error, ValueError, status=Status.INVALID_ARGUMENT):
    """Bad input; the message names it."""


class InvalidStateError(Error, RuntimeError, status=Status.INVALID_STATE):
    """The object is closed, was inherited over fork, or was used from inside its own run."""


class NotFoundError(Error, LookupError, status=Status.NOT_FOUND):
    """A file, symbol or name does not exist."""


class UnsupportedError(Error, status=Status.UNSUPPORTED):
    """This build or platform lacks the feature."""


class OutOfMemoryError(Error, MemoryError, status=Status.OUT_OF_MEMORY):
    """The system refused memory or a thread."""


class HeapExhaustedError(Error, status=Status.HEAP_EXHAUSTED):
    """A ring's open scopes need more than its `ring_heap`."""


class StaleTensorError(Error, status=Status.STALE_TENSOR):
    """The tensor's scope has ended, or it was freed."""


class KernelFailedError(Error, status=Status.KERNEL_FAILED):
    """A native kernel returned non-zero. A Python kernel's exception is raised as itself."""


class OrchestrationFailedError(Error, status=Status.ORCHESTRATION_FAILED):
    """A native orchestration returned non-zero, or a static graph changed."""


class CancelledError(Error, status=Status.CANCELLED):
    """The run was cancelled."""


class TimedOutError(Error, status=Status.TIMED_OUT):
    """The run outlasted `timeout_ms`."""


class ChildLostError(Error, status=Status.CHILD_LOST):
    """A child process ended."""


class AccessViolationError(Error, status=Status.ACCESS_VIOLATION):
    """On sim, a kernel broke its declared access."""


class InputOutputError(Error, status=Status.IO_ERROR):
    """A file could not be read or written."""


class PendingError(Error, TimeoutError, status=Status.PENDING):
    """`Run.wait` gave up, and the run goes on."""


class DeviceFailedError(Error, status=Status.DEVICE_FAILED):
    """A device faulted, or its driver refused a call."""


def error_class(status: int) -> type[Error]:
    return _CLASSES.get(status, Error)


def refusal(status: int) -> Error:
    """For a call on an orchestration, whose message reaches only the run's caller."""
    error = error_class(status)(f"the run has failed with {Status(status).name}")
    error._is_echo = True
    return error


def error_from(detail: rondo_error) -> Error:
    error = error_class(detail.status)(detail.message.decode(errors="replace"))
    error.user_code = detail.user_code
    error.task = detail.task
    return error

"""Rondo: write sequential code that submits kernels over array views, and run it in parallel."""

from rondo._callable import Callable
from rondo._cancel import CancelToken
from rondo._config import CallConfig, Diagnostics
from rondo._errors import (
    AccessViolationError,
    CancelledError,
    ChildLostError,
    Error,
    HeapExhaustedError,
    InputOutputError,
    InvalidArgumentError,
    InvalidStateError,
    KernelFailedError,
    NotFoundError,
    OrchestrationFailedError,
    OutOfMemoryError,
    PendingError,
    StaleTensorError,
    Status,
    TimedOutError,
    UnsupportedError,
)
from rondo._kernel import Kernel, kernel
from rondo._library import get_include, get_prefix, platform_name, version
from rondo._native import Completion, In, InOut, KernelCall, NoDep, Orch, Out, Task, Tensor
from rondo._program import Plugin, Program
from rondo._rings import RuntimeEnv
from rondo._run import Run
from rondo._stats import ReplayMiss, RunStats
from rondo._worker import Worker

__all__ = [
    "AccessViolationError",
    "CallConfig",
    "Callable",
    "CancelToken",
    "CancelledError",
    "ChildLostError",
    "Completion",
    "Diagnostics",
    "Error",
    "HeapExhaustedError",
    "In",
    "InOut",
    "InputOutputError",
    "InvalidArgumentError",
    "InvalidStateError",
    "Kernel",
    "KernelCall",
    "KernelFailedError",
    "NoDep",
    "NotFoundError",
    "Orch",
    "OrchestrationFailedError",
    "Out",
    "OutOfMemoryError",
    "PendingError",
    "Plugin",
    "Program",
    "ReplayMiss",
    "Run",
    "RunStats",
    "RuntimeEnv",
    "StaleTensorError",
    "Status",
    "Task",
    "Tensor",
    "TimedOutError",
    "UnsupportedError",
    "Worker",
    "get_include",
    "get_prefix",
    "kernel",
    "platform_name",
    "version",
]

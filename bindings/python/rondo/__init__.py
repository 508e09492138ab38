"""Rondo: write sequential code that submits kernels over array views, and run it in parallel."""

from rondo._callable import Callable
from rondo._cancel import CancelToken
from rondo._collective import submit_collective
from rondo._config import CallConfig, Diagnostics
from rondo._devices import Device, describe_device, devices
from rondo._errors import (
    AccessViolationError,
    CancelledError,
    ChildLostError,
    DeviceFailedError,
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
from rondo._future import Future
from rondo._graph import Graph, graph
from rondo._kernel import Kernel, Program, kernel
from rondo._layout import Layout
from rondo._library import get_include, get_prefix, platform_name, version
from rondo._mesh import DeviceMesh
from rondo._native import Completion, KernelCall, Orch, Task, Tensor
from rondo._parameters import Commute, In, InOut, IntoMax, IntoMin, IntoProduct, IntoSum, NoDep, Out
from rondo._piece import Piece
from rondo._placement import DPPolicy, ShardSpec, resolve_dp_policy, submit_shards
from rondo._plugin import Plugin
from rondo._rings import RuntimeEnv
from rondo._run import Run
from rondo._stats import ReplayMiss, RunStats
from rondo._task import TaskFunction, task
from rondo._tiles import tiles
from rondo._trace import emit_span, set_log_callback, span, span_name
from rondo._worker import Worker

__all__ = [
    "AccessViolationError",
    "CallConfig",
    "Callable",
    "CancelToken",
    "CancelledError",
    "ChildLostError",
    "Commute",
    "Completion",
    "DPPolicy",
    "Device",
    "DeviceFailedError",
    "DeviceMesh",
    "Diagnostics",
    "Error",
    "Future",
    "Graph",
    "HeapExhaustedError",
    "In",
    "InOut",
    "InputOutputError",
    "IntoMax",
    "IntoMin",
    "IntoProduct",
    "IntoSum",
    "InvalidArgumentError",
    "InvalidStateError",
    "Kernel",
    "KernelCall",
    "KernelFailedError",
    "Layout",
    "NoDep",
    "NotFoundError",
    "Orch",
    "OrchestrationFailedError",
    "Out",
    "OutOfMemoryError",
    "PendingError",
    "Piece",
    "Plugin",
    "Program",
    "ReplayMiss",
    "Run",
    "RunStats",
    "RuntimeEnv",
    "ShardSpec",
    "StaleTensorError",
    "Status",
    "Task",
    "TaskFunction",
    "Tensor",
    "TimedOutError",
    "UnsupportedError",
    "Worker",
    "describe_device",
    "devices",
    "emit_span",
    "get_include",
    "get_prefix",
    "graph",
    "kernel",
    "platform_name",
    "resolve_dp_policy",
    "set_log_callback",
    "span",
    "span_name",
    "submit_collective",
    "submit_shards",
    "task",
    "tiles",
    "version",
]

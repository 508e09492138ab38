"""The settings of one run."""

from __future__ import annotations

import ctypes
import enum
import numbers
import operator
import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from rondo import _abi, _checks, _library
from rondo._cancel import CancelToken
from rondo._errors import Status
from rondo._integers import signed
from rondo._native import scalar_bits
from rondo._rings import RuntimeEnv
from rondo._scalars import refuse_conflicts


class Diagnostics(enum.IntFlag):
    """What a run writes about itself."""

    NONE = 0
    SPANS = 1
    SWIMLANE = 2
    DEPS = 4
    SCOPES = 8
    ARGS = 16


def _bits(scalars: tuple[int | float, ...], types: str) -> ctypes.Array[ctypes.c_uint64]:
    return (ctypes.c_uint64 * len(scalars))(*map(scalar_bits, scalars, types.ljust(len(scalars))))


def _as_scalar(value: Any) -> int | float:
    if isinstance(value, int | float):
        return value
    is_float = isinstance(value, numbers.Real) and not isinstance(value, numbers.Integral)
    return float(value) if is_float else operator.index(value)


class CallConfig:
    """The settings of one run. A run reads them as it starts, so one config can serve many."""

    __slots__ = ("_cancel", "_on_done", "_pointees", "_raw", "_run_scalars", "run_data")

    run_data: Any
    """Any object, for Python code. Native code gets an address, as for `user_data`."""

    def __init__(
        self,
        *,
        runtime_env: RuntimeEnv | None = None,
        timeout_ms: int = 0,
        diagnostics: Diagnostics | str = Diagnostics.NONE,
        output_prefix: str | os.PathLike[str] | None = None,
        dump_tasks: str | None = None,
        cancel: CancelToken | None = None,
        run_scalars: Iterable[float] = (),
        run_data: Any = None,
        stream: Any = None,
        priority: int = 0,
        on_done: Callable[[Status], object] | None = None,
    ) -> None:
        self._raw = _abi.rondo_call_config()
        # What `_raw` points to. Replaced, never changed, so a run keeps what it began with.
        self._pointees: dict[str, object] = {}
        if runtime_env is not None:
            self.runtime_env = runtime_env
        self.timeout_ms = timeout_ms
        self.diagnostics = diagnostics
        self.output_prefix = output_prefix
        self.dump_tasks = dump_tasks
        self.cancel = cancel
        self.run_scalars = run_scalars
        self.run_data = run_data
        self.stream = stream
        self.priority = priority
        self.on_done = on_done

    def _point(self, field: str, pointee: object) -> None:
        self._pointees = {**self._pointees, field: pointee}
        setattr(self._raw, field, pointee)

    @property
    def runtime_env(self) -> RuntimeEnv:
        """The ring sizes, which may be changed in place."""
        return RuntimeEnv._over(self._raw.runtime_env)

    @runtime_env.setter
    def runtime_env(self, env: RuntimeEnv) -> None:
        if not isinstance(env, RuntimeEnv):
            raise TypeError(f"runtime_env must be a RuntimeEnv, not {type(env).__name__}")
        self._raw.runtime_env = env._raw

    @property
    def timeout_ms(self) -> int:
        """Queueing included; 0 for none."""
        return int(self._raw.timeout_ms)

    @timeout_ms.setter
    def timeout_ms(self, value: int) -> None:
        self._raw.timeout_ms = _checks.unsigned("timeout_ms", value, 64)

    @property
    def diagnostics(self) -> Diagnostics:
        """May be set as in RONDO_TRACE, too: "spans,swimlane"."""
        return Diagnostics(self._raw.diagnostics)

    @diagnostics.setter
    def diagnostics(self, value: Diagnostics | str) -> None:
        if isinstance(value, str):
            known = tuple(name.lower() for name in Diagnostics.__members__)[1:]
            names = {name.strip() for name in value.split(",")} - {""}
            value = Diagnostics(sum(1 << _checks.choice("a diagnostic", n, known) for n in names))
        self._raw.diagnostics = _checks.unsigned("diagnostics", value)

    @property
    def output_prefix(self) -> str | None:
        """The folder for the diagnostics' files."""
        prefix: bytes | None = self._raw.output_prefix
        return None if prefix is None else os.fsdecode(prefix)

    @output_prefix.setter
    def output_prefix(self, path: str | os.PathLike[str] | None) -> None:
        encoded = None if path is None else _checks.c_string("output_prefix", os.fsencode(path))
        self._point("output_prefix", encoded)

    @property
    def dump_tasks(self) -> str | None:
        """The tasks of `Diagnostics.ARGS`, such as "1-10,42,gemm"; None for all."""
        tasks: bytes | None = self._raw.dump_tasks
        return None if tasks is None else tasks.decode()

    @dump_tasks.setter
    def dump_tasks(self, tasks: str | None) -> None:
        self._point("dump_tasks", None if tasks is None else _checks.c_string("dump_tasks", tasks))

    @property
    def cancel(self) -> CancelToken | None:
        return self._cancel

    @cancel.setter
    def cancel(self, token: CancelToken | None) -> None:
        if token is not None and not isinstance(token, CancelToken):
            raise TypeError(f"cancel must be a CancelToken, not {type(token).__name__}")
        self._cancel = token

    @property
    def run_scalars(self) -> tuple[int | float, ...]:
        """Values that only kernels see, so that a replay survives their change."""
        return self._run_scalars

    @run_scalars.setter
    def run_scalars(self, values: Iterable[float]) -> None:
        scalars = tuple(map(_as_scalar, values))
        bits = _bits(scalars, "")
        self._raw.run_scalar_count = 0
        self._point("run_scalars", bits if scalars else None)
        self._raw.run_scalar_count = len(scalars)
        self._run_scalars = scalars

    @property
    def stream(self) -> Any:
        """A CUDA stream of PyTorch or CuPy, or its address; None for the default stream.

        The run's device work follows what the stream holds at the call.
        """
        return self._pointees.get("stream")

    @stream.setter
    def stream(self, stream: Any) -> None:
        address = getattr(stream, "cuda_stream", getattr(stream, "ptr", stream))
        self._raw.stream = None if stream is None else _checks.unsigned("stream", address, 64)
        self._pointees = {**self._pointees, "stream": stream}

    @property
    def priority(self) -> int:
        """Added to that of each task, for runs that overlap."""
        return int(self._raw.priority)

    @priority.setter
    def priority(self, value: int) -> None:
        self._raw.priority = signed("priority", value, 32)

    @property
    def on_done(self) -> Callable[[Status], object] | None:
        """Called with the status as the run ends, on its thread. It cannot wait for the worker."""
        return self._on_done

    @on_done.setter
    def on_done(self, function: Callable[[Status], object] | None) -> None:
        if function is not None and not callable(function):
            raise TypeError(f"on_done must be a function, not {type(function).__name__}")
        self._on_done = function

    def _converted(self, types: str) -> tuple[_abi.rondo_call_config, object]:
        """A copy of `_raw` with run scalars of the declared types, and what it points to."""
        raw = _abi.rondo_call_config.from_buffer_copy(self._raw)
        types = types[: len(self._run_scalars)]
        if not types:
            return raw, self._pointees
        refuse_conflicts(types, "r")
        bits = _bits(self._run_scalars, types)
        raw.run_scalars = bits
        return raw, (self._pointees, bits)

    @classmethod
    def from_json(cls, text: str | bytes, name: str | None = None) -> CallConfig:
        """Reads the format of the program's config files. `name` starts each message."""
        data = text.encode() if isinstance(text, str) else text
        library = _library.load()
        read = ctypes.POINTER(_abi.rondo_call_config)()
        library.call(
            "rondo_call_config_from_json",
            data,
            ctypes.c_size_t(len(data)),
            None if name is None else os.fsencode(name),
            ctypes.byref(read),
        )
        try:
            raw = read.contents
            return cls(
                runtime_env=RuntimeEnv._over(raw.runtime_env),
                timeout_ms=raw.timeout_ms,
                diagnostics=raw.diagnostics,
                output_prefix=raw.output_prefix,
                dump_tasks=raw.dump_tasks,
                run_scalars=raw.run_scalars[: raw.run_scalar_count],
            )
        finally:
            library.c.rondo_call_config_destroy(read)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> CallConfig:
        """Reads a config file."""
        return cls.from_json(Path(path).read_bytes(), os.fspath(path))

    def to_json(self) -> str:
        """Everything but `cancel`, `run_data`, `stream`, `priority` and `on_done`."""
        write = ("rondo_call_config_to_json", ctypes.byref(self._raw))
        length = ctypes.c_size_t()
        _library.load().call(*write, None, ctypes.c_size_t(0), ctypes.byref(length))
        text = ctypes.create_string_buffer(length.value + 1)
        _library.load().call(*write, text, ctypes.c_size_t(len(text)), None)
        return text.value.decode()

    def _settings(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _SETTINGS}

    def __reduce__(self) -> tuple[Any, ...]:
        return CallConfig, (), (None, self._settings())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, CallConfig) and self._settings() == other._settings()

    def __repr__(self) -> str:
        defaults = CallConfig()._settings()
        shown = (
            f"{name}={value!r}"
            for name, value in self._settings().items()
            if name == "runtime_env" or repr(value) != repr(defaults[name])
        )
        return f"CallConfig({', '.join(shown)})"


_SETTINGS = (
    "runtime_env",
    "timeout_ms",
    "diagnostics",
    "output_prefix",
    "dump_tasks",
    "cancel",
    "run_scalars",
    "run_data",
    "stream",
    "priority",
    "on_done",
)

"""Where spans go, and spans of the program's own."""

import atexit
import contextlib
import ctypes
import threading
import time
from collections.abc import Callable, Iterator

from rondo import _abi, _checks, _library
from rondo._contexts import span_depth
from rondo._errors import NotFoundError

_LogFunction = ctypes.CFUNCTYPE(None, ctypes.c_char_p, ctypes.c_size_t, ctypes.c_void_p)

_log: Callable[[str], object] | None = None
_log_lock = threading.RLock()  # Each platform's library keeps only its own calls apart.


def _forward_line(line: bytes, _length: int, _user_data: int | None) -> None:
    with _log_lock:
        if _log is not None:
            _log(line.decode(errors="backslashreplace").removesuffix("\n"))


_forward = _LogFunction(_forward_line)


def set_log_callback(log: Callable[[str], object] | None) -> None:
    """Sends the process's spans to `log`, a line a call with no newline, or to stderr again.

    It must not run a callable. An exception from it goes to `sys.unraisablehook`.
    """
    global _log
    if log is not None and not callable(log):
        raise TypeError(f"expected a function or None, not {type(log).__name__}")
    for platform in _library.PLATFORMS:
        forward = None if log is None else _forward
        status = _library.load(platform).c.rondo_log_set_callback(forward, None, None)
        _library.check(status, "the log callback cannot be replaced from inside it")
    _log = log


@atexit.register
def _stop_forwarding() -> None:
    if _log is not None:
        set_log_callback(None)


def span_name(key: str) -> str:
    """The name of the span that "host", "device", "orch" or "sched" stands for."""
    look_up = _library.load().function("rondo_span_name", ctypes.c_char_p)
    name: bytes | None = look_up(_checks.c_string("key", key))
    if name is None:
        raise NotFoundError(f"no span has the key {key!r}")
    return name.decode()


def emit_span(
    producer: str, name: str, start_ns: int, duration_ns: int, /, **attributes: object
) -> None:
    """Logs `ext.<producer>.<name>`, whatever diagnostics are on. Times are `time.monotonic_ns`."""
    pairs = [
        _abi.rondo_span_attribute(_checks.c_string("key", key), _checks.c_string(key, str(value)))
        for key, value in attributes.items()
    ]
    described = _abi.rondo_span(
        depth=span_depth.get(),
        start_ns=_checks.unsigned("start_ns", start_ns, 64),
        duration_ns=_checks.unsigned("duration_ns", duration_ns, 64),
        producer=_checks.c_string("producer", producer),
        name=_checks.c_string("name", name),
        attributes=(_abi.rondo_span_attribute * len(pairs))(*pairs),
        attribute_count=len(pairs),
    )
    _library.load().call("rondo_span_emit", ctypes.byref(described))


@contextlib.contextmanager
def span(producer: str, name: str, /, **attributes: object) -> Iterator[None]:
    """Times a `with` block or a decorated function, and logs it as `emit_span` does."""
    outer = span_depth.set(span_depth.get() + 1)
    start_ns = time.monotonic_ns()
    try:
        yield
    finally:
        span_depth.reset(outer)
        emit_span(producer, name, start_ns, time.monotonic_ns() - start_ns, **attributes)

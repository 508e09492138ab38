"""Functions whose calls a graph runs in parallel."""

from __future__ import annotations

import functools
import threading
import types
from collections.abc import Callable
from typing import Any, get_args, overload

from rondo import _checks, _graph
from rondo._containers import unwrap
from rondo._contexts import under_error_settings
from rondo._functions import Arrays, Function, check_runs_its_body, without_gil
from rondo._graph_run import Kind, declare
from rondo._integers import signed
from rondo._kernel import global_name
from rondo._parameters import Parameters
from rondo._reductions import call_reducing, reduces


class TaskFunction:
    """From `rondo.task`. A call returns the function's result, or inside a graph a `Future`."""

    def __init__(
        self,
        function: Function,
        name: str | None = None,
        priority: int = 0,
        device: bool | Function = False,
        arrays: Arrays | None = None,
    ) -> None:
        self._settings = function, name, priority, device, arrays
        if isinstance(function, TaskFunction):
            function = function._function
        check_runs_its_body(function)
        if not isinstance(device, bool):
            check_runs_its_body(device)
        if arrays is not None:
            _checks.choice("arrays", arrays, get_args(Arrays))
        functools.update_wrapper(self, function, updated=())
        self._function: Function = function
        self._priority = signed("priority", priority, 32)
        self._arrays = arrays
        self._on_core: Function | None = (
            None if device is True else under_error_settings(without_gil(function))
        )
        self._on_device: Function | None = function if device is True else device or None
        name = name or str(getattr(function, "__name__", type(function).__name__))
        _checks.c_string("name", name)
        self._kind: Kind = name, self._on_core is not None, self._on_device is not None
        declare(self._kind)

    @functools.cached_property
    def _parameters(self) -> Parameters:
        """Read at the first call, by when the names in the annotations exist."""
        return Parameters(self._function)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        graph = _graph.current.get()
        if graph is None or graph._thread != threading.get_ident():
            return self._call_now(args, kwargs)
        if graph._tasks_feed is not None and not graph._is_callers():
            return self._call_now(args, kwargs)
        return graph._submit(self, args, kwargs)

    def _call_now(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if self._parameters.reduces or any(map(reduces, (*args, *kwargs.values()))):
            return call_reducing(self._function, self._parameters, args, kwargs)
        return self._function(*map(unwrap, args), **{key: unwrap(v) for key, v in kwargs.items()})

    @property
    def _numba_type_(self) -> object:
        """Lets compiled code call an `njit` task, as the function that it wraps."""
        return self._function._numba_type_  # type: ignore[attr-defined]

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else types.MethodType(self, instance)

    def __reduce__(self) -> str | tuple[Any, ...]:
        return global_name(self, self) or (TaskFunction, self._settings)

    def __repr__(self) -> str:
        return f"<rondo.task {self._kind[0]}>"


@overload
def task(
    function: Function,
    /,
    *,
    name: str | None = None,
    priority: int = 0,
    device: bool | Function = False,
    arrays: Arrays | None = None,
) -> TaskFunction: ...
@overload
def task(
    *,
    name: str | None = None,
    priority: int = 0,
    device: bool | Function = False,
    arrays: Arrays | None = None,
) -> Callable[[Function], TaskFunction]: ...
def task(
    function: Function | None = None,
    /,
    *,
    name: str | None = None,
    priority: int = 0,
    device: bool | Function = False,
    arrays: Arrays | None = None,
) -> TaskFunction | Callable[[Function], TaskFunction]:
    """Makes a function a task, as `@rondo.task` or `@rondo.task(priority=1)`.

    Annotate a parameter as `In`, `Out` or `InOut` to say what the task does with it. Without that,
    an array is read and written, and any other object is only read. `Commute`, and `IntoSum` and
    its kin, let tasks accumulate without forming a chain.

    Args:
        name: For messages and diagnostics; by default the function's.
        priority: Among ready tasks, higher starts first.
        device: True if the function enqueues work on a device, or another function that does the
            same there. It is called with the task's stream current.
        arrays: The library whose arrays it gets on a device. By default it gets a `Tensor`.
    """
    if function is None:
        return lambda given: TaskFunction(given, name, priority, device, arrays)
    return TaskFunction(function, name, priority, device, arrays)

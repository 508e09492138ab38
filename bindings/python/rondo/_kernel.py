"""Describing what can be bound: kernels, and programs, which are the kernels of a host."""

from __future__ import annotations

import ctypes
import dataclasses
import functools
import importlib
import os
import sys
from collections.abc import Callable, Sequence
from typing import Any, Literal

from rondo._errors import InvalidArgumentError
from rondo._functions import Arrays
from rondo._native import Tensor, Use

Access = Callable[[Any], Use]
"""Such as `In`, `Out` or `InOut`."""

_CFunction: Any = ctypes._CFuncPtr  # type: ignore[attr-defined]


def address_of_data(data: Any) -> tuple[int, object]:
    """The pointer that native code gets for `data`, and what keeps it valid."""
    if data is None:
        return 0, None
    if isinstance(data, int):
        return data, None
    if isinstance(data, ctypes.c_void_p | ctypes.c_char_p | ctypes._Pointer):
        return ctypes.cast(data, ctypes.c_void_p).value or 0, data
    if isinstance(data, ctypes.Structure | ctypes.Union | ctypes.Array):
        return ctypes.addressof(data), data
    array = Tensor(data).numpy()
    return array.ctypes.data, array


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Kernel:
    """A kernel and its settings. A bare function serves wherever the defaults do."""

    function: Callable[..., object] | Program | int
    """A Python function, which gets NumPy arrays and numbers in the order submitted; a ctypes
    function, a Numba `cfunc` or an address, which never take the GIL; or, on a host or pod, a
    `Program` for the next level down."""
    access: Sequence[Access] = ()
    """For the tensors that are submitted bare, by position. Past its end they are `InOut`, or `In`
    if read-only."""
    _: dataclasses.KW_ONLY
    name: str | None = None
    """For messages and diagnostics; by default the function's."""
    signature: str | None = None
    """Makes a native function a foreign kernel. Without one it is a `rondo_kernel_fn`."""
    takes_call: bool = False
    """Gives a Python function its `KernelCall` as the first argument."""
    core_kind: Literal["any", "matrix", "vector"] = "any"
    scratch_bytes: int = 0
    user_data: Any = None
    """For a `rondo_kernel_fn`: an array, a ctypes struct, array or pointer, or an address."""
    cost_ns: int | Callable[..., int] | None = None
    """On sim, a block's modelled time, or a function from its tensors' shapes to that."""
    device: bool | Callable[..., object] | int = False
    """True if `function` enqueues work on a device, or another function that does the same there.
    A Python function is called with the task's stream current in PyTorch and CuPy, and gets each
    array as a `Tensor`. A native one is a `stream_fn`."""
    arrays: Arrays | None = None
    """The library whose arrays a Python function gets instead."""
    capture: bool | None = None
    """Whether a replay may repeat what the device function enqueued, without calling it. By default
    only a native one's, since PyTorch and CuPy give their temporary memory to others afterwards."""
    _origin: Any = None  # A plugin's Program and this kernel's rondo_kernel_desc.

    def __call__(self, *args: Any) -> Any:
        """Calls the function directly, without the runtime."""
        if not callable(self.function):
            raise TypeError(f"{self!r} can only be submitted")
        return self.function(*args)

    def __reduce__(self) -> tuple[Any, ...]:
        if (name := global_name(self, self.function)) is not None:
            return _find_global, (self.function.__module__, name)
        settings = {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}
        settings["access"] = [mark(()).access for mark in self.access]
        return _restore_kernel, (settings,)

    def __repr__(self) -> str:
        return f"<rondo.Kernel {self._label or self.function!r}>"

    @property
    def _device_function(self) -> Any:
        return self.function if self.device is True else self.device or None

    @property
    def _label(self) -> str | None:
        names = (getattr(self.function, key, None) for key in ("__name__", "name"))
        return self.name or next((name for name in names if isinstance(name, str)), None)

    def _native_address(self, for_device: bool = False) -> int | None:
        """None unless the function is a native one."""
        function: Any = self._device_function if for_device else self.function
        if isinstance(function, int):
            return function
        if isinstance(getattr(function, "ctypes", None), _CFunction):  # Numba's cfunc.
            function = function.ctypes
        if not isinstance(function, _CFunction):
            return None
        takes_one = function.argtypes is None or len(function.argtypes) == 1
        if not takes_one and (for_device or self.signature is None):
            raise InvalidArgumentError(f"{self!r} is no rondo_kernel_fn, so it needs a signature")
        return ctypes.cast(function, ctypes.c_void_p).value or 0


def _find_global(module: str, name: str) -> object:
    return functools.reduce(getattr, name.split("."), importlib.import_module(module))


def _restore_kernel(settings: dict[str, Any]) -> Kernel:
    access = [functools.partial(Use, access=bits) for bits in settings["access"]]
    return Kernel(**{**settings, "access": access})


def global_name(wrapper: object, function: object) -> str | None:
    """The name to pickle a decorated function by, if its module holds `wrapper` under that name."""
    name = getattr(function, "__qualname__", "")
    module = sys.modules.get(getattr(function, "__module__", ""))
    found = functools.reduce(
        lambda inside, part: getattr(inside, part, None), name.split("."), module
    )
    return name if found is wrapper else None


def kernel(*access: Access, **settings: Any) -> Callable[[Callable[..., object]], Kernel]:
    """`Kernel` as a decorator: `@rondo.kernel(In, In, Out)`."""
    if len(access) == 1 and hasattr(access[0], "__code__"):
        raise TypeError("rondo.kernel needs its parentheses: @rondo.kernel()")
    return lambda function: Kernel(function, access, **settings)


KernelLike = Kernel | Callable[..., object]


@dataclasses.dataclass(frozen=True, eq=False)
class Program:
    """A callable before it is bound: for `Worker.bind`, or as a `Kernel` of a host or pod."""

    orchestration: Callable[..., object] | None
    """Called with an `Orch` and the run's arguments, the arrays among them as `Tensor`."""
    kernels: Sequence[KernelLike | Program] = ()
    """All that the orchestration submits."""
    _: dataclasses.KW_ONLY
    name: str | None = None
    static_graph: bool = False
    """A promise that the graph depends only on the scalars and the tensors' geometry, and
    that the orchestration stores in no array that it captured. Runs may then be replayed."""
    verify_graph: bool = False
    """With `static_graph`: call the orchestration before each replay, to check the promise."""
    concurrent: bool = False
    """A promise that whatever its runs share is among their arguments. They are then ordered only
    where those conflict, and a kernel may start one."""
    replay_cache_bytes: int = 0
    replay_cache_entries: int = 0
    library: str | os.PathLike[str] | None = None
    """In place of an orchestration and kernels: the plugin that defines `name`."""

    @classmethod
    def from_plugin(cls, library: str | os.PathLike[str], name: str, **settings: Any) -> Program:
        """A plugin's callable. The file is not opened until the program is bound."""
        return cls(None, name=name, library=library, **settings)

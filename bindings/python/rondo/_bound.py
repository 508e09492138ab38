"""Turning a `Program` into descs, and keeping what they point to for as long as it is bound."""

from __future__ import annotations

import contextlib
import ctypes
import inspect
import os
import re
from collections.abc import Callable
from typing import Any, TypeVar

from rondo import _abi, _checks, _native
from rondo._child import ChildState, flush_streams, unbuffer_streams
from rondo._errors import InvalidArgumentError
from rondo._kernel import Kernel, Program, address_of_data
from rondo._memory import WorkerHandle
from rondo._run_state import COST_MODEL, Binding
from rondo._stats import CORE_KINDS

_FLOAT_SCALAR = re.compile(r"\bf(?:32|64)\s*&?\s*s(\d+)")
_CostFunction = ctypes.CFUNCTYPE(ctypes.c_uint64, ctypes.POINTER(_abi.rondo_kernel_call))

_T = TypeVar("_T")


class Bound(Binding):
    """Owns a `rondo_callable`. Each run holds it, so it is unbound only after the last."""

    def __init__(self, handle: WorkerHandle, program: Program) -> None:
        super().__init__(handle, is_python=program.library is None)
        self._kept: list[object] = []
        self._plugins: dict[Program, Bound] = {}
        self._unbind = handle.library.function("rondo_unbind_callable", None, ctypes.c_void_p)
        desc = self._describe(program, is_child=False)
        pointer = ctypes.c_void_p()
        with handle.use():
            handle.library.call(
                "rondo_bind_callable", handle.pointer, ctypes.byref(desc), ctypes.byref(pointer)
            )
        self.pointer = pointer.value or 0

    def __del__(self) -> None:
        if self.pointer:
            self._unbind(self.pointer)

    def _keep(self, value: _T) -> _T:
        self._kept.append(value)
        return value

    def _callback(self, function: object, child: ChildState | None, **settings: Any) -> int:
        if not callable(function):
            raise TypeError(f"expected a function, not {type(function).__name__}")
        if inspect.iscoroutinefunction(function) or inspect.isgeneratorfunction(function):
            raise TypeError(f"calling {function!r} would not run its body")
        self._keep((function, child, settings))
        callback = _native.Callback(
            self.handle.library.api, function, child_state=child, **settings
        )
        return self._keep(callback).address

    def _describe(self, program: Program, is_child: bool) -> _abi.rondo_callable_desc:
        name = program.name or getattr(program.orchestration, "__name__", None)
        desc = _abi.rondo_callable_desc(
            flags=_abi.CALLABLE_STATIC_GRAPH * bool(program.static_graph)
            | _abi.CALLABLE_VERIFY_GRAPH * bool(program.verify_graph),
            name=None if name is None else _checks.c_string("name", name),
            replay_cache_bytes=_checks.unsigned(
                "replay_cache_bytes", program.replay_cache_bytes, 64
            ),
            replay_cache_entries=_checks.unsigned(
                "replay_cache_entries", program.replay_cache_entries
            ),
        )
        if program.library is not None:
            if program.orchestration is not None or program.kernels:
                raise InvalidArgumentError("a plugin's callable has its own kernels")
            desc.library = _checks.c_string("library", os.fsencode(program.library))
            return self._keep(desc)

        child = ChildState(self.handle.library, program.static_graph) if is_child else None
        if is_child:
            _native.survive_forks(flush_streams, unbuffer_streams)
        kernels = [k if isinstance(k, Kernel) else Kernel(k) for k in program.kernels]
        descs = [self._describe_kernel(kernel, child) for kernel in kernels]
        desc.kernels = (_abi.rondo_kernel_desc * len(descs))(*descs)
        desc.kernel_count = len(descs)
        desc.orchestration = _native.CALL_ORCHESTRATION
        desc.user_data = self._callback(program.orchestration, child, kernels=_table(kernels))
        return self._keep(desc)

    def _describe_kernel(self, kernel: Kernel, child: ChildState | None) -> _abi.rondo_kernel_desc:
        self._keep(kernel)
        desc = _abi.rondo_kernel_desc(
            core_kind=_checks.choice("core_kind", kernel.core_kind, CORE_KINDS),
            name=None if kernel._label is None else _checks.c_string("name", kernel._label),
            scratch_bytes=_checks.unsigned("scratch_bytes", kernel.scratch_bytes, 63),
        )
        address = kernel._native_address()
        if address is not None:
            desc.user_data = self._keep(address_of_data(kernel.user_data))[0]
            if kernel.signature is None:
                desc.fn = address
            else:
                desc.foreign_fn = address
                desc.signature = _checks.c_string("signature", kernel.signature)
        elif kernel.signature is not None or kernel.user_data is not None:
            raise InvalidArgumentError(
                f"{kernel!r} is not native, so takes no signature or user_data"
            )
        elif isinstance(kernel.function, Program):
            desc.child = ctypes.addressof(self._describe(kernel.function, is_child=True))
        else:
            desc.fn = _native.CALL_KERNEL
            desc.user_data = self._callback(
                kernel.function,
                child,
                takes_call=bool(kernel.takes_call),
                scratch_bytes=desc.scratch_bytes,
            )
        if kernel._origin is not None:
            program, original, _ = kernel._origin
            desc.child, desc.cost_ns = original.child, original.cost_ns
            # A plugin's calls reach a runtime only while one of its own callables is bound.
            if program not in self._plugins:
                self._plugins[program] = Bound(self.handle, program)
        if kernel.cost_ns is not None:
            model = self._keep(_CostFunction(_cost_model(kernel.cost_ns, child)))
            desc.cost_ns = ctypes.cast(model, ctypes.c_void_p)
        return self._keep(desc)


def _cost_model(cost: int | Callable[..., int], child: ChildState | None) -> Callable[[Any], int]:
    if not callable(cost):
        constant = _checks.unsigned("cost_ns", cost, 64)
        return lambda call: constant

    def model(pointer: Any) -> int:
        call = pointer.contents
        views = [arg.tensor.contents for arg in call.args.tensors[: call.args.tensor_count]]
        try:
            return _checks.unsigned("cost_ns", cost(*(tuple(v.shape[: v.ndim]) for v in views)), 64)
        except BaseException as exception:
            if child is not None:
                raise
            state = ctypes.cast(call.run_data, ctypes.py_object).value
            state.fail(exception, COST_MODEL)
            state.launch.cancel()
            return 0

    return model


def _table(kernels: list[Kernel]) -> dict[object, _native.KernelEntry]:
    """Finds a kernel by itself, or else as the first with that function or name."""
    table: dict[object, _native.KernelEntry] = {}
    for index, kernel in enumerate(kernels):
        function = kernel.function
        if isinstance(function, Program):
            is_python = function.library is None
        else:
            is_python = kernel._native_address() is None
        floats = {int(n) for n in _FLOAT_SCALAR.findall(kernel.signature or "")}
        entry = _native.KernelEntry(
            index,
            is_python,
            bytes(map(_access_bits, kernel.access)),
            sum(1 << n for n in floats if n < 64),
        )
        for key in (kernel, function, id(function), kernel._label or kernel):
            with contextlib.suppress(TypeError):  # A ctypes function has no hash.
                table.setdefault(key, entry)
    return table


def _access_bits(access: Callable[[Any], _native.Use]) -> int:
    use = access(()) if callable(access) else None
    if not isinstance(use, _native.Use):
        raise TypeError(f"an access is rondo.In, Out, InOut or NoDep, not {access!r}")
    return use.access

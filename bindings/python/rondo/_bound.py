"""Turning a `Program` into descs, and keeping what they point to for as long as it is bound."""

from __future__ import annotations

import contextlib
import ctypes
import os
from collections.abc import Callable, Iterator
from typing import Any, TypeVar, cast, get_args

from rondo import _abi, _checks, _functions, _native
from rondo._child import ChildState, after_fork, before_fork
from rondo._contexts import under_error_settings
from rondo._errors import InvalidArgumentError
from rondo._kernel import Kernel, Program, address_of_data
from rondo._memory import WorkerHandle
from rondo._run_state import COST_MODEL, Binding, RunState
from rondo._scalars import declared_types, refuse_conflicts
from rondo._stats import CORE_KINDS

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
        self.run_scalar_types = _run_scalar_types(program)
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

    def _callback(self, child: ChildState | None, **settings: Any) -> int:
        self._keep((child, settings))
        devices = self.handle.devices
        states = self.states if child is None else self._keep({0: child})
        callback = _native.Callback(
            self.handle.library.api, devices, states, child is not None, **settings
        )
        return self._keep(callback).address

    def _describe(self, program: Program, is_child: bool) -> _abi.rondo_callable_desc:
        name = program.name or getattr(program.orchestration, "__name__", None)
        desc = _abi.rondo_callable_desc(
            flags=_abi.CALLABLE_STATIC_GRAPH * bool(program.static_graph)
            | _abi.CALLABLE_VERIFY_GRAPH * bool(program.verify_graph)
            | _abi.CALLABLE_CONCURRENT * bool(program.concurrent),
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
            _native.survive_forks(before_fork, after_fork)
            self.has_python_children = True
        kernels = [k if isinstance(k, Kernel) else Kernel(k) for k in program.kernels]
        table: dict[object, _native.KernelEntry] = {}
        submitting = {"kernels": table, "executor_count": self._executor_count()}
        descs = [self._describe_kernel(kernel, child, submitting) for kernel in kernels]
        table.update(_table(kernels))
        desc.kernels = (_abi.rondo_kernel_desc * len(descs))(*descs)
        desc.kernel_count = len(descs)
        desc.orchestration = _native.CALL_ORCHESTRATION
        desc.flags |= _abi.CALLABLE_PRIVATE_RUN_DATA  # `Orch.run_data` forbids a recording itself.
        _functions.check_runs_its_body(program.orchestration)
        desc.user_data = self._callback(
            child,
            function=under_error_settings(cast("Callable[..., object]", program.orchestration)),
            is_static=bool(program.static_graph),
            **submitting,
        )
        return self._keep(desc)

    def _executor_count(self) -> int:
        with self.handle.use():
            c, pointer = self.handle.library.c, self.handle.pointer
            return int(c.rondo_worker_core_count(pointer) + c.rondo_worker_child_count(pointer))

    def _describe_python(
        self,
        kernel: Kernel,
        child: ChildState | None,
        submitting: dict[str, Any],
        desc: _abi.rondo_kernel_desc,
    ) -> None:
        if kernel.arrays is not None:
            _checks.choice("arrays", kernel.arrays, get_args(_functions.Arrays))
        takes_call, functions = bool(kernel.takes_call), {}
        if kernel.device is not True:
            _functions.check_runs_its_body(kernel.function)
            on_core = _functions.for_core(
                cast("Callable[..., object]", kernel.function), kernel.arrays
            )
            functions["function"] = under_error_settings(on_core)
            desc.fn = _native.CALL_KERNEL
        if kernel.device:
            _functions.check_runs_its_body(kernel._device_function)
            on_device = _functions.for_device(kernel._device_function, kernel.arrays, takes_call)
            functions["device_function"] = under_error_settings(on_device)
            desc.stream_fn = _native.CALL_DEVICE_KERNEL
        desc.user_data = self._callback(
            child,
            takes_call=takes_call,
            scratch_bytes=desc.scratch_bytes,
            **functions,
            **submitting,
        )

    def _describe_kernel(
        self, kernel: Kernel, child: ChildState | None, submitting: dict[str, Any]
    ) -> _abi.rondo_kernel_desc:
        self._keep(kernel)
        desc = _abi.rondo_kernel_desc(
            core_kind=_checks.choice("core_kind", kernel.core_kind, CORE_KINDS),
            name=None if kernel._label is None else _checks.c_string("name", kernel._label),
            scratch_bytes=_checks.unsigned("scratch_bytes", kernel.scratch_bytes, 63),
        )
        address = kernel._native_address()
        if kernel.device:
            desc.stream_fn = kernel._native_address(for_device=True)
            if (desc.stream_fn is None) != (address is None) or isinstance(
                kernel.function, Program
            ):
                raise InvalidArgumentError(
                    f"{kernel!r} and its device function must be both native or both Python"
                )
            may_capture = address is not None if kernel.capture is None else kernel.capture
            desc.flags = 0 if may_capture else _abi.KERNEL_NO_CAPTURE
        if address is not None:
            self.shows_run_data |= child is None and (
                kernel.signature is None or bool(kernel.device)
            )
            desc.user_data = self._keep(address_of_data(kernel.user_data))[0]
            if kernel.signature is None:
                desc.fn = None if kernel.device is True else address
            elif kernel.device is True:
                raise InvalidArgumentError(f"{kernel!r} is a stream_fn, so takes no signature")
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
            self._describe_python(kernel, child, submitting, desc)
        if kernel._origin is not None:
            program, original, _ = kernel._origin
            desc.child, desc.cost_ns = original.child, original.cost_ns
            # A plugin's calls reach a runtime only while one of its own callables is bound.
            if program not in self._plugins:
                self._plugins[program] = Bound(self.handle, program)
        if kernel.cost_ns is not None:
            model = self._keep(_CostFunction(_cost_model(kernel.cost_ns, child, self.states)))
            desc.cost_ns = ctypes.cast(model, ctypes.c_void_p)
        return self._keep(desc)


def _cost_model(
    cost: int | Callable[..., int], child: ChildState | None, states: dict[int, RunState]
) -> Callable[[Any], int]:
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
            state = states[call.run_data or 0]
            state.fail(exception, COST_MODEL)
            state.launch.cancel()
            return 0

    return model


def _signatures(program: Program) -> Iterator[str]:
    """Its children's too, since they inherit its run scalars."""
    for kernel in program.kernels:
        function = kernel.function if isinstance(kernel, Kernel) else kernel
        if isinstance(function, Program):
            yield from _signatures(function)
        elif isinstance(kernel, Kernel) and kernel.signature is not None:
            yield kernel.signature


def _run_scalar_types(program: Program) -> str:
    return declared_types(_signatures(program), "r")


def _table(kernels: list[Kernel]) -> dict[object, _native.KernelEntry]:
    """Finds a kernel by itself, or else as the first with that function or name."""
    table: dict[object, _native.KernelEntry] = {}
    for index, kernel in enumerate(kernels):
        function = kernel.function
        if isinstance(function, Program):
            is_python = function.library is None
        else:
            is_python = kernel._native_address() is None
        scalar_types = declared_types([kernel.signature or ""], "s")
        refuse_conflicts(scalar_types, "s")
        entry = _native.KernelEntry(
            index,
            is_python,
            isinstance(function, Program),
            list(map(_access_bits, kernel.access)),
            scalar_types,
            _run_scalar_types(function) if isinstance(function, Program) else "",
        )
        for key in (kernel, function, id(function), kernel._label or kernel):
            with contextlib.suppress(TypeError):  # A ctypes function has no hash.
                table.setdefault(key, entry)
    return table


def _access_bits(access: Callable[[Any], _native.Use]) -> int:
    use = access(()) if callable(access) else None
    if not isinstance(use, _native.Use):
        raise TypeError(f"an access is rondo.In, Out, InOut or the like, not {access!r}")
    return use.access

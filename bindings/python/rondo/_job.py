"""One call of a task in a graph: what its arguments make it wait for, and then running it.

Arrays are ordered by the runtime, from the bytes that they cover. Futures and other objects are
ordered here, by identity. The function gets the caller's own objects, so that any dtype and any
subclass works. A `Slot` stands in for an argument whose value is known only when the task runs.
"""

from __future__ import annotations

import contextlib
import copy
import sys
import weakref
from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np

from rondo import _abi, _contexts, _reductions
from rondo._arrays import DeviceArray, bytes_of_torch, is_masked, is_torch
from rondo._containers import ATOMS, held_by, items_of, with_items
from rondo._functions import Arrays, Function, convert, stream_current
from rondo._future import Future, History
from rondo._memory import Block
from rondo._native import Tensor, Use
from rondo._parameters import UNMARKED, Parameters

_IN, _OUT, _INOUT, _NO_DEP, _COMMUTE = _abi.IN, _abi.OUT, _abi.INOUT, _abi.NO_DEP, _abi.COMMUTE


class Definition(Protocol):
    """What a job needs of its task."""

    _on_core: Function | None
    _on_device: Function | None
    _arrays: Arrays | None

    @property
    def _parameters(self) -> Parameters: ...


class Slot:
    """`fill` takes what the runtime gave for each of the job's arrays, or None to keep it."""

    __slots__ = ("fill",)

    def __init__(self, fill: Callable[[Sequence[Any]], Any]) -> None:
        self.fill = fill


def _fill(value: Any, moved: Sequence[Any]) -> Any:
    return value.fill(moved) if type(value) is Slot else value


def _read_only(value: Any) -> Any:
    if isinstance(value, np.ndarray) and value.flags.writeable:
        value = value.view()
        value.setflags(write=False)
    return value


class Job:
    __slots__ = (
        "_args",
        "_context",
        "_definition",
        "_grad_mode",
        "_has_slots",
        "_histories",
        "_kwargs",
        "_platform",
        "_source",
        "after",
        "future",
        "held",
        "read",
        "targets",
        "uses",
        "written",
    )

    def __init__(
        self,
        definition: Definition,
        source: object,
        histories: dict[int, History],
        platform: str | None,
    ) -> None:
        """`platform` is None unless the worker has devices."""
        self._definition = definition
        self._source = source
        self._histories = histories
        self._platform = platform
        self._context = _contexts.snapshot()
        self._has_slots = False
        self._grad_mode: tuple[bool, bool] | None = None
        self.uses: list[Any] = []  # Each array, and then its access.
        self.targets: tuple[Any, ...] = ()  # What is folded into after it has returned.
        self.after: list[int] = []
        self.read: list[History] = []
        self.written: list[History] = []
        self.held: list[Any] = []  # The caller's arrays, and whatever else keeps them valid.
        self.future: weakref.ref[Future[Any]]

    def take_arguments(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        parameters, take = self._definition._parameters, self._take
        accesses = parameters.by_position
        if len(args) > len(accesses):
            accesses = parameters.of_positions(len(args))
        self._args = list(map(take, args, accesses))
        for name, value in kwargs.items():
            kwargs[name] = take(value, parameters.by_name.get(name, parameters.other_names))
        self._kwargs = kwargs
        for name, position, value in parameters.defaults:
            if name not in kwargs and (position is None or position >= len(args)):
                taken = take(value, parameters.by_name[name])
                if type(taken) is Slot:
                    kwargs[name] = taken

    def take_to_touch(self, value: Any) -> None:
        """As for a task that may write all that can be written, unless `value` is marked."""
        if type(value) is Use and value.access >= _abi.COMMUTE:
            value = value.array
        self._take(value, UNMARKED)
        if type(value) is not Use:
            self.after += [task for history in self.read for task in history._readers]

    def _take(self, value: Any, access: int, outer: tuple[int, ...] = ()) -> Any:
        """What to pass for `value`. `outer` has the ids of the containers that it was found in."""
        kind = type(value)
        if access >= _abi.INTO_SUM and kind is not Use and value is not None:
            return self._take_reduced(value, access)
        if kind in ATOMS:
            return value
        if kind is np.ndarray:
            return self._take_array(value, value, access, outer)
        if kind is Future:
            return self._take_future(value, access, outer)
        if kind is Use:
            inner = self._take(value.array, value.access)
            return self._slot(lambda moved: _fill(inner, moved)) if outer else inner
        if isinstance(value, np.ndarray):
            if is_masked(value):
                self._take_mask(value, access)
            return self._take_array(value, value, access, outer)
        if isinstance(value, np.void):  # A record views its array.
            return self._take_array(value, np.asarray(value), access, outer)
        if isinstance(value, np.generic):
            return value
        if (tensor := self._view(value)) is not None:
            return self._take_array(value, tensor, access, outer)
        return self._take_object(value, access, outer)

    def _slot(self, fill: Callable[[Sequence[Any]], Any]) -> Slot:
        self._has_slots = True
        return Slot(fill)

    def _take_array(self, value: Any, view: Any, access: int, outer: tuple[int, ...]) -> Any:
        if type(view) is np.ndarray and view.dtype.hasobject:
            self._take_held(view, access, outer)
        self.uses += view, access
        self.held.append(value)
        if access & _INOUT == _IN and not outer:
            value = _read_only(value)
        if self._platform is None:
            return value
        if self._definition._on_device is None and (type(view) is not Tensor or not view.space):
            return value
        index = len(self.uses) // 2 - 1
        return self._slot(lambda moved: value if moved[index] is None else moved[index])

    def _take_reduced(self, value: Any, access: int) -> Slot:
        if type(value) is Future:  # The runtime must know the target's bytes as it is submitted.
            value = value.result()
        _reductions.check_reducible(value)
        view = value
        if not isinstance(value, np.ndarray):
            view = Tensor(value)
            self._view(value)
        self.targets += (view,)
        index = len(self.uses) // 2
        self.uses += view, access
        self.held.append(value)
        return self._slot(lambda moved: _reductions.like(value, moved[index]))

    def _take_mask(self, value: Any, access: int) -> None:
        if value.mask is np.ma.nomask:  # Masking an element would make one, in this object alone.
            self._order(self._history(value), access or _INOUT)
        else:
            self.uses += value.mask, access | _IN if access & _INOUT else access

    def _view(self, value: Any) -> Any:
        """The memory of an array that is not NumPy's, as a NumPy array or a Tensor; else None."""
        if is_torch(value):
            torch = sys.modules["torch"]
            self._grad_mode = torch.is_grad_enabled(), torch.is_inference_mode_enabled()
            if value.layout != torch.strided or value.is_meta:
                return None
            if self._definition._on_device is None and value.device.type == "cpu":
                return bytes_of_torch(value)
        try:
            if not isinstance(value, Tensor) and not hasattr(type(value), "__dlpack__"):
                return np.asarray(memoryview(value))
            tensor = Tensor(value)
        except (BufferError, NotImplementedError, TypeError, ValueError):
            if is_torch(value):
                raise
            return None
        owner = tensor._owner
        if isinstance(owner, Block):
            self.held.append(owner.pin())
        elif isinstance(owner, DeviceArray) and self._platform is not None:
            owner.await_work(self._platform)
        return tensor

    def _take_future(self, future: Future[Any], access: int, outer: tuple[int, ...]) -> Any:
        if future._source is not self._source:  # The caller may hold its value too.
            known = self._take(future.result(), access or _IN)
            return self._slot(lambda moved: _fill(known, moved)) if outer else known
        self.after.append(future._writer)
        self._order(future, access)
        if access & (_OUT | _NO_DEP | _COMMUTE):
            return self._slot(lambda _: future._value)
        return self._slot(lambda _: _read_only(future._value))

    def _take_object(self, value: Any, access: int, outer: tuple[int, ...]) -> Any:
        if type(value) is not tuple:
            self._order(self._history(value), access)
        self._take_held(value, access, outer)
        items = items_of(value)
        if not items or id(value) in outer:
            return value
        outer = *outer, id(value)
        taken = [self._take(item, access, outer) for item in items]
        if Slot not in map(type, taken):
            return value
        shell = (
            value if isinstance(value, tuple) else copy.copy(value)
        )  # The caller may go on with it.
        return self._slot(lambda moved: with_items(shell, [_fill(item, moved) for item in taken]))

    def _take_held(self, value: Any, access: int, outer: tuple[int, ...]) -> None:
        if id(value) not in outer:
            for item in held_by(value):
                self._take(item, access, (*outer, id(value)))

    def _history(self, value: object) -> History:
        # An id is used again only once its object's tasks have let go of it, so that is harmless.
        history = self._histories.get(id(value))
        if history is None:
            history = self._histories[id(value)] = History()
        return history

    def _order(self, history: History, access: int) -> None:
        if access & _NO_DEP:
            return
        self.after.append(history._writer)
        if access & (_OUT | _COMMUTE):  # The order of the calls is one of those allowed.
            self.after += history._readers
            self.written.append(history)
        else:
            self.read.append(history)

    def note_id(self, task: int) -> None:
        """Once it is submitted, for later tasks to find it by."""
        for history in self.read:
            history._readers.append(task)
        for history in self.written:
            history._writer, history._readers = task, []

    def __call__(
        self, stream: int | None = None, ordinal: int = -1, moved: Sequence[Any] = ()
    ) -> None:
        """With devices or reductions, `moved` has the runtime's views. A core has no `stream`."""
        definition = self._definition
        if stream is not None:
            assert definition._on_device is not None
            with stream_current(stream, ordinal, definition._arrays):
                value = self._run(
                    definition._on_device, [convert(a, definition._arrays) for a in moved]
                )
        else:
            assert definition._on_core is not None
            if moved:
                views, accesses = self.uses[::2], self.uses[1::2]
                moved = [
                    a if access >= _abi.INTO_SUM or (type(v) is Tensor and v.space) else None
                    for a, v, access in zip(moved, views, accesses, strict=False)
                ]
                moved += [None] * (len(views) - len(moved))
            value = self._run(definition._on_core, moved)
        future = self.future()
        if future is not None:
            is_plain = type(value) in ATOMS or not self.held
            future._value = value if is_plain else self._detached(value, moved)

    def _run(self, function: Function, moved: Sequence[Any]) -> Any:
        args, kwargs = self._args, self._kwargs
        if self._has_slots:
            args = [_fill(value, moved) for value in args]
            kwargs = {name: _fill(value, moved) for name, value in kwargs.items()}
        if self._grad_mode is None:
            return self._context.run(function, *args, **kwargs)
        torch, (has_grad, is_inference) = sys.modules["torch"], self._grad_mode
        with contextlib.ExitStack() as modes:  # PyTorch keeps these for each thread.
            modes.enter_context(torch.inference_mode(is_inference))
            modes.enter_context(torch.set_grad_enabled(has_grad))
            return self._context.run(function, *args, **kwargs)

    def _detached(self, value: Any, moved: Sequence[Any], outer: tuple[int, ...] = ()) -> Any:
        """A result must not view an argument, which later tasks may write while others read it."""
        if isinstance(value, np.ndarray):
            shared = (a for a in (*self.uses[::2], *moved) if type(a) is not Tensor or not a.space)
            if any(_may_share(value, array) for array in shared):
                return _read_only(value.copy())
            return value
        if is_torch(value):
            places = {_storage(a) for a in (*self.held, *moved) if is_torch(a)}
            return value.clone() if _storage(value) in places else value
        items = () if id(value) in outer else items_of(value)
        apart = [self._detached(item, moved, (*outer, id(value))) for item in items]
        is_same = all(new is old for new, old in zip(apart, items, strict=True))
        return value if is_same else with_items(value, apart)


def _may_share(result: Any, array: Any) -> bool:
    if type(array) is Tensor:
        array = array.numpy() if isinstance(array.dtype, np.dtype) else None
    return isinstance(array, np.ndarray) and bool(np.may_share_memory(result, array))


def _storage(tensor: Any) -> object:
    base = tensor if tensor._base is None else tensor._base
    return base.data_ptr() if base.layout == sys.modules["torch"].strided else id(base)

"""Ring sizes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, SupportsIndex, overload

from rondo import _abi, _checks
from rondo._errors import InvalidArgumentError

RingSizes = SupportsIndex | Iterable[SupportsIndex]


class _RingList(list[int]):
    """Lets `env.ring_heap[1] = size` take effect, rather than change a copy."""

    def __init__(self, sizes: Iterable[int], env: RuntimeEnv, name: str) -> None:
        super().__init__(sizes)
        self._env, self._name = env, name

    def __setitem__(self, index: Any, value: Any) -> None:
        sizes = list(getattr(self._env, self._name))
        sizes[index] = value
        setattr(self._env, self._name, sizes)
        super().__setitem__(slice(None), sizes)

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)


class _Rings:
    """One setting of `RuntimeEnv`."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    @overload
    def __get__(self, env: None, owner: type) -> _Rings: ...
    @overload
    def __get__(self, env: RuntimeEnv, owner: type) -> list[int]: ...
    def __get__(self, env: RuntimeEnv | None, owner: type) -> _Rings | list[int]:
        return self if env is None else _RingList(getattr(env._raw, self._name), env, self._name)

    def __set__(self, env: RuntimeEnv, value: RingSizes) -> None:
        sizes = list(value) if isinstance(value, Iterable) else [value] * _abi.RING_COUNT
        if len(sizes) != _abi.RING_COUNT:
            raise InvalidArgumentError(f"{self._name} takes one value or four, not {len(sizes)}")
        getattr(env._raw, self._name)[:] = [_checks.unsigned(self._name, n, 64) for n in sizes]


class RuntimeEnv:
    """The sizes of the four rings. Set one value for all, or four; 0 leaves the default."""

    __slots__ = ("_raw",)

    ring_task_window = _Rings()
    """Tasks: a power of two."""
    ring_heap = _Rings()
    """Bytes."""
    ring_dep_pool = _Rings()
    """Edges."""

    def __init__(
        self,
        *,
        ring_task_window: RingSizes = 0,
        ring_heap: RingSizes = 0,
        ring_dep_pool: RingSizes = 0,
    ) -> None:
        self._raw = _abi.rondo_runtime_env()
        self.ring_task_window = ring_task_window
        self.ring_heap = ring_heap
        self.ring_dep_pool = ring_dep_pool

    @classmethod
    def _over(cls, raw: _abi.rondo_runtime_env) -> RuntimeEnv:
        env = cls.__new__(cls)
        env._raw = raw
        return env

    def _settings(self) -> Iterator[str]:
        return (f"{field[0]}={getattr(self, field[0])}" for field in self._raw._fields_)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, RuntimeEnv) and bytes(self._raw) == bytes(other._raw)

    def __copy__(self) -> RuntimeEnv:
        return self._over(_abi.rondo_runtime_env.from_buffer_copy(self._raw))

    def __repr__(self) -> str:
        return f"RuntimeEnv({', '.join(self._settings())})"

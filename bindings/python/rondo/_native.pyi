"""The compiled half of the binding: tensors, and the calls of orchestrations and kernels."""

from collections.abc import Callable, Iterable, Sequence
from types import EllipsisType
from typing import Any, Protocol, SupportsIndex, TypeAlias, final

from numpy.typing import NDArray

from rondo._config import CallConfig
from rondo._library import Library

_Index: TypeAlias = SupportsIndex | slice | EllipsisType | None
_Numbers: TypeAlias = SupportsIndex | Iterable[SupportsIndex | None] | None

@final
class Tensor:
    """A view of memory, which it keeps alive. It computes nothing: `numpy()` is for that."""

    def __init__(self, array: object, /) -> None:
        """Views anything with the buffer protocol or DLPack, without a copy."""
    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def strides(self) -> tuple[int, ...]:
        """In elements."""
    @property
    def ndim(self) -> int: ...
    @property
    def size(self) -> int: ...
    @property
    def itemsize(self) -> int: ...
    @property
    def dtype(self) -> Any:
        """A NumPy dtype; where NumPy has none, "bfloat16" or DLPack's packed triple."""
    @property
    def readonly(self) -> bool: ...
    @property
    def space(self) -> int:
        """0 for this process; n for the own memory of child n - 1."""
    @property
    def address(self) -> int:
        """Of the element at index 0, ..., 0."""
    @property
    def T(self) -> Tensor: ...
    def __len__(self) -> int: ...
    def __getitem__(self, key: _Index | tuple[_Index, ...]) -> Tensor:
        """NumPy's basic indexing. The result is always a view, if need be of one element."""
    def transpose(self, dim_a: int, dim_b: int) -> Tensor: ...
    def reshape(self, *shape: int | Sequence[int]) -> Tensor:
        """Refused if it would need a copy. One extent may be -1."""
    def numpy(self) -> NDArray[Any]:
        """The same memory. In an orchestration, call `Orch.wait` before touching it."""
    def __array__(self, *args: Any, **kwargs: Any) -> NDArray[Any]: ...
    def __buffer__(self, flags: int, /) -> memoryview: ...
    def __dlpack__(self, **kwargs: Any) -> Any: ...
    def __dlpack_device__(self) -> tuple[int, int]: ...
    @property
    def _address(self) -> int: ...
    @property
    def _owner(self) -> object: ...
    def _with_view(self, descriptor: int, /) -> Tensor: ...
    @staticmethod
    def _lent(descriptor: int, owner: object, /) -> Tensor: ...

@final
class Use:
    """An array with its access."""

    @property
    def array(self) -> object: ...
    @property
    def access(self) -> int: ...

def In(array: object, /) -> Use:
    """Read."""

def Out(array: object, /) -> Use:
    """Every element is written, and none is read first."""

def InOut(array: object, /) -> Use:
    """Read and written."""

def NoDep(array: object, /) -> Use:
    """Passed and kept alive, but orders nothing. It may wrap one of the other three."""

@final
class Task:
    """A member for `Orch.submit_group`."""

    @property
    def _address(self) -> int: ...

@final
class Scope:
    def __enter__(self) -> None: ...
    def __exit__(self, *args: object) -> None: ...

class _State(Protocol):
    @property
    def library(self) -> Library: ...

@final
class Orch:
    """What an orchestration submits to, until it returns. A refused call fails the run."""

    def submit(
        self,
        kernel: object,
        *args: object,
        after: _Numbers = None,
        blocks: int = 1,
        sync_start: bool = False,
        priority: int = 0,
        targets: _Numbers = None,
        config: CallConfig | None = None,
    ) -> int:
        """Adds a task after all earlier ones that it conflicts with, and returns its id.

        Args:
            kernel: One of those given to `bind`, or its name.
            args: Arrays, bare or marked as `In`, `Out`, `InOut` or `NoDep`, and ints and floats.
            after: Task ids to wait for, on top of the inferred ones.
            blocks: The kernel runs this many times.
            sync_start: All blocks hold a core at once, and may use `KernelCall.barrier`.
            priority: Among ready tasks, higher starts first.
            targets: Cubes, or a host's children, any of which may run it.
            config: For a kernel that is a child's `Program`.
        """
    def task(
        self,
        kernel: object,
        *args: object,
        after: _Numbers = None,
        blocks: int = 1,
        sync_start: bool = False,
        priority: int = 0,
        targets: _Numbers = None,
        config: CallConfig | None = None,
    ) -> Task:
        """Describes a task as `submit` does, for `submit_group`."""
    def submit_group(self, members: Iterable[Task], *, same_cube: bool = False) -> int:
        """Adds one node whose members start together, and returns its id."""
    def scope(self, *, manual: bool = False) -> Scope:
        """A `with` block on the next ring. If `manual`, only `after` orders its own tasks."""
    def alloc(self, shape: int | Sequence[int], dtype: Any) -> Tensor:
        """Uninitialised memory from the ring's heap, to be submitted until its scope ends."""
    def wait(self, array: object, /) -> None:
        """Blocks until the orchestration itself may touch the array, or with `In`, read it."""
    @property
    def run_data(self) -> Any:
        """The config's; None in a child process."""
    @property
    def rank(self) -> int:
        """In a child, its index in the group that it was submitted with; else 0."""
    @property
    def member_count(self) -> int:
        """The size of that group; 1 outside one."""
    @property
    def child_count(self) -> int:
        """The children of the worker that runs this; 0 on a chip."""
    @property
    def _state(self) -> _State: ...
    @property
    def _address(self) -> int: ...
    def _keep(self, array: object, /) -> None: ...

@final
class Completion:
    """The open end of a deferred task. Dropping it fails the run."""

    def complete(self, exception: BaseException | None = None) -> None:
        """Ends the task, from any thread. The run's caller gets `exception`. Acts only once."""
    @property
    def cancelled(self) -> bool: ...

@final
class KernelCall:
    """One block of a task, for a kernel with `takes_call`, until it returns."""

    @property
    def task(self) -> int: ...
    @property
    def core(self) -> int: ...
    @property
    def cube(self) -> int: ...
    @property
    def block_index(self) -> int: ...
    @property
    def block_count(self) -> int: ...
    @property
    def member_index(self) -> int: ...
    @property
    def member_count(self) -> int: ...
    @property
    def cancelled(self) -> bool:
        """The run has failed, timed out or been cancelled: long kernels poll this."""
    @property
    def run_data(self) -> Any: ...
    @property
    def run_scalars(self) -> tuple[int | float, ...]:
        """The config's. In a child process they are the raw bits."""
    @property
    def scratch(self) -> NDArray[Any]:
        """The kernel's `scratch_bytes`, private to this core."""
    def barrier(self) -> None:
        """Waits for every block of a sync-start task or a group."""
    def defer(self) -> Completion:
        """Keeps the task open past the kernel's return, holding no core."""
    @property
    def _address(self) -> int: ...

class Callback:
    def __init__(
        self,
        api: int,
        function: object,
        kernels: object = None,
        takes_call: bool = False,
        scratch_bytes: int = 0,
        child_state: object = None,
    ) -> None: ...
    @property
    def address(self) -> int: ...

class KernelEntry:
    def __init__(
        self, index: int, is_python: bool, access: bytes, float_scalars: int, /
    ) -> None: ...

class Launch:
    def __init__(self, api: int, /) -> None: ...
    def prepare(
        self,
        values: tuple[object, ...],
        is_python: bool,
        config: object,
        run_data: int,
        memory: object,
    ) -> list[object]: ...
    def run(self, callable: int, /) -> int: ...
    def start(self, callable: int, /) -> int: ...
    def wait(self, patience_ns: int, /) -> int: ...
    def cancel(self) -> None: ...
    @property
    def stats(self) -> bytes: ...
    @property
    def error(self) -> bytes: ...
    @property
    def is_cancelled(self) -> bool: ...
    @property
    def is_started(self) -> bool: ...
    @property
    def has_ended(self) -> bool: ...
    @property
    def recorded(self) -> bool: ...

class Remains:
    def __init__(self, api: int, worker: int, /) -> None: ...

CALL_ORCHESTRATION: int
CALL_KERNEL: int
POD_ALLOCATOR: int

def survive_forks(before: Callable[[], None], in_child: Callable[[], None], /) -> None: ...

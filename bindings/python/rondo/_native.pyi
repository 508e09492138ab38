# Generated from bindings/python/native by tests/python/test_package.py.
from collections.abc import Callable, Iterable, Sequence
import types
from typing import Any, SupportsIndex

import numpy.typing


class Devices:
    def __init__(self, arg: Sequence[int], /) -> None: ...

class Tensor:
    """
    A view of memory, which it keeps alive. It computes nothing: `numpy()` is for that.
    """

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
        """
        A NumPy dtype; where NumPy has none, "bfloat16" or DLPack's packed triple.
        """

    @property
    def readonly(self) -> bool: ...

    @property
    def space(self) -> int:
        """
        0 for this process; n for a chip's device n - 1, or a host's child n - 1.
        """

    @property
    def address(self) -> int:
        """Of the element at index 0, ..., 0."""

    @property
    def T(self) -> Tensor: ...

    def __len__(self) -> int: ...

    def __getitem__(self, key: SupportsIndex | slice | types.EllipsisType | None | tuple[SupportsIndex | slice | types.EllipsisType | None, ...]) -> Tensor:
        """
        NumPy's basic indexing. The result is always a view, if need be of one element.
        """

    def transpose(self, dim_a: int, dim_b: int) -> Tensor: ...

    def reshape(self, *shape: int | Sequence[int]) -> Tensor:
        """Refused if it would need a copy. One extent may be -1."""

    def numpy(self) -> numpy.typing.NDArray[Any]:
        """
        The same memory. In an orchestration it first waits for the tasks that use it.
        """

    def __array__(self, *args: object, **kwargs: object) -> Any: ...

    def __dlpack__(self, **options: object) -> Any: ...

    def __dlpack_device__(self) -> tuple[int, int]: ...

    def __eq__(self, other: object) -> bool: ...

    def __ne__(self, other: object) -> bool: ...

    def __hash__(self) -> int: ...

    def __bool__(self) -> bool: ...

    def __int__(self) -> int: ...

    def __float__(self) -> float: ...

    def _writable(self) -> Tensor: ...

    def _placed(self, arg: Devices, /) -> Tensor: ...

    def __repr__(self) -> str: ...

    @property
    def _address(self) -> int: ...

    @property
    def _owner(self) -> object: ...

    def _with_view(self, arg: int, /) -> Tensor: ...

    @staticmethod
    def _lent(arg0: int, arg1: object, arg2: Devices, /) -> Tensor: ...

class Use:
    """An array with its access."""

    def __init__(self, array: object | None, access: int) -> None: ...

    @property
    def array(self) -> object: ...

    @property
    def access(self) -> int: ...

def In(array: object | None) -> Use:
    """Read."""

def Out(array: object | None) -> Use:
    """Every element is written, and none is read first."""

def InOut(array: object | None) -> Use:
    """Read and written."""

def Commute(array: object | None) -> Use:
    """Read and written, by one task at a time, in any order among its kind."""

def IntoSum(array: object | None) -> Use:
    """The task gets an array of zeros, which is then added to this one."""

def IntoProduct(array: object | None) -> Use:
    """As `IntoSum`, with ones, and multiplied."""

def IntoMin(array: object | None) -> Use:
    """As `IntoSum`, keeping the lesser elements."""

def IntoMax(array: object | None) -> Use:
    """As `IntoSum`, keeping the greater elements."""

def NoDep(array: object | None) -> Use:
    """
    Passed and kept alive, but orders nothing. It may wrap `In`, `Out` or `InOut`.
    """

class Task:
    """A member for `Orch.submit_group`."""

    @property
    def _address(self) -> int: ...

class Scope:
    def __enter__(self) -> None: ...

    def __exit__(self, *raised: object) -> None: ...

class Orch:
    """
    What an orchestration or a kernel submits to, until it returns. A refused call fails the run.
    """

    def submit(self, kernel: object, *args: object, after: SupportsIndex | Iterable[SupportsIndex | None] | None = None, blocks: int = 1, sync_start: bool = False, priority: int = 0, targets: SupportsIndex | Iterable[SupportsIndex | None] | None = None, config: object = None) -> int:
        """
        Adds a task after all earlier ones that it conflicts with, and returns its id.

        Args:
            kernel: One of those given to `bind`, or its name.
            args: Arrays, bare or with a mark such as `In`, and ints and floats.
            after: Task ids to wait for, on top of the inferred ones.
            blocks: The kernel runs this many times.
            sync_start: All blocks hold a core at once, and may use `KernelCall.barrier`.
            priority: Among ready tasks, higher starts first.
            targets: Cubes, or a host's children, any of which may run it.
            config: A `CallConfig`, for a kernel that is a child's `Program`.
        """

    def task(self, kernel: object, *args: object, after: SupportsIndex | Iterable[SupportsIndex | None] | None = None, blocks: int = 1, sync_start: bool = False, priority: int = 0, targets: SupportsIndex | Iterable[SupportsIndex | None] | None = None, config: object = None) -> Task:
        """Describes a task as `submit` does, for `submit_group`."""

    def submit_group(self, members: Iterable[Task], *, same_cube: bool = False) -> int:
        """Adds one node whose members start together, and returns its id."""

    def scope(self, *, manual: bool = False) -> Scope:
        """
        A `with` block on the next ring. If `manual`, only `after` orders its own tasks.
        """

    def alloc(self, shape: int | Sequence[int], dtype: Any) -> Tensor:
        """
        Uninitialised memory from the ring's heap, to be submitted until its scope ends.
        """

    def release(self, tensor: Tensor) -> None:
        """
        Ends the life of the `alloc` block that it views, without waiting for its tasks.
        """

    def wait(self, arg: object, /) -> None:
        """
        Blocks until the caller itself may touch the array, or with `In`, read it.
        """

    @property
    def run_data(self) -> Any:
        """
        The config's; None in a child process. A run that reads it is not recorded.
        """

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
    def _state(self) -> Any: ...

    @property
    def _address(self) -> int: ...

    def _keep(self, arg: object, /) -> None: ...

class Completion:
    """The open end of a deferred task. Dropping it fails the run."""

    def complete(self, exception: BaseException | None = None) -> None:
        """
        Ends the task, from any thread. The run's caller gets `exception`. Acts only once.
        """

    @property
    def cancelled(self) -> bool: ...

class _Poll:
    pass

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
    def device(self) -> int: ...

    @property
    def stream(self) -> int:
        """
        In a device kernel, the address of its CUDA stream; otherwise, and on sim, 0.
        """

    @property
    def _ordinal(self) -> int: ...

    @property
    def cancelled(self) -> bool:
        """
        The run has failed, timed out or been cancelled: long kernels poll this.
        """

    @property
    def run_data(self) -> Any: ...

    @property
    def run_scalars(self) -> tuple[int | float, ...]:
        """The config's."""

    @property
    def scratch(self) -> numpy.typing.NDArray[Any]:
        """The kernel's `scratch_bytes`, private to this core."""

    def orch(self) -> Orch:
        """A handle through which this block submits tasks of its own."""

    def wait(self) -> None:
        """Blocks until all that this block has submitted have ended."""

    def poll(self, test: Callable[[], object]) -> None:
        """
        Keeps the task open past the kernel's return, until `test`, which idle cores call, is true.
        """

    def barrier(self) -> None:
        """Waits for every block of a sync-start task or a group."""

    def defer(self) -> Completion:
        """Keeps the task open past the kernel's return, holding no core."""

    @property
    def _address(self) -> int: ...

class Callback:
    def __init__(self, api: int, devices: Devices, states: object, is_in_child: bool, function: object | None = None, device_function: object | None = None, takes_call: bool = False, scratch_bytes: int = 0, kernels: object | None = None, is_static: bool = False, executor_count: int = 1) -> None: ...

    @property
    def address(self) -> int: ...

class KernelEntry:
    def __init__(self, arg0: int, arg1: bool, arg2: bool, arg3: Sequence[int], arg4: str, arg5: str, /) -> None: ...

def scalar_bits(arg0: object, arg1: str, /) -> int: ...

CALL_DEVICE_KERNEL: int

CALL_ORCHESTRATION: int

CALL_KERNEL: int

CALL_THREAD_HOOK: int

def survive_forks(arg0: object, arg1: object, /) -> None: ...

class Launch:
    def __init__(self, arg0: int, arg1: Devices, /) -> None: ...

    def prepare(self, values: tuple[object, ...], is_python: bool, config: object, run_data: int, memory: object, context_word: int) -> list[object]: ...

    def run(self, arg: int, /) -> int: ...

    def start(self, arg: int, /) -> int: ...

    def wait(self, arg: int, /) -> int: ...

    def wait_with(self, arg: object, /) -> None: ...

    def notify(self, arg: object, /) -> bool: ...

    def drop_listeners(self) -> None: ...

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

class Feed:
    def __init__(self, arg0: int, arg1: object, arg2: Devices, /) -> None: ...

    def push(self, kernel: int, job: object, uses: list[object], after: list[int], priority: int, label: int, is_for_device: bool, /) -> int: ...

    def request_task(self, arg: int, /) -> int: ...

    def request_array(self, arg0: object, arg1: int, /) -> int: ...

    def await_task(self, arg: int, /) -> bool: ...

    def await_request(self, arg: int, /) -> bool: ...

    def close(self) -> None: ...

    def end(self) -> None: ...

    def await_finished(self, arg: int, /) -> bool: ...

    def is_finished(self, arg: int, /) -> bool: ...

    def await_children(self) -> None: ...

    @staticmethod
    def is_in_job() -> bool: ...

    @staticmethod
    def of_job() -> Feed | None: ...

    @property
    def is_of_this_job(self) -> bool: ...

    @property
    def status(self) -> int: ...

    @property
    def failures(self) -> Any: ...

    @property
    def unfinished_tasks(self) -> list[int]: ...

    @property
    def has_ended(self) -> bool: ...

    @property
    def finished_count(self) -> int: ...

    @property
    def slices(self) -> bytes: ...

    @property
    def address(self) -> int: ...

FEED_ORCHESTRATION: int

FEED_JOB: int

FEED_DEVICE_JOB: int

FEED_MARKER: int

class Remains:
    def __init__(self, arg0: int, arg1: int, /) -> None: ...

POD_ALLOCATOR: int

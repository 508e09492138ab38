"""Other libraries' arrays: taking them by DLPack, and refusing those that a view would misstate."""

import contextlib
import sys
import types
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rondo import _cuda
from rondo._errors import InvalidArgumentError

_ON_CUDA = 2, 13  # DLPack's kDLCUDA and kDLCUDAManaged.


def is_masked(array: object) -> bool:
    masked = sys.modules.get("numpy.ma")
    return masked is not None and isinstance(array, masked.MaskedArray)


def is_torch(array: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(array, torch.Tensor)


def bytes_of_torch(tensor: Any) -> NDArray[Any]:
    """Where a tensor's elements lie, whatever they mean. It keeps nothing alive."""
    size = tensor.element_size()
    if tensor.numel() == 0:
        return np.empty(0)
    interface = {
        "version": 3,
        "data": (tensor.data_ptr(), False),
        "typestr": f"|V{size}",
        "shape": tuple(tensor.shape),
        "strides": tuple(stride * size for stride in tensor.stride()),
    }
    return np.asarray(types.SimpleNamespace(__array_interface__=interface))


def check_subclass(array: object) -> None:
    if is_masked(array):
        raise InvalidArgumentError(
            "a masked array would lose its mask; pass its `data` and `mask` as two arrays"
        )


def _export(producer: Any, stream: int | None) -> object:
    options = {} if stream is None else {"stream": stream}
    with contextlib.ExitStack() as current:
        if is_torch(producer):
            producer = producer.detach()
            if producer.is_cuda:  # It exports only from the current device.
                current.enter_context(sys.modules["torch"].cuda.device(producer.device))
        try:
            return producer.__dlpack__(max_version=(1, 0), **options)
        except TypeError:  # DLPack has its consumers try again in the way from before 1.0.
            return producer.__dlpack__(**options)


def take_dlpack(producer: Any) -> tuple[object, bool]:
    """The producer's capsule, and whether it is read-only whatever that says."""
    is_read_only = type(producer).__module__.partition(".")[0] in ("jax", "jaxlib")
    if is_torch(producer):
        if producer.is_conj() or producer.is_neg():
            raise InvalidArgumentError(
                "the tensor's memory holds other values than it shows, since PyTorch conjugates "
                "and negates lazily; pass tensor.resolve_conj().resolve_neg()"
            )
        is_read_only = producer.requires_grad  # Autograd would not see a write.
    device = getattr(producer, "__dlpack_device__", None)
    is_on_cuda = device is not None and device()[0] in _ON_CUDA
    return _export(producer, _cuda.DEFAULT_STREAM if is_on_cuda else None), is_read_only


class DeviceArray:
    """Owns another library's CUDA memory. That library may go on enqueuing work on it."""

    __slots__ = ("_export", "_ordinal", "_producer")

    def __init__(self, export: object, producer: object, ordinal: int) -> None:
        self._export = export
        self._producer = producer
        self._ordinal = ordinal

    def order_before(self, stream: int) -> None:
        """Makes `stream` follow that work. Exporting again is DLPack's way to ask for it."""
        _export(self._producer, stream or _cuda.DEFAULT_STREAM)

    def await_work(self, platform: str) -> None:
        """For a run that has begun, whose streams can no longer be made to follow another."""
        self.order_before(_cuda.DEFAULT_STREAM)
        if platform != "sim":
            _cuda.await_default_stream(self._ordinal)

"""A box of a tensor."""

from __future__ import annotations

import ctypes
import dataclasses

from rondo import _abi, _interop
from rondo._errors import InvalidArgumentError
from rondo._integers import int64s
from rondo._native import Tensor


@dataclasses.dataclass(frozen=True)
class Piece:
    """Along a dim where the piece is empty, its offset is the tensor's length."""

    shape: tuple[int, ...]
    offset: tuple[int, ...]

    @classmethod
    def _of(cls, raw: _abi.rondo_piece) -> Piece:
        return cls(tuple(raw.extent[: raw.ndim]), tuple(raw.origin[: raw.ndim]))

    def view(self, array: object) -> Tensor:
        """This piece of the whole `array`, without a copy."""
        whole = Tensor(array)
        if not len(self.shape) == len(self.offset) == whole.ndim:
            raise InvalidArgumentError(f"{self} is not from a tensor of shape {whole.shape}")
        raw = _abi.rondo_piece(ndim=whole.ndim)
        raw.extent[: whole.ndim] = int64s("shape", self.shape)
        raw.origin[: whole.ndim] = int64s("offset", self.offset)
        view = _abi.rondo_tensor()
        _interop.load().call(
            "rondo_shard_view", ctypes.byref(view), _interop.pointer(whole), ctypes.byref(raw)
        )
        return _interop.view_like(whole, view)

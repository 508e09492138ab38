"""The arguments that a task reduces into. Outside a graph, they are folded here."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rondo import _abi
from rondo._arrays import is_masked, is_torch
from rondo._containers import unwrap
from rondo._errors import InvalidArgumentError
from rondo._native import Tensor, Use
from rondo._parameters import Parameters

_FOLDS = frozenset({_abi.INTO_SUM, _abi.INTO_PRODUCT, _abi.INTO_MIN, _abi.INTO_MAX})


def check_reducible(value: Any) -> None:
    is_array = isinstance(value, np.ndarray | Tensor) or hasattr(type(value), "__dlpack__")
    if not is_array or (isinstance(value, np.ndarray) and is_masked(value)):
        raise TypeError(f"a task reduces into an array of numbers, not a {type(value).__name__}")


def like(original: Any, private: Any) -> Any:
    """The runtime's private view, as the kind of array that the caller gave."""
    return sys.modules["torch"].from_dlpack(Tensor(private)) if is_torch(original) else private


def _identity(dtype: np.dtype[Any], access: int) -> object:
    if access in (_abi.INTO_SUM, _abi.INTO_PRODUCT):
        return access == _abi.INTO_PRODUCT
    if dtype.kind == "c":
        raise InvalidArgumentError("complex numbers have no minimum or maximum")
    if dtype.kind in "iu":
        return np.iinfo(dtype).max if access == _abi.INTO_MIN else np.iinfo(dtype).min
    if dtype.kind == "b":
        return access == _abi.INTO_MIN
    return np.inf if access == _abi.INTO_MIN else -np.inf


def _fold(target: NDArray[Any], private: NDArray[Any], access: int) -> None:
    """As the runtime does it. NumPy may fuse a complex product, and take either of equal zeros."""
    if access == _abi.INTO_SUM:
        np.add(target, private, out=target)
    elif access != _abi.INTO_PRODUCT:
        is_better = private < target if access == _abi.INTO_MIN else private > target
        np.copyto(target, private, where=is_better | np.isnan(private))
    elif target.dtype.kind == "c":
        a, b, c, d = target.real, target.imag, private.real, private.imag
        a[...], b[...] = a * c - b * d, a * d + b * c
    else:
        np.multiply(target, private, out=target)


def reduces(value: Any) -> bool:
    return type(value) is Use and value.access in _FOLDS


def call_reducing(
    function: Callable[..., Any],
    parameters: Parameters,
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
) -> Any:
    """An ordinary call, which gives what the same call in a graph would."""
    folds: list[tuple[NDArray[Any], NDArray[Any], int]] = []

    def take(value: Any, access: int) -> Any:
        access, value = value.access if type(value) is Use else access, unwrap(value)
        if access not in _FOLDS:
            return value
        check_reducible(value)
        target = value if isinstance(value, np.ndarray) else Tensor(value).numpy()
        private = np.full(target.shape, _identity(target.dtype, access), target.dtype)
        folds.append((target, private, access))
        return like(value, private)

    named = {
        name: value
        for name, position, value in parameters.defaults
        if parameters.by_name[name] in _FOLDS and (position is None or position >= len(args))
    }
    named.update(kwargs)
    result = function(
        *map(take, args, parameters.of_positions(len(args))),
        **{k: take(v, parameters.by_name.get(k, parameters.other_names)) for k, v in named.items()},
    )
    with np.errstate(all="ignore"):
        for fold in folds:
            _fold(*fold)
    return result

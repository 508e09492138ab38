"""The structs of include/rondo, for ctypes. tests/python/test_abi.py holds them to the headers."""

import operator
from ctypes import (
    POINTER,
    Structure,
    c_char,
    c_char_p,
    c_double,
    c_int32,
    c_int64,
    c_uint8,
    c_uint32,
    c_uint64,
    c_void_p,
    sizeof,
)
from typing import Any, SupportsIndex

from rondo._errors import InvalidArgumentError

ABI_VERSION = 1
RING_COUNT = 4
MAX_DIMS = 6
MAX_MODES = 64
LAYOUT_JSON_BYTES = 4096
PLACE_REPLICATE = -1
SHARDS_PASS_INDEX = 1

_POINTERS_ARE_SHORT = sizeof(c_void_p) == 4


def unsigned(name: str, value: SupportsIndex, bits: int = 32) -> int:
    """Checks a value for an unsigned field, which ctypes would silently truncate."""
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be an integer, not {type(value).__name__}") from None
    if not 0 <= number < 1 << bits:
        raise InvalidArgumentError(f"{name} must be from 0 to 2**{bits} - 1, not {number}")
    return number


def choice(name: str, value: str, names: tuple[str, ...]) -> int:
    """The constant that `value` names, where `names` lists them from 0."""
    if value not in names:
        raise InvalidArgumentError(f"{name} must be one of {', '.join(names)}, not {value!r}")
    return names.index(value)


def c_string(name: str, value: str | bytes) -> bytes:
    """Checks text for a C function, which would silently stop at a NUL."""
    encoded = value.encode() if isinstance(value, str) else value
    if not isinstance(encoded, bytes):
        raise TypeError(f"{name} must be a string, not {type(value).__name__}")
    if b"\0" in encoded:
        raise InvalidArgumentError(f"{name} contains a NUL")
    return encoded


class Growing(Structure):
    """A struct that starts with its size."""

    def __init__(self, **fields: Any) -> None:
        super().__init__(struct_size=sizeof(self), **fields)


class rondo_error(Structure):
    _fields_ = (
        ("status", c_int32),
        ("user_code", c_int32),
        ("task", c_uint64),
        ("message", c_char * 496),
    )


class rondo_tensor(Structure):
    _fields_ = (
        ("data", c_void_p),
        *([("data_padding", c_uint32)] if _POINTERS_ARE_SHORT else []),
        ("dtype", c_uint32),
        ("ndim", c_uint32),
        ("shape", c_int64 * MAX_DIMS),
        ("strides", c_int64 * MAX_DIMS),
        ("origin", c_uint64),
        ("space", c_uint32),
        ("flags", c_uint32),
    )


class rondo_arg(Structure):
    _fields_ = (("tensor", POINTER(rondo_tensor)), ("access", c_uint32), ("reserved", c_uint32))


class rondo_args(Structure):
    _fields_ = (
        ("tensors", POINTER(rondo_arg)),
        ("scalars", POINTER(c_uint64)),
        ("tensor_count", c_uint32),
        ("scalar_count", c_uint32),
    )


class rondo_kernel_call(Growing):
    _fields_ = (
        ("struct_size", c_uint32),
        ("core", c_uint32),
        ("args", rondo_args),
        ("block_index", c_uint32),
        ("block_count", c_uint32),
        ("user_data", c_void_p),
        ("run_data", c_void_p),
        ("run_scalars", POINTER(c_uint64)),
        ("scratch", c_void_p),
        ("task", c_uint64),
        ("run_scalar_count", c_uint32),
        ("cube", c_uint32),
        ("member_index", c_uint32),
        ("member_count", c_uint32),
    )


class rondo_runtime_env(Structure):
    _fields_ = (
        ("ring_task_window", c_uint64 * RING_COUNT),
        ("ring_heap", c_uint64 * RING_COUNT),
        ("ring_dep_pool", c_uint64 * RING_COUNT),
    )


class rondo_call_config(Growing):
    _fields_ = (
        ("struct_size", c_uint32),
        ("diagnostics", c_uint32),
        ("runtime_env", rondo_runtime_env),
        ("timeout_ms", c_uint64),
        ("output_prefix", c_char_p),
        ("cancel", c_void_p),
        ("run_data", c_void_p),
        ("run_scalars", POINTER(c_uint64)),
        ("run_scalar_count", c_uint32),
        ("reserved", c_uint32),
        ("dump_tasks", c_char_p),
        *([("reserved2", c_uint32)] if _POINTERS_ARE_SHORT else []),
    )


class rondo_run_stats(Growing):
    _fields_ = (
        ("struct_size", c_uint32),
        ("replayed", c_uint32),
        ("task_count", c_uint64),
        ("host_wall_ns", c_uint64),
        ("device_wall_ns", c_uint64),
        ("resolved", rondo_runtime_env),
        ("peak", rondo_runtime_env),
        ("replay_miss", c_uint32),
        ("recorded", c_uint32),
        ("utilisation", c_double * 3),
    )


class rondo_worker_options(Growing):
    _fields_ = (
        ("struct_size", c_uint32),
        ("level", c_uint32),
        ("core_count", c_uint32),
        ("child_count", c_uint32),
        ("flags", c_uint32),
        ("reserved", c_uint32),
        ("platform_options", c_char_p),
        ("allocator", c_void_p),
        ("cube_count", c_uint32),
        ("communicator", c_int32),
    )


class rondo_kernel_desc(Growing):
    _fields_ = (
        ("struct_size", c_uint32),
        ("core_kind", c_uint32),
        ("name", c_char_p),
        ("fn", c_void_p),
        ("foreign_fn", c_void_p),
        ("signature", c_char_p),
        ("child", c_void_p),
        ("user_data", c_void_p),
        ("scratch_bytes", c_uint64),
        ("cost_ns", c_void_p),
        *([("cost_padding", c_uint32)] if _POINTERS_ARE_SHORT else []),
    )


class rondo_callable_desc(Growing):
    _fields_ = (
        ("struct_size", c_uint32),
        ("flags", c_uint32),
        ("name", c_char_p),
        ("orchestration", c_void_p),
        ("kernels", POINTER(rondo_kernel_desc)),
        ("kernel_count", c_uint32),
        ("reserved", c_uint32),
        ("user_data", c_void_p),
        ("release", c_void_p),
        ("library", c_char_p),
        ("replay_cache_bytes", c_uint64),
        ("replay_cache_entries", c_uint32),
        ("reserved2", c_uint32),
    )


class rondo_layout(Structure):
    _fields_ = (
        ("dim_count", c_uint32),
        ("mode_count", c_uint32),
        ("dim_modes", c_uint8 * MAX_MODES),
        ("sizes", c_int64 * MAX_MODES),
        ("strides", c_int64 * MAX_MODES),
    )


class rondo_mesh_desc(Growing):
    _fields_ = (
        ("struct_size", c_uint32),
        ("dim_count", c_uint32),
        ("rank", c_int64),
        ("rank_count", c_int64),
        ("shape", POINTER(c_int64)),
        ("names", POINTER(c_char_p)),
        ("ranks", c_void_p),
        *([("ranks_padding", c_uint32)] if _POINTERS_ARE_SHORT else []),
    )


class rondo_piece(Structure):
    _fields_ = (
        ("ndim", c_uint32),
        ("reserved", c_uint32),
        ("origin", c_int64 * MAX_DIMS),
        ("extent", c_int64 * MAX_DIMS),
    )


class rondo_dp_policy(Growing):
    _fields_ = (
        ("struct_size", c_uint32),
        ("cube", c_uint32),
        ("pe", c_uint32),
        ("num_cubes", c_int32),
        ("num_pes", c_int32),
        ("cube_start", c_int32),
    )


class rondo_shard_spec(Structure):
    _fields_ = (
        ("sip", c_uint32),
        ("cube", c_uint32),
        ("pe", c_uint32),
        ("reserved", c_uint32),
        ("offset_bytes", c_uint64),
        ("nbytes", c_uint64),
        ("piece", rondo_piece),
    )


class rondo_sharding(Growing):
    _fields_ = (
        ("struct_size", c_uint32),
        ("flags", c_uint32),
        ("tensor_count", c_uint32),
        ("reserved", c_uint32),
        ("mesh", c_void_p),
        ("placements", POINTER(c_int32)),
        ("policies", POINTER(rondo_dp_policy)),
        *([("policies_padding", c_uint32)] if _POINTERS_ARE_SHORT else []),
    )


class rondo_collective(Growing):
    _fields_ = (
        ("struct_size", c_uint32),
        ("kind", c_uint32),
        ("mesh", c_void_p),
        ("mesh_dim", c_char_p),
        ("inputs", POINTER(rondo_tensor)),
        ("outputs", POINTER(rondo_tensor)),
        ("splits", c_void_p),
        *([("splits_padding", c_uint32)] if _POINTERS_ARE_SHORT else []),
        ("member_count", c_uint32),
        ("tensor_dim", c_uint32),
        ("reduction", c_uint32),
        ("root", c_uint32),
        ("priority", c_int32),
        ("flags", c_uint32),
    )


class rondo_span_attribute(Structure):
    _fields_ = (("key", c_char_p), ("value", c_char_p))


class rondo_span(Growing):
    _fields_ = (
        ("struct_size", c_uint32),
        ("depth", c_uint32),
        ("start_ns", c_uint64),
        ("duration_ns", c_uint64),
        ("producer", c_char_p),
        ("name", c_char_p),
        ("attributes", POINTER(rondo_span_attribute)),
        ("attribute_count", c_uint32),
        ("reserved", c_uint32),
    )

"""The few calls that the binding itself makes to the CUDA driver, which a worker has loaded."""

import ctypes
import functools

from rondo._errors import DeviceFailedError

DEFAULT_STREAM = 1
"""CU_STREAM_LEGACY, which is also DLPack's name for it."""


@functools.cache
def _driver() -> ctypes.CDLL:
    return ctypes.CDLL("libcuda.so.1")


def _call(name: str, *arguments: object) -> None:
    if code := getattr(_driver(), name)(*arguments):
        raise DeviceFailedError(f"{name} failed with CUDA error {code}")


def current_ordinal() -> int:
    """That of the device whose context is current, as it is in a device kernel."""
    device = ctypes.c_int()
    _call("cuCtxGetDevice", ctypes.byref(device))
    return device.value


def await_default_stream(ordinal: int) -> None:
    device, context, callers = ctypes.c_int(), ctypes.c_void_p(), ctypes.c_void_p()
    _call("cuDeviceGet", ctypes.byref(device), ordinal)
    _call("cuCtxGetCurrent", ctypes.byref(callers))
    _call("cuDevicePrimaryCtxRetain", ctypes.byref(context), device)
    try:
        _call("cuCtxSetCurrent", context)
        _call("cuStreamSynchronize", ctypes.c_void_p(DEFAULT_STREAM))
    finally:
        _call("cuCtxSetCurrent", callers)
        _call("cuDevicePrimaryCtxRelease_v2", device)

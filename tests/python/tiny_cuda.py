"""A tiny array library on the CUDA driver, with the parts of CuPy and PyTorch that Rondo calls.

Its one operation is a copy, which it enqueues on its current stream.
"""

import contextlib
import ctypes
import threading
import types

import numpy as np
from support import cuda_capsule

import rondo

driver = ctypes.CDLL("libcuda.so.1")
current = threading.local()
DEFAULT_STREAM = 1


def call(name, *arguments):
    wide = (ctypes.c_size_t(a) if isinstance(a, int) else a for a in arguments)
    assert getattr(driver, name)(*wide) == 0, name


def made_by(name, *arguments):
    made = ctypes.c_size_t()
    call(name, ctypes.byref(made), *arguments)
    return made.value


@contextlib.contextmanager
def on_device(ordinal):
    before = made_by("cuCtxGetCurrent")
    call("cuCtxSetCurrent", made_by("cuDevicePrimaryCtxRetain", ordinal))
    try:
        yield
    finally:
        call("cuCtxSetCurrent", before)


def current_stream():
    return getattr(current, "stream", DEFAULT_STREAM)


class Stream:
    def __init__(self, ptr=None, device_id=0):
        self.ptr = made_by("cuStreamCreate", 1) if ptr is None else ptr  # It does not block.

    def __enter__(self):
        self._before, current.stream = current_stream(), self.ptr
        return self

    def __exit__(self, *_):
        current.stream = self._before


class Array:
    """A row of doubles."""

    def __init__(self, size, address=None, owner=None):
        self.shape, self._owner = (size,), owner
        self.address = made_by("cuMemAlloc_v2", 8 * size) if address is None else address

    def __setitem__(self, everything, source):
        call("cuMemcpyAsync", self.address, source.address, 8 * self.shape[0], current_stream())

    def get(self):
        host = Array(self.shape[0], made_by("cuMemHostAlloc", 8 * self.shape[0], 0))
        host[...] = self
        call("cuStreamSynchronize", current_stream())
        return host.as_if_on_host().tolist()

    def as_if_on_host(self):
        return np.frombuffer((ctypes.c_double * self.shape[0]).from_address(self.address))

    def __dlpack_device__(self):
        return 2, 0

    def __dlpack__(self, *, stream, max_version):
        event = made_by("cuEventCreate", 2)  # It keeps no time.
        call("cuEventRecord", event, current_stream())
        call("cuStreamWaitEvent", stream, event, 0)
        return cuda_capsule(self.as_if_on_host(), 0)


def array(values):
    """Its copy is only enqueued."""
    host = Array(len(values), made_by("cuMemHostAlloc", 8 * len(values), 0))
    host.as_if_on_host()[:] = values
    made = Array(len(values))
    made[...] = host
    return made


def from_dlpack(producer):
    class Taken:
        capsule = producer.__dlpack__(stream=current_stream())

        def __dlpack__(self, **options):
            return self.capsule

    view = rondo.Tensor(Taken())
    assert view.__dlpack_device__() == producer.__dlpack_device__() == (2, 0)
    return Array(view.size, view.address, view)


cupy = types.SimpleNamespace(
    from_dlpack=from_dlpack, cuda=types.SimpleNamespace(Device=on_device, ExternalStream=Stream)
)
torch = types.SimpleNamespace(
    from_dlpack=from_dlpack,
    Tensor=type("Tensor", (), {}),
    cuda=types.SimpleNamespace(
        is_available=lambda: True, device=on_device, ExternalStream=Stream, stream=lambda s: s
    ),
)

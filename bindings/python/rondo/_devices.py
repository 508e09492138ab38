"""The accelerators of this machine."""

import ctypes
import dataclasses
import itertools
from typing import Literal

from rondo import _abi, _checks, _library
from rondo._errors import NotFoundError


@dataclasses.dataclass(frozen=True)
class Device:
    """An accelerator."""

    ordinal: int
    name: str
    memory_bytes: int
    """All that it has, free or not."""
    multiprocessor_count: int


def describe_device(ordinal: int, *, platform: Literal["onboard", "sim"] | None = None) -> Device:
    """Loads the driver, and raises `NotFoundError` if there is none, or no such device."""
    info = _abi.rondo_device_info()
    number = ctypes.c_uint32(_checks.unsigned("ordinal", ordinal))
    _library.load(platform).call("rondo_device_describe", number, ctypes.byref(info))
    name = info.name.decode(errors="replace")
    return Device(number.value, name, info.memory_bytes, info.multiprocessor_count)


def devices(*, platform: Literal["onboard", "sim"] | None = None) -> list[Device]:
    """All of them; none if there is no driver."""
    found = []
    for ordinal in itertools.count():
        try:
            found.append(describe_device(ordinal, platform=platform))
        except NotFoundError:
            break
    return found

"""Finding and loading a platform's library."""

import ctypes
import functools
import os
from pathlib import Path
from typing import Any

from rondo import _abi, _checks
from rondo._errors import Error, InvalidArgumentError, error_class, error_from

PREFIX = Path(__file__).absolute().parent
"""Holds bin, include, lib and libexec, as an installed Rondo does."""

PLATFORMS = ("onboard", "sim")


class Library:
    """One loaded runtime. Its functions release the GIL.

    They have no `argtypes`: a Python int passes as a C int, so wrap pointers in `c_void_p` or
    `byref`, and wider numbers in their ctypes type.
    """

    def __init__(self, platform: str) -> None:
        self.platform = platform
        path = PREFIX / "lib" / f"librondo_{platform}.so.{_abi.ABI_VERSION}"
        self.c = ctypes.CDLL(os.fspath(path.resolve()))
        self.api: int = self.function("rondo_get_api", ctypes.c_void_p)(_abi.ABI_VERSION)

    def function(self, name: str, result: Any, *parameters: Any) -> Any:
        """A new handle of the C function, with these ctypes types."""
        function = self.c[name]
        function.restype = result
        if parameters:
            function.argtypes = parameters
        return function

    def call(self, name: str, *arguments: Any) -> None:
        """Calls a function whose last parameter, left out here, is a `rondo_error*`, or raises."""
        error = _abi.rondo_error()
        check(getattr(self.c, name)(*arguments, ctypes.byref(error)), error)


def check(status: int, error: _abi.rondo_error | str) -> None:
    """Raises the `Error` for a status other than OK, with that detail or message."""
    if status != 0:
        raised: Error = error_class(status)(error) if isinstance(error, str) else error_from(error)
        raise raised


_load = functools.cache(Library)


@functools.cache
def platform_name() -> str:
    """The platform of workers that name none: RONDO_PLATFORM at first use, or "onboard"."""
    name = os.environ.get("RONDO_PLATFORM") or PLATFORMS[0]
    if name not in PLATFORMS:
        raise InvalidArgumentError(f"RONDO_PLATFORM must be onboard or sim, not {name!r}")
    return name


def load(platform: str | None = None) -> Library:
    """The library of a platform, or of the default one."""
    if platform is None:
        return _load(platform_name())
    _checks.choice("platform", platform, PLATFORMS)
    return _load(platform)


def default_api() -> int:
    return load().api


def version() -> str:
    """The runtime's release, such as "0.1.0"."""
    text: bytes = load().function("rondo_version", ctypes.c_char_p)()
    return text.decode()


def get_include() -> str:
    """The folder for a compiler's -I, to build a plugin."""
    return os.fspath(PREFIX / "include")


def get_prefix() -> str:
    """The folder for CMAKE_PREFIX_PATH, to use `find_package(rondo)`."""
    return os.fspath(PREFIX)

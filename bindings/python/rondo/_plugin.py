"""Reading a plugin's programs and kernels."""

from __future__ import annotations

import ctypes
import dataclasses
import os
from collections.abc import Iterator, Mapping
from typing import Any

from rondo import _abi, _checks, _library
from rondo._errors import NotFoundError
from rondo._kernel import Kernel, Program
from rondo._stats import CORE_KINDS


class Plugin(Mapping[str, Program]):
    """The callables that a shared object lists, by name."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = os.fspath(path)
        self._programs: dict[str, Program] = {}
        self._kernels: dict[str, Kernel] = {}
        library = _library.load()
        plugin = ctypes.c_void_p()
        encoded = _checks.c_string("the path", os.fsencode(path))
        library.call("rondo_plugin_open", encoded, 0, ctypes.byref(plugin))
        file = _OpenPlugin(library, plugin)
        for index in range(library.c.rondo_plugin_callable_count(plugin)):
            self._read_callable(file, index)

    def _read_callable(self, file: _OpenPlugin, index: int) -> None:
        desc = _abi.rondo_callable_desc()
        file.library.call("rondo_plugin_callable", file.pointer, index, ctypes.byref(desc), None)
        name = _text(desc.name) or ""
        program = self._programs[name] = Program.from_plugin(self.path, name)
        for kernel_index in range(desc.kernel_count):
            kernel = _abi.rondo_kernel_desc()
            file.library.call(
                "rondo_plugin_kernel", file.pointer, index, kernel_index, ctypes.byref(kernel)
            )
            label = _text(kernel.name)
            if label is not None and label not in self._kernels:
                kind: Any = CORE_KINDS[kernel.core_kind]
                has_core_function = kernel.fn or kernel.foreign_fn
                self._kernels[label] = Kernel(
                    kernel.fn or kernel.foreign_fn or kernel.stream_fn or 0,
                    name=label,
                    signature=_text(kernel.signature),
                    core_kind=kind,
                    scratch_bytes=kernel.scratch_bytes,
                    user_data=kernel.user_data,
                    device=(kernel.stream_fn or False)
                    if has_core_function
                    else bool(kernel.stream_fn),
                    capture=not kernel.flags & _abi.KERNEL_NO_CAPTURE,
                    _origin=(program, kernel, file),
                )

    def kernel(self, name: str, *access: Any) -> Kernel:
        """A kernel of any of the callables, for a Python orchestration to submit."""
        if name not in self._kernels:
            known = ", ".join(self._kernels) or "none"
            raise NotFoundError(f"{self.path} has no kernel named {name!r}; it has {known}")
        return dataclasses.replace(self._kernels[name], access=access)

    def __getitem__(self, name: str) -> Program:
        if name not in self._programs:
            raise KeyError(f"{self.path} lists {', '.join(self) or 'nothing'}, and not {name}")
        return self._programs[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._programs)

    def __len__(self) -> int:
        return len(self._programs)

    def __repr__(self) -> str:
        return f"Plugin({self.path!r})"


@dataclasses.dataclass
class _OpenPlugin:
    """Keeps the file loaded for the kernels that point into it."""

    library: _library.Library
    pointer: ctypes.c_void_p

    def __del__(self) -> None:
        self.library.c.rondo_plugin_close(self.pointer)


def _text(raw: bytes | None) -> str | None:
    return None if raw is None else raw.decode(errors="replace")

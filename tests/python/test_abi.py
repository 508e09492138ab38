"""The generated layouts and constants, and the enums that are written out."""

import ctypes
import os
import subprocess

import rondo
from rondo import _abi


def claims():
    for name, struct in vars(_abi).items():
        if name.startswith("rondo_"):
            yield f"sizeof({name}) == {ctypes.sizeof(struct)}"
            for field, kind in struct._fields_:
                yield f"offsetof({name}, {field}) == {getattr(struct, field).offset}"
                yield f"sizeof((({name}*)0)->{field}) == {ctypes.sizeof(kind)}"
    for name in [name for name in vars(_abi) if name.isupper()]:
        yield f"RONDO_{name} == {getattr(_abi, name)}"


def test_the_compiler_agrees():
    source = "#include <rondo/rondo.h>\n"
    source += "".join(f'_Static_assert({claim}, "{claim}");\n' for claim in claims())
    command = [os.environ.get("CC", "cc"), "-fsyntax-only", "-I", rondo.get_include(), "-xc", "-"]
    done = subprocess.run(command, input=source, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_the_enums_have_the_headers_values():
    for prefix, enum in ("MISS_", rondo.ReplayMiss), ("DIAGNOSTIC_", rondo.Diagnostics):
        declared = {name: value for name, value in vars(_abi).items() if name.startswith(prefix)}
        assert declared.items() >= {prefix + item.name: item for item in enum if item}.items()
        assert set(declared.values()) <= set(enum.__members__.values())
    assert all(getattr(_abi, status.name) == status for status in rondo.Status)

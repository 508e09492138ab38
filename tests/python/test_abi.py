"""The binding's copies of the headers' layouts and constants."""

import ctypes
import os
import subprocess

import rondo
from rondo import _abi

ENUMS = {"": rondo.Status, "MISS_": rondo.ReplayMiss, "DIAGNOSTIC_": rondo.Diagnostics}


def claims():
    for name, struct in vars(_abi).items():
        if name.startswith("rondo_"):
            yield f"sizeof({name}) == {ctypes.sizeof(struct)}"
            for field, kind in struct._fields_:
                yield f"offsetof({name}, {field}) == {getattr(struct, field).offset}"
                yield f"sizeof((({name}*)0)->{field}) == {ctypes.sizeof(kind)}"
    for prefix, constants in ENUMS.items():
        yield from (f"RONDO_{prefix}{item.name} == {item.value}" for item in constants if item)
    for name in [name for name in vars(_abi) if name.isupper() and name[0] != "_" and "_" in name]:
        yield f"RONDO_{name} == {getattr(_abi, name)}"


def test_the_compiler_agrees():
    source = "#include <rondo/rondo.h>\n"
    source += "".join(f'_Static_assert({claim}, "{claim}");\n' for claim in claims())
    command = [os.environ.get("CC", "cc"), "-fsyntax-only", "-I", rondo.get_include(), "-xc", "-"]
    done = subprocess.run(command, input=source, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr

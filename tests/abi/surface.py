"""surface.py LIBRARY INCLUDE_FOLDER OUTPUT: describes the public ABI in libabigail's format.

The library's own debug information would show its internals, and none of the constants. So abidw
reads a stand-in, which has one variable for each exported symbol, public type and constant.
"""

import os
import re
import subprocess
import sys
import tempfile
import xml.etree.ElementTree as xml
from pathlib import Path

COMPILER = os.environ.get("CC", "cc")
TYPE_NAME = re.compile(r"\b(?:typedef [\w ]+|\}) (rondo_\w+);|\btypedef [^;(]+\(\*(rondo_\w+)\)")
NUMBER_MACRO = re.compile(r"^#define (RONDO_\w+) (?:[-(\d]|U?INT)", re.MULTILINE)


def output_of(*command: str | Path, folder: Path | None = None) -> str:
    return subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, text=True, check=True).stdout


def exported(library: Path) -> list[str]:
    """Such as rondo_submit@@RONDO_1."""
    lines = output_of("nm", "--dynamic", "--defined-only", library).splitlines()
    return sorted(name for _, kind, name in map(str.split, lines) if kind != "A")


def describe(library: Path, include: Path, output: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        source = folder / "surface.c"
        compile_it = [COMPILER, f"-I{include}", "-DRONDO_PLUGIN=0", source.name]
        lines = [f"#include <rondo/{header.name}>" for header in sorted(include.glob("rondo/*.h"))]
        source.write_text("\n".join(lines) + "\n")
        code = output_of(*compile_it, "-E", "-P", folder=folder)
        macros = output_of(*compile_it, "-E", "-dM", folder=folder)

        for symbol in exported(library):
            lines.append(f"__typeof__({symbol.split('@')[0]})* {re.sub('@+', '_in_', symbol)};")
        for name in sorted({plain or function for plain, function in TYPE_NAME.findall(code)}):
            lines.append(f"{name}* type_{name};")
        for name in sorted({*re.findall(r"\bRONDO_\w+", code), *NUMBER_MACRO.findall(macros)}):
            lines.append(f"enum constant_{name} {{ value_{name} = {name} }} constant_{name};")
        source.write_text("\n".join(lines) + "\n")

        soname = re.findall(r"SONAME +(\S+)", output_of("objdump", "-p", library))[0]
        link = ["-shared", "-fPIC", f"-Wl,-soname,{soname}", "-o", "surface.so"]
        output_of(*compile_it, "-g", *link, folder=folder)
        portable = ["--no-architecture", "--no-comp-dir-path", "--no-corpus-path", "--no-show-locs"]
        portable += ["--no-elf-needed", "--type-id-style", "hash"]
        output.write_text(output_of("abidw", *portable, folder / "surface.so"))


def growing_structs(root: xml.Element) -> list[xml.Element]:
    return [
        struct
        for struct in root.iter("class-decl")
        if struct.find("data-member[1]/var-decl[@name='struct_size']") is not None
    ]


def incompatibilities(baseline: Path, library: Path, include: Path) -> str:
    """abidiff's report on all but additions, or nothing."""
    with tempfile.TemporaryDirectory() as scratch:
        current = Path(scratch) / "current.abi"
        describe(library, include, current)

        # A suppression for growth would also hide other changes to that struct. So each is cut back
        # to its size in the baseline, and what remains must be the same.
        old_structs = growing_structs(xml.parse(baseline).getroot())
        old_bits = {old.attrib["name"]: int(old.attrib["size-in-bits"]) for old in old_structs}
        root = xml.parse(current).getroot()
        for struct in growing_structs(root):
            bits = int(struct.attrib["size-in-bits"])
            bits = min(bits, old_bits.get(struct.attrib["name"], bits))
            struct.set("size-in-bits", str(bits))
            for member in struct.findall("data-member"):
                if int(member.attrib["layout-offset-in-bits"]) >= bits:
                    struct.remove(member)
        current.write_text(xml.tostring(root, encoding="unicode"))

        command = ["abidiff", "--no-default-suppression", "--no-added-syms", baseline, current]
        done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
        return f"{done.stdout}{done.stderr}abidiff: {done.returncode}" if done.returncode else ""


if __name__ == "__main__":
    describe(*(Path(argument).resolve() for argument in sys.argv[1:]))

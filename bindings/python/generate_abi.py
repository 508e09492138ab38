"""generate_abi.py COMPILER INCLUDE OUTPUT: writes the headers' structs and constants for ctypes.

The build runs it with the target's C compiler, whose preprocessor settles the padding.
"""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pycparser import CParser, c_ast, c_generator

PREAMBLE = '''\
"""The structs and constants of include/rondo, for ctypes. The build generates this file."""

import ctypes
from typing import Any


class Growing(ctypes.Structure):
    """A struct that starts with its size."""

    def __init__(self, **fields: Any) -> None:
        super().__init__(struct_size=ctypes.sizeof(self), **fields)

'''

NUMBERS = {
    **{f"{kind}{bits}_t": f"{kind}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)},
    **{name: name for name in ("char", "int", "float", "double", "size_t")},
}
EXTENSIONS = ("-D__attribute__(x)=", "-D__extension__=")  # Of the system's headers.


class Declarations:
    """Translates each declaration in turn, knowing the types of those before it."""

    def __init__(self) -> None:
        self.types = {name: f"ctypes.c_{known}" for name, known in NUMBERS.items()}

    def type_of(self, node: Any) -> str | None:
        """None for what ctypes does not know: void, a function, or an opaque struct."""
        if isinstance(node, c_ast.TypeDecl) and isinstance(node.type, c_ast.IdentifierType):
            return self.types.get(" ".join(node.type.names))
        if isinstance(node, c_ast.ArrayDecl):
            return f"{self.type_of(node.type)} * {c_generator.CGenerator().visit(node.dim)}"
        if not isinstance(node, c_ast.PtrDecl):
            return None
        target = self.type_of(node.type)
        if target is None:
            return "ctypes.c_void_p"
        return "ctypes.c_char_p" if target == "ctypes.c_char" else f"ctypes.POINTER({target})"

    def translate(self, node: Any) -> Iterator[str]:
        if isinstance(node, c_ast.Decl) and isinstance(node.type, c_ast.Enum):
            for item in node.type.values.enumerators:
                value = c_generator.CGenerator().visit(item.value)
                yield f"{item.name} = {value}".replace("RONDO_", "")
        elif isinstance(node, c_ast.Typedef) and node.name.startswith("rondo_"):
            fields = getattr(node.type.type, "decls", None)
            if fields:
                yield from self.struct(node.name, fields)
            elif alias := self.type_of(node.type):
                self.types[node.name] = alias

    def struct(self, name: str, fields: list[Any]) -> Iterator[str]:
        base = "Growing" if fields[0].name == "struct_size" else "ctypes.Structure"
        yield f"\n\nclass {name}({base}):\n    _fields_ = ("
        yield from (f'        ("{field.name}", {self.type_of(field.type)}),' for field in fields)
        yield "    )\n\n"
        self.types[name] = name


def generate(compiler: str, include: str) -> str:
    command = [compiler, "-E", "-P", "-std=c99", "-I", include, f"{include}/rondo/rondo.h"]
    macros = subprocess.check_output([*command, "-dM"], text=True)
    constants = sorted(re.findall(r"^#define RONDO_(\w+) (-?\d+)$", macros, re.MULTILINE))
    tree = CParser().parse(subprocess.check_output([*command, *EXTENSIONS], text=True))
    declarations = Declarations()
    lines = [PREAMBLE, *(f"{name} = {value}" for name, value in constants)]
    lines += [line for node in tree.ext for line in declarations.translate(node)]
    return "\n".join(lines)


if __name__ == "__main__":
    Path(sys.argv[3]).write_text(generate(sys.argv[1], sys.argv[2]))

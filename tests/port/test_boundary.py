"""The core reaches the machine only through the contracts at the top of platform/."""

import re
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
C_HEADERS = """assert ctype errno fenv float inttypes limits locale math setjmp signal stdarg stddef
stdint stdio stdlib string time uchar wchar wctype"""
CPP_HEADERS = """algorithm any array atomic barrier bit bitset charconv chrono compare complex
concepts condition_variable coroutine deque exception filesystem format forward_list fstream
functional future initializer_list iomanip ios iosfwd iostream istream iterator latch limits list
locale map memory memory_resource mutex new numbers numeric optional ostream queue random ranges
ratio regex scoped_allocator semaphore set shared_mutex source_location span sstream stack stdexcept
stop_token streambuf string string_view syncstream system_error thread tuple type_traits typeindex
typeinfo unordered_map unordered_set utility valarray variant vector version"""
STANDARD = {
    *CPP_HEADERS.split(),
    *(spelling for name in C_HEADERS.split() for spelling in (f"c{name}", f"{name}.h")),
}
INCLUDE = re.compile(r"^\s*#\s*include(?:_next)?\s*[<\"]?([^>\"\s]+)", re.MULTILINE)


def trespasses(root: Path) -> list[str]:
    """Each include of the core or a contract that is not standard, public, or one of their own."""
    core = [file for file in root.glob("src/*/**/*.*") if root / "src/cli" not in file.parents]
    contracts = list(root.glob("platform/*.h"))
    allowed = STANDARD | {file.name for file in contracts}
    allowed |= {file.relative_to(root / "src").as_posix() for file in core}
    allowed |= {f"rondo/{file.name}" for file in root.glob("include/rondo/*.h")}
    return [
        f"{file.relative_to(root)}: {header}"
        for file in sorted(core + contracts)
        for header in INCLUDE.findall(file.read_text())
        if header not in allowed
    ]


class Boundary(unittest.TestCase):
    def test_the_core_includes_no_system_header(self) -> None:
        self.assertEqual(trespasses(ROOT), [])

    def test_each_way_of_including_one_is_found(self) -> None:
        lines = ["<span>", "<unistd.h>", '"pthread.h"', '"linux/descriptor.h"', "SOME_HEADER"]
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "src/ring/ring.h")
            file.parent.mkdir(parents=True)
            file.write_text("".join(f" # include {line}\n" for line in lines))
            found = [entry.split(": ")[1] for entry in trespasses(Path(folder))]
        self.assertEqual(found, ["unistd.h", "pthread.h", "linux/descriptor.h", "SOME_HEADER"])

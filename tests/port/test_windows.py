"""A build for Windows, seen from Linux: its program under Wine, its DLLs, and its headers."""

import json
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np

BUILD = Path(os.environ["RONDO_BUILD"])
INCLUDE = Path(__file__).resolve().parents[2] / "include"


def output_of(*words: str | Path, text: str | None = None) -> str:
    return subprocess.run(words, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


class Program(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="rondo é 日 "))
        self.addCleanup(shutil.rmtree, self.folder)
        shutil.copy(os.environ["RONDO_TEST_PLUGIN"], self.folder / "插件.dll")
        np.save(self.folder / "вход.npy", np.array([10.0, 13.0, 26.0]))
        scene = {
            "plugin": "插件.dll",
            "callable": "add",
            "scalars": [0.5, -3],
            "tensors": [{"input": "вход.npy", "output": "выход.npy"}],
        }
        (self.folder / "场景.json").write_text(json.dumps(scene, ensure_ascii=False), "utf-16")

    def rondo(
        self, *words: str, program: str = "rondo", given: bytes = b"", **variables: str
    ) -> subprocess.CompletedProcess[bytes]:
        return subprocess.run(
            ["wine", BUILD / f"bin/{program}.exe", *words],
            cwd=self.folder,
            env=os.environ | {"LC_ALL": "C.UTF-8"} | variables,
            input=given,
            capture_output=True,
            check=False,
        )

    def test_a_scene_runs_on_both_platforms_and_replaces_its_output(self) -> None:
        for program in "rondo", "rondo-sim":
            (self.folder / "выход.npy").write_text("old")
            result = self.rondo("run", "场景.json", program=program)
            self.assertEqual(result.returncode, 0, result.stderr)
            self.assertEqual(np.load(self.folder / "выход.npy").tolist(), [7.5, 10.5, 23.5])

    def test_diagnostics_become_a_report_and_a_table(self) -> None:
        bits = "spans,swimlane,deps,scopes,args"
        run = self.rondo("run", "场景.json", RONDO_TRACE=bits, RONDO_TRACE_DIR="след/日")
        self.assertEqual(run.returncode, 0, run.stderr)
        (dump,) = self.folder.glob("след/日/*/args/task1.arg0.after.npy")
        self.assertEqual(np.load(dump).tolist(), [7.5, 10.5, 23.5])
        report = self.rondo("report", "след/日")
        self.assertEqual(report.returncode, 0, report.stderr)
        self.assertIn("</html>", (self.folder / "след/日/report.html").read_text())
        table = self.rondo("trace", "-", given=run.stderr.decode().encode("utf-16"))
        self.assertEqual(table.returncode, 0, table.stderr)
        self.assertIn(b"chip add", table.stdout)

    def test_a_path_may_be_longer_than_260_characters(self) -> None:
        deep = "/".join(["d" * 100] * 4)
        run = self.rondo("run", "场景.json", RONDO_TRACE="deps", RONDO_TRACE_DIR=deep)
        self.assertEqual(run.returncode, 0, run.stderr)
        self.assertEqual(len(list(self.folder.glob(f"{deep}/*/run.json"))), 1)

    def test_failures_name_their_files(self) -> None:
        missing = self.rondo("run", "нет.json")
        self.assertEqual(missing.returncode, 2)
        self.assertIn("нет.json: No such file", missing.stderr.decode())
        blocked = self.rondo("run", "场景.json", RONDO_TRACE="deps", RONDO_TRACE_DIR="вход.npy/x")
        self.assertIn("cannot make the diagnostics folder 'вход.npy/x'", blocked.stderr.decode())


class Libraries(unittest.TestCase):
    def test_a_dll_exports_the_c_surface_and_needs_only_windows(self) -> None:
        headers = "".join(f"#include <rondo/{file.name}>\n" for file in INCLUDE.glob("rondo/*.h"))
        code = output_of("cc", "-E", "-P", "-DRONDO_PLUGIN=0", f"-I{INCLUDE}", "-", text=headers)
        declared = set(re.findall(r"^ ?(?!typedef|static)\w[\w *]*\b(rondo_\w+)\(", code, re.M))
        declared -= {"rondo_plugin_v1", "rondo_plugin_list_v1"}
        self.assertIn("rondo_submit", declared)
        for platform in "onboard", "sim":
            dll = BUILD / f"bin/librondo_{platform}.dll"
            listing = output_of("x86_64-w64-mingw32-objdump", "-p", dll)
            self.assertEqual(set(re.findall(r"^\t\[ *\d+\] (\w+)$", listing, re.M)), declared)
            for needed in re.findall(r"DLL Name: (\S+)", listing):
                self.assertRegex(needed.lower(), "^(kernel32|msvcrt|api-ms-win-.*).dll$")

    def test_the_c_headers_need_nothing_of_gcc(self) -> None:
        """Clang stands in for MSVC. It would accept GCC's extensions, so those are looked for."""
        source = "".join(f"#include <rondo/{file.name}>\n" for file in INCLUDE.glob("rondo/*.h"))
        source += "RONDO_PLUGIN_CALLABLES(0);\n"
        with tempfile.TemporaryDirectory() as system:
            Path(system, "assert.h").write_text("#define assert(x) ((void)0)\n")
            Path(system, "string.h").write_text("int strcmp(const char*, const char*);\n")
            clang = ["clang", "--target=x86_64-pc-windows-msvc", "-ffreestanding"]
            clang += [f"-I{INCLUDE}", "-isystem", system, "-Wall", "-pedantic", "-Werror"]
            for language in "c", "c++":
                for setting in "-DRONDO_PLUGIN=1", "-DRONDO_DLL":
                    command = [*clang, setting, "-x", language]
                    output_of(*command, "-fsyntax-only", "-", text=source)
                    code = output_of(*command, "-E", "-P", "-", text=source)
                    self.assertNotRegex(code, "__attribute__|__builtin|__asm|__typeof")

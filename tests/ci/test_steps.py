"""What .ci/run chooses to check, in a small repository that has the real scripts."""

import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
ALWAYS = {"tests"}
SANITIZERS = {"asan", "tsan"}
SOURCES = {
    "src/base/low.h": "",
    "src/cli/main.c": "",
    "src/ring/ring.h": '#include "base/low.h"\n',
    "src/ring/ring.cpp": '#include "ring.h"\n',
    "src/trace/trace.cpp": "#include <vector>\n",
    "tests/fuzz/corpus/npy/seed": "",
}


@unittest.skipUnless(shutil.which("git"), "needs git")
class Steps(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp()).resolve()
        self.addCleanup(shutil.rmtree, self.folder)
        shutil.copytree(ROOT / ".ci", self.folder / ".ci")
        for name in (
            "examples/support/install",
            "tests/python/environment",
            "tests/support/packages",
        ):
            self.write(f"{name}.sh")
        for name, text in SOURCES.items():
            self.write(name, text)
        self.call("git", "init", "-q")
        self.commit()
        self.write(".ci/checked", self.call("git", "rev-parse", "HEAD"))
        self.commit()
        self.every_step = self.steps("--all")

    def write(self, name, text=""):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def call(self, *words, **variables):
        clean = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        return subprocess.check_output(words, cwd=self.folder, env=clean | variables, text=True)

    def commit(self):
        self.call("git", "add", "--all")
        settings = ["-c", "user.name=test", "-c", "user.email=", "-c", "commit.gpgsign=false"]
        self.call("git", *settings, "commit", "-q", "-m", "Change")

    def steps(self, *words):
        return set(self.call("bash", ".ci/run", "--list", *words).split())

    def test_only_the_tests_run_when_nothing_has_changed(self):
        self.assertEqual(self.steps(), ALWAYS)
        self.assertLess(ALWAYS | {"package", "cross", "fuzz", "tidy"}, self.every_step)
        self.assertEqual(self.steps("fuzz"), {"fuzz"})

    def test_a_change_counts_until_the_base_moves(self):
        self.write("src/trace/trace.cpp", "// Edited.\n")
        self.assertEqual(self.steps(), ALWAYS | SANITIZERS | {"format", "tidy", "go", "cross"})
        self.commit()
        self.write("pyproject.toml")
        self.commit()
        self.assertEqual(
            self.steps(),
            ALWAYS | SANITIZERS | {"format", "tidy", "go", "cross", "python", "package"},
        )

    def test_the_boards_run_for_the_core_that_they_hold(self):
        self.write("src/ring/ring.cpp", "// Edited.\n")
        self.assertIn("bare", self.steps())

    def test_new_and_deleted_files_count(self):
        self.write("bindings/go/é new.go")
        (self.folder / "tests/fuzz/corpus/npy/seed").unlink()
        self.assertEqual(self.steps(), ALWAYS | SANITIZERS | {"go", "go_package", "fuzz"})

    def test_everything_runs_without_a_base_or_with_other_checks(self):
        self.write(".ci/constraints.txt")
        self.assertEqual(self.steps(), self.every_step)
        self.call("git", "checkout", "-q", ".")
        for text in "f" * 40, "":
            self.write(".ci/checked", text)
            self.assertEqual(self.steps(), self.every_step)

    def test_a_changed_header_lints_all_that_include_it(self):
        files = [self.folder / name for name in SOURCES if name.endswith(".cpp")]
        commands = [{"file": str(file), "command": f"c++ -o x {file}"} for file in files]
        self.write("build/compile_commands.json", json.dumps(commands))
        self.write("bin/clang-tidy", '#!/bin/sh\necho "$3" >>linted\n').chmod(0o755)
        for changed, linted in ("src/base/low.h", files[:1]), ("tests/gone.cpp", []):
            log = self.write("linted")
            path = f"{self.folder}/bin:{os.environ['PATH']}"
            self.call(".ci/tidy.py", "build", "--changed", changed, PATH=path)
            self.assertEqual(log.read_text().splitlines(), [str(file) for file in linted])

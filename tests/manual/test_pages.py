"""The code that the README and the pages show is code that the tests compile and run."""

import json
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parent.parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("doxygen/*.md"))]
BUILD = Path(os.environ["RONDO_BUILD"])
SOURCES = {
    "c": ("*.c", "*.h"),
    "cpp": ("*.cpp", "*.hpp"),
    "python": ("*.py",),
    "rust": ("*.rs",),
    "go": ("*.go",),
    "fortran": ("*.f90",),
    "js": ("*.js",),
    "lua": ("*.lua",),
    "cmake": ("CMakeLists.txt",),
}
NOT_CODE = ("", "text", "sh", "json", "toml")
GAP = re.compile(r"(//|#|/\*)? ?\.\.\.( \*/)?")


def blocks(page):
    """The language and text of each fenced block."""
    return re.findall(r"^ *```(\S*)\n(.*?)^ *```$", page.read_text(), re.MULTILINE | re.DOTALL)


def first_block(page, language):
    return next(text for kind, text in blocks(ROOT / "doxygen" / page) if kind == language)


def lines_of(text):
    return [line.strip() for line in text.splitlines() if line.strip()]


def is_excerpt(shown, source):
    """Indentation and blank lines aside. A line of `...` stands for any lines."""
    parts = (r"(?:.*\n)*?" if GAP.fullmatch(line) else re.escape(line) + r"\n" for line in shown)
    return re.search("^" + "".join(parts), source, re.MULTILINE) is not None


def tested_sources(language):
    commands = json.loads((BUILD / "compile_commands.json").read_text())
    compiled = {Path(command["file"]).resolve() for command in commands}
    built_apart = {ROOT / "tests", ROOT / "examples/firmware"}
    folders = ["tests", "examples", "bindings"] + ["platform"] * (language == "cmake")
    return [
        "\n".join(lines_of(file.read_text())) + "\n"
        for folder in folders
        for pattern in SOURCES[language]
        for file in (ROOT / folder).rglob(pattern)
        if file.suffix not in (".c", ".cpp") or file in compiled or built_apart & set(file.parents)
    ]


def output_of(*command, folder=None):
    return subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, text=True, check=True).stdout


class PagesTest(unittest.TestCase):
    def test_each_block_of_code_is_an_excerpt(self):
        sources = {language: tested_sources(language) for language in SOURCES}
        code = [(page, *block) for page in PAGES for block in blocks(page)]
        self.assertGreater(len(code), 20)
        for page, language, text in code:
            if language in NOT_CODE:
                continue
            with self.subTest(page=page.name, start=lines_of(text)[0]):
                self.assertIn(language, SOURCES)
                if not any(is_excerpt(lines_of(text), source) for source in sources[language]):
                    self.fail("no tested file has these lines")

    def test_an_excerpt_keeps_the_order_and_marks_its_gaps(self):
        self.assertTrue(is_excerpt(["a", "// ...", "d"], "a\nb\nc\nd\n"))
        for shown in (["a", "c"], ["d", "...", "a"], ["b;"]):
            self.assertFalse(is_excerpt(shown, "a\nb\nc\nd\n"))

    def test_the_readme_shows_its_program_whole(self):
        self.assertIn((ROOT / "examples/vector_add_cpp/main.cpp").read_text(), PAGES[0].read_text())

    def test_the_readme_lists_every_page(self):
        listed = set(re.findall(r"\]\(doxygen/(\w+\.md)\)", PAGES[0].read_text()))
        self.assertEqual(listed, {page.name for page in PAGES[1:]})

    def test_the_tutorial_prints_what_its_page_says(self):
        self.assertEqual(
            output_of(os.environ["RONDO_TUTORIAL"]), first_block("tutorial.md", "text")
        )

    def test_the_config_and_the_scene_work(self):
        folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, folder)
        (folder / "tuning.json").write_text(first_block("config_files.md", "json"))
        resolved = output_of(BUILD / "bin/rondo", "config", "tuning.json", folder=folder)
        self.assertEqual(json.loads(resolved)["runtime_env"]["ring_heap"][2], 8 << 20)

        x = np.arange(64 * 128, dtype=np.float32).reshape(64, 128)
        np.save(folder / "x.npy", x)
        np.save(folder / "y_reference.npy", x / 2)
        shutil.copy(os.environ["RONDO_SCALE_PLUGIN"], folder)
        (folder / "scene.json").write_text(first_block("program.md", "json"))
        output_of(BUILD / "bin/rondo", "run", "scene.json", folder=folder)
        np.testing.assert_array_equal(np.load(folder / "y.npy"), x / 2)

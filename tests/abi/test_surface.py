"""The public surface against its baseline, and what that comparison lets through."""

import os
import shutil
import tempfile
import unittest
from pathlib import Path

import surface

HERE = Path(__file__).resolve().parent
INCLUDE = HERE.parent.parent / "include"
BASELINE = HERE / "rondo.abi"
ONBOARD = Path(os.environ["RONDO_ONBOARD"])


class SurfaceTest(unittest.TestCase):
    def after_edit(self, header, *replacements, library=ONBOARD):
        with tempfile.TemporaryDirectory() as scratch:
            include = Path(shutil.copytree(INCLUDE, Path(scratch) / "include"))
            file = include / "rondo" / header
            text = file.read_text()
            for old, new in replacements:
                self.assertIn(old, text)
                text = text.replace(old, new, 1)
            file.write_text(text)
            return surface.incompatibilities(BASELINE, library, include)

    def library_of(self, symbols):
        folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, folder)
        names = [symbol.split("@")[0] for symbol in symbols]
        (folder / "stub.c").write_text("".join(f"void {name}(void) {{}}\n" for name in names))
        exports = HERE.parent.parent / "platform/exports.map"
        link = f"-Wl,-soname,librondo_onboard.so.1,--version-script={exports}"
        surface.output_of(surface.COMPILER, "-shared", "-fPIC", link, "stub.c", folder=folder)
        return folder / "a.out"

    def test_nothing_in_the_baseline_has_changed(self):
        if report := surface.incompatibilities(BASELINE, ONBOARD, INCLUDE):
            self.fail(f"Programs built before would break; see doxygen/testing.md.\n{report}")

    def test_sim_exports_what_onboard_does(self):
        symbols = surface.exported(ONBOARD)
        self.assertIn("rondo_submit@@RONDO_1", symbols)
        self.assertEqual(surface.exported(Path(os.environ["RONDO_SIM"])), symbols)

    def test_additions_pass(self):
        report = self.after_edit(
            "orch.h",
            ("} rondo_task;", "uint64_t added;\n} rondo_task;\nvoid rondo_added(rondo_task*);"),
            ("RONDO_SCOPE_MANUAL = 1", "RONDO_SCOPE_ADDED = 64, RONDO_SCOPE_MANUAL = 1"),
            library=self.library_of([*surface.exported(ONBOARD), "rondo_added"]),
        )
        self.assertEqual(report, "")

    def test_a_function_may_not_go(self):
        rest = [name for name in surface.exported(ONBOARD) if not name.startswith("rondo_wait@")]
        self.assertIn("rondo_wait", self.after_edit("orch.h", library=self.library_of(rest)))

    def test_incompatible_edits_fail(self):
        grown = ("} rondo_task;", "uint64_t added;\n} rondo_task;")
        swapped = [("after_count;", "other;"), ("block_count;", "after_count;")]
        rows = [("F(const char*, version,", "F(const char*, status_name_,")]
        rows += [("F(const char*, status_name,", "F(const char*, version,")]
        edits = {
            "RONDO_TIMED_OUT": ("status.h", ("RONDO_TIMED_OUT = 11", "RONDO_TIMED_OUT = 111")),
            "RONDO_HEAP_ALIGN": ("types.h", ("RONDO_HEAP_ALIGN 64", "RONDO_HEAP_ALIGN 32")),
            "rondo_arg": ("tensor.h", ("} rondo_arg;", "uint64_t added;\n} rondo_arg;")),
            "priority": ("orch.h", grown, ("int32_t priority;", "float priority;")),
            "after_count": ("orch.h", grown, *swapped, ("other;", "block_count;")),
            "rondo_scope_end": ("orch.h", ("scope_end(rondo_orch* orch", "scope_end(void*, int")),
            "rondo_api": ("api.h", *rows, ("status_name_,", "status_name,")),
        }
        for culprit, edit in edits.items():
            with self.subTest(culprit):
                self.assertIn(culprit, self.after_edit(*edit))

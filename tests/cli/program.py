"""Runs the program in a folder of each test's own."""

import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

PROGRAM = os.environ["RONDO_PROGRAM"]
ENVIRONMENT = {
    name: value
    for name, value in os.environ.items()
    if not name.startswith(("PTO2_", "RONDO_TRACE"))
}


class ProgramTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp(prefix="rondo é "))
        self.addCleanup(shutil.rmtree, self.folder)
        shutil.copy(os.environ["RONDO_TEST_PLUGIN"], self.folder / "plugin.so")

    def rondo(self, *words, code=0, env=None, program=PROGRAM, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        result = subprocess.run(
            [program, *map(str, words)],
            env={**ENVIRONMENT, **(env or {})},
            encoding="utf-8",
            timeout=120,
            check=False,
            **options,
        )
        self.assertEqual(result.returncode, code, result.stderr)
        return result

    def scene(self, *tensors, **keys):
        path = self.folder / "scene.json"
        scene = {"plugin": "plugin.so", "callable": "keep", "tensors": tensors, **keys}
        path.write_text(json.dumps(scene))
        return path

    def assert_refused(self, message, *words, code=2, **options):
        self.assertIn(message, self.rondo(*words, code=code, **options).stderr)

"""A user's folder outside the checkout, which holds the README's program and a plugin's source."""

import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent


class OutsideTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(tempfile.mkdtemp(prefix="rondo-user-"))
        cls.addClassCleanup(shutil.rmtree, cls.folder)
        shutil.copy(ROOT / "examples/vector_add/main.c", cls.folder / "program.c")
        shutil.copy(ROOT / "tests/manual/scale.c", cls.folder)
        shutil.copy(HERE / "loader.c", cls.folder)
        hidden = ("LD_LIBRARY_PATH", "PKG_CONFIG_PATH", "CMAKE_PREFIX_PATH", "PYTHONPATH")
        cls.environment = {name: value for name, value in os.environ.items() if name not in hidden}

    @classmethod
    def shell(cls, command):
        done = subprocess.run(
            ["bash", "-euo", "pipefail", "-c", command],
            cwd=cls.folder,
            env=cls.environment,
            capture_output=True,
            text=True,
            check=False,
        )
        if done.returncode != 0:
            raise AssertionError(f"{command}\n{done.stdout}{done.stderr}")
        return done.stdout

    @classmethod
    def commit_checkout(cls):
        """Makes a git repository of the checkout as it is now, and sets $URL to it."""
        cls.environment |= {"CHECKOUT": str(ROOT), "URL": (cls.folder / "rondo.git").as_uri()}
        cls.shell("""
            git init -q --bare -b main rondo.git
            export GIT_DIR=$PWD/rondo.git GIT_WORK_TREE=$CHECKOUT
            git add --all
            git -c user.name=test -c user.email= -c commit.gpgsign=false commit -q -m Snapshot""")

    def assert_adds(self, command):
        self.assertEqual(self.shell(command), "c = a + b: correct\n")

    def check_find_package(self, prefix, *more_libraries):
        libraries = ["onboard_static", "sim", "sim_static", *more_libraries]
        shutil.copy(HERE / "installed/CMakeLists.txt", self.folder)
        options = f"-DCMAKE_PREFIX_PATH={prefix} -DLIBRARIES='{';'.join(libraries)}'"
        self.shell(f"cmake -B found -G Ninja {options} && cmake --build found")
        for variant in ("", *(f"_{library}" for library in libraries)):
            self.assert_adds(f"found/program{variant}")
        self.assertIn("scale", self.shell(f"{prefix}/bin/rondo info found/scale.so"))

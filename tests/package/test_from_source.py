"""The ways of getting Rondo that compile it again. Being slow, they run in `.ci/run package`."""

import shutil
import sys

from outside import HERE, ROOT, OutsideTest


class FromSourceTest(OutsideTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.commit_checkout()

    def test_fetch_content(self):
        shutil.copy(HERE / "fetched/CMakeLists.txt", self.folder)
        self.shell("cmake -B build -G Ninja -DRONDO_URL=$URL")
        self.shell("cmake --build build --target program program_static")
        self.assert_adds("build/program")
        self.assert_adds("build/program_static")
        self.assertNotIn("BUILD_TESTING", (self.folder / "build/CMakeCache.txt").read_text())

    def test_wheel(self):
        self.shell(f"'{sys.executable}' -m venv clean")
        unoptimised = "CMAKE_ARGS=-DCMAKE_CXX_FLAGS_RELEASE=-O0"
        self.shell(f"{unoptimised} clean/bin/pip wheel --no-deps git+$URL")
        self.shell("clean/bin/pip install --no-compile rondo-*.whl")

        shutil.copy(ROOT / "bindings/python/examples/vector_add.py", self.folder)
        for platform in ("onboard", "sim"):
            self.assert_adds(f"RONDO_PLATFORM={platform} clean/bin/python vector_add.py")
            make_host = "import rondo; print(rondo.Worker(level='host', child_count=2).child_count)"
            spawned = self.shell(f'RONDO_PLATFORM={platform} clean/bin/python -c "{make_host}"')
            self.assertEqual(spawned, "2\n")
        self.assertIn("sim", self.shell("clean/bin/rondo-sim info"))

        def ask(question):
            return self.shell(f"clean/bin/python -c 'import rondo; print({question})'").strip()

        self.shell(f"cc -shared -fPIC -I{ask('rondo.get_include()')} scale.c -o scale.so")
        self.assertIn("scale", self.shell("clean/bin/rondo info scale.so"))
        prefix = ask("rondo.get_prefix()")
        self.assertTrue(prefix.startswith(f"{self.folder}/clean/"), prefix)
        self.shell(f"test -f {prefix}/py.typed")
        if shutil.which("mpicc"):
            self.shell(f"test -f {prefix}/lib/librondo_mpi.so.1")
        self.check_find_package(prefix)

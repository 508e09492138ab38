"""The ways of getting Rondo that compile it again. Being slow, they run in `.ci/run package`."""

import shutil

from outside import HERE, OutsideTest


class FromSourceTest(OutsideTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.commit_checkout()

    def test_fetch_content(self):
        shutil.copy(HERE / "fetched/CMakeLists.txt", self.folder)
        # The one build without precompiled headers, which would hide a missing #include.
        self.shell("cmake -B build -G Ninja -DRONDO_URL=$URL -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON")
        self.shell("cmake --build build --target program program_static")
        self.assert_adds("build/program")
        self.assert_adds("build/program_static")
        self.assertNotIn("BUILD_TESTING", (self.folder / "build/CMakeCache.txt").read_text())

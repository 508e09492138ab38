"""Each way of using an installed Rondo, after its prefix has been moved; and the packages."""

import os
import shutil

from outside import ROOT, OutsideTest


class InstalledTest(OutsideTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.shell('cmake --install "$RONDO_BUILD" --prefix first && mv first moved')
        cls.prefix = cls.folder / "moved"
        cls.lib = cls.prefix / os.environ["RONDO_LIBDIR"]
        cls.environment["PKG_CONFIG_PATH"] = str(cls.lib / "pkgconfig")

    def test_nothing_points_back(self):
        files = [*self.lib.glob("cmake/rondo/*"), *self.lib.glob("pkgconfig/*")]
        texts = [file.read_text() for file in files]
        texts.append(self.shell("readelf --dynamic moved/bin/* moved/$RONDO_LIBDIR/*.so.1"))
        self.assertGreater(len(files), 5)
        for place in (ROOT, os.environ["RONDO_BUILD"], self.folder):
            self.assertEqual([text for text in texts if f"{place}/" in text], [])

    def test_programs(self):
        self.assertIn("onboard", self.shell("moved/bin/rondo info"))
        self.assertIn("sim", self.shell("moved/bin/rondo-sim info"))

    def test_find_package(self):
        self.check_find_package(self.prefix, "minimal")

    def test_pkg_config_shared(self):
        for name in ("rondo-onboard", "rondo-sim"):
            self.shell(f"cc program.c $(pkg-config --cflags --libs {name})")
            self.assert_adds(f"LD_LIBRARY_PATH={self.lib} ./a.out")

    def test_pkg_config_static(self):
        for name in ("--static rondo-onboard", "rondo-minimal"):
            with self.subTest(name):
                self.shell(f"cc -static program.c $(pkg-config --cflags --libs {name})")
                self.assert_adds("./a.out")

    def test_pkg_config_archive_in_a_dynamic_program(self):
        flags = "$(pkg-config --cflags --libs --static rondo-sim)"
        self.assert_adds(f"cc program.c {self.lib}/librondo_sim.a -Wl,--as-needed {flags}; ./a.out")

    def test_dlopen(self):
        self.shell("cc -shared -fPIC $(pkg-config --cflags rondo-onboard) scale.c -o scale.so")
        self.shell("cc loader.c $(pkg-config --cflags rondo-onboard) -ldl -o loader")
        for name in ("onboard", "sim"):
            printed = self.shell(f"./loader {self.lib}/librondo_{name}.so.1 ./scale.so")
            self.assertEqual(printed, f"{name}: 3 6 9 12\n")

    def check_unpacked(self, prefix):
        def listing(root):
            return sorted(path.relative_to(root) for path in root.rglob("*"))

        self.assertEqual(listing(prefix), listing(self.prefix))
        self.assertIn("onboard", self.shell(f"{prefix}/bin/rondo info"))
        lib = prefix / os.environ["RONDO_LIBDIR"]
        flags = f"$(PKG_CONFIG_PATH={lib}/pkgconfig pkg-config --cflags --libs rondo-onboard)"
        self.assert_adds(f"cc program.c {flags} && LD_LIBRARY_PATH={lib} ./a.out")

    def test_archive(self):
        self.shell(
            'cpack --config "$RONDO_BUILD/CPackConfig.cmake" -G TGZ && tar xf rondo-*.tar.gz'
        )
        self.check_unpacked(next(self.folder.glob("rondo-*/bin")).parent)

    def test_debian_package(self):
        if not shutil.which("dpkg-shlibdeps"):
            self.skipTest("not a Debian system")
        self.shell('cpack --config "$RONDO_BUILD/CPackConfig.cmake" -G DEB')
        self.assertRegex(self.shell("dpkg-deb --field rondo_*.deb Depends"), "libcjson.*libffi")
        self.shell("dpkg-deb --extract rondo_*.deb debian")
        self.check_unpacked(self.folder / "debian/usr")

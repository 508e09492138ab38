"""`rondo run`: scenes, comparison, rounds, and what becomes of outputs."""

import os
import pty
import resource
import signal
import subprocess

import numpy as np
from program import ENVIRONMENT, PROGRAM, ProgramTest

FRESH = {"dtype": "f64", "shape": [3]}


class Scenes(ProgramTest):
    def test_scalars_and_fresh_tensors(self):
        self.scene({**FRESH, "output": "out.npy"}, callable="add", scalars=[0.5, -3])
        printed = self.rondo("run", "scene.json", cwd=self.folder).stdout
        self.assertRegex(printed, r"add: 1 task on \d+ cores?, host [\d.]+ ms, device [\d.]+ ms")
        self.assertEqual(np.load(self.folder / "out.npy").tolist(), [-2.5] * 3)

    def test_plugin_option(self):
        scene = self.scene(plugin="none.so")
        self.assert_refused("none.so", "run", scene)
        self.rondo("run", scene, "--plugin", "plugin.so", cwd=self.folder)

    def test_config_inline_or_in_a_file(self):
        (self.folder / "c.json").write_text('{"timeout_ms": 5}')
        for config in {"timeout_ms": 5}, "c.json":
            scene = self.scene(callable="linger", config=config)
            self.assert_refused("RONDO_TIMED_OUT", "run", scene, code=3)

    def test_config_errors_point_into_the_scene(self):
        scene = self.folder / "s.json"
        text = '{"plugin": "p",\r\n"callable": "é", "config": {"timeout": 1}}'
        scene.write_bytes(text.encode("utf-16"))
        self.assert_refused('s.json:2:29: unknown key "timeout"; did you mean', "run", scene)

    def test_refusals(self):
        np.save(self.folder / "a.npy", np.zeros(2, "f4"))
        for tensor, message in [
            ({"inputs": "a.npy"}, "did you mean input?"),
            ({"dtype": "f32"}, 'needs an "input" file'),
            ({"dtype": "float", "shape": []}, 'unknown name "float"'),
            ({"dtype": "f32", "shape": [-1]}, "cannot be negative"),
            ({"dtype": "f32", "shape": [2**40, 2**40]}, "too large"),
            ({"input": "none.npy"}, "none.npy: No such file"),
            ({"input": "a.npy", "dtype": "float64"}, "holds f32, but tensor 0 has dtype f64"),
            ({"input": "a.npy", "rtol": 0.1}, 'without an "expected" file'),
            ({**FRESH, "expected": "a.npy"}, "has shape [2], but tensor 0 has shape [3]"),
            ({**FRESH, "expected": "a.npy", "output": "./a.npy"}, "would overwrite"),
        ]:
            self.assert_refused(message, "run", self.scene(tensor))
        self.assert_refused("version 2 is newer", "run", self.scene(version=2, later=True))
        self.assert_refused("nothing", "run", self.scene(callable="nothing"))


class Comparison(ProgramTest):
    def compare(self, actual, expected, code, **tolerances):
        np.save(self.folder / "a.npy", actual)
        np.save(self.folder / "e.npy", expected)
        scene = self.scene({"name": "x", "input": "a.npy", "expected": "e.npy", **tolerances})
        return self.rondo("run", scene, code=code).stderr

    def test_first_mismatch(self):
        self.assertIn(
            "first mismatch at [1, 0]: got 4, expected 4.5 (2 of 6 elements differ",
            self.compare([[1, 2, 3], [4, 5, 6]], [[1, 2, 3], [4.5, 5, 7]], 1),
        )

    def test_tolerances(self):
        self.compare([101.0], [100.0], 0, rtol=0.005, atol=0.5001)
        self.compare([101.0], [100.0], 1, rtol=0.005, atol=0.4999)

    def test_special_values(self):
        self.compare([np.nan, np.inf, -0.0], np.array([np.nan, np.inf, 0], "f4"), 0)
        for actual, expected in (np.nan, 1), (1, np.nan), (1, np.inf), (-np.inf, np.inf):
            self.compare([actual], [expected], 1, rtol=1, atol=1e300)
        self.assertIn("got 9223372036854775807,", self.compare([2**63 - 1], [2**63 - 2], 1))


class Rounds(ProgramTest):
    def test_each_round_starts_from_the_inputs(self):
        np.save(self.folder / "ones.npy", np.ones(3))
        for tensor, result in (FRESH, 3), ({"input": "ones.npy"}, 4):
            scene = self.scene(
                {**tensor, "output": "o.npy"}, callable="add", scalars=[{"f64": 1}, 2]
            )
            printed = self.rondo("run", scene, "--rounds", 3)
            rows = [line.split()[0] for line in printed.stdout.splitlines()]
            self.assertEqual(rows[:7], ["round", "1", "2", "3", "min", "median", "max"])
            self.assertEqual(printed.stderr, "")
            self.assertEqual(np.load(self.folder / "o.npy").tolist(), [result] * 3)

    def test_progress_on_a_terminal(self):
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        self.addCleanup(os.close, terminal)
        self.rondo("run", self.scene(), "--rounds=2", stderr=terminal)
        self.assertIn(b"0 of 2 rounds", os.read(screen, 4096))


class Outputs(ProgramTest):
    def setUp(self):
        super().setUp()
        self.old = self.folder / "old.npy"
        np.save(self.old, [9.0])
        self.tensor = {**FRESH, "output": "old.npy"}

    def assert_untouched(self):
        self.assertEqual(np.load(self.old).tolist(), [9.0])
        self.assertEqual(list(self.folder.glob(".*")), [])

    def test_failed_kernel(self):
        self.assert_refused("singular", "run", self.scene(self.tensor, callable="fail"), code=3)
        self.assert_untouched()

    def test_mismatch(self):
        np.save(self.folder / "e.npy", np.ones(3))
        self.rondo("run", self.scene({**self.tensor, "expected": "e.npy"}), code=1)
        self.assert_untouched()

    def test_another_output_cannot_be_written(self):
        os.mkfifo(self.folder / "pipe")
        for path, message in ("none/a.npy", "does not exist"), ("pipe", "not a regular file"):
            scene = self.scene(self.tensor, {**FRESH, "output": path})
            self.assert_refused(message, "run", scene, code=4)

        def limit_file_size():
            resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

        scene = self.scene(self.tensor, {"dtype": "u8", "shape": [8192], "output": "big.npy"})
        self.assert_refused(
            "big.npy: File too large", "run", scene, code=4, preexec_fn=limit_file_size
        )
        self.assertFalse((self.folder / "big.npy").exists())
        self.assert_untouched()

    def test_interrupt(self):
        # ThreadSanitizer holds a handler back for as long as its thread sleeps on a futex, which
        # the main thread does when the kernel is on another core.
        cores = "1" if os.environ.get("RONDO_SANITIZER") == "thread" else "2"
        words = [PROGRAM, "run", self.scene(self.tensor, callable="linger"), "--cores", cores]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        for number in signal.SIGINT, signal.SIGTERM:
            with subprocess.Popen(words, env=ENVIRONMENT, text=True, **pipes) as process:
                try:
                    self.assertEqual(process.stdout.readline(), "started\n")
                    process.send_signal(number)
                    self.assertIn("cancelled", process.communicate(timeout=60)[1])
                finally:
                    process.kill()
            self.assertEqual(process.returncode, 128 + number)
            self.assert_untouched()

    def test_links_and_modes_survive(self):
        self.old.chmod(0o640)
        (self.folder / "link.npy").symlink_to("old.npy")
        self.rondo("run", self.scene({**FRESH, "output": "link.npy"}))
        self.assertEqual(np.load(self.old).tolist(), [0.0] * 3)
        self.assertEqual(self.old.stat().st_mode & 0o777, 0o640)

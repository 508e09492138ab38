"""The command line, `config` and `info`."""

import json

from program import ProgramTest


class CommandLine(ProgramTest):
    def test_help_and_version(self):
        self.assertRegex(self.rondo("--help").stdout, r"(?s)usage: rondo .*run .*config .*info ")
        self.assertIn("--rounds N", self.rondo("run", "--help").stdout)
        self.assertRegex(self.rondo("--version").stdout, r"^rondo \d+\.\d+\.\d+ \(onboard\)\n$")

    def test_bad_usage(self):
        self.assert_refused("no command")
        self.assert_refused("did you mean config?", "confg")
        self.assert_refused("missing SCENE.json", "run")
        self.assert_refused('unexpected "b"', "run", "a", "b")
        self.assert_refused("did you mean --rounds?", "run", "a", "--round=2")
        self.assert_refused("needs a value", "run", "a", "--rounds")
        for count in "0", "-1", "2x", "", "99999999999":
            self.assert_refused("--rounds takes a whole number", "run", "a", "--rounds", count)

    def test_lost_output_is_a_failure(self):
        with open("/dev/full", "w") as full:
            self.assert_refused("cannot write standard output", "config", code=4, stdout=full)


class Config(ProgramTest):
    def test_layers_and_their_origins(self):
        defaults = json.loads(self.rondo("config").stdout)["runtime_env"]
        path = self.folder / "c.json"
        path.write_text('{"runtime_env": {"ring_heap": ["64MiB", 0, 0, 0]}}', encoding="utf-16")
        variables = {"PTO2_RING_HEAP": "1M,2M,0,0K", "PTO2_RING_DEP_POOL": "100"}
        result = self.rondo("config", path, env=variables)
        rings = json.loads(result.stdout)["runtime_env"]
        self.assertEqual(rings["ring_heap"], [64 << 20, 2 << 20, *defaults["ring_heap"][2:]])
        self.assertEqual(rings["ring_dep_pool"], [100] * 4)
        self.assertIn(f"ring_heap[0] = 67108864 from {path}\n", result.stderr)
        self.assertIn("ring_heap[1] = 2097152 from PTO2_RING_HEAP\n", result.stderr)
        self.assertRegex(result.stderr, r"ring_heap\[3\] = \d+ from the onboard default")
        self.assertIn("ring_dep_pool[3] = 100 from PTO2_RING_DEP_POOL\n", result.stderr)

    def test_output_reads_back(self):
        config = {"timeout_ms": 2**64 - 1, "diagnostics": [], "output_prefix": 'a"é'}
        printed = self.rondo("config", "-", input=json.dumps(config)).stdout
        self.assertLessEqual(config.items(), json.loads(printed).items())
        self.assertEqual(self.rondo("config", "-", input=printed).stdout, printed)

    def test_refusals(self):
        self.assert_refused("standard input:1:4: trailing text", "config", "-", input="{} x")
        self.assert_refused("none.json: No such file", "config", self.folder / "none.json")
        self.assert_refused("it is a directory", "config", self.folder)
        self.assert_refused("larger than the limit", "config", "/dev/zero")
        self.assert_refused("PTO2_RING_HEAP", "config", env={"PTO2_RING_HEAP": "big"})


class Info(ProgramTest):
    def test_platform(self):
        self.assertRegex(
            self.rondo("info", "--cores", 3).stdout,
            r"(?s)platform: onboard\n.*cores: 3\ncubes: \d\n  cube 0: core",
        )

    def test_a_machine_without_devices_is_no_error(self):
        shown = self.rondo("info", env={"CUDA_VISIBLE_DEVICES": ""}).stdout
        self.assertRegex(shown, r"\ndevices: 0\n  \S.*\n$")

    def test_plugin(self):
        self.assertRegex(
            self.rondo("info", "plugin.so", cwd=self.folder).stdout,
            r"callable add, identity [0-9a-f]{16}\n  kernel 0: add_kernel\n",
        )
        self.assertIn("%0A%1B%FF", self.rondo("info", self.folder / "plugin.so").stdout)
        self.assert_refused("none.so", "info", self.folder / "none.so")

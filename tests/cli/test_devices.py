"""The program on the simulator's devices."""

import numpy as np
from reported import SIM, ReportTest

MIB = 2**20


class Commands(ReportTest):
    def test_info(self):
        env = {"RONDO_SIM_OPTIONS": '{"device_capacity": 3145728}'}
        shown = self.rondo("info", program=SIM, env=env).stdout
        self.assertTrue(shown.endswith("devices: 1\n  device 0: modelled device, 3 MiB\n"), shown)
        kernels = self.rondo("info", self.folder / "plugin.so").stdout
        self.assertIn("kernel 0: bump, on a device\n", kernels)

    def test_run_prints_what_went_to_devices(self):
        np.save(self.folder / "x.npy", np.arange(64.0))
        np.save(self.folder / "y.npy", np.arange(64.0) + 3)
        tensor = {"input": "x.npy", "expected": "y.npy"}
        words = ["run", self.scene(tensor, callable="tiles", scalars=[3, 4]), "--devices", 1]
        self.assertIn(
            "12 tasks on 1 device in 12 launches, 512 bytes copied to devices and 512 back\n",
            self.rondo(*words, program=SIM).stdout,
        )
        table = self.rondo(*words, "--rounds", 2, program=SIM).stdout.splitlines()
        self.assertRegex(table[0], "on devices +launches +bytes to +bytes back$")
        self.assertEqual(table[1].split()[-4:], ["12", "12", "512", "512"])

    def test_refusals(self):
        scene = self.scene()
        self.assert_refused("without --devices", "run", scene, "--device-cache-mib", 1)
        hidden = {"CUDA_VISIBLE_DEVICES": ""}
        self.assertRegex(
            self.rondo("run", scene, "--devices", 1, env=hidden, code=2).stderr, "driver|device"
        )


class Report(ReportTest):
    def record_tiles(self, passes, size, cost_ns, *words):
        """Returns the run's time. It has 32 tiles, of `size` bytes in all."""
        scene = {"callable": "tiles", "scalars": [passes, 32]}
        sim = {"device_costs": {"bump": cost_ns}, "device_bytes_per_us": 1000}
        return self.record(chains=size // 8, scene=scene, sim=sim, words=words)["device_wall_ns"]

    def test_streams_and_copies_have_rows(self):
        self.record_tiles(2, 8192, 9000, "--devices", 1)
        data = self.report()
        streams = [lane for lane in data["cores"] if lane["isStream"]]
        self.assertEqual(streams[0]["name"], "device 0, stream 0")
        tasks = [task for lane in streams for task in lane["slices"]["item"]]
        self.assertEqual(sorted(tasks), list(range(64)))
        moved = {lane["name"]: sum(lane["slices"]["item"]) for lane in data["copies"]}
        self.assertEqual(moved, {"device 0, copies in": 8192, "device 0, copies out": 8192})

    def test_more_devices(self):
        before_ns = self.record_tiles(2, 8192, 500_000, "--devices", 1)
        self.assertEqual(self.report()["verdict"], "Bound by kernels on devices")
        self.assertLess(self.record_tiles(2, 8192, 500_000, "--devices", 2), 0.7 * before_ns)

    def test_a_larger_cache(self):
        before_ns = self.record_tiles(4, 2 * MIB, 1000, "--devices", 1, "--device-cache-mib", 1)
        self.assertEqual(self.report()["verdict"], "Bound by copies")
        self.assertLess(self.record_tiles(4, 2 * MIB, 1000, "--devices", 1), 0.7 * before_ns)

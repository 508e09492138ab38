"""Each verdict of `rondo report`, tested by following its advice on the simulator."""

import json
import re

from reported import ReportTest

SLOW = {"default_cost_ns": 50_000}
MORE_CORES = "more cores would help"


class Verdicts(ReportTest):
    def judge(self, title, **case):
        """Records `phases`, checks the verdict, and returns its reason."""
        self.case = {"sim": SLOW, **case}
        self.before_ns = self.record_phases(**self.case)["device_wall_ns"]
        data = self.report("--advice", self.folder / "advice.json")
        self.assertEqual(data["verdict"], title, data["reason"])
        return data["reason"]

    def saved(self, **changes):
        """The percentage of the judged run that those changes save."""
        after_ns = self.record_phases(**self.case | changes)["device_wall_ns"]
        return 100 * (1 - after_ns / self.before_ns)

    def assert_promise_holds(self, reason, **changes):
        promised = int(re.search(r"about (\d+)%", reason)[1])
        self.assertGreater(promised, 15)
        self.assertAlmostEqual(self.saved(**changes), promised, delta=3)

    def test_more_cores(self):
        for cores, case in [
            (4, {"phases": 1, "width": 200}),
            (1, {"phases": 1, "width": 20, "chain": 20}),
            (4, {"phases": 1, "width": 0, "chain": 20, "blocks": 32}),
            (4, {"phases": 10, "width": 40, "wait": True}),
        ]:
            with self.subTest(case):
                reason = self.judge("Bound by kernels", cores=cores, **case)
                self.assertIn(MORE_CORES, reason)
                self.assert_promise_holds(reason, cores=2 * cores)

    def test_more_cores_need_room_in_the_rings(self):
        config = {"runtime_env": {"ring_task_window": 8}}
        reason = self.judge("Bound by kernels", cores=6, phases=1, width=300, config=config)
        self.assertIn("twice the cores, with the advised ring sizes,", reason)
        self.assert_promise_holds(reason, cores=12, config="advice.json")

    def test_one_long_chain(self):
        for cores, width in (1, 0), (1, 10), (2, 0), (2, 110), (8, 10):
            with self.subTest(cores=cores, width=width):
                title = "Bound by kernels on the critical path"
                reason = self.judge(title, cores=cores, phases=1, width=width, chain=400)
                self.assertNotIn(MORE_CORES, reason)
                self.assertLess(self.saved(cores=64), 20)
                self.assertGreater(self.saved(chain=200), 35)

    def test_waits(self):
        for cores, width in (2, 1), (8, 2), (4, 3):
            with self.subTest(cores=cores, width=width):
                case = {"cores": cores, "phases": 60, "width": width, "wait": True}
                reason = self.judge("Bound by rondo_wait calls", **case)
                self.assertIn("60 times", reason)
                self.assertNotIn(MORE_CORES, reason)
                self.assertLess(self.saved(cores=64), 3)
                self.assert_promise_holds(reason, wait=False)

    def test_waits_on_cores_that_are_all_busy(self):
        for cores in 1, 4:
            case = {"cores": cores, "phases": 60, "width": cores, "wait": True}
            self.assertIn("a core to spare", self.judge("Bound by rondo_wait calls", **case))
            self.assertLess(max(self.saved(cores=64), self.saved(wait=False)), 3)
            self.assertGreater(self.saved(cores=2 * cores, wait=False), 45)

    def test_waits_in_a_swimlane_that_does_not_name_their_tasks(self):
        reason = self.judge("Bound by rondo_wait calls", phases=60, width=2, wait=True)
        path = self.run_folder / "swimlane.json"
        path.write_text(re.sub(r',"awaited_before":\d+', "", path.read_text()))
        self.assertEqual(self.report()["reason"], reason)

    def test_the_orchestration(self):
        for cores in 1, 4:
            case = {"cores": cores, "phases": 1, "width": 200, "sim": {"submit_ns": 9000}}
            self.judge("Bound by the orchestration", **case)
            self.assertLess(self.saved(cores=64), 15)
            larger = {"submit_ns": 9000, "default_cost_ns": 4000}
            self.assertGreater(self.saved(width=50, sim=larger), 60)

    def test_a_ring(self):
        for cores, window, case in [
            (16, 4, {"phases": 1, "width": 200}),
            (4, 16, {"phases": 4, "width": 0, "chain": 100}),
            (16, 32, {"phases": 3, "width": 40, "chain": 60}),
            (72, 64, {"phases": 2, "width": 0, "chain": 200}),
            (8, 4, {"phases": 20, "width": 8, "wait": True}),
        ]:
            with self.subTest(case):
                config = {"runtime_env": {"ring_task_window": window}}
                title = "Bound by a ring: ring_task_window[0]"
                reason = self.judge(title, cores=cores, config=config, **case)
                self.assert_promise_holds(reason, config="advice.json")
                most = int(re.search(r"up to (\d+)%", reason)[1])
                self.assertLessEqual(self.saved(config="advice.json"), most)

    def test_a_heap_that_ran_out(self):
        case = {"phases": 3, "width": 1, "heap": 5000, "sim": {}}
        for trace, size in ("swimlane", 1024), ("scopes", 8192):
            config = {"runtime_env": {"ring_heap": size}}
            self.record_phases(**case, trace=trace, config=config, code=3)
            data = self.report("--advice", self.folder / "advice.json")
            self.assertEqual(data["verdict"], "Failed for lack of room in ring_heap[0]")
            self.assertIn("ring_heap[0] ran out", data["advice"]["warnings"][0])
            self.assertIn("ring_heap[0] ran out", self.printed)
            advice = json.loads((self.folder / "advice.json").read_text())
            self.assertGreaterEqual(advice["runtime_env"]["ring_heap"][0], 15_000)
            self.record_phases(**case, config="advice.json")

"""`rondo report`, and `rondo trace`, on real runs."""

import json
import os

from reported import MARKUP, ReportTest

SLOW = {"default_cost_ns": 50_000}
TIGHT = {"runtime_env": {"ring_task_window": 4, "ring_heap": 1024, "ring_dep_pool": 4}}


def blocked(run):
    return {resource for resource, counts in run["blocked_count"].items() if any(counts)}


class Analysis(ReportTest):
    def test_kernels_and_critical_path(self):
        costs = {"costs": {"produce": 3000}, "default_cost_ns": 5000, "dispatch_ns": 0}
        self.record(steps=21, chains=4, sim=costs)
        data = self.report()
        times = [(k["name"], k["calls"], k["totalNs"], k["criticalNs"]) for k in data["kernels"]]
        self.assertEqual(times, [(MARKUP, 21, 105_000, 30_000), ("produce", 21, 63_000, 18_000)])
        self.assertEqual(data["path"], [0, 1, 8, 9, 16, 17, 24, 25, 32, 33, 40, 41])
        self.assertEqual((data["criticalNs"], data["busyNs"]), (48_000, 168_000))

        # The swimlane's arrows give the same graph.
        (self.run_folder / "deps.json").unlink()
        self.assertEqual(self.report()["path"], data["path"])

    def test_what_bounds_a_run(self):
        window = {"runtime_env": {"ring_task_window": 4}}
        cases = [
            ("Bound by kernels", {"sim": SLOW}),
            ("Bound by kernels on the critical path", {"sim": SLOW, "chains": 1}),
            ("Bound by the orchestration", {"sim": {"submit_ns": 9000}}),
            ("Bound by a ring: ring_task_window[1]", {"sim": SLOW, "config": window}),
            # Blocking is not to blame where there is nothing else to run, or no core to run it.
            ("Bound by kernels on the critical path", {"sim": SLOW, "chains": 1, "config": window}),
            ("Bound by kernels", {"sim": SLOW, "env": {"PTO2_RING_TASK_WINDOW": "64"}}),
            ("No task ran", {"steps": 0}),
            ("No timeline was recorded", {"trace": "scopes"}),
        ]
        for verdict, case in cases:
            with self.subTest(case):
                self.record(**case)
                self.assertEqual(self.report()["verdict"], verdict)
                self.assertIn(verdict, self.printed)

    def test_a_smaller_loss_is_named_too(self):
        self.record(cores=12, sim=SLOW, env={"PTO2_RING_TASK_WINDOW": "16"})
        before = self.report()
        lost_ns = before["bounds"][3]["ns"]
        self.assertRegex(before["reason"], r"The advised ring sizes could save up to \d+%")
        saved_ns = before["durationNs"] - self.record(cores=12, sim=SLOW)["device_wall_ns"]
        self.assertAlmostEqual(saved_ns / lost_ns, 1, delta=0.25)

    def test_a_deferred_task_lasts_until_its_completion(self):
        self.record(steps=1, sim={"dispatch_ns": 0, "submit_ns": 0})
        path = self.run_folder / "swimlane.json"
        swimlane = json.loads(path.read_text())
        swimlane["traceEvents"].append({"ph": "e", "cat": "deferred", "ts": 9, "args": {"task": 2}})
        path.write_text(json.dumps(swimlane))
        data = self.report()
        self.assertEqual(data["deferred"], {"task": [1], "end": [9000]})
        self.assertEqual((data["criticalNs"], data["busyNs"]), (9000, 2000))

    def test_children_are_told_apart_from_cores(self):
        run = self.record(sim=SLOW)
        for child, lane in enumerate(run["cores"][1:]):
            lane["child"] = child
        (self.run_folder / "run.json").write_text(json.dumps(run))
        data = self.report()
        names = [core["name"] for core in data["cores"]]
        self.assertEqual(names, ["core 0", "child 0", "child 1", "child 2"])
        self.assertIn("3 children", data["facts"])
        run["cores"][0]["child"] = 3
        (self.run_folder / "run.json").write_text(json.dumps(run))
        self.assertEqual(self.report()["verdict"], "Bound by the children")

    def test_a_failed_run(self):
        env = {"RONDO_TRACE": "swimlane,deps", "RONDO_TRACE_DIR": str(self.out)}
        self.rondo("run", self.scene(callable="fail"), env=env, code=3)
        data = self.report()
        self.assertRegex(data["notes"][0], "failed with RONDO_KERNEL_FAILED: .*singular")
        self.assertEqual(data["kernels"][0]["name"], "fail_kernel")

    def test_incomplete_diagnostics_are_said_to_be(self):
        run = self.record(steps=1, sim={})
        for lack, note in ("edges", "critical path is too short"), ("time", "ran out of time"):
            (self.run_folder / "run.json").write_text(json.dumps(run | {"incomplete": lack}))
            data = self.report()
            self.assertIn(note, data["notes"][0])
            self.assertIn("may still block", data["advice"]["warnings"][0])
            self.assertNotIn("cannot block", self.printed)

    def test_names_stay_text(self):
        self.record(steps=1)
        self.assertEqual(self.report()["callable"], "steps <b>")
        self.assertEqual(self.page.count("</script>"), 2)
        self.assertNotRegex(self.page, r"<img|<b>|<!--|https?:|\x1b")

    def test_trace_reads_the_runtimes_spans(self):
        run = self.record(sim={}, trace="spans,swimlane", errors="replace")
        title, _, row, *_ = self.rondo("trace", "-", input=self.log).stdout.splitlines()
        self.assertIn("chip steps <b> ", title)
        self.assertEqual(float(row.split()[3]), run["device_wall_ns"] / 1000)
        self.assertEqual(float(row.split()[5]), run["orch_ns"] / 1000)
        self.assertEqual(len(row.split()), 7, row)
        tree = self.rondo("trace", "-", "--tree", input=self.log).stdout
        self.assertRegex(tree, r" {8}\.sched.*\n.* {10}core\.produce x200")


class Advice(ReportTest):
    def test_a_rerun_does_not_block(self):
        for sim in SLOW, None:
            with self.subTest(sim):
                first = self.record(sim=sim, config=TIGHT)
                self.assertTrue(sim is None or blocked(first))
                forms = self.report("--advice", self.folder / "advice.json")["advice"]["forms"]
                self.assertEqual(forms[0]["text"], (self.folder / "advice.json").read_text())
                by_file = self.record(sim=sim, config="advice.json")
                self.assertEqual(blocked(by_file), set())

                lines = forms[1]["text"].replace("export ", "").split()
                by_shell = self.record(sim=sim, env=dict(line.split("=") for line in lines))
                self.assertEqual(by_shell["capacity"], by_file["capacity"])

    def test_half_of_any_size_blocks(self):
        self.record(sim=SLOW, config=TIGHT)
        text = self.report()["advice"]["forms"][0]["text"]
        for resource in "task_window", "heap", "dep_pool":
            config = json.loads(text)
            config["runtime_env"][f"ring_{resource}"][1] //= 2
            self.assertIn(resource, blocked(self.record(sim=SLOW, config=config)))

    def test_it_covers_every_run_of_the_callable(self):
        large = self.record(steps=300)
        self.record(steps=3, keep=True)
        os.utime(self.run_folder / "run.json", (0, 0))  # Copying a folder mixes up its times.
        (self.out / "chip-1-1").mkdir()
        data = self.report()
        self.assertEqual((data["taskCount"], data["notes"]), (6, ["Left out: 1 unfinished run."]))
        self.assertEqual(
            json.loads(data["advice"]["forms"][0]["text"]), {"runtime_env": large["needed"]}
        )
        alone = self.rondo("report", self.run_folder, "--output", self.folder / "one.html").stdout
        self.assertIn('"ring_task_window": [4, 8, 4, 4]', alone)


class Files(ReportTest):
    def test_as_other_tools_save_them(self):
        self.record(sim={}, config=TIGHT)
        clean = self.report()
        originals = {path: json.loads(path.read_text()) for path in self.run_folder.glob("*.json")}
        for encoding, layout in ("utf-8-sig", {}), ("utf-16", {"indent": "\t", "sort_keys": True}):
            for path, content in originals.items():
                path.write_bytes(
                    json.dumps(content, **layout).replace("\n", "\r\n").encode(encoding)
                )
            self.assertEqual(self.report(), clean)

    def test_refusals(self):
        self.assert_refused("No such file", "report", self.out)
        self.assert_refused("holds no finished run", "report", self.folder)
        self.record(steps=2, sim={})
        self.assert_refused(
            "does not exist", "report", self.out, "--output", self.out / "a/b", code=4
        )
        for name, old, new, message in [
            ("run.json", '"version":1', '"version":2', r"run.json:\d+: .*version"),
            ("run.json", '"task_count":4', '"task_count":4000001', "a timeline holds 4000000"),
            ("deps.json", "rondo-deps", "other", "the format is not rondo-deps"),
            ("deps.json", '"to":2', '"to":1', r"deps.json:\d+: an edge must lead to a later task"),
            ("swimlane.json", '"task":4', '"task":5', r"swimlane.json:\d+: task is 5"),
            ("swimlane.json", "\n]}", "", "cut short"),
        ]:
            with self.subTest(message):
                path = self.run_folder / name
                whole = path.read_text()
                path.write_text(whole.replace(old, new))
                stderr = self.rondo("report", self.out, code=2).stderr
                path.write_text(whole)
                self.assertRegex(stderr, message)
        self.assertFalse((self.out / "report.html").exists())

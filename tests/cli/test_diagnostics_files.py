"""The runtime's diagnostics, turned on from outside and read by Python's own parsers."""

import json
import re

import numpy as np
from program import ProgramTest

SPAN = re.compile(
    r"\[STRACE\] v=1 pid=\d+ tid=\d+ inv=\d+ hid=[0-9a-f]{16} depth=\d+ name=\S+ ts=\d+ dur=\d+"
    r"( [^ =]+=[^ =]*)*"
)


class DiagnosticsFiles(ProgramTest):
    def test_variables_trace_an_unchanged_program(self):
        np.save(self.folder / "a.npy", np.array([1.0, 2.0]))
        scene = self.scene({"input": "a.npy"}, callable="add", scalars=[0.5, 2])
        variables = {
            "RONDO_TRACE": "spans, swimlane,deps,scopes,args",
            "RONDO_TRACE_DIR": str(self.folder / "new" / "traces"),
            "RONDO_TRACE_TASKS": "add_kernel,of_another_callable",
        }
        log = self.rondo("run", scene, env=variables).stderr
        spans = [line for line in log.splitlines() if "STRACE" in line]
        self.assertEqual(len(spans), 9)
        self.assertTrue(all(SPAN.fullmatch(line) for line in spans), log)

        (run,) = (self.folder / "new" / "traces").iterdir()
        for name in "run", "swimlane", "deps":
            document = json.loads((run / f"{name}.json").read_text())
            self.assertEqual((document["format"], document["version"]), (f"rondo-{name}", 1))
        for name in "scopes", "args":
            records = [
                json.loads(line) for line in (run / f"{name}.jsonl").read_text().splitlines()
            ]
            self.assertEqual(
                records[0], {"type": "header", "format": f"rondo-{name}", "version": 1}
            )
        dumps = {r["when"]: np.load(run / r["file"]).tolist() for r in records if "file" in r}
        self.assertEqual(dumps, {"before": [1, 2], "after": [3.5, 4.5]})

    def test_a_scene_dumps_any_type_and_layout(self):
        arrays = [
            np.asfortranarray(np.arange(6, dtype="i2").reshape(2, 3)),
            np.array(1 + 2j, "c8"),
            np.array([True, False]),
            np.zeros((0, 3), "f2"),
        ]
        for index, array in enumerate(arrays):
            np.save(self.folder / f"{index}.npy", array)
        tensors = [{"input": f"{index}.npy"} for index in range(len(arrays))]
        config = {"diagnostics": ["args"], "output_prefix": "out", "dump_tasks": "1"}
        self.rondo("run", self.scene(*tensors, config=config))
        (run,) = (self.folder / "out").iterdir()
        for index, array in enumerate(arrays):
            dumped = np.load(run / "args" / f"task1.arg{index}.after.npy")
            self.assertEqual((dumped.dtype, dumped.shape), (array.dtype, array.shape))
            self.assertEqual(dumped.tolist(), array.tolist())

    def test_an_unknown_name_is_refused(self):
        variables = {"RONDO_TRACE": "spans,swim"}
        self.assert_refused("RONDO_TRACE has 'swim'", "run", self.scene(), env=variables)

"""Runs the plugin's `steps` with diagnostics, and reports on it."""

import json
import os
import re
import shutil

from program import PROGRAM, ProgramTest

SIM = os.environ["RONDO_SIM_PROGRAM"]
MARKUP = '</script><!--<img src=x onerror=document.body.remove()>"\\\n\x1b\ufffd@data@'


class ReportTest(ProgramTest):
    def setUp(self):
        super().setUp()
        self.out = self.folder / "out"

    def record(self, steps=200, chains=50, cores=4, sim=None, trace="swimlane,deps", **options):
        """Returns run.json. `sim` has the simulator's options; without it the run is onboard."""
        if not options.pop("keep", False):
            shutil.rmtree(self.out, ignore_errors=True)
        vector = {"name": "x", "dtype": "f64", "shape": [chains]}
        keys = {"callable": "steps <b>", "scalars": [steps], "config": options.pop("config", {})}
        words = ["--cores", cores, *options.pop("words", [])]
        keys |= options.pop("scene", {})
        env = {"RONDO_TRACE": trace, "RONDO_TRACE_DIR": str(self.out), **options.pop("env", {})}
        # The cases are laid out for these overheads, whatever the simulator's defaults are.
        env["RONDO_SIM_OPTIONS"] = json.dumps({"submit_ns": 100, "dispatch_ns": 100, **(sim or {})})
        program = PROGRAM if sim is None else SIM
        scene = self.scene(vector, **keys)
        earlier = set(self.out.glob("*"))
        self.log = self.rondo("run", scene, *words, program=program, env=env, **options).stderr
        (self.run_folder,) = set(self.out.iterdir()) - earlier
        return json.loads((self.run_folder / "run.json").read_text())

    def record_phases(self, phases, width, chain=0, wait=False, heap=0, blocks=1, **options):
        """The same for the plugin's `phases`."""
        scene = {"callable": "phases", "scalars": [phases, width, chain, int(wait), heap, blocks]}
        return self.record(chains=phases * (width + 1), scene=scene, **options)

    def report(self, *words):
        """Returns the data in the page."""
        self.printed = self.rondo("report", self.out, *words).stdout
        self.page = (self.out / "report.html").read_text()
        return json.loads(re.search(r'id="data">([^<]*)</script>', self.page)[1])

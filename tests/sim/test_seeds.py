"""`rondo-sim run --seeds`."""

import os
import re
import subprocess

import numpy as np
from program import ProgramTest


class Seeds(ProgramTest):
    def steps(self, has_edge):
        np.save(self.folder / "in.npy", np.array([5.0]))
        tensor = {"name": "x", "input": "in.npy", "output": "out.npy", "access": "inout"}
        return self.scene(tensor, callable="steps", scalars=[int(has_edge)])

    def test_a_correct_graph_agrees(self):
        printed = self.rondo("run", self.steps(True), "--seeds", 50).stdout
        self.assertIn("seeds 1 to 50 agree", printed)
        self.assertEqual(np.load(self.folder / "out.npy").tolist(), [11])

    def test_a_missing_edge_is_reported_with_a_seed_that_reproduces_it(self):
        scene = self.steps(False)
        report = self.rondo("run", scene, "--seeds", 50, code=1).stderr
        seed, got = re.search(r"seed (\d+): x differs from seed 1: .* got (\d+)", report).groups()
        self.assertFalse((self.folder / "out.npy").exists())
        self.rondo("run", scene, "--platform-options", f'{{"seed": {seed}}}')
        self.assertEqual(np.load(self.folder / "out.npy").tolist(), [int(got)])

    def test_other_options_are_kept(self):
        options = ["--platform-options", '{"seed": 9, "costs": {"step": 5}, "check": true}']
        printed = self.rondo("run", self.steps(True), "--seeds", 3, *options).stdout
        self.assertIn("seeds 9 to 11 agree", printed)
        message = "RONDO_ACCESS_VIOLATION: seed 9: task 2"
        self.assert_refused(message, "run", self.steps(False), "--seeds", 3, *options, code=3)

    def test_refusals(self):
        scene = self.steps(True)
        self.assert_refused("--seeds takes a whole number", "run", scene, "--seeds", 0)
        self.assert_refused("cannot be combined", "run", scene, "--seeds", 2, "--rounds", 2)
        words = [os.environ["RONDO_ONBOARD_PROGRAM"], "run", scene, "--seeds", "2"]
        onboard = subprocess.run(words, capture_output=True, text=True, check=False)
        self.assertEqual(onboard.returncode, 2)
        self.assertIn("use rondo-sim", onboard.stderr)

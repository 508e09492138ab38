"""The report's page, in headless Chromium."""

import html
import json
import os
import re
import shutil
import subprocess
import unittest

from reported import MARKUP, ReportTest

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    *(["--no-sandbox"] if os.geteuid() == 0 else []),
]

# These run after the page's own script, and say what shows.
HELPERS = """
const one = (selector) => document.querySelector(selector);
const all = (selector) => [...document.querySelectorAll(selector)];
const text = (selector) => one(selector).textContent;
const canvas = one("#timeline");
"""

# Picks the second task of the critical path.
NAMES = """
const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
all("#path button")[1].click();
const seen = {
  ready: document.body.dataset.ready,
  callable: text("#callable"),
  kernels: all("#kernels .name").map((name) => name.textContent),
  selection: text("#selection"),
  advice: text("#advice"),
  warnings: all("#advice-warnings li").map((item) => item.textContent),
  injected: all("img, b").length,
  elements: all("*").length,
  colours: new Set(new Uint32Array(data.buffer)).size,
};
"""

FINDING = """
const seen = { offScreen: 0 };
function press(target, ...keys) {
  for (const key of keys) {
    target.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  }
  const panel = one("#selection").getBoundingClientRect();
  seen.offScreen += panel.top < 0 || panel.bottom > innerHeight;
  return Number(one("#selection strong")?.textContent.split(" ").pop() ?? 0);
}
function search(query) {
  one("#search").value = query;
  return [press(one("#search"), "Enter"), text("#matches")];
}
seen.slowest = press(document.body, "s");
seen.first = text("#selection .link");
while (one("#selection .more")) one("#selection .more").click();
seen.listed = all("#selection .link").length;
seen.backAndForth = [press(canvas, "["), press(canvas, "["), press(canvas, "]")];
seen.searches = ["17", "PRODUCE 23", "prod", "none such"].map(search);
seen.cleared = press(canvas, "Escape", "0");
seen.byKeys = ["Enter", "ArrowDown", "ArrowRight", "ArrowLeft"].map((key) => press(canvas, key));
seen.tooWide = [document.documentElement, ...all(".scroll")]
  .filter((box) => box.scrollWidth > box.clientWidth).length;
"""


@unittest.skipUnless(CHROMIUM, "needs chromium")
class Page(ReportTest):
    def look(self, probe, width=1280):
        """Opens the page in a frame, since a window cannot be as narrow as a phone."""
        tell = "parent.document.body.dataset.seen = JSON.stringify(seen);"
        script = f'<script type="module">{HELPERS}{probe}{tell}</script>'
        page = html.escape(self.page.replace("</body>", script + "</body>"))
        path = self.folder / "probed.html"
        frame = f'<iframe width="{width}" height="640" srcdoc="{page}"></iframe>'
        path.write_text(f'<meta charset="utf-8">{frame}')
        command = [CHROMIUM, *FLAGS, f"--user-data-dir={self.folder}/profile", "--dump-dom"]
        result = subprocess.run(
            [*command, path.as_uri()], capture_output=True, timeout=200, check=True
        )
        return json.loads(
            html.unescape(re.search('data-seen="([^"]*)"', result.stdout.decode())[1])
        )

    def test_100k_tasks_with_markup_for_names(self):
        self.record(steps=50_000, sim={"costs": {"produce": 2000}})
        data = self.report()
        seen = self.look(NAMES)
        self.assertEqual((seen["ready"], seen["injected"]), ("true", 0))
        self.assertEqual((seen["callable"], seen["kernels"]), ("steps <b>", ["produce", MARKUP]))
        self.assertIn(f"Waits for:produce {data['path'][0] + 1} (RAW on arg 0)", seen["selection"])
        self.assertEqual(seen["advice"], data["advice"]["forms"][0]["text"])
        self.assertEqual(seen["warnings"], data["advice"]["warnings"])
        self.assertGreater(seen["colours"], 10)
        self.assertLess(seen["elements"], 5000)

    def test_finding_a_task_among_72_cores_on_a_phone(self):
        # The last task reads 600 elements, and one more that the chain 601 to 630 writes.
        costs = {"costs": {"produce": 20_000}, "default_cost_ns": 90_000}
        self.record_phases(phases=1, width=600, chain=30, heap=900, cores=72, sim=costs)
        lanes = [core["slices"]["item"] for core in self.report()["cores"]]
        seen = self.look(FINDING, width=375)
        self.assertEqual((seen["offScreen"], seen["tooWide"]), (0, 0))
        self.assertEqual((seen["slowest"], seen["listed"]), (631, 601))
        self.assertEqual(seen["first"], "produce 630 (RAW on arg 0) held it up, critical path")
        self.assertEqual(seen["backAndForth"], [630, 629, 630])
        found = [[17, "1 of 1"], [23, "1 of 1"], [1, "1 of 630"], [1, "No such task"]]
        self.assertEqual(seen["searches"], found)
        self.assertEqual(seen["cleared"], 0)
        first, below, right, back = (task - 1 for task in seen["byKeys"])
        self.assertEqual((first, back), (lanes[0][0], below))
        self.assertEqual(right, lanes[1][lanes[1].index(below) + 1])

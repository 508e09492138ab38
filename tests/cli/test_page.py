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

# Runs after the page's own script: picks the second task of the critical path, and says what shows.
PROBE = """<script type="module">
const canvas = document.querySelector("#timeline");
const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
document.querySelectorAll("#path button")[1].click();
const text = (selector) => document.querySelector(selector).textContent;
document.body.dataset.seen = JSON.stringify({
  ready: document.body.dataset.ready,
  callable: text("#callable"),
  kernels: [...document.querySelectorAll("#kernels .name")].map((name) => name.textContent),
  selection: text("#selection"),
  advice: text("#advice"),
  injected: document.querySelectorAll("img, b").length,
  elements: document.querySelectorAll("*").length,
  colours: new Set(new Uint32Array(data.buffer)).size,
});
</script>"""


@unittest.skipUnless(CHROMIUM, "needs chromium")
class Page(ReportTest):
    def look(self):
        path = self.folder / "probed.html"
        path.write_text(self.page.replace("</body>", PROBE + "</body>"))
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
        seen = self.look()
        self.assertEqual((seen["ready"], seen["injected"]), ("true", 0))
        self.assertEqual((seen["callable"], seen["kernels"]), ("steps <b>", ["produce", MARKUP]))
        self.assertIn(f"Waits for:produce {data['path'][0] + 1} (RAW on arg 0)", seen["selection"])
        self.assertEqual(seen["advice"], data["advice"]["forms"][0]["text"])
        self.assertGreater(seen["colours"], 10)
        self.assertLess(seen["elements"], 5000)

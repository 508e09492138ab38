"""`rondo trace`, on logs written here."""

import csv
import gzip
import io
import itertools
import json
import random
import re
import subprocess

from program import PROGRAM, ProgramTest

WALL = "run.runner_run.device_wall"


def span(name, ts, dur, more="", pid=7, inv=1, hid="ab", depth=None):
    depth = name.count(".") - 1 if depth is None else depth
    fields = f"pid={pid} tid={pid} inv={inv} hid={hid} depth={depth} name={name} ts={ts} dur={dur}"
    return f"[STRACE] v=1 {fields} {more}".strip()


def run(host=90_000, orch=(0, 30_000), sched=(20_000, 40_000), level="chip", at=10**6, **ids):
    return [
        span(f"{level}.{WALL}.orch", at + orch[0], orch[1], **ids),
        span(f"{level}.{WALL}.sched", at + sched[0], sched[1], **ids),
        span(f"{level}.{WALL}", at, 70_000, **ids),
        span(f"{level}.run.runner_run", at - 10, 70_020, **ids),
        span(f"{level}.run", at - 20, host, "callable=my%20caf\u00e9", **ids),
    ]


ROW = ["7", "1", "90.000", "70.000", "60.000", "30.000", "40.000"]


class TraceTest(ProgramTest):
    def trace(self, lines, *words, **options):
        path = self.folder / "run.log"
        path.write_bytes(lines if isinstance(lines, bytes) else "\n".join([*lines, ""]).encode())
        return self.rondo("trace", path, *words, **options)

    def rows(self, lines):
        return [line.split() for line in self.trace(lines).stdout.splitlines()[2:]]


class Tables(TraceTest):
    def test_a_run(self):
        title, heading, row, *_ = self.trace(run()).stdout.splitlines()
        self.assertEqual(title, "chip my caf\u00e9 (hid ab): 1 run, in microseconds")
        self.assertEqual(heading.split()[2:], ["Host", "Device", "Effective", "Orch", "Sched"])
        self.assertEqual(row.split(), ROW)

    def test_effective_is_a_union(self):
        for sched, union in ((50_000, 5000), "35.000"), ((1000, 5000), "30.000"):
            self.assertEqual(self.rows(run(sched=sched))[0][4], union)
        self.assertEqual(self.rows(run()[1:])[0][4:], ["40.000", "-", "40.000"])

    def test_median_and_p99(self):
        lines = [line for n in range(200, 0, -1) for line in run(host=1000 * n, inv=n)]
        *_, median, p99 = self.rows(lines)
        self.assertEqual([median[:2], p99[:2]], [["median", "100.500"], ["p99", "198.000"]])

    def test_processes_callables_and_levels_stay_apart(self):
        lines = run() + run(pid=8) + run(inv=2, hid="cd") + run(level="host", pid=9)
        random.Random(1).shuffle(lines)
        titles = re.findall(r"(\w+) .*\(hid (\w+)\): (\d)", self.trace(lines).stdout)
        self.assertCountEqual(
            titles, [("chip", "ab", "2"), ("chip", "cd", "1"), ("host", "ab", "1")]
        )

    def test_a_reused_pid_starts_another_run(self):
        self.assertEqual(
            [row[2] for row in self.rows(run() + run(host=5))[:2]], ["90.000", "0.005"]
        )

    def test_users_spans_stay_out(self):
        others = [span("ext.run", 0, 1), span("core.run", 0, 1), span("ext.chip.run", 0, 1)]
        self.assertEqual(self.trace(run() + others).stdout, self.trace(run()).stdout)

    def test_names_cannot_drive_the_terminal(self):
        lines = [span("chip.run", 0, 1, "callable=a%1B[2J%0A%C2%9B%FF%zz")]
        for words in (), ("--tree",):
            self.assertIn("a%1B[2J%0A%C2%9B%FF%zz", self.trace(lines, *words).stdout)


class Logs(TraceTest):
    def test_as_loggers_and_editors_leave_them(self):
        clean = self.trace(run()).stdout
        text = "\n".join([*run(), ""])
        forms = {
            "prefixed": [f"12:00:01 [1,0]<stderr>: {line}" for line in run()],
            "coloured": [f"\x1b[32m{line}\x1b[0m" for line in run()],
            "suffixed": [f"{line} (main.py:12)" for line in run()],
            "quoted": [
                json.dumps({"log": line + "\n", "n": 1}, ensure_ascii=False) for line in run()
            ],
            "mixed": [f"about [STRACE] lines\n\0\n{line}" for line in run()],
            "after a long line": ["." * 3_000_000 + line for line in run()],
            "crlf": text.replace("\n", "\r\n").encode(),
            "cr": text.replace("\n", "\r").encode(),
            "utf-8 with a mark": text.encode("utf-8-sig"),
            "utf-16 without a mark": text.encode("utf-16-be"),
            "utf-16": ("\U0001f600" * 40_000 + text).encode("utf-16"),
        }
        for name, form in forms.items():
            with self.subTest(name):
                result = self.trace(form)
                self.assertEqual((result.stdout, result.stderr), (clean, ""))
        self.assertEqual(self.rondo("trace", "-", input=text).stdout, clean)

    def test_in_quotes_of_any_kind(self):
        name = "callable=it's%20\"\U0001f600\u00e9\\n"
        lines = [*run(), span("chip.run", 5, 7, name, inv=2, hid="cd")]
        clean = self.trace(lines).stdout

        def as_csv(line):
            row = io.StringIO()
            csv.writer(row, quoting=csv.QUOTE_ALL).writerow(["", "a, b", line, "end"])
            return row.getvalue().strip()

        forms = {
            "json": lambda line: json.dumps({"a": "", "log": line, "n": "dur=1"}),
            "json without =": lambda line: json.dumps(line).replace("=", "\\u003d"),
            "logfmt": lambda line: f"level=info msg={json.dumps(line)} ts=9",
            "repr": lambda line: f"don't: { ({'line': line})!r}",
            "bytes": lambda line: f"got {line.encode()!r}",
            "twice": lambda line: json.dumps({"log": json.dumps({"msg": line})}),
            "repr in json": lambda line: json.dumps({"log": f"got {line!r}"}),
            "coloured": lambda line: json.dumps(f"\x1b[32m{line}\x1b[0m"),
            "csv": lambda line: as_csv(line).replace("\\", "\\\\"),
        }
        for (kind, quote), prefix in itertools.product(forms.items(), ["", "12:00 [rank 0] "]):
            with self.subTest(kind, prefix=prefix):
                result = self.trace([quote(prefix + line) for line in lines])
                self.assertEqual((result.stdout, result.stderr), (clean, ""))
        whole_log = json.dumps({"stderr": "\n".join([*lines, "." * 3_000_000])})
        self.assertEqual(self.trace([whole_log]).stdout, clean)
        for before, after in ("'", "'"), ("'tis ", ""), ('"a" 5" ', ""), ("`", "`"):
            self.assertEqual(self.rows([before + line + after for line in run()])[0], ROW)

    def test_a_cut_quote_never_gives_a_wrong_time(self):
        cut = json.dumps({"log": "12:00 " + span("chip.run", 5, 123_456, inv=2)})[:-5]
        result = self.trace("\n".join([*run(), cut]).encode())
        self.assertIn("run.log:6: skipped 1 span cut short", result.stderr)

    def test_a_cut_line_never_gives_a_wrong_time(self):
        whole = "\r\n".join([*run(), ""]).encode()
        last = span("chip.run", 5, 123_456, "callable=x", inv=2).encode()
        result = self.trace(whole + last[: last.index(b"456")])
        self.assertIn("run.log:6: skipped 1 span cut short", result.stderr)
        self.assertIn("1 run", result.stdout)
        self.assertEqual(self.rows(whole + last[:-1])[1][2], "123.456")
        self.assertEqual(self.rows(last[: last.index(b"456")] + whole)[0], ROW)

    def test_what_is_skipped_is_counted(self):
        bad = [span("chip.run", "1x", 1), span("chip.run", 2**64 - 1, 1), "[STRACE] v=2 anything"]
        result = self.trace(run() + bad)
        self.assertIn("run.log:6: skipped 2 spans with a missing or bad field", result.stderr)
        self.assertIn("run.log:8: skipped 1 span of a newer version", result.stderr)

    def test_refusals(self):
        self.assertIn("RONDO_TRACE=spans", self.trace(["hello"], code=2).stderr)
        self.assertIn("compressed", self.trace(gzip.compress(b"hello"), code=2).stderr)
        log = self.folder / "run.log"
        self.assertIn("is an input", self.trace(run(), "--perfetto", log, code=2).stderr)
        self.assertIn("does not exist", self.trace(run(), "--perfetto", log / "x", code=4).stderr)
        self.assert_refused("No such file", "trace", self.folder / "none.log")

    def test_other_text_takes_no_memory(self):
        def peak_kib(megabytes):
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL}
            with subprocess.Popen([PROGRAM, "trace", "-"], **pipes) as process:
                for filler in b"chatter \n", b"no ending":
                    process.stdin.write(filler * (megabytes * 2**20 // 18))
                process.stdin.write("\n".join([*run(), ""]).encode())
                process.stdin.flush()
                with open(f"/proc/{process.pid}/status") as status:
                    return int(re.search(r"VmHWM:\s*(\d+)", status.read())[1])

        self.assertLess(peak_kib(72) - peak_kib(8), 8192)


class Views(TraceTest):
    def test_tree(self):
        cores = [span("core.gemm", 1_030_000 + n, 1000, depth=4) for n in range(3)]
        lines = run() + cores + [span("ext.app.load", 5, 2000, "file=a%3Db", inv=0, depth=0)]
        self.assertEqual(
            self.trace(lines, "--tree").stdout,
            "pid 7, run 1\n"
            "        90.000 us  chip.run callable=my caf\u00e9\n"
            "        70.020 us    .runner_run\n"
            "        70.000 us      .device_wall\n"
            "        30.000 us        .orch\n"
            "        40.000 us        .sched\n"
            "         3.000 us          core.gemm x3\n\n"
            "pid 7, outside any run\n"
            "         2.000 us  ext.app.load file=a=b\n",
        )

    def timeline(self, lines):
        self.trace(lines, "--perfetto", self.folder / "t.json")
        return json.loads((self.folder / "t.json").read_text())["traceEvents"]

    def test_levels_share_one_timeline(self):
        lines = run(level="pod", pid=3) + run(level="host", pid=3, inv=2, at=1_001_000)
        lines += run(level="host", pid=2, at=1_002_000) + run(pid=1, at=1_003_500)
        events = self.timeline(lines)
        starts = [(e["name"], e["pid"], e["ts"]) for e in events if e["name"].endswith(".run")]
        self.assertEqual(
            starts,
            [("pod.run", 3, 0), ("host.run", 3, 1), ("host.run", 2, 2), ("chip.run", 1, 3.5)],
        )
        names = {e["pid"]: e["args"]["name"] for e in events if e["name"] == "process_name"}
        self.assertEqual(names, {3: "pod", 2: "host", 1: "chip"})

    def test_modelled_time_starts_with_its_run(self):
        lines = [span("ext.a.b", 1000, 1, inv=0), span("chip.run", 9000, 500)]
        events = self.timeline([*lines, span(f"chip.{WALL}.orch", 0, 70_000, "clk=dev")])
        self.assertEqual([e["ts"] for e in events if e["name"].endswith("orch")], [8])

    def test_keys_that_are_not_utf8_stay_distinct(self):
        arguments = self.timeline([span("ext.a.b", 0, 1, "%FE=1 %FF=2 inv=3")])[-1]["args"]
        self.assertEqual(arguments, {"inv": 1, "hid": "ab", "%FE": "1", "%FF": "2"})

    def test_slices_on_a_track_nest(self):
        pick = random.Random(2).randrange
        lines = [
            span('core."%3C%00', 1000 * pick(500), 1000 * pick(90), depth=pick(4))
            for _ in range(400)
        ]
        slices = [event for event in self.timeline(lines) if event["ph"] == "X"]
        self.assertEqual([event["name"] for event in slices], ['core."<\0'] * 400)
        open_ends = {}
        for event in slices:
            ends = open_ends.setdefault(event["tid"], [])
            ends[:] = [end for end in ends if end > event["ts"]] + [event["ts"] + event["dur"]]
            self.assertEqual(ends, sorted(ends, reverse=True))

"""Works out the runtime's overhead from the timeline and dependency graph of one run."""

import json
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from .decoder import Decoder


@dataclass(frozen=True)
class Shares:
    """Of all the cores' time in a run. The rest was spent in kernels."""

    overhead: float  # A core was free, and the task that it ran next was ready.
    waiting: float  # That task still lacked an input, or there was no other.


def shares_of(run_folder: Path) -> Shares:
    run, timeline, graph = (
        json.loads((run_folder / f"{name}.json").read_bytes())
        for name in ("run", "swimlane", "deps")
    )
    wall_us = run["device_wall_ns"] / 1000
    slices = [event for event in timeline["traceEvents"] if event.get("cat") == "task"]
    ended = {event["args"]["task"]: event["ts"] + event["dur"] for event in slices}
    ready: defaultdict[int, float] = defaultdict(float)
    for edge in graph["edges"]:
        ready[edge["to"]] = max(ready[edge["to"]], ended[edge["from"]])

    cores = len(run["cores"])
    overhead_us = cores * (wall_us - max(ended.values()))
    free_since: defaultdict[int, float] = defaultdict(float)
    for event in sorted(slices, key=lambda event: event["ts"]):
        task, core = event["args"]["task"], event["tid"]
        overhead_us += event["ts"] - max(free_since[core], ready[task])
        free_since[core] = ended[task]
    overhead = overhead_us / (cores * wall_us)
    return Shares(overhead, 1 - overhead - sum(e["dur"] for e in slices) / (cores * wall_us))


def measure_shares(decoder: Decoder, steps: int = 9) -> Shares:
    """Of the replayed step with the median overhead, which includes the cost of tracing it."""
    decoder.repeat_step()  # It may not have been recorded yet.
    with tempfile.TemporaryDirectory() as folder:
        for _ in range(steps):
            decoder.repeat_step(Path(folder))
        shares = [shares_of(run_folder) for run_folder in Path(folder).iterdir()]
    return sorted(shares, key=lambda share: share.overhead)[steps // 2]

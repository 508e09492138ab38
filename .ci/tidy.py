#!/usr/bin/env python3
"""tidy.py BUILD [FILE...]: runs clang-tidy on the project's files in BUILD/compile_commands.json.

With `--changed FILE...`, it takes those files, and all that include one of them at any depth.

File by file, most of the time would go to the same standard headers. So the C++ files that share a
folder and flags are joined into one. Their text is copied, not included, since some checks see only
the main file. Files that do not compile together, as when both have a local `name`, are parted
again, and a file with a finding is checked once more alone.
"""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from dataclasses import dataclass, field, replace
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FINDING = re.compile(r"^(.+?):(\d+):\d+: (?:warning|error): ", re.MULTILINE)
INCLUDE = re.compile(r'^\s*#\s*include\s*[<"](?:\.\.?/)*([^>"]+)', re.MULTILINE)
GCC_ONLY = {"-fno-gnu-unique"}
# Undefining a macro makes readability-duplicate-include forget the includes so far.
SEPARATOR = "\n#define RONDO_NEXT_FILE\n#undef RONDO_NEXT_FILE\n"


@dataclass(frozen=True)
class Batch:
    flags: tuple[str, ...]
    files: tuple[Path, ...]

    def parted(self, *parts: list[Path]) -> list["Batch"]:
        return [replace(self, files=tuple(part)) for part in parts if part]


@dataclass
class Outcome:
    findings: str = ""
    further: list[Batch] = field(default_factory=list)


def with_includers(changed: set[Path]) -> set[Path]:
    """An #include is taken to mean every file whose path ends in its name, so none is missed."""
    listed = subprocess.check_output(
        [
            "git",
            "ls-files",
            "-z",
            "--cached",
            "--others",
            "--exclude-standard",
            "*.[ch]",
            "*.[ch]pp",
        ],
        cwd=ROOT,
        text=True,
    )
    files = [ROOT / name for name in listed.split("\0") if (ROOT / name).is_file()]
    includes = {file: tuple(f"/{n}" for n in INCLUDE.findall(file.read_text())) for file in files}
    reached, waiting = set(changed), list(changed)
    while waiting:
        header = str(waiting.pop())
        found = {file for file, names in includes.items() if header.endswith(names)} - reached
        reached |= found
        waiting += found
    return reached


def read_batches(build: Path, only: set[Path] | None) -> list[Batch]:
    groups: dict[tuple[Path, tuple[str, ...]], set[Path]] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        file = Path(entry["file"]).resolve()
        if ROOT not in file.parents or build in file.parents:
            continue
        if only is not None and file not in only:
            continue
        words = shlex.split(entry["command"])
        flags = tuple(word for word in words[1 : words.index("-o")] if word not in GCC_ONLY)
        # C's headers are small, so each C file stands alone.
        groups.setdefault((file.parent if file.suffix == ".cpp" else file, flags), set()).add(file)
    batches = [Batch(flags, tuple(sorted(files))) for (_, flags), files in groups.items()]
    return sorted(batches, key=lambda batch: -len(batch.files))


def tidy(file: Path, flags: tuple[str, ...]) -> str:
    """What clang-tidy objects to, or nothing."""
    command = ["clang-tidy", "--quiet", f"--config-file={ROOT}/.clang-tidy", str(file)]
    command += ["--", *flags, "-ferror-limit=0"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode == 0:
        return ""
    return done.stdout or f"clang-tidy failed on {file} with {done.returncode}\n{done.stderr}"


def check_joined(batch: Batch, joined: Path) -> Outcome:
    texts = [file.read_text() + SEPARATOR for file in batch.files]
    joined.write_text("".join(texts))
    owners = [
        file for file, text in zip(batch.files, texts, strict=True) for _ in range(text.count("\n"))
    ]
    flags = (*batch.flags, "-iquote", str(batch.files[0].parent))

    findings = tidy(joined, flags)
    suspects = {  # None stands for a header.
        owners[int(line) - 1] if path == str(joined) else None
        for path, line in FINDING.findall(findings)
    }
    if "[clang-diagnostic-" in findings:
        leaving = [file for file in batch.files[1:] if file in suspects]
        leaving = leaving or list(batch.files[len(batch.files) // 2 :])
        staying = [file for file in batch.files if file not in leaving]
        return Outcome(further=batch.parted(staying, leaving))

    further = batch.parted(*([file] for file in batch.files if file in suspects))
    if suspects and None not in suspects:
        findings = ""  # Each is found again, at its own line.
    return Outcome(findings, further)


def check(batch: Batch) -> Outcome:
    if len(batch.files) == 1:
        return Outcome(findings=tidy(batch.files[0], batch.flags))
    with tempfile.TemporaryDirectory() as scratch:
        return check_joined(batch, Path(scratch) / "joined.cpp")


def main() -> int:
    build, *named = (Path(word).resolve() for word in sys.argv[1:] if word != "--changed")
    if "--changed" in sys.argv:
        batches = read_batches(build, with_includers(set(named)))
    else:
        batches = read_batches(build, set(named) or None)
        if not batches:
            sys.exit(f"{build}/compile_commands.json lists no such file")
    failed = False
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        running = {pool.submit(check, batch) for batch in batches}
        while running:
            finished, running = wait(running, return_when=FIRST_COMPLETED)
            for outcome in (future.result() for future in finished):
                print(outcome.findings, end="", flush=True)
                failed |= bool(outcome.findings)
                running |= {pool.submit(check, batch) for batch in outcome.further}
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())

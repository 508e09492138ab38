import os
import subprocess
import sys
import textwrap
import time

import rondo

# The indices of plugin.c's kernels, for its callable "one".
COUNT, ENDLESS, REFUSE, ADD, REPORT = range(5)

# Of tests/support/child_plugin.h: requests, and then places in what IDENTIFY writes.
IDENTIFY, INCREASE, FAIL, RAISE, AWAIT_CANCEL, HANG, ALLOCATE = 2, 3, 5, 6, 8, 9, 10
PID, PARENT_PID, RANK, MEMBER_COUNT, RUN_SCALAR, FACT_COUNT = 0, 1, 2, 3, 4, 10


def child_program(name):
    return rondo.Program.from_plugin(os.environ["RONDO_TEST_CHILD"], name)


def one_task(worker, kernel, **options):
    """A callable that submits the kernel once, on the run's arguments."""
    return worker.bind(lambda orch, *args: orch.submit(kernel, *args, **options), [kernel])


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.001)


def run_script(source, **options):
    command = [sys.executable, "-X", "dev", "-c", textwrap.dedent(source)]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, **options)

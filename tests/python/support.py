import subprocess
import sys
import textwrap
import time

# The indices of plugin.c's kernels, for its callable "one".
COUNT, ENDLESS, REFUSE, ADD, REPORT = range(5)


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

import ctypes
import gc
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


def cuda_capsule(array, ordinal):
    """A DLPack capsule of a NumPy array, changed to say that its memory is on that CUDA device."""
    capsule = array.__dlpack__(max_version=(1, 0))
    pointer_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    managed = pointer_of(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor_versioned")
    device_offset = 16 + 3 * ctypes.sizeof(ctypes.c_void_p)
    (ctypes.c_int32 * 2).from_address(managed + device_offset)[:] = 2, ordinal
    return capsule


def merge_reference_counts():
    """Without a GIL, what one thread made and another dropped waits for its maker, or for this."""
    if "free-threading" in sys.version:
        for _ in range(3):  # What that frees may drop more of the kind.
            gc.collect()

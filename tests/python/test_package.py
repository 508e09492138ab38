import ast
import ctypes
import graphlib
import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from nanobind.stubgen import StubGen
from support import run_script

import rondo
from rondo import _abi, _interop

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "bindings/python/examples"


def test_the_example_checks_its_result(capsys):
    runpy.run_path(str(EXAMPLES / "vector_add.py"))
    assert capsys.readouterr().out == "c = a + b: correct\n"


def test_the_blur_example_gives_the_untiled_result(capsys):
    runpy.run_path(str(EXAMPLES / "blur.py"))
    assert capsys.readouterr().out == "True\n"


def test_the_futures_example_counts(capsys):
    runpy.run_path(str(EXAMPLES / "primes.py"))
    assert capsys.readouterr().out == "1229\n"


def test_the_host_example_adds_up(capsys):
    runpy.run_path(str(EXAMPLES / "host.py"))
    assert capsys.readouterr().out == "[285 285]\n"


def test_the_environment_picks_the_default_platform():
    script = "import rondo; print(rondo.platform_name(), rondo.Worker().core_count)"
    assert run_script(script, env={**os.environ, "RONDO_PLATFORM": "sim"}).stdout == "sim 72\n"


def test_the_wheel_has_the_librarys_version():
    declared = re.search(r'^version = "(.*)"', (ROOT / "pyproject.toml").read_text(), re.M)
    assert declared[1] == rondo.version()


def test_the_module_runs_the_program():
    done = subprocess.run([sys.executable, "-m", "rondo", "--version"], capture_output=True)
    assert rondo.version().encode() in done.stdout


def test_further_c_functions_can_be_called(worker):
    seen = []

    def orchestrate(orch, x):
        library = _interop.library_of(orch)
        view = _abi.rondo_tensor()
        library.c.rondo_tensor_transpose(ctypes.byref(view), _interop.pointer(x), 0, 1)
        task = orch.task("note", 0.5, _interop.view_like(x, view))
        submit = library.c.rondo_submit
        _interop.check_orch(submit(_interop.pointer(orch), _interop.pointer(task), None))

    note = rondo.Kernel(lambda scalar, x: seen.append((scalar, x.shape)), name="note")
    worker.bind(orchestrate, [note]).run(np.zeros((2, 3)))
    assert seen == [(0.5, (3, 2))]
    with _interop.borrow(worker) as handle, pytest.raises(rondo.Error, match="out is null"):
        _interop.library_of(worker).call("rondo_worker_resolve_rings", handle, None, None)


def test_no_module_imports_itself_by_way_of_others():
    def imports_of(path):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.module == "rondo":
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module.startswith("rondo."):
                yield node.module.removeprefix("rondo.")

    modules = (ROOT / "bindings/python/rondo").glob("*.py")
    order = list(
        graphlib.TopologicalSorter({m.stem: set(imports_of(m)) for m in modules}).static_order()
    )
    assert order.index("_errors") < order.index("_worker")


def test_the_stub_is_that_of_the_module():
    """To renew it, run this test with RONDO_RENEW_STUB=1."""
    stub = ROOT / "bindings/python/rondo/_native.pyi"
    generator = StubGen(rondo._native, include_private=True, quiet=True)
    generator.put(rondo._native)
    # The addresses of functions differ from run to run.
    text = re.sub(r"(?m)^(\w+: int) = \d+$", r"\1", generator.get())
    # From Python 3.12 on, a type with the buffer protocol has these two.
    text = re.sub(r'(?s)    def __(release_)?buffer__.*?""".*?"""\n\n', "", text)
    text = "# Generated from bindings/python/native by tests/python/test_package.py.\n" + text
    if os.environ.get("RONDO_RENEW_STUB"):
        stub.write_text(text)
    assert stub.read_text() == text


def test_the_decode_example_installs_all_that_building_the_binding_needs():
    line = re.search(r"^requires = (.*)", (ROOT / "pyproject.toml").read_text(), re.MULTILINE)[1]
    needed = set(re.findall(r'"([\w-]+)', line)) - {"scikit-build-core"}
    listed = (ROOT / "examples/decode/requirements.txt").read_text()
    assert "nanobind" in needed
    assert needed <= set(re.findall(r"^[\w-]+", listed, re.MULTILINE))

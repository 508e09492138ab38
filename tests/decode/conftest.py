import os
from pathlib import Path

import pytest
from rondo_decode.__main__ import main
from tiny_model import TinyModel


@pytest.fixture
def plugin():
    return Path(os.environ["DECODE_PLUGIN"])


@pytest.fixture
def model():
    return TinyModel()


@pytest.fixture
def folder(model, tmp_path):
    return model.save(tmp_path / "model")


@pytest.fixture
def command(folder, capsys, monkeypatch):
    """Runs the program on `folder`, and gives its status, stdout and stderr."""

    def run(*options):
        monkeypatch.setattr("sys.argv", ["decode", "--model", str(folder), *options])
        return main(), *capsys.readouterr()

    return run

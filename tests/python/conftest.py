import os
import signal

import pytest

import rondo

# A shell's background job starts with it ignored.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(params=["onboard", "sim"])
def worker(request):
    with rondo.Worker(3, platform=request.param) as made:
        yield made


@pytest.fixture
def onboard():
    with rondo.Worker(3, platform="onboard", inline=False) as made:
        yield made


@pytest.fixture
def plugin():
    return rondo.Plugin(os.environ["RONDO_TEST_PLUGIN"])

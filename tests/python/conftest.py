import os

import pytest

import rondo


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

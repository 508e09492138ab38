"""An array that only tasks refer to is let go during the run."""

import weakref

import numpy as np
import pytest
from support import merge_reference_counts

import rondo
from rondo import In, InOut, NoDep

COUNT, BYTES = 60, 8 << 20


class Maker:
    """Its arrays are never touched but at one element, so they cost no memory."""

    def __init__(self):
        self.made = []
        self.most_alive = 0

    def __call__(self, value):
        array = np.zeros(BYTES, np.uint8)
        array[-1] = value
        self.made.append(weakref.ref(array))
        if self.count_alive() > self.most_alive:
            merge_reference_counts()
        self.most_alive = max(self.most_alive, self.count_alive())
        return array[-1:]

    def count_alive(self):
        return sum(made() is not None for made in self.made)


def accumulate(part: In, total: InOut):
    total += part


@pytest.mark.parametrize("static", [False, True])
def test_an_orchestrations_temporaries_go(worker, static):
    def orchestrate(orch, total):
        for value in range(COUNT):
            orch.submit(accumulate, In(make(value)), total)

    make, total = Maker(), np.zeros(1, int)
    worker.bind(orchestrate, [accumulate], static_graph=static).run(total)
    assert total[0] == sum(range(COUNT))
    assert make.most_alive <= 10


def test_a_temporary_that_orders_nothing_stays(worker):
    def orchestrate(orch, total):
        for value in range(COUNT):
            orch.submit(accumulate, NoDep(make(value)), total)

    make, total = Maker(), np.zeros(1, int)
    worker.bind(orchestrate, [accumulate]).run(total)
    assert (total[0], make.most_alive) == (sum(range(COUNT)), COUNT)


@pytest.mark.parametrize("own_worker", [False, True])
def test_a_graphs_temporaries_go(own_worker):
    add, make, total = rondo.task(accumulate), Maker(), np.zeros(1, int)
    with rondo.graph(rondo.Worker(1)) if own_worker else rondo.graph(cores=2):
        futures = [add(make(value), total) for value in range(COUNT)]
        futures[-1].result()
        merge_reference_counts()
        assert make.count_alive() == 0
    assert total[0] == sum(range(COUNT))
    assert make.most_alive <= 10


def test_a_result_goes_with_its_last_reader():
    make, total = Maker(), np.zeros(1, int)
    add, produce = rondo.task(accumulate), rondo.task(lambda value, _: make(value))
    with rondo.graph(cores=2):
        last = None
        for value in range(COUNT):
            last = add(produce(value, last), total)
    assert total[0] == sum(range(COUNT))
    assert make.most_alive <= 4

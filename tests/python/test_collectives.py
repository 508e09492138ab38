import numpy as np
import pytest

import rondo
from rondo import submit_collective

ROWS = np.arange(1, 19).reshape(3, 6)


@pytest.fixture(scope="module")
def host():
    with rondo.Worker(2, level="host", child_count=4) as made:
        yield made


def collect(worker, *args, **options):
    worker.bind(lambda orch: submit_collective(orch, *args, **options)).run()


@pytest.mark.parametrize(
    ("reduction", "reduce"),
    [("sum", np.sum), ("product", np.prod), ("min", np.min), ("max", np.max)],
)
def test_all_reduce_in_place(host, reduction, reduce):
    rows = ROWS.copy()
    collect(host, "all_reduce", rows, reduction=reduction)
    assert (rows == reduce(ROWS, axis=0)).all()


def test_all_gather_joins_uneven_pieces(worker):
    outputs = np.zeros((3, 3, 6), np.int64)
    collect(worker, "all_gather", np.split(ROWS, [4, 4], axis=1), outputs, tensor_dim=-1)
    assert (outputs == ROWS).all()


def test_reduce_scatter(host):
    total = np.zeros(6, np.int64)
    collect(host, "reduce_scatter", ROWS, np.split(total, [1, 3]))
    assert (total == ROWS.sum(axis=0)).all()


def test_broadcast(host):
    rows = ROWS.copy()
    collect(host, "broadcast", rows, root=2)
    assert (rows == ROWS[2]).all()


def test_all_to_all(host):
    even, uneven = np.zeros((2, 6), np.int64), [np.zeros(n, np.int64) for n in (5, 7)]
    collect(host, "all_to_all", ROWS[:2], even)
    assert even.tolist() == [[1, 2, 3, 7, 8, 9], [4, 5, 6, 10, 11, 12]]
    collect(host, "all_to_all", ROWS[:2], uneven, splits=[[1, 5], [4, 2]])
    assert [list(output) for output in uneven] == [[1, 7, 8, 9, 10], [2, 3, 4, 5, 6, 11, 12]]


def test_resident_tensors_are_reduced_along_a_mesh_dim_and_replayed(host):
    mesh = rondo.DeviceMesh((2, 2), ("dp", "tp"))
    parts = [host.malloc(1, np.int64, space=1 + child) for child in range(4)]
    for child, part in enumerate(parts):
        host.copy(part, np.array([10**child]))

    def orchestrate(orch, sums):
        submit_collective(orch, "all_reduce", parts, sums, mesh=mesh, mesh_dim="dp")

    bound = host.bind(orchestrate, static_graph=True)
    sums = np.zeros((4, 1), np.int64)
    for replayed in False, True:
        sums[...] = 0
        assert bound.run(sums).replayed == replayed
        assert sums.ravel().tolist() == [101, 1010, 101, 1010]


@pytest.mark.parametrize(
    ("args", "options", "cause"),
    [
        (("gather", ROWS), {}, "all_reduce, all_gather"),
        (("all_reduce", []), {}, "0 inputs"),
        (("all_reduce", ROWS, ROWS[:2]), {}, "3 inputs and 2 outputs"),
        (("all_reduce", ROWS), {"reduction": "mean"}, "sum, product"),
        (("all_reduce", ROWS), {"tensor_dim": -2}, "no dim -2"),
        (("all_reduce", ROWS), {"mesh_dim": "tp"}, "no mesh"),
        (("all_to_all", ROWS), {"splits": [2, 2, 2]}, r"not \(3, 3\)"),
        (("all_gather", ROWS), {}, "18 is due"),
    ],
)
def test_a_refusal_names_its_cause(host, args, options, cause):
    with pytest.raises(rondo.InvalidArgumentError, match=cause):
        collect(host, *args, **options)

"""Layouts, meshes and placement. tests/conformance checks their algebra against brute force."""

import pickle

import numpy as np
import pytest

import rondo
from rondo import DeviceMesh, DPPolicy, In, Layout, Out


def pickled(value):
    return pickle.loads(pickle.dumps(value))


def test_layout_operations():
    layout = Layout((2, 2), (4, 1))
    assert layout.ranks() == [0, 1, 4, 5]
    assert layout.check_non_overlap() and not Layout((2, 3), (2, 1)).check_non_overlap()
    assert layout.complement(8).ranks() == [0, 2]
    assert layout.global_ranks(8) == [[0, 1, 4, 5], [2, 3, 6, 7]]
    assert layout.compose(Layout(2, 2)).ranks() == [0, 4]
    assert layout.remap(range(10, 18)).tolist() == [[[10, 11], [14, 15]], [[12, 13], [16, 17]]]
    assert Layout((2, 1, 3), (3, 9, 1)).coalesce().sizes == (6,)


def test_layouts_are_values():
    layout = Layout([[2, 2], 3], [[2**62 + 1, 1], 4])
    assert (layout.sizes, layout.shape, layout[0].strides) == (((2, 2), 3), (4, 3), (2**62 + 1, 1))
    assert len({layout, pickled(layout), Layout.from_json(layout.to_json().encode("utf-16"))}) == 1
    assert layout != Layout([2, 2, 3], [2**62 + 1, 1, 4])


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: Layout([2, 2], [1]), "nested"),
        (lambda: Layout([2**64 + 2], [1]), "overflows"),
        (lambda: Layout([[1] * 256], [[1] * 256]), "at most 64"),
        (lambda: Layout(2**62, 1).ranks(), "no memory"),
        (lambda: Layout(3, 1).global_ranks(2**62), "no tiling"),
        (lambda: Layout(2, 1).remap([0.5, 1]), "integers"),
        (lambda: DeviceMesh((2, 2), ["a"]), "2 sizes and 1 names"),
        (lambda: DeviceMesh((2,), ["a"], ranks=[]), "the table has 0"),
        (lambda: DeviceMesh((2, 1), ["a", "b"], ranks=[[0, 1]]), "shape"),
        (lambda: DeviceMesh((2,), ["a"])["b"], "valid names: 'a'"),
        (lambda: DeviceMesh((2,), ["a"]).shard((4,), [-2]), "no dim -2"),
        (lambda: DeviceMesh((2,), ["a"]).shard((4,), [0], (0, 0)), "1 indices"),
        (lambda: DeviceMesh((2,), ["a"]).shard((4,), [0]).view(np.zeros(1)), "another shape"),
        (lambda: DPPolicy(cube_start=-1), "negative"),
        (lambda: DPPolicy(cube="rowwise"), "row_wise"),
        (lambda: DPPolicy(num_cubes=0), "at least 1"),
    ],
)
def test_refusals_name_the_cause(attempt, message):
    with pytest.raises(rondo.Error, match=message):
        attempt()


def test_mesh_operations():
    mesh = DeviceMesh((2, 2, 2), ("dp", "cp", "tp"), ranks=range(10, 18), rank=15)
    assert mesh["cp", "dp"].ranks.tolist() == [[11, 15], [13, 17]]
    assert (mesh.coordinate, mesh.coordinate_of(9)) == ((1, 0, 1), None)
    assert (mesh.group("dp"), mesh.group(-1, rank=10)) == ([11, 15], [10, 11])
    assert mesh.groups("cp") == [[10, 12], [11, 13], [14, 16], [15, 17]]
    flat = mesh["dp", "tp"].flatten()
    assert flat == flat.root["dp_tp"] != flat.for_rank(12)
    assert flat.layout == Layout([[2, 2]], [[4, 1]])
    assert flat.unflatten("dp_tp", (2, 2), ("dp", "tp")) == mesh["dp", "tp"]
    assert mesh["dp"].shard((3, 5), [-1]) == rondo.Piece(shape=(3, 2), offset=(0, 3))


def test_pickled_meshes_keep_their_asker_and_what_their_root_remembers():
    mesh = DeviceMesh((4, 2), ("dp", "tp"), ranks=[7, 6, 5, 4, 3, 2, 1, 0], rank=9)
    split = mesh.unflatten("dp", (2, 2), ("outer", "inner"))
    split["inner"].flatten()
    split["outer", "tp"].flatten("inner")
    root, line = pickled((mesh, mesh["tp"].for_rank(2)))
    assert (root, root.coordinate, line.coordinate) == (mesh, None, (1,))
    assert root["inner"].ranks.tolist() == [7, 6, 3, 2]
    line.flatten("again")
    assert root["again"].ranks.tolist() == [7, 6]


def test_a_policy_gives_specs_and_views():
    policy = pickled(DPPolicy(cube="row_wise", pe="column_wise", num_cubes=2, cube_start=8))
    array = np.arange(15, dtype=np.int16).reshape(3, 5)
    specs = rondo.resolve_dp_policy(policy, shape=(3, 5), itemsize=2, num_pe=2, target_sip=1)
    assert [(spec.cube, spec.offset_bytes) for spec in specs] == [(8, 0), (8, 12), (9, 20), (9, 26)]
    assert pickled(specs[3]) == rondo.ShardSpec(1, 9, 1, 26, 4, origin=(2, 3), extent=(1, 2))
    assert specs[3].view(array).numpy().tolist() == [[13, 14]]


@rondo.kernel(takes_call=True)
def mark(call, base, marks, index):
    marks[:] = base[0] + 10 * call.cube + index


@pytest.mark.parametrize("platform", ["onboard", "sim"])
def test_shards_run_on_their_cubes(platform):
    def run(*over):
        def orchestrate(orch, base, marks):
            task = orch.task(mark, In(base), Out(marks))
            assert rondo.submit_shards(orch, task, *over, pass_index=True) == 1

        marks = np.zeros(5, int)
        worker.bind(orchestrate, [mark]).run(np.array([100]), marks)
        return marks.tolist()

    with rondo.Worker(4, cube_count=4, platform=platform) as worker:
        halves = [DPPolicy(cube_start=2), DPPolicy(cube="row_wise", cube_start=2)]
        assert run(halves) == [120, 120, 120, 131, 131]
        assert run(DeviceMesh([2], ["tp"], ranks=[3, 1]), [[None], [0]]) == [130] * 3 + [111] * 2
        with pytest.raises(rondo.InvalidArgumentError, match="cubes 3 to 4"):
            run(DPPolicy(num_cubes=2, cube_start=3))

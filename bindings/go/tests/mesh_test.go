package rondo_test

import (
	"encoding/json"
	"testing"

	. "rondo.invalid/rondo"
)

func TestLayouts(t *testing.T) {
	layout := must(NewLayout([]int{2, 2}, []int{4, 1}))
	equal(t, layout.Ranks(), []int{0, 1, 4, 5})
	equal(t, Layout{}.Ranks(), []int{0})
	equal(t, must(layout.Complement(8)).Ranks(), []int{0, 2})
	equal(t, must(layout.GlobalRanks(8)), [][]int{{0, 1, 4, 5}, {2, 3, 6, 7}})
	equal(t, must(layout.Remap([]int{17, 16, 15, 14, 13, 12, 11, 10}))[1], []int{15, 14, 11, 10})
	equal(t, must(layout.Compose(must(NewLayout([]int{2}, []int{2})))).Ranks(), []int{0, 4})
	equal(t, layout.CheckNonOverlap(), true)

	var nested Layout
	equal(t, json.Unmarshal(must(json.Marshal(must(NewLayout([]int{2, 3}, []int{3, 1}, 2)))), &nested), nil)
	equal(t, []any{nested.DimModes(), nested.Strides(), nested.Coalesce().Sizes()}, []any{[]uint8{2}, []int{3, 1}, []int{6}})
	equal(t, nested.Equal(nested.Coalesce()) && !nested.Equal(layout), true)
	equal(t, nested.Hash(), nested.Coalesce().Hash())
	fails(t, errorOf(NewLayout([]int{2}, nil)), ErrInvalidArgument, "as many strides")
	fails(t, errorOf(layout.GlobalRanks(-1)), ErrInvalidArgument, "world")
}

func TestMeshes(t *testing.T) {
	mesh := must(NewDeviceMesh([]int{2, 2, 3}, []string{"dp", "cp", "tp"}, &MeshOptions{Asker: 4}))
	turned := must(mesh.Slice("tp", "dp"))
	equal(t, turned.Ranks(), []int{3, 9, 4, 10, 5, 11})
	equal(t, turned.Shape(), []int{3, 2})
	equal(t, must(turned.Root()).Names(), []string{"dp", "cp", "tp"})
	equal(t, must(mesh.Coordinate(mesh.Asker())), []int{0, 1, 1})
	equal(t, must(mesh.Group("dp", 5)), []int{5, 11})
	equal(t, must(turned.Groups("tp")), [][]int{{3, 4, 5}, {9, 10, 11}})
	equal(t, must(must(mesh.Slice("tp")).ForRank(7)).Ranks(), []int{6, 7, 8})
	equal(t, turned.Layout().Strides(), []int{1, 6})
	must(turned.Flatten(""))
	split := must(must(mesh.Slice("tp_dp")).Unflatten("tp_dp", []int{3, 2}, []string{"a", "b"}))
	equal(t, must(split.Slice("b")).Ranks(), []int{4, 10})
	fails(t, errorOf(mesh.Slice("pp")), ErrNotFound, "cp")
	fails(t, errorOf(mesh.Groups("")), ErrNotFound, "cp")
	fails(t, errorOf(NewDeviceMesh([]int{2, 2}, []string{"dp"}, nil)), ErrInvalidArgument, "one name")
}

func TestShardsAreViewsAndRunOnTheirOwnCubes(t *testing.T) {
	values := make([]int32, 6)
	whole := Wrap(values, 3, 2)
	mesh := must(NewDeviceMesh([]int{2}, []string{"dp"}, &MeshOptions{Asker: 1, Ranks: []int{2, 1}}))
	equal(t, At[int32](whole.Shard(must(mesh.Shard(whole.Shape(), []Placement{0}, nil))), 0, 0) == &values[4], true)
	equal(t, must(mesh.Shard(whole.Shape(), []Placement{Replicated}, []int{0})), Piece{Origin: []int{0, 0}, Extent: []int{3, 2}})
	columns := DPPolicy{Cube: ColumnWise, NumCubes: 2, CubeStart: 1}
	equal(t, must(columns.Resolve(whole.Shape(), 4, 1, 1, 3))[1],
		ShardSpec{SIP: 3, Cube: 2, OffsetBytes: 12, NBytes: 12, Piece: Piece{Origin: []int{0, 1}, Extent: []int{3, 1}}})
	empty := must(DPPolicy{Cube: RowWise}.Resolve(whole.Shape(), 4, 1, 5, 0))[4]
	equal(t, whole.Shard(empty.Piece).Shape(), []int{0, 2})
	fails(t, errorOf(DPPolicy{CubeStart: -1}.Resolve(whole.Shape(), 4, 1, 1, 0)), ErrInvalidArgument, "cube_start")

	mark := &Kernel{Func: func(call *Call) error {
		*At[int32](call.Tensor(0), 0, 0) += int32(call.Scalar(0).Int()*call.Cube() + 100*(call.ScalarCount()-1))
		return nil
	}}
	orchestrate := func(orch *Orch, args Args) error {
		task := func(unit int) Task { return Task{Kernel: mark, Args: []Arg{InOut(args.Tensor(0)), Int(unit)}} }
		if _, err := orch.SubmitShards(task(1), Sharding{Policies: []DPPolicy{columns}}); err != nil {
			return err
		}
		return errorOf(orch.SubmitShards(task(10), Sharding{Mesh: mesh, Placements: [][]Placement{{0}}, PassIndex: true}))
	}
	equal(t, run(bind(open(t, Options{CoreCount: 3, CubeCount: 3}), orchestrate, mark), InOut(whole)), nil)
	equal(t, values, []int32{121, 2, 0, 0, 110, 0})
	fails(t, run(bind(open(t, Options{CoreCount: 2, CubeCount: 2}), orchestrate, mark), InOut(whole)), ErrInvalidArgument, "cube")
}

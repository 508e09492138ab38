//go:build go1.23

package rondo

// #include "bridge.h"
import "C"

import (
	"runtime"
	"slices"
	"unsafe"
)

// A Piece is a box of a tensor. Along a dim where it is empty, Origin is the tensor's length.
type Piece struct{ Origin, Extent []int }

func newPiece(raw *C.rondo_piece) Piece {
	return Piece{toInts(raw.origin[:raw.ndim]), toInts(raw.extent[:raw.ndim])}
}

// Shard is the view of a piece in the whole tensor.
func (t Tensor) Shard(piece Piece) Tensor { return t.View(piece.Origin, piece.Extent) }

// A Placement is the tensor dim that a mesh dim splits, or [Replicated].
type Placement int32

// Replicated gives every index of a mesh dim the same piece.
const Replicated Placement = C.RONDO_PLACE_REPLICATE

func (a *arena) placements(placements []Placement) *C.int32_t {
	first, _ := list(a, placements, func(p Placement) C.int32_t { return C.int32_t(p) })
	return first
}

// Shard is the piece of a tensor of that shape at coordinate, or at the asker's if that is nil.
// There is a placement for each mesh dim.
func (m *DeviceMesh) Shard(shape []int, placements []Placement, coordinate []int) (Piece, error) {
	var a arena
	defer m.done(&a)
	if coordinate != nil && len(coordinate) != len(placements) {
		a.refuse("the coordinate and the placements differ in length")
	}
	var piece C.rondo_piece
	if err := a.call(func(e *C.rondo_error) C.rondo_status {
		return C.rondo_mesh_shard(m.raw, toIndex(len(shape)), a.numbers(shape), a.placements(placements),
			a.numbers(coordinate), toIndex(len(placements)), &piece, e)
	}); err != nil {
		return Piece{}, err
	}
	return newPiece(&piece), nil
}

// Split is how one level of a [DPPolicy] divides a tensor.
type Split uint32

// The kinds of split.
const (
	Replicate  Split = C.RONDO_DP_REPLICATE
	RowWise    Split = C.RONDO_DP_ROW_WISE    // The first dim.
	ColumnWise Split = C.RONDO_DP_COLUMN_WISE // The last dim.
)

// A DPPolicy splits a tensor over cubes, and then over each cube's PEs (cores).
type DPPolicy struct {
	Cube, PE         Split
	NumCubes, NumPEs int // 0: as the call says.
	CubeStart        int // The id of the first cube.
}

func (p DPPolicy) pack(a *arena) C.rondo_dp_policy {
	return C.rondo_dp_policy{
		struct_size: C.sizeof_rondo_dp_policy,
		cube:        C.uint32_t(p.Cube),
		pe:          C.uint32_t(p.PE),
		num_cubes:   a.signed("NumCubes", p.NumCubes),
		num_pes:     a.signed("NumPEs", p.NumPEs),
		cube_start:  a.signed("CubeStart", p.CubeStart),
	}
}

// A ShardSpec is the share of one PE.
type ShardSpec struct {
	SIP, Cube, PE int
	OffsetBytes   uint64 // Its place if distinct pieces are packed in order; replicas share one.
	NBytes        uint64
	Piece
}

// Resolve gives a spec for each cube and PE of the chip targetSIP, cube-major. The policy's counts
// override numPE and numCubes.
func (p DPPolicy) Resolve(shape []int, itemSize, numPE, numCubes, targetSIP int) ([]ShardSpec, error) {
	var a arena
	defer a.free()
	policy, rawShape := p.pack(&a), a.numbers(shape)
	pes, cubes, sip := a.signed("numPE", numPE), a.signed("numCubes", numCubes), a.signed("targetSIP", targetSIP)
	var room []C.rondo_shard_spec
	var count C.uint64_t
	resolve := func(e *C.rondo_error) C.rondo_status {
		return C.rondo_resolve_dp_policy(&policy, toIndex(len(shape)), rawShape, C.int64_t(itemSize),
			pes, cubes, sip, unsafe.SliceData(room), C.uint64_t(len(room)), &count, e)
	}
	if err := a.call(resolve); err != nil {
		return nil, err
	}
	room = make([]C.rondo_shard_spec, count)
	if err := a.call(resolve); err != nil {
		return nil, err
	}
	specs := make([]ShardSpec, count)
	for i, raw := range room {
		specs[i] = ShardSpec{
			int(raw.sip), int(raw.cube), int(raw.pe), uint64(raw.offset_bytes), uint64(raw.nbytes), newPiece(&raw.piece),
		}
	}
	return specs, nil
}

// A Sharding splits a task's tensors by Policies, or by Placements over a Mesh of the worker's
// children. Either list has an entry for each tensor, or one for all.
type Sharding struct {
	Policies   []DPPolicy
	Mesh       *DeviceMesh
	Placements [][]Placement
	PassIndex  bool // Each task gets its shard's number as one more scalar.
}

func (s *Sharding) pack(a *arena) *C.rondo_sharding {
	raw := allocateOne[C.rondo_sharding](a)
	raw.struct_size = C.sizeof_rondo_sharding
	raw.flags = flag(s.PassIndex, C.RONDO_SHARDS_PASS_INDEX)
	raw.policies, raw.tensor_count = list(a, s.Policies, func(p DPPolicy) C.rondo_dp_policy { return p.pack(a) })
	if s.Mesh != nil {
		for _, placements := range s.Placements {
			if len(placements) != len(s.Mesh.shape) {
				a.refuse("a tensor needs one placement for each mesh dim")
			}
		}
		raw.mesh, raw.tensor_count = s.Mesh.raw, toIndex(len(s.Placements))
	}
	raw.placements = a.placements(slices.Concat(s.Placements...))
	return raw
}

// SubmitShards submits task once for each shard, with that shard's views, on that shard's cube or
// chip. Their ids run on from the one returned.
func (o *Orch) SubmitShards(task Task, sharding Sharding) (TaskID, error) {
	defer runtime.KeepAlive(sharding.Mesh)
	return o.submit(func(p *packer, id *C.rondo_task_id) (status C.rondo_status) {
		if rawTask, rawSharding := task.pack(p, 0), sharding.pack(&p.arena); p.err == nil {
			status = C.rondo_submit_shards(o.raw, rawTask, rawSharding, id)
		}
		return status
	})
}

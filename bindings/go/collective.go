//go:build go1.23

package rondo

// #include "bridge.h"
import "C"

import (
	"runtime"
	"slices"
)

// CollectiveKind is what a [Collective] does.
type CollectiveKind uint32

// The kinds of collective.
const (
	AllReduce     CollectiveKind = C.RONDO_ALL_REDUCE     // Each output is the reduction of the inputs.
	AllGather     CollectiveKind = C.RONDO_ALL_GATHER     // Each output is the inputs, joined.
	ReduceScatter CollectiveKind = C.RONDO_REDUCE_SCATTER // The outputs, joined, are the reduction.
	Broadcast     CollectiveKind = C.RONDO_BROADCAST      // Each output is the input of Root.
	AllToAll      CollectiveKind = C.RONDO_ALL_TO_ALL     // Output j is piece j of each input, joined.
)

// Reduction is how a [Collective] combines integers, or floats of 32 or 64 bits.
type Reduction uint32

// The reductions.
const (
	ReduceSum     Reduction = C.RONDO_REDUCE_SUM
	ReduceProduct Reduction = C.RONDO_REDUCE_PRODUCT
	ReduceMin     Reduction = C.RONDO_REDUCE_MIN
	ReduceMax     Reduction = C.RONDO_REDUCE_MAX
)

// MaxCollectiveMembers is the most members in one group of a [Collective].
const MaxCollectiveMembers = C.RONDO_MAX_COLLECTIVE_MEMBERS

// A Collective combines or exchanges the tensors of the members of each group.
type Collective struct {
	Kind            CollectiveKind
	Inputs, Outputs []Tensor // One of each for each member, in the order of the mesh's Ranks.

	Mesh    *DeviceMesh // Its ranks are children. nil: one group, and member i is on child i.
	MeshDim string      // The dim to group along; "": the whole mesh is one group.

	TensorDim int // The tensors' dim to cut and join along.
	Reduction Reduction
	Root      int     // For Broadcast: an index within each group.
	Splits    [][]int // For AllToAll: each member's lengths of pieces; by default, as a mesh shards.
	Priority  int
}

func (c *Collective) pack(p *packer) *C.rondo_collective {
	if len(c.Inputs) != len(c.Outputs) {
		p.refuse("each member needs one input and one output")
	}
	for i := range c.Outputs {
		p.orch.noteWrite(&c.Outputs[i])
	}
	view := func(t Tensor) C.rondo_tensor { return *p.tensor(&t) }
	raw := allocateOne[C.rondo_collective](&p.arena)
	raw.struct_size = C.sizeof_rondo_collective
	raw.kind = C.uint32_t(c.Kind)
	raw.inputs, raw.member_count = list(&p.arena, c.Inputs, view)
	raw.outputs, _ = list(&p.arena, c.Outputs, view)
	if c.Mesh != nil {
		raw.mesh = c.Mesh.raw
	}
	raw.mesh_dim = p.text("MeshDim", c.MeshDim)
	raw.tensor_dim = p.count("TensorDim", c.TensorDim)
	raw.reduction = C.uint32_t(c.Reduction)
	raw.root = p.count("Root", c.Root)
	raw.splits = c.packSplits(&p.arena)
	raw.priority = p.signed("Priority", c.Priority)
	return raw
}

// packSplits checks the list's size, which the C surface takes on trust.
func (c *Collective) packSplits(a *arena) *C.int64_t {
	groupSize := len(c.Inputs)
	if c.Mesh != nil && c.MeshDim != "" {
		if dim := c.Mesh.dim(a, c.MeshDim); a.err == nil {
			groupSize = c.Mesh.shape[dim]
		}
	}
	for _, lengths := range c.Splits {
		if len(c.Splits) != len(c.Inputs) || len(lengths) != groupSize {
			a.refuse("Splits needs %d lengths for each of %d members", groupSize, len(c.Inputs))
		}
	}
	return a.numbers(slices.Concat(c.Splits...))
}

// SubmitCollective adds a collective as one or more tasks, which their tensors order like any
// others. It blocks and fails as Submit does.
func (o *Orch) SubmitCollective(collective Collective) error {
	defer runtime.KeepAlive(collective.Mesh)
	o.submissions.Add(1)
	return o.use(func(p *packer) (status C.rondo_status) {
		if raw := collective.pack(p); p.err == nil {
			status = C.rondo_submit_collective(o.raw, raw)
		}
		return status
	})
}

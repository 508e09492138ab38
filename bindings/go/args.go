//go:build go1.23

package rondo

// #include "bridge.h"
import "C"

import (
	"math"
	"unsafe"
)

// Access is how a task uses a view.
type Access uint32

// The kinds of access. Unordered may be combined with the others.
const (
	Read      Access = C.RONDO_IN
	Write     Access = C.RONDO_OUT // Every element is written, and none is read first.
	ReadWrite Access = C.RONDO_INOUT
	Unordered Access = C.RONDO_NO_DEP // Passed and kept alive, but orders nothing.
)

func (a Access) isReadOnly() bool { return a&ReadWrite == Read }

// A Scalar is the 64 bits of an integer or of a float64.
type Scalar uint64

// Int is the bits read as a signed integer.
func (s Scalar) Int() int { return int(s) }

// Float is the bits read as a float64.
func (s Scalar) Float() float64 { return math.Float64frombits(uint64(s)) }

// Int makes a scalar.
func Int(value int) Scalar { return Scalar(value) }

// Float makes a scalar.
func Float(value float64) Scalar { return Scalar(math.Float64bits(value)) }

// An Arg is a [Use] or a [Scalar]. The two kinds are numbered apart, each from 0.
type Arg interface{ isArg() }

// A Use is a view with its access.
type Use struct {
	Tensor Tensor
	Access Access
}

func (Use) isArg()    {}
func (Scalar) isArg() {}

// In passes a view to be read.
func In(t Tensor) Use { return Use{t, Read} }

// Out passes a view whose every element is written, and none read first.
func Out(t Tensor) Use { return Use{t, Write} }

// InOut passes a view to be read and written.
func InOut(t Tensor) Use { return Use{t, ReadWrite} }

// NoDep passes a view that orders nothing.
func NoDep(t Tensor) Use { return Use{t, Unordered} }

// Args is what an orchestration or kernel was given. Its methods panic on an index that is out of
// range, and once that callback has returned.
type Args struct {
	raw   C.rondo_args
	lease *lease
}

// TensorCount is the number of views.
func (a Args) TensorCount() int { return int(a.raw.tensor_count) }

// ScalarCount is the number of scalars.
func (a Args) ScalarCount() int { return int(a.raw.scalar_count) }

// Tensor is one of the views.
func (a Args) Tensor(index int) Tensor {
	a.check("tensor", index, a.TensorCount())
	arg := &unsafe.Slice(a.raw.tensors, a.raw.tensor_count)[index]
	tensor := receiveTensor(arg.tensor, a.lease)
	tensor.isInput = Access(arg.access).isReadOnly()
	return tensor
}

// Scalar is one of the scalars.
func (a Args) Scalar(index int) Scalar {
	a.check("scalar", index, a.ScalarCount())
	return Scalar(unsafe.Slice(a.raw.scalars, a.raw.scalar_count)[index])
}

func (a Args) check(noun string, index, count int) {
	if !a.lease.isHeld() {
		panic(refusal(ErrInvalidState, "the callback that was given these arguments has returned"))
	}
	if index < 0 || index >= count {
		panic(refusal(ErrInvalidArgument, "%s %d was asked for, of %d given", noun, index, count))
	}
}

// A packer translates what holds views, and pins their memory first.
type packer struct {
	arena
	pins   pinSet
	worker *workerState
	run    *runState // Views that this run handed out are pinned already.

	isAsynchronous bool
}

func (p *packer) tensor(t *Tensor) *C.rondo_tensor {
	switch {
	case t.lease == nil:
		p.pins.add(t.root)
	case t.lease.withheld != "":
		p.fail(refusal(ErrInvalidState, "%s", t.lease.withheld))
	case t.lease.lend():
		if p.isAsynchronous {
			p.refuse("a callback's view cannot go to a run that may outlast the callback")
		} else if t.lease.run != p.run {
			p.pins.add(t.root)
		}
	case t.layout.origin == 0:
		p.fail(staleView())
	case t.lease.worker != p.worker: // This worker can tell only of its own whether it is stale.
		p.refuse("a view is of another worker's memory")
	}
	raw := allocateOne[C.rondo_tensor](&p.arena)
	if p.err == nil {
		*raw = t.layout
		raw.data = t.data
	}
	return raw
}

func (p *packer) args(args []Arg) C.rondo_args {
	tensors := allocate[C.rondo_arg](&p.arena, len(args))[:0]
	scalars := allocate[C.uint64_t](&p.arena, len(args))[:0]
	for i, arg := range args {
		switch arg := arg.(type) {
		case Use:
			if p.run != nil && !arg.Access.isReadOnly() {
				p.run.orch.noteWrite(&arg.Tensor)
			}
			tensors = append(tensors, C.rondo_arg{tensor: p.tensor(&arg.Tensor), access: C.uint32_t(arg.Access)})
		case Scalar:
			scalars = append(scalars, C.uint64_t(arg))
		default:
			p.refuse("argument %d is neither a Use nor a Scalar", i)
		}
	}
	return C.rondo_args{
		tensors: unsafe.SliceData(tensors), tensor_count: toIndex(len(tensors)),
		scalars: unsafe.SliceData(scalars), scalar_count: toIndex(len(scalars)),
	}
}

func (p *packer) release() {
	p.free()
	p.pins.release()
}

//go:build go1.23

package rondo

// #include "bridge.h"
import "C"

import "unsafe"

// Access is how a task uses a view.
type Access uint32

// The kinds of access. Unordered may be combined with the first three.
const (
	Read      Access = C.RONDO_IN
	Write     Access = C.RONDO_OUT // Every element is written, and none is read first.
	ReadWrite Access = C.RONDO_INOUT
	Unordered Access = C.RONDO_NO_DEP // Passed and kept alive, but orders nothing.

	Commuting   Access = C.RONDO_COMMUTE  // See [Commute].
	Summing     Access = C.RONDO_INTO_SUM // See [IntoSum].
	Multiplying Access = C.RONDO_INTO_PRODUCT
	Minimizing  Access = C.RONDO_INTO_MIN
	Maximizing  Access = C.RONDO_INTO_MAX
)

func (a Access) isReadOnly() bool { return a&ReadWrite == Read }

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

// Commute passes a view to be read and written, by tasks that may run in any order among themselves,
// one at a time.
func Commute(t Tensor) Use { return Use{t, Commuting} }

// IntoSum gives the task a private view of zeros, which it reaches through [Call.View] or
// [Args.Tensor]. Such tasks run together, and their views are added to t in the order of submission.
func IntoSum(t Tensor) Use { return Use{t, Summing} }

// IntoProduct is [IntoSum] with ones, which are multiplied.
func IntoProduct(t Tensor) Use { return Use{t, Multiplying} }

// IntoMin is [IntoSum] with the highest value, and keeps the lesser elements.
func IntoMin(t Tensor) Use { return Use{t, Minimizing} }

// IntoMax is [IntoSum] with the lowest value, and keeps the greater elements.
func IntoMax(t Tensor) Use { return Use{t, Maximizing} }

// Args is what an orchestration or kernel was given. Its methods panic on an index that is out of
// range, and once that callback has returned.
type Args struct {
	raw    C.rondo_args
	lease  *lease
	hidden int // The binding's own scalars, which come first.
}

// TensorCount is the number of views.
func (a Args) TensorCount() int { return int(a.raw.tensor_count) }

// ScalarCount is the number of scalars.
func (a Args) ScalarCount() int { return a.scalars().count() - a.hidden }

func (a Args) scalars() scalarList {
	if !a.lease.isHeld() {
		panic(returnedCallback())
	}
	return unsafe.Slice(a.raw.scalars, a.raw.scalar_count)
}

func returnedCallback() *Error {
	return refusal(ErrInvalidState, "the callback that was given these arguments has returned")
}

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
	return a.scalars().at(a.hidden + index)
}

func (a Args) check(noun string, index, count int) {
	if !a.lease.isHeld() {
		panic(returnedCallback())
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
	orch   *Orch     // The one that it packs for, if any.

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

func (p *packer) args(args []Arg, reader *scalarReader) C.rondo_args {
	tensors := allocate[C.rondo_arg](&p.arena, len(args))[:0]
	given := make([]Scalar, 0, 8)
	for i, arg := range args {
		switch arg := arg.(type) {
		case Use:
			if p.orch != nil && !arg.Access.isReadOnly() {
				p.orch.noteWrite(&arg.Tensor)
			}
			tensors = append(tensors, C.rondo_arg{tensor: p.tensor(&arg.Tensor), access: C.uint32_t(arg.Access)})
		case Scalar:
			given = append(given, arg)
		default:
			p.refuse("argument %d is neither a Use nor a Scalar", i)
		}
	}
	scalars := reader.encode(&p.arena, "scalar", given)
	return C.rondo_args{
		tensors: unsafe.SliceData(tensors), tensor_count: toIndex(len(tensors)),
		scalars: unsafe.SliceData(scalars), scalar_count: toIndex(len(scalars)),
	}
}

func (p *packer) release() {
	p.free()
	p.pins.release()
}

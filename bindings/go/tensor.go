//go:build go1.23

package rondo

// #include "bridge.h"
import "C"

import (
	"fmt"
	"math"
	"unsafe"
)

// A Tensor is a view of memory: a small value, to copy freely. A view of a Go slice keeps that
// alive. As slicing does, its methods panic on bounds that do not fit, with an [*Error].
type Tensor struct {
	layout C.rondo_tensor // Its data is nil, so that it can be handed to C unpinned.
	data   unsafe.Pointer
	root   unsafe.Pointer // What to pin; all views of one slice share it.
	lease  *lease         // nil for a view that came from Wrap.

	wrapped uint64 // The count of staticOrchestrations at that Wrap.
	waited  uint64 // The Orch's submissions when it was waited for.
	isInput bool   // The callback was given it to read.
}

// Wrap views a slice, with no copy: row-major under shape, or else in one dimension.
func Wrap[T Element](elements []T, shape ...int) Tensor {
	whole := WrapPointer(unsafe.Pointer(unsafe.SliceData(elements)), DTypeOf[T](), len(elements))
	if len(shape) == 0 {
		return whole
	}
	return whole.Reshape(shape...)
}

// WrapPointer views memory of any origin, row-major. The shape must fit the memory.
func WrapPointer(data unsafe.Pointer, dtype DType, shape ...int) Tensor {
	ndim, extents := toExtents(shape)
	view := C.bridge_wrap(C.uintptr_t(uintptr(data)), C.uint32_t(dtype), ndim, extents)
	if view.layout.dtype == 0 {
		panic(refusal(ErrInvalidArgument, "cannot view that address as %v%v", dtype, shape))
	}
	return Tensor{layout: view.layout, data: data, root: data, wrapped: staticOrchestrations.Load()}
}

func receiveTensor(raw *C.rondo_tensor, holder *lease) Tensor {
	tensor := Tensor{layout: *raw, lease: holder}
	tensor.data, tensor.root, tensor.layout.data = raw.data, raw.data, nil
	return tensor
}

// toExtents leaves too long a list for the runtime to refuse.
func toExtents(values []int) (C.uint32_t, C.bridge_extents) {
	var extents C.bridge_extents
	for i := range min(len(values), len(extents.at)) {
		extents.at[i] = C.int64_t(values[i])
	}
	return toIndex(len(values)), extents
}

// toIndex turns what does not fit into a number that the runtime refuses.
func toIndex(value int) C.uint32_t { return C.uint32_t(min(uint64(value), math.MaxUint32)) }

func toInts(values []C.int64_t) []int {
	converted := make([]int, len(values))
	for i, value := range values {
		converted[i] = int(value)
	}
	return converted
}

// DType is the type of the elements.
func (t Tensor) DType() DType { return DType(t.layout.dtype) }

// NDim is the number of dimensions.
func (t Tensor) NDim() int { return int(t.layout.ndim) }

// Dim is the extent of one dimension.
func (t Tensor) Dim(dim int) int { return int(t.layout.shape[:t.layout.ndim][dim]) }

// Shape is the extent of each dimension.
func (t Tensor) Shape() []int { return toInts(t.layout.shape[:t.layout.ndim]) }

// Strides count elements, and may be zero or negative.
func (t Tensor) Strides() []int { return toInts(t.layout.strides[:t.layout.ndim]) }

// Space is 0 for this process, and n for the memory of device or child n - 1, which [Data] refuses.
func (t Tensor) Space() int { return int(t.layout.space) }

// Len is the number of elements.
func (t Tensor) Len() int {
	count := 1
	for _, extent := range t.layout.shape[:t.layout.ndim] {
		count *= int(extent)
	}
	return count
}

// IsContiguous reports whether the elements are row-major with no gaps.
func (t Tensor) IsContiguous() bool {
	stride := C.int64_t(1)
	for dim := t.NDim() - 1; dim >= 0; dim-- {
		if t.layout.shape[dim] != 1 && t.layout.strides[dim] != stride {
			return t.Len() == 0
		}
		stride *= t.layout.shape[dim]
	}
	return true
}

// IsReadOnly reports whether tasks that write through the view are refused.
func (t Tensor) IsReadOnly() bool { return t.layout.flags&C.RONDO_TENSOR_READ_ONLY != 0 }

// ReadOnly is the same view, refusing tasks that write.
func (t Tensor) ReadOnly() Tensor {
	t.layout.flags |= C.RONDO_TENSOR_READ_ONLY
	return t
}

func (t Tensor) String() string { return fmt.Sprintf("%v%v", t.DType(), t.Shape()) }

// Slice is the indices from start, up to and without stop, of one dimension.
func (t Tensor) Slice(dim, start, stop int) Tensor { return t.SliceStep(dim, start, stop, 1) }

// SliceStep takes every step-th index. Nothing wraps: (n-1, -1, -1) reverses n elements.
func (t Tensor) SliceStep(dim, start, stop, step int) Tensor {
	if !t.become(C.bridge_slice(t.view(), toIndex(dim), C.int64_t(start), C.int64_t(stop), C.int64_t(step))) {
		t.refuse("take %d:%d:%d of dimension %d in", start, stop, step, dim)
	}
	return t
}

// Index is the view at one index of a dimension, without that dimension.
func (t Tensor) Index(dim, index int) Tensor {
	t = t.Slice(dim, index, index+1)
	copy(t.layout.shape[dim:], t.layout.shape[dim+1:])
	copy(t.layout.strides[dim:], t.layout.strides[dim+1:])
	t.layout.ndim--
	return t
}

// View is the box of that shape which starts at offsets.
func (t Tensor) View(offsets, shape []int) Tensor {
	_, from := toExtents(offsets)
	_, extents := toExtents(shape)
	if len(offsets) != t.NDim() || len(shape) != t.NDim() || !t.become(C.bridge_box(t.view(), from, extents)) {
		t.refuse("find the box %v at %v in", shape, offsets)
	}
	return t
}

// Transpose exchanges two dimensions.
func (t Tensor) Transpose(dimA, dimB int) Tensor {
	if !t.become(C.bridge_transpose(t.view(), toIndex(dimA), toIndex(dimB))) {
		t.refuse("exchange dimensions %d and %d of", dimA, dimB)
	}
	return t
}

// Reshape is the same elements under another shape, if that needs no copy.
func (t Tensor) Reshape(shape ...int) Tensor {
	ndim, extents := toExtents(shape)
	if !t.become(C.bridge_reshape(t.view(), ndim, extents)) {
		t.refuse("give the shape %v to", shape)
	}
	return t
}

func (t *Tensor) view() C.bridge_view {
	return C.bridge_view{layout: t.layout, address: C.uintptr_t(uintptr(t.data))}
}

// become takes the result of arithmetic on t.view(), unless that was refused.
func (t *Tensor) become(view C.bridge_view) bool {
	if view.layout.dtype == 0 {
		return false
	}
	t.layout = view.layout
	// An empty view may start past the end of its slice, where Go allows no pointer.
	if t.Len() != 0 {
		t.data = unsafe.Add(t.data, int(uintptr(view.address)-uintptr(t.data)))
	}
	return true
}

func (t Tensor) refuse(action string, values ...any) {
	panic(refusal(ErrInvalidArgument, "cannot %s a view of %v", fmt.Sprintf(action, values...), t))
}

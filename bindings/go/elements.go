//go:build go1.23

package rondo

import (
	"iter"
	"unsafe"
)

// Data is the elements of a contiguous view, with no copy. It panics if T does not match. In an
// orchestration, it first waits for the tasks that use a view from [Args] or [Orch.Alloc].
//
// Memory from [Worker.Malloc] or [Orch.Alloc] is reached only through the views that a callback is
// given, and the slice must not be kept past that callback or scope. Elsewhere use [Worker.Copy].
func Data[T Element](t Tensor) []T {
	checkElements[T](&t)
	if !t.IsContiguous() {
		t.refuse("list the scattered elements of")
	}
	t.awaitTasks()
	return unsafe.Slice((*T)(t.data), t.Len())
}

// At points to one element of any view, under the rules of [Data]. For a loop, use [RowsOf].
func At[T Element](t Tensor, index ...int) *T {
	checkElements[T](&t)
	if len(index) != t.NDim() {
		t.refuse("use %d indices on", len(index))
	}
	offset := 0
	for dim, i := range index {
		if i < 0 || i >= t.Dim(dim) {
			t.refuse("find index %d in dimension %d of", i, dim)
		}
		offset += i * int(t.layout.strides[dim])
	}
	t.data, t.layout.ndim = unsafe.Add(t.data, offset*t.DType().size()), 0
	t.awaitTasks()
	return (*T)(t.data)
}

// Rows is the rows of a matrix or of a tile of one, each of which is a slice.
type Rows[T Element] struct {
	first         unsafe.Pointer
	count, length int
	strideBytes   int
}

// RowsOf is the rows of a view of two dimensions, under the rules of [Data]. It panics unless the
// last stride is 1. [Tensor.Index] takes such views from one of more dimensions.
func RowsOf[T Element](t Tensor) Rows[T] {
	checkElements[T](&t)
	if t.NDim() != 2 {
		t.refuse("find rows, which need two dimensions, in")
	}
	rows := Rows[T]{first: t.data, count: t.Dim(0), length: t.Dim(1)}
	if t.Len() != 0 {
		if rows.length > 1 && t.layout.strides[1] != 1 {
			t.refuse("make slices of rows with a stride of %d in", t.layout.strides[1])
		}
		rows.strideBytes = int(t.layout.strides[0]) * t.DType().size()
	}
	t.awaitTasks()
	return rows
}

// Len is the number of rows.
func (r Rows[T]) Len() int { return r.count }

// Row is one row, with no copy. It panics on an index that is out of range.
func (r Rows[T]) Row(index int) []T {
	if uint(index) >= uint(r.count) {
		panic(&Error{Status: ErrInvalidArgument, Message: "a row's index is out of range"})
	}
	return unsafe.Slice((*T)(unsafe.Add(r.first, index*r.strideBytes)), r.length)
}

// All yields each row with its index.
func (r Rows[T]) All() iter.Seq2[int, []T] {
	return func(yield func(int, []T) bool) {
		for index := 0; index < r.count && yield(index, r.Row(index)); index++ {
		}
	}
}

func checkElements[T Element](t *Tensor) {
	switch {
	case t.DType() != DTypeOf[T]():
		t.refuse("read %v from", DTypeOf[T]())
	case t.lease != nil && t.lease.withheld != "":
		panic(refusal(ErrInvalidState, "%s", t.lease.withheld))
	case t.Space() != 0:
		t.refuse("reach the device's or child's memory under")
	case t.lease != nil && !t.lease.lend():
		panic(staleView())
	}
}

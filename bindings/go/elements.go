package rondo

// #include "bridge.h"
import "C"

import (
	"fmt"
	"reflect"
	"sync/atomic"
	"unsafe"
)

// DType is a type of element: DLPack's code | bits<<8 | lanes<<16.
type DType uint32

// The common types of element.
const (
	U8   DType = C.RONDO_U8
	U16  DType = C.RONDO_U16
	U32  DType = C.RONDO_U32
	U64  DType = C.RONDO_U64
	I8   DType = C.RONDO_I8
	I16  DType = C.RONDO_I16
	I32  DType = C.RONDO_I32
	I64  DType = C.RONDO_I64
	F16  DType = C.RONDO_F16
	F32  DType = C.RONDO_F32
	F64  DType = C.RONDO_F64
	BF16 DType = C.RONDO_BF16
)

// DLPack's codes.
const (
	codeInt = iota
	codeUint
	codeFloat
	_
	codeBFloat
	codeComplex
	codeBool
)

func (d DType) String() string {
	prefix, known := map[DType]string{
		codeInt: "i", codeUint: "u", codeFloat: "f", codeBFloat: "bf", codeComplex: "c", codeBool: "b",
	}[d&0xff]
	if !known || d>>16 != 1 {
		return fmt.Sprintf("DType(%#x)", uint32(d))
	}
	return fmt.Sprintf("%s%d", prefix, uint8(d>>8))
}

// Float16 is the bits of an element of [F16].
type Float16 uint16

// BFloat16 is the bits of an element of [BF16].
type BFloat16 uint16

// Element is the Go types that a tensor can hold.
type Element interface {
	~int8 | ~int16 | ~int32 | ~int64 | ~int | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uint |
		~float32 | ~float64 | ~complex64 | ~complex128 | ~bool
}

// DTypeOf is the dtype that holds a T.
func DTypeOf[T Element]() DType {
	var zero T
	code := codeUint
	switch any(zero).(type) {
	case Float16:
		code = codeFloat
	case BFloat16:
		code = codeBFloat
	}
	switch reflect.TypeOf(zero).Kind() {
	case reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64, reflect.Int:
		code = codeInt
	case reflect.Float32, reflect.Float64:
		code = codeFloat
	case reflect.Complex64, reflect.Complex128:
		code = codeComplex
	case reflect.Bool:
		code = codeBool
	}
	return DType(code) | DType(unsafe.Sizeof(zero))*8<<8 | 1<<16
}

// A lease says who handed a view out. That may be the runtime's own memory, which nothing else keeps
// the worker from freeing, so it is touched only while the lease is held. Malloc's never is.
type lease struct {
	worker *workerState
	run    *runState // The run that keeps the memory pinned, if any.
	held   atomic.Bool
}

func (l *lease) begin(run *runState) {
	l.worker, l.run = run.worker, run
	l.held.Store(true)
}

func (l *lease) end() { l.held.Store(false) }

func (l *lease) isHeld() bool { return l != nil && l.held.Load() }

// Data is the elements of a contiguous view, with no copy. It panics if T does not match.
//
// Memory from [Worker.Malloc] or [Orch.Alloc] is reached only through the views that a callback is
// given, and the slice must not be kept past that callback or scope. Elsewhere use [Worker.Copy].
func Data[T Element](t Tensor) []T {
	first := firstElement[T](&t)
	if !t.IsContiguous() {
		t.refuse("list the scattered elements of")
	}
	return unsafe.Slice(first, t.Len())
}

// At points to one element of any view, under the rules of [Data].
func At[T Element](t Tensor, index ...int) *T {
	first := firstElement[T](&t)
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
	return (*T)(unsafe.Add(unsafe.Pointer(first), offset*int(unsafe.Sizeof(*first))))
}

func firstElement[T Element](t *Tensor) *T {
	switch {
	case t.DType() != DTypeOf[T]():
		t.refuse("read %v from", DTypeOf[T]())
	case t.Space() != 0:
		t.refuse("reach the child's memory under")
	case t.lease != nil && !t.lease.isHeld():
		panic(staleView())
	}
	return (*T)(t.data)
}

func staleView() *Error {
	return refusal(ErrStaleTensor, "the callback or scope that gave this view has ended; "+
		"outside callbacks, reach Malloc's memory with Worker.Copy")
}

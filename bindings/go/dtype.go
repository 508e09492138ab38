//go:build go1.23

package rondo

// #include "bridge.h"
import "C"

import (
	"fmt"
	"reflect"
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
	C64  DType = C.RONDO_C64
	C128 DType = C.RONDO_C128
	Bool DType = C.RONDO_BOOL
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

func (d DType) size() int { return int(d>>8&0xff) * int(d>>16) / 8 }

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

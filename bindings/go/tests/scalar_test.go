package rondo_test

import (
	"math"
	"testing"

	. "rondo.invalid/rondo"
)

func TestAScalarKeepsItsValueWhicheverWayItIsRead(t *testing.T) {
	var floats []float64
	var integers []int
	callable := bindFunc(chip(t), func(call *Call) error {
		floats, integers = nil, nil
		for i := range call.ScalarCount() {
			floats, integers = append(floats, call.Scalar(i).Float()), append(integers, call.Scalar(i).Int())
		}
		return nil
	})
	equal(t, run(callable, Int(2), Float(-3), Float(0)), nil)
	equal(t, floats, []float64{2, -3, 0})
	equal(t, integers, []int{2, -3, 0})

	// These have the bits of a float, and of the word that ends a list with kinds.
	const large, marked = 1 << 62, -0x53c2b_00000000
	many := []Arg{Int(large), Float(large), Int(marked)}
	for len(many) < 40 {
		many = append(many, many...)
	}
	equal(t, run(callable, many...), nil)
	equal(t, integers[45:], []int{large, large, marked})
	equal(t, floats[45:], []float64{large, large, marked})
}

func TestAFractionIsRefusedAsAnInteger(t *testing.T) {
	for _, number := range []float64{2.5, math.NaN(), 0x1p63, math.SmallestNonzeroFloat64} {
		fails(t, panicOf(func() { Float(number).Int() }), ErrInvalidArgument, "read as an integer")
	}
}

func TestAForeignKernelGetsTheTypesOfItsSignature(t *testing.T) {
	// modf stores the whole part of its first argument, and frexp the exponent.
	modf := &Kernel{Foreign: must(Symbol("libm.so.6", "modf")), Signature: "void(f64 s0, f64* t0)"}
	frexp := &Kernel{Foreign: must(Symbol("libm.so.6", "frexp")), Signature: "void(f64 r0, i32* t0)"}
	memset := &Kernel{Foreign: must(Symbol("libc.so.6", "memset")), Signature: "void(u8* t0, i32 s0, u64 t0.size)"}
	worker, whole, exponent, bytes := chip(t), []float64{0}, []int32{0}, []uint8{0}
	equal(t, run(bindKernel(worker, modf), InOut(Wrap(whole)), Int(7)), nil)
	must(bindKernel(worker, frexp).Run(background, &Config{RunScalars: []Scalar{Int(8)}}, InOut(Wrap(exponent))))
	equal(t, run(bindKernel(worker, memset), InOut(Wrap(bytes)), Float(3)), nil)
	equal(t, []any{whole[0], exponent[0], bytes[0]}, []any{7.0, int32(4), uint8(3)})
	fails(t, run(bindKernel(worker, memset), InOut(Wrap(bytes)), Float(3.5)), ErrInvalidArgument, "reads it as an integer")
}

func TestBothPartsOfAComplexNumberAreConverted(t *testing.T) {
	memcpy := &Kernel{Foreign: must(Symbol("libc.so.6", "memcpy")), Signature: "void(c128* t0, c128& s0, u64 16)"}
	seen := []complex128{0}
	equal(t, run(bindKernel(chip(t), memcpy), InOut(Wrap(seen)), Float(0.5), Int(-3)), nil)
	equal(t, seen[0], complex(0.5, -3))
}

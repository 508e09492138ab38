package rondo_test

import (
	"testing"

	. "rondo.invalid/rondo"
)

func TestViewsReachTheRightElements(t *testing.T) {
	matrix := Wrap([]int32{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}, 3, 4)
	equal(t, matrix.String(), "i32[3 4]")
	equal(t, matrix.Strides(), []int{4, 1})
	equal(t, *At[int32](matrix.Transpose(0, 1), 3, 1), 7)
	equal(t, *At[int32](matrix.View([]int{0, 2}, []int{2, 2}), 1, 0), 6)
	equal(t, *At[int32](matrix.SliceStep(1, 3, -1, -1), 2, 0), 11)
	equal(t, Data[int32](matrix.Slice(0, 1, 2)), []int32{4, 5, 6, 7})
	equal(t, len(Data[int32](matrix.Slice(0, 3, 3))), 0)
	equal(t, *At[int32](matrix.Reshape(12).Slice(0, 5, 6).Reshape()), 5)
}

func TestDTypes(t *testing.T) {
	type celsius float32
	equal(t, []DType{DTypeOf[celsius](), DTypeOf[byte](), DTypeOf[int64](), DTypeOf[uint16](), DTypeOf[Float16](), DTypeOf[BFloat16]()},
		[]DType{F32, U8, I64, U16, F16, BF16})
	equal(t, Wrap([]complex128{1i}).String(), "c128[1]")
}

func TestWhatDoesNotFitAViewPanics(t *testing.T) {
	matrix := Wrap(make([]int32, 12), 3, 4)
	for text, body := range map[string]func(){
		"shape [4 4] to a view of i32[12]": func() { Wrap(make([]int32, 12), 4, 4) },
		"shape [1 1 1 1 1 1 12]":           func() { matrix.Reshape(1, 1, 1, 1, 1, 1, 12) },
		"0:4:1 of dimension 0":             func() { matrix.Slice(0, 0, 4) },
		"dimension -1":                     func() { matrix.Slice(-1, 0, 1) },
		"the box [1] at [0]":               func() { matrix.View([]int{0}, []int{1}) },
		"index 3 in dimension 0":           func() { At[int32](matrix, 3, 0) },
		"1 indices":                        func() { At[int32](matrix, 0) },
		"read f32 from":                    func() { Data[float32](matrix) },
		"scattered":                        func() { Data[int32](matrix.Transpose(0, 1)) },
	} {
		fails(t, panicOf(body), ErrInvalidArgument, text)
	}
}

func TestEmptyZeroAndReadOnlyViewsInARun(t *testing.T) {
	callable := bindFunc(chip(t), increment)
	values := make([]int32, 4)
	equal(t, run(callable, InOut(Wrap([]int32(nil)))), nil)
	equal(t, run(callable, InOut(Wrap(values).Slice(0, 4, 4))), nil)
	equal(t, run(callable, InOut(Wrap(values[1:]).Slice(0, 1, 2))), nil)
	equal(t, values, []int32{0, 0, 1, 0})
	fails(t, run(callable, InOut(Wrap(values).ReadOnly())), ErrInvalidArgument, "read-only")
	fails(t, run(callable, InOut(Tensor{})), ErrInvalidArgument, "dtype")
	fails(t, run(callable, nil), ErrInvalidArgument, "argument 0")
}

func TestWorkerMemory(t *testing.T) {
	worker := chip(t)
	values := []int32{1, 2, 3}
	block := must(worker.Malloc(0, I32, 3))
	equal(t, worker.Copy(block, Wrap(values)), nil)
	equal(t, run(bindFunc(worker, increment), InOut(block)), nil)
	equal(t, worker.Copy(Wrap(values), block.SliceStep(0, 2, -1, -1)), nil)
	equal(t, values, []int32{4, 3, 2})

	equal(t, run(bind(worker, func(orch *Orch, _ Args) error {
		equal(t, Data[int32](must(orch.Wait(block, Read))), []int32{2, 3, 4})
		return nil
	})), nil)
	fails(t, panicOf(func() { Data[int32](block) }), ErrStaleTensor, "Worker.Copy")
	fails(t, chip(t).Copy(Wrap(values), block), ErrInvalidArgument, "another worker")
	equal(t, worker.Free(block), nil)
	fails(t, worker.Copy(Wrap(values), block), ErrStaleTensor, "freed")
}

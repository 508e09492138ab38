package rondo_test

import (
	"errors"
	"math/rand"
	"runtime"
	"slices"
	"testing"

	. "rondo.invalid/rondo"
)

func mergeSort(call *Call, values []int) error {
	if len(values) < 2 {
		return nil
	}
	low, high := slices.Clone(values[:len(values)/2]), slices.Clone(values[len(values)/2:])
	for _, half := range [][]int{low, high} {
		call.Orch().Go(func(child *Call) error { return mergeSort(child, half) }, InOut(Wrap(half)))
	}
	return call.Orch().Go(func(*Call) error {
		for i := range values {
			if len(high) == 0 || len(low) != 0 && low[0] <= high[0] {
				values[i], low = low[0], low[1:]
			} else {
				values[i], high = high[0], high[1:]
			}
		}
		return nil
	}, In(Wrap(low)), In(Wrap(high)), Out(Wrap(values)))
}

func TestAClosureSubmitsClosuresOnSlicesOfItsOwn(t *testing.T) {
	values := rand.New(rand.NewSource(1)).Perm(100)
	must(chip(t).Do(background, nil, func(orch *Orch) error {
		orch.Go(func(call *Call) error { return mergeSort(call, values) }, InOut(Wrap(values)))
		runtime.GC()
		return nil
	}))
	equal(t, slices.IsSorted(values) && values[99] == 99, true)
}

func TestAKernelSubmitsItselfAndWaitsAsItReachesElements(t *testing.T) {
	fibonacci := &Kernel{}
	fibonacci.Func = func(call *Call) error {
		n, result := call.Scalar(0).Int(), call.Tensor(0)
		if n < 2 {
			Data[int](result)[0] = n
			return nil
		}
		orch := call.Orch()
		other := must(orch.Alloc(I64, 1))
		must(orch.Submit(fibonacci, Out(result), Int(n-1)))
		must(orch.Submit(fibonacci, Out(other), Int(n-2)))
		Data[int](result)[0] += Data[int](other)[0]
		return orch.Release(other)
	}
	result := []int{0}
	equal(t, run(bindKernel(chip(t), fibonacci), Out(Wrap(result)), Int(10)), nil)
	equal(t, result[0], 55)
}

func TestAChildsErrorIsTheRuns(t *testing.T) {
	cause := errors.New("deep down")
	var left *Orch
	fails(t, run(bindFunc(chip(t), func(call *Call) error {
		left = call.Orch()
		left.Go(func(*Call) error { return cause })
		return call.Wait()
	})), cause, "deep down")
	fails(t, left.Go(increment), ErrInvalidState, "has returned")
}

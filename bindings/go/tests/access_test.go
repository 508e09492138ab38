package rondo_test

import (
	"testing"

	. "rondo.invalid/rondo"
)

func TestTasksCommuteAndReduce(t *testing.T) {
	counts, sum, product, least, seen := make([]int32, 5), []complex128{1}, []float64{2}, []int{3}, []bool{false}
	must(chip(t).Do(background, nil, func(orch *Orch) error {
		for i := range 4 {
			orch.Go(increment, Commute(Wrap(counts[i:i+2])))
			orch.Go(func(call *Call) error {
				Data[complex128](call.View(Wrap(sum)))[0] += complex(0, float64(i))
				Data[float64](call.Tensor(1))[0] *= float64(i + 1)
				Data[int](call.Tensor(2))[0] = i + 2
				Data[bool](call.Tensor(3))[0] = i == 1
				return nil
			}, IntoSum(Wrap(sum)), IntoProduct(Wrap(product)), IntoMin(Wrap(least)), IntoMax(Wrap(seen)))
		}
		return nil
	}))
	equal(t, counts, []int32{1, 2, 2, 2, 1})
	equal(t, []any{sum[0], product[0], least[0], seen[0]}, []any{1 + 6i, 48.0, 2, true})
	equal(t, []DType{DTypeOf[complex64](), DTypeOf[complex128](), DTypeOf[bool]()}, []DType{C64, C128, Bool})
}

func TestReleasedBlocksMakeRoomAndAreStale(t *testing.T) {
	must(chip(t).Do(background, &Config{RuntimeEnv: RuntimeEnv{RingHeap: AllRings(8192)}}, func(orch *Orch) error {
		for range 10 {
			block := must(orch.Alloc(I32, 1024))
			orch.Go(increment, InOut(block))
			equal(t, orch.Release(block.Slice(0, 1, 2)), nil)
			fails(t, panicOf(func() { Data[int32](block) }), ErrStaleTensor, "released")
		}
		return nil
	}))
}

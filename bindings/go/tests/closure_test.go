//go:build go1.23

package rondo_test

import (
	"io"
	"math/rand"
	"slices"
	"testing"

	. "rondo.invalid/rondo"
)

func TestClosuresOnOverlappingTilesGiveTheSerialResult(t *testing.T) {
	mix := func(from, to Tensor) {
		source := RowsOf[uint64](from)
		for i, row := range RowsOf[uint64](to).All() {
			for j, value := range source.Row(i) {
				row[j] = 31*row[j] + value + 1
			}
		}
	}
	program := func(submit func(from, to Tensor)) []uint64 {
		values, random := make([]uint64, 128), rand.New(rand.NewSource(7))
		for step := range 300 {
			tile := func(grid int) Tensor {
				return Wrap(values, 2, 8, 8).Index(0, grid).View([]int{random.Intn(6), random.Intn(6)}, []int{3, 3})
			}
			submit(tile(step%2), tile(1-step%2))
		}
		return values
	}
	var values []uint64
	config := &Config{RuntimeEnv: RuntimeEnv{RingTaskWindow: AllRings(8)}}
	stats := must(chip(t).Do(background, config, func(orch *Orch) error {
		values = program(func(from, to Tensor) {
			orch.Go(func(*Call) error {
				mix(from, to)
				return nil
			}, In(from), InOut(to))
		})
		return nil
	}))
	equal(t, values, program(mix))
	equal(t, stats.TaskCount, 300)
}

func TestAClosureReachesHeapMemoryThroughItsCall(t *testing.T) {
	total := []int{0}
	equal(t, Do(background, func(orch *Orch) error {
		return orch.Scope(func() error {
			parts := must(orch.Alloc(I64, 4))
			must(orch.SubmitTask(Task{Blocks: 4, Args: []Arg{Out(parts), Int(10)}, Func: func(call *Call) error {
				index, _ := call.Block()
				Data[int](call.View(parts))[index] = index + call.Scalar(0).Int()*call.ScalarCount()
				return nil
			}}))
			return orch.Go(func(call *Call) error {
				fails(t, panicOf(func() { call.View(parts.Slice(0, 0, 1)) }), ErrInvalidArgument, "not among")
				for _, part := range Data[int](call.View(parts)) {
					total[0] += part
				}
				return nil
			}, In(parts), InOut(Wrap(total)))
		})
	}), nil)
	equal(t, total[0], 46)
}

func TestAClosureRunsOnEachShard(t *testing.T) {
	values := make([]int32, 4)
	whole := Wrap(values)
	must(open(t, Options{CoreCount: 2, CubeCount: 2}).Do(background, nil, func(orch *Orch) error {
		return errorOf(orch.SubmitShards(Task{Args: []Arg{InOut(whole)}, Func: func(call *Call) error {
			Data[int32](call.View(whole))[0] = int32(1 + call.Scalar(0).Int())
			return nil
		}}, Sharding{Policies: []DPPolicy{{Cube: RowWise}}, PassIndex: true}))
	}))
	equal(t, values, []int32{1, 0, 2, 0})
}

func TestAFailingClosureIsNamedAndStopsThoseAfterIt(t *testing.T) {
	values := []int32{0}
	fails(t, errorOf(chip(t).Do(background, nil, func(orch *Orch) error {
		orch.Go(func(*Call) error { return io.EOF }, InOut(Wrap(values)))
		orch.Go(increment, InOut(Wrap(values)))
		return nil
	})), io.EOF, "closure_test.go:")
	equal(t, values[0], 0)
}

func TestAClosureIsLetGoOnceItHasRun(t *testing.T) {
	must(chip(t).Do(background, nil, func(orch *Orch) error {
		done, captured := Wrap([]int32{0}), &[64]int32{}
		collected := watch(captured)
		orch.Go(func(*Call) error { captured[0]++; return nil }, InOut(done))
		must(orch.Wait(done, Read))
		equal(t, isCollected(collected, 5000), true)
		return nil
	}))
}

func TestRowsAreSlicesOfTheirTile(t *testing.T) {
	values := []int32{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}
	matrix := Wrap(values, 3, 4)
	listed := func(view Tensor) (all [][]int32) {
		for _, row := range RowsOf[int32](view).All() {
			all = append(all, slices.Clone(row))
		}
		return all
	}
	equal(t, listed(matrix.SliceStep(0, 2, -1, -2).Slice(1, 1, 3)), [][]int32{{9, 10}, {1, 2}})
	equal(t, listed(matrix.Transpose(0, 1).Slice(1, 1, 2)), [][]int32{{4}, {5}, {6}, {7}})
	equal(t, listed(matrix.Slice(1, 4, 4)), [][]int32{{}, {}, {}})
	equal(t, listed(matrix.Reshape(3, 2, 2).Index(1, 1)), [][]int32{{2, 3}, {6, 7}, {10, 11}})

	rows := RowsOf[int32](matrix.View([]int{1, 1}, []int{2, 2}))
	_ = append(rows.Row(0), -1)
	rows.Row(1)[0] = -9
	equal(t, values[7:10], []int32{7, 8, -9})
	fails(t, panicOf(func() { rows.Row(2) }), ErrInvalidArgument, "out of range")
	fails(t, panicOf(func() { RowsOf[int32](matrix.Transpose(0, 1)) }), ErrInvalidArgument, "stride of 4")
	fails(t, panicOf(func() { RowsOf[int32](Wrap(values)) }), ErrInvalidArgument, "two dimensions")
}

package rondo_test

import (
	"testing"
	"time"

	. "rondo.invalid/rondo"
)

func TestAStaticOrchestrationsOwnStoresHappenInEveryRun(t *testing.T) {
	worker, step := chip(t), &Kernel{Func: increment}
	outer := Wrap([]int32{5})
	for name, zeroed := range map[string]func(*Orch, Tensor) Tensor{
		"Data":   func(_ *Orch, arg Tensor) Tensor { Data[int32](arg)[0] = 0; return arg },
		"At":     func(_ *Orch, arg Tensor) Tensor { *At[int32](arg, 0) = 0; return arg },
		"RowsOf": func(_ *Orch, arg Tensor) Tensor { RowsOf[int32](arg.Reshape(1, 1)).Row(0)[0] = 0; return arg },
		"Copy":   func(_ *Orch, arg Tensor) Tensor { equal(t, worker.Copy(arg, Wrap([]int32{0})), nil); return arg },
		"outer":  func(*Orch, Tensor) Tensor { Data[int32](outer)[0] = 0; return outer },
		"make":   func(*Orch, Tensor) Tensor { return Wrap(make([]int32, 1)) },
		"Alloc": func(orch *Orch, _ Tensor) Tensor {
			block := must(orch.Alloc(I32, 1))
			Data[int32](block)[0] = 0
			return block
		},
		"goroutine": func(_ *Orch, arg Tensor) Tensor {
			done := make(chan struct{})
			go func() { Data[int32](arg)[0] = 0; close(done) }()
			<-done
			return arg
		},
	} {
		var seen []int32
		note := &Kernel{Func: func(call *Call) error {
			seen = append(seen, Data[int32](call.Tensor(0))...)
			return nil
		}}
		callable := must(worker.Bind(Program{StaticGraph: true, Kernels: []*Kernel{step, note},
			Orchestration: func(orch *Orch, args Args) error {
				view := zeroed(orch, args.Tensor(0))
				must(orch.Submit(step, InOut(view)))
				return errorOf(orch.Submit(note, In(view)))
			}}))
		values := []int32{5}
		for range 3 {
			equal(t, run(callable, InOut(Wrap(values))), nil)
		}
		t.Run(name, func(t *testing.T) { equal(t, seen, []int32{1, 1, 1}) })
	}
}

func TestAStaticGraphCallsEachRunsOwnClosures(t *testing.T) {
	runs, last := 0, 0
	callable := must(chip(t).Bind(Program{StaticGraph: true, Orchestration: func(orch *Orch, _ Args) error {
		runs++
		number := runs
		return orch.Go(func(*Call) error { last = number; return nil })
	}}))
	equal(t, []any{run(callable), run(callable), last}, []any{nil, nil, 2})
}

func TestAnOrchestrationSeesItsTasksResults(t *testing.T) {
	slow := &Kernel{Func: func(call *Call) error {
		time.Sleep(2 * time.Millisecond)
		return increment(call)
	}}
	equal(t, run(bind(chip(t), func(orch *Orch, args Args) error {
		view := must(orch.Wait(args.Tensor(0), Read))
		must(orch.Submit(slow, InOut(view)))
		equal(t, Data[int32](view), []int32{1, 1})
		must(orch.Submit(slow, InOut(view)))
		equal(t, *At[int32](args.Tensor(0), 1), 2)
		equal(t, Data[int32](args.Tensor(1)), []int32{7})
		return nil
	}, slow), InOut(Wrap([]int32{0, 0})), In(Wrap([]int32{7}).ReadOnly())), nil)
}

func TestACostReachesNoElement(t *testing.T) {
	if PlatformName() != "sim" {
		t.Skip("only sim asks for costs")
	}
	callable := bindKernel(chip(t), &Kernel{Func: increment, Cost: func(call *Call) time.Duration {
		return time.Duration(Data[int32](call.Tensor(0))[0])
	}})
	fails(t, panicOf(func() { _ = run(callable, InOut(Wrap([]int32{1}))) }), ErrInvalidState, "before the task's data")
}

func TestVerifyingFindsAStoreStraightIntoASlice(t *testing.T) {
	step, values := &Kernel{Func: increment}, []int32{5}
	view := Wrap(values)
	callable := must(chip(t).Bind(Program{VerifyGraph: true, Kernels: []*Kernel{step},
		Orchestration: func(orch *Orch, _ Args) error {
			values[0] = 0
			return errorOf(orch.Submit(step, InOut(view)))
		}}))
	equal(t, run(callable), nil)
	fails(t, run(callable), ErrOrchestrationFailed, "")
}

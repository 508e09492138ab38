package rondo_test

import (
	"errors"
	"runtime"
	"runtime/pprof"
	"sync"
	"testing"

	. "rondo.invalid/rondo"
)

func TestCapturedMemoryLastsAsLongAsItsRecording(t *testing.T) {
	add := &Kernel{Func: func(call *Call) error {
		*At[int32](call.Tensor(0), 0) += *At[int32](call.Tensor(1), 0) * int32(call.RunScalar(0).Int())
		return nil
	}}
	var collected <-chan struct{}
	callable := must(chip(t).Bind(Program{StaticGraph: true, Kernels: []*Kernel{add},
		Orchestration: func(orch *Orch, args Args) error {
			captured := &[64]int32{10}
			collected = watch(captured)
			return errorOf(orch.Submit(add, InOut(args.Tensor(0)), In(Wrap(captured[:]))))
		}}))
	values := []int32{0}
	for round := range 3 {
		values[0] = 0
		stats := must(callable.Run(background, &Config{RunScalars: []Scalar{Int(round)}}, InOut(Wrap(values))))
		equal(t, stats.Replayed, round > 0)
		equal(t, values[0], int32(10*round))
		equal(t, isCollected(collected, 2), false)
	}
	equal(t, callable.Close(), nil)
	equal(t, isCollected(collected, 5000), true)
}

func TestARunHoldsWhatWasDroppedAndThenLetsGo(t *testing.T) {
	proceed, result := make(chan struct{}), make(chan int32)
	start := func() (argument, closure <-chan struct{}) {
		values, captured := &[64]int32{3}, &[64]int32{4}
		argument, closure = watch(values), watch(captured)
		must(bindFunc(must(NewWorker(&Options{CoreCount: 2})), func(call *Call) error {
			<-proceed
			result <- *At[int32](call.Tensor(0), 0) * captured[0]
			return nil
		}).Start(background, nil, InOut(Wrap(values[:]))))
		return argument, closure
	}
	argument, closure := start()
	equal(t, isCollected(argument, 3) || isCollected(closure, 3), false)
	close(proceed)
	equal(t, <-result, 12)
	equal(t, isCollected(argument, 5000) && isCollected(closure, 5000), true)
}

func TestWhatOutlivesItsCallbackIsRefused(t *testing.T) {
	var (
		keptOrch *Orch
		keptCall *Call
		keptView Tensor
	)
	keep := &Kernel{ScratchBytes: 8, Func: func(call *Call) error {
		keptCall, keptView = call, call.Tensor(0)
		return nil
	}}
	worker := chip(t)
	equal(t, run(bind(worker, func(orch *Orch, _ Args) error {
		keptOrch = orch
		return errorOf(orch.Submit(keep, Out(must(orch.Alloc(I32, 1)))))
	}, keep)), nil)
	fails(t, run(bindFunc(worker, increment), InOut(keptView)), ErrStaleTensor, "scope")
	equal(t, worker.Close(), nil)
	fails(t, errorOf(keptOrch.Submit(keep)), ErrInvalidState, "has returned")
	fails(t, keptCall.Barrier(), ErrInvalidState, "has returned")
	fails(t, keptCall.Go(increment), ErrInvalidState, "has returned")
	fails(t, panicOf(func() { keptCall.Tensor(0) }), ErrInvalidState, "has returned")
	fails(t, panicOf(func() { Data[int32](keptView) }), ErrStaleTensor, "callback")
	equal(t, keptCall.Cancelled() && keptCall.Scratch() == nil, true)
}

func TestCloseRacesWithEverything(t *testing.T) {
	for round := range 30 {
		worker := open(t, Options{CoreCount: 1 + round%2})
		callable := bindFunc(worker, increment)
		counts := func(start func(Arg) error) error {
			values := []int32{0}
			err := start(InOut(Wrap(values)))
			equal(t, values[0] == 1, err == nil)
			return err
		}
		actions := []func() error{
			func() error { return counts(func(arg Arg) error { return run(callable, arg) }) },
			func() error {
				return counts(func(arg Arg) error {
					started, err := callable.Start(background, nil, arg)
					if err != nil {
						return err
					}
					return errorOf(started.Wait())
				})
			},
			func() error { return errorOf(worker.Malloc(0, U8, 8)) },
			func() error { runtime.GC(); return nil },
			callable.Close, worker.Close, worker.Close,
		}
		var group sync.WaitGroup
		for i := range actions {
			group.Add(1)
			go func() {
				defer group.Done()
				if err := actions[(i+round)%len(actions)](); err != nil && !errors.Is(err, ErrInvalidState) {
					t.Error(err)
				}
			}()
		}
		group.Wait()
	}
}

func TestQueuedRunsKeepTheirOrderAndTakeNoThreads(t *testing.T) {
	const runs = 500
	proceed := make(chan struct{})
	var order []int
	worker := chip(t)
	callable := bindFunc(worker, func(call *Call) error {
		<-proceed
		order = append(order, call.Scalar(0).Int())
		return nil
	})
	threads := pprof.Lookup("threadcreate")
	before := threads.Count()
	want := make([]int, runs)
	for i := range want {
		want[i] = i
		must(callable.Start(background, nil, Int(i)))
		runtime.Gosched()
	}
	close(proceed)
	equal(t, worker.Close(), nil)
	equal(t, order, want)
	equal(t, threads.Count()-before < runs/2, true)
}

func TestAKernelLendsItsViewsOnlyForItsOwnLength(t *testing.T) {
	inner, values := bindFunc(chip(t), increment), []int32{0}
	equal(t, run(bindFunc(chip(t), func(call *Call) error {
		fails(t, errorOf(inner.Start(background, nil, InOut(call.Tensor(0)))), ErrInvalidArgument, "outlast")
		return run(inner, InOut(call.Tensor(0)))
	}), InOut(Wrap(values))), nil)
	equal(t, values[0], 1)
}

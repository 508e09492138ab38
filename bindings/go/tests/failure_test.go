package rondo_test

import (
	"context"
	"errors"
	"io"
	"runtime"
	"strings"
	"testing"
	"time"

	. "rondo.invalid/rondo"
)

func TestAnErrorKeepsItsIdentityAndTheRuntimesMessage(t *testing.T) {
	worker := chip(t)
	stats, err := bindFunc(worker, func(*Call) error { return io.ErrShortWrite }).Run(background, nil)
	failure := *err.(*Error)
	failure.Message = strings.TrimPrefix(failure.Message, "seed 0: ") // On sim.
	equal(t, failure, Error{
		Status: ErrKernelFailed, Message: "task 1 (kernel 'only') failed with code 1: short write",
		Task: 1, Code: 1, Cause: io.ErrShortWrite,
	})
	equal(t, stats.TaskCount, 1)
	fails(t, run(bind(worker, func(*Orch, Args) error { return io.EOF })), io.EOF, "orchestration failed")
	fails(t, run(bindFunc(worker, func(call *Call) error {
		return call.Go(func(*Call) error { return io.ErrClosedPipe })
	})), io.ErrClosedPipe, "closed pipe")
	fails(t, run(bindFunc(worker, func(call *Call) error {
		return call.Go(func(*Call) error { runtime.Goexit(); return nil })
	})), ErrKernelFailed, "task 1")
}

func TestARefusalFailsTheRunEvenIfIgnored(t *testing.T) {
	worker := chip(t)
	fails(t, run(bind(worker, func(orch *Orch, _ Args) error {
		fails(t, errorOf(orch.Alloc(F32, 1<<20, 1<<20)), ErrHeapExhausted, "failed")
		return nil
	})), ErrHeapExhausted, "raise ring_heap[0]")
	fails(t, run(bind(worker, func(orch *Orch, _ Args) error {
		_, _ = orch.Submit(&Kernel{Func: increment})
		return nil
	})), ErrInvalidArgument, "not among the program's Kernels")
}

func TestAPanicResurfacesAtTheCaller(t *testing.T) {
	worker := open(t, Options{CoreCount: 2, CubeCount: 2})
	var nothing *int
	crash := &Kernel{Func: func(*Call) error { *nothing++; return nil }}
	for cube := range 2 { // On the caller's thread, and on one of the worker's.
		callable := bind(worker, func(orch *Orch, _ Args) error {
			return errorOf(orch.SubmitTask(Task{Kernel: crash, Targets: []int{cube}}))
		}, crash)
		err := panicOf(func() { _ = run(callable) })
		var cause runtime.Error
		equal(t, errors.As(err, &cause), true)
		equal(t, strings.Contains(string(err.(*Panic).Stack), "failure_test.go"), true)
	}

	started := must(bind(worker, func(orch *Orch, _ Args) error {
		return orch.Scope(func() error { panic(42) })
	}).Start(background, nil))
	equal(t, panicOf(func() { _, _ = started.Wait() }).(*Panic).Value, 42)
	equal(t, run(bindFunc(worker, increment), InOut(Wrap([]int32{0}))), nil)
}

func TestAContextEndsARun(t *testing.T) {
	worker := chip(t)
	endless := bindFunc(worker, untilCancelled)
	ctx, cancel := context.WithTimeout(background, 2*time.Millisecond)
	defer cancel()
	err := errorOf(endless.Run(ctx, nil))
	fails(t, err, context.DeadlineExceeded, "deadline")
	fails(t, err, ErrCancelled, "cancelled")

	values := []int32{0}
	fails(t, errorOf(bindFunc(worker, increment).Run(ctx, nil, InOut(Wrap(values)))), ErrCancelled, "cancelled")
	equal(t, values[0], 0)
	fails(t, errorOf(endless.Run(background, &Config{Timeout: time.Nanosecond})), ErrTimedOut, "timeout_ms = 1")
}

func TestAKernelThatLeavesWithItsContextIsNoSuccess(t *testing.T) {
	type key struct{}
	ctx, cancel := context.WithCancel(context.WithValue(background, key{}, "value"))
	defer cancel()
	fails(t, errorOf(bindFunc(chip(t), func(call *Call) error {
		equal(t, call.Context().Value(key{}), "value")
		cancel()
		<-call.Context().Done()
		return nil
	}).Run(ctx, nil)), context.Canceled, "cancelled")
}

func TestAQueuedRunEndsWithoutTheOthers(t *testing.T) {
	began := make(chan struct{})
	endless := bindFunc(chip(t), func(call *Call) error {
		close(began)
		return untilCancelled(call)
	})
	first := must(endless.Start(background, nil))
	<-began
	cancelled := must(endless.Start(background, nil))
	cancelled.Cancel()
	fails(t, errorOf(cancelled.Wait()), context.Canceled, "cancelled")
	behind := must(endless.Start(background, nil))
	late := must(endless.Start(background, &Config{Timeout: time.Millisecond}))
	fails(t, errorOf(late.Wait()), ErrTimedOut, "timed out")
	behind.Cancel()
	select {
	case <-first.Done():
		t.Error("the first run ended too")
	default:
	}
	first.Cancel()
	fails(t, errorOf(first.Wait()), ErrCancelled, "cancelled")
}

func TestWaitingForOneselfIsRefused(t *testing.T) {
	worker := chip(t)
	other := bindFunc(worker, increment)
	own := make(chan *Run, 1)
	started := must(bindFunc(worker, func(*Call) error {
		fails(t, run(other), ErrInvalidState, "inside")
		fails(t, errorOf((<-own).Wait()), ErrInvalidState, "inside")
		equal(t, worker.Close(), nil)
		return worker.Copy(Wrap([]int32{0}), Wrap([]int32{1}))
	}).Start(background, nil))
	own <- started
	must(started.Wait())
	fails(t, run(other), ErrInvalidState, "the worker is closed")
}

func TestAKernelCannotSubmit(t *testing.T) {
	var shared *Orch
	nested := &Kernel{Func: func(*Call) error {
		fails(t, errorOf(shared.Alloc(I32, 1)), ErrInvalidState, "used by a kernel")
		return nil
	}}
	fails(t, run(bind(open(t, Options{CoreCount: 1}), func(orch *Orch, _ Args) error {
		shared = orch
		block := must(orch.Alloc(I32, 1))
		must(orch.Submit(nested, Out(block)))
		_, _ = orch.Wait(block, Read)
		return nil
	}, nested)), ErrInvalidState, "used by a kernel")
}

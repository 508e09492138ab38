package rondo_test

// Callbacks that leave early, and what they leave behind.

import (
	"io"
	"runtime"
	"testing"
	"time"

	. "rondo.invalid/rondo"
)

func TestGoexitFailsTheRunAndSparesTheWorker(t *testing.T) {
	worker, values := open(t, Options{CoreCount: 2, CubeCount: 2}), []int32{0}
	deferredCalls := 0
	leave := &Kernel{Func: func(*Call) error {
		defer func() { deferredCalls++ }()
		runtime.Goexit()
		return nil
	}}
	inScope := bind(worker, func(orch *Orch, _ Args) error {
		return orch.Scope(func() error { runtime.Goexit(); return nil })
	})
	for cube := range 2 { // On the caller's thread, and on one of the worker's.
		fails(t, run(bind(worker, func(orch *Orch, _ Args) error {
			return errorOf(orch.SubmitTask(Task{Kernel: leave, Targets: []int{cube}}))
		}, leave)), ErrKernelFailed, "runtime.Goexit")
	}
	fails(t, run(inScope), ErrOrchestrationFailed, "runtime.Goexit")
	fails(t, errorOf(must(inScope.Start(background, nil)).Wait()), ErrOrchestrationFailed, "runtime.Goexit")
	equal(t, panicOf(func() {
		_ = run(bindFunc(worker, func(*Call) error {
			defer panic(io.EOF)
			runtime.Goexit()
			return nil
		}))
	}).(*Panic).Value, any(io.EOF))
	equal(t, run(bindFunc(worker, increment), InOut(Wrap(values))), nil)
	equal(t, []int{deferredCalls, int(values[0])}, []int{2, 1})
}

func TestAKernelThatDefersAndThenPanicsEndsItsRun(t *testing.T) {
	request, reply := make(chan struct{}), make(chan error)
	callable := bindFunc(chip(t), func(call *Call) error {
		equal(t, call.Go(func(later *Call) error {
			<-request
			reply <- panicOf(func() { later.Tensor(0) })
			return nil
		}), nil)
		panic("before the request was sent")
	})
	err := panicOf(func() { _ = run(callable, InOut(Wrap([]int32{0}))) })
	equal(t, err.(*Panic).Value, "before the request was sent")
	close(request)
	fails(t, <-reply, ErrInvalidState, "has returned")
}

func TestAFailedKernelsRunOutlastsWhatItHasLent(t *testing.T) {
	values := []int32{0}
	fails(t, run(bindFunc(chip(t), func(call *Call) error {
		elements := Data[int32](call.Tensor(0))
		equal(t, call.Go(func(later *Call) error {
			<-later.Context().Done()
			elements[0] = 1
			return later.Context().Err()
		}), nil)
		return io.EOF
	}), InOut(Wrap(values))), io.EOF, "EOF")
	equal(t, values[0], 1)
}

func TestATimeoutEndsAKernelsContext(t *testing.T) {
	worker := chip(t)
	await := func(call *Call) error {
		<-call.Context().Done()
		return nil
	}
	for _, kernel := range []func(*Call) error{await, func(call *Call) error { return call.Go(await) }} {
		fails(t, errorOf(bindFunc(worker, kernel).Run(background, &Config{Timeout: 10 * time.Millisecond})), ErrTimedOut, "timed out")
	}
}

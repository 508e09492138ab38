package rondo_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	. "rondo.invalid/rondo"
)

func bindConcurrent(worker *Worker, body func(*Call) error) *Callable {
	return must(worker.Bind(Program{Concurrent: true, Orchestration: func(orch *Orch, args Args) error {
		return orch.Go(body, InOut(args.Tensor(0)))
	}}))
}

func TestAShortRunEndsBeforeTheLongOneAheadOfIt(t *testing.T) {
	var mayEnd atomic.Bool
	var ended atomic.Int32
	worker := open(t, Options{CoreCount: 2, RunCount: 2})
	callable := bindConcurrent(worker, func(call *Call) error {
		return call.Poll(func(later *Call) (bool, error) {
			if Data[int32](later.Tensor(0))[0] == 0 && !mayEnd.Load() {
				return false, nil
			}
			return true, increment(later)
		})
	})
	config := &Config{Priority: 1, Timeout: time.Minute, OnDone: func(Stats, error) { ended.Add(1) }}
	slow, quick := []int32{0}, []int32{5}
	first := must(callable.Start(background, config, InOut(Wrap(slow))))
	must(must(callable.Start(background, config, InOut(Wrap(quick)))).Wait())
	equal(t, []int32{quick[0], ended.Load()}, []int32{6, 1})

	impatient, cancel := context.WithTimeout(background, time.Millisecond)
	defer cancel()
	equal(t, worker.Wait(impatient), context.DeadlineExceeded)
	mayEnd.Store(true)
	equal(t, worker.Wait(background), nil)
	must(first.Wait())
	equal(t, slow[0], 1)
	equal(t, worker.Trim(), nil)
}

func TestAKernelRunsAConcurrentProgramOnItsWorker(t *testing.T) {
	for _, cores := range []int{1, 2} {
		worker := open(t, Options{CoreCount: cores})
		library, values := bindConcurrent(worker, increment), []int32{0}
		equal(t, run(bindFunc(worker, func(call *Call) error {
			must(library.Run(background, nil, InOut(Wrap(values))))
			return errorOf(must(library.Start(background, nil, InOut(Wrap(values)))).Wait())
		})), nil)
		equal(t, values[0], 2)
	}
}

func TestATestsErrorIsTheRuns(t *testing.T) {
	cause := errors.New("the link is down")
	err := run(bindFunc(chip(t), func(call *Call) error {
		return call.Poll(func(*Call) (bool, error) { return false, cause })
	}))
	equal(t, errors.Is(err, cause), true)
}

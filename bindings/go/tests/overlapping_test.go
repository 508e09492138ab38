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
	config := &Config{Priority: 1, Timeout: time.Minute, OnDone: func(error) { ended.Add(1) }}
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

func TestOnDoneComesBeforeTheNextRunAndAnyWait(t *testing.T) {
	for _, cores := range []int{1, 2} {
		worker := open(t, Options{CoreCount: cores})
		for _, callable := range []*Callable{bindConcurrent(worker, increment), bindFunc(worker, increment)} {
			values, seen := []int32{0}, make(chan int32, 4)
			config := &Config{OnDone: func(err error) {
				equal(t, err, nil)
				time.Sleep(time.Millisecond) // A run that failed to wait for this would be first.
				seen <- values[0]
			}}
			start := func() { must(callable.Start(background, config, InOut(Wrap(values)))) }
			must(callable.Run(background, &Config{OnDone: func(err error) {
				start()
				config.OnDone(err)
			}}, InOut(Wrap(values))))
			start()
			start()
			equal(t, worker.Wait(background), nil)
			equal(t, len(seen), 4)
			equal(t, []int32{<-seen, <-seen, <-seen, <-seen}, []int32{1, 2, 3, 4})
		}
	}
}

func TestOnDoneReadsItsRunButCannotWaitForTheWorker(t *testing.T) {
	cause, own, worker := errors.New("no luck"), make(chan *Run, 1), chip(t)
	callable := bindFunc(worker, func(*Call) error { return cause })
	started := must(callable.Start(background, &Config{OnDone: func(err error) {
		fails(t, err, ErrKernelFailed, "failed")
		fails(t, errorOf((<-own).Wait()), cause, "no luck")
		fails(t, worker.Wait(background), ErrInvalidState, "on_done")
		panic(cause)
	}}))
	own <- started
	fails(t, panicOf(func() { _, _ = started.Wait() }), cause, "panicked")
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

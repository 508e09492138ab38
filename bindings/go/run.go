//go:build go1.23

package rondo

// #include "bridge.h"
import "C"

import (
	"math"
	"runtime"
	"time"
)

// A Run was started without blocking. It goes on to its end whether or not it is kept or waited
// for, and needs no closing.
type Run struct {
	state  *runState
	done   chan struct{}
	result outcome // Set before done is closed.
}

// Done is closed when the run has ended, well or not.
func (r *Run) Done() <-chan struct{} { return r.done }

// Cancel cancels the run without waiting for it.
func (r *Run) Cancel() { r.state.interrupt(nil) }

// Wait blocks until the run has ended, and returns or panics as [Callable.Run] does. It may be
// repeated.
func (r *Run) Wait() (Stats, error) {
	select {
	case <-r.done:
	default:
		if r.state.worker.isInside() {
			return Stats{}, refusal(ErrInvalidState, "a run cannot be waited for from inside a run of the same worker")
		}
		<-r.done
	}
	return r.result.deliver()
}

func (r *Run) await(callable *Callable, raw *C.rondo_run, previous <-chan struct{}) {
	state := r.state
	// A wait in C takes a thread, so queued runs put it off until they could end.
	if previous != nil {
		var timeout <-chan time.Time
		if state.timeout > 0 {
			timer := time.NewTimer(state.timeout)
			defer timer.Stop()
			timeout = timer.C
		}
		select {
		case <-previous:
		case <-state.ctx.Done():
		case <-timeout:
		}
	}
	C.rondo_run_wait(raw, math.MaxUint64, state.stats, state.failure)
	C.rondo_run_release(raw)
	r.result = state.finish()
	close(r.done)
	runtime.KeepAlive(callable)
}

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
	raw    *C.rondo_run
	gate   gate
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
			if answer := r.waitInside(); answer != nil {
				return answer.deliver()
			}
		}
		<-r.done
	}
	return r.result.deliver()
}

// waitInside lends this callback's core to the run, and lets the runtime refuse a wait with no end.
// It returns nil if the caller can wait for done.
func (r *Run) waitInside() *outcome {
	if !r.gate.enter() {
		return nil
	}
	defer r.gate.leave()
	stats := C.rondo_run_stats{struct_size: C.sizeof_rondo_run_stats}
	var failure C.rondo_error
	C.rondo_run_wait(r.raw, math.MaxUint64, &stats, &failure)
	select {
	case <-r.state.ended:
		return nil
	default:
	}
	if stats.resolved.ring_task_window[0] == 0 { // Only a run that has ended has ring sizes.
		return &outcome{err: newError(&failure)}
	}
	// This is the run's own OnDone, which done follows.
	return &outcome{stats: newStats(&stats), err: r.state.explain(newError(&failure))}
}

// The runtime may refuse an endless wait on a thread that it does not know, and a goroutine has no
// thread of its own. This one is finite, but lasts a century.
const longWaitNs = 1 << 62

// await sees the run out. A wait in C takes a thread, so it is put off until the run has ended. But on
// a chip of one core only that wait carries the run out, so there it comes once the run could end.
func (r *Run) await(callable *Callable, previous <-chan struct{}) {
	state := r.state
	if !state.worker.isDrivenByWaits {
		<-state.ended
	} else if previous != nil {
		var timeout <-chan time.Time
		if state.timeout > 0 {
			timer := time.NewTimer(state.timeout)
			defer timer.Stop()
			timeout = timer.C
		}
		select {
		case <-previous:
		case <-state.ended:
		case <-state.ctx.Done():
		case <-timeout:
		}
	}
	C.rondo_run_wait(r.raw, longWaitNs, state.stats, state.failure)
	r.gate.close()
	r.result = state.finish()
	close(r.done)
	runtime.KeepAlive(callable)
}

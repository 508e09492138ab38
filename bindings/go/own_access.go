//go:build go1.23

package rondo

// What an orchestration does to memory itself. A replay repeats only its tasks, so a static graph
// that is seen to do more runs its orchestration every time.

// #include "bridge.h"
import "C"

import "sync/atomic"

var (
	// staticOrchestrations counts those that have begun, and so dates a call of Wrap.
	staticOrchestrations atomic.Uint64

	// runningStatic spares kernels the question of whose thread they are on, while it is 0.
	runningStatic atomic.Int32
)

func (o *Orch) beginWatching() {
	if o.run.callable.isStatic {
		o.began = staticOrchestrations.Add(1)
		runningStatic.Add(1)
	}
}

func (o *Orch) endWatching() {
	if !o.run.callable.isStatic || o.call != nil {
		return
	}
	runningStatic.Add(-1)
	if o.cannotReplay.Load() {
		// The runtime records no run that waits.
		nothing := C.rondo_tensor{dtype: C.RONDO_U8, ndim: 1}
		C.rondo_wait(o.raw, &nothing, C.RONDO_IN)
	}
}

// noteWrite is told of each view that a task writes. If the orchestration has wrapped it, it may
// have made or reset it too, where a replay would start from what the last run left.
func (o *Orch) noteWrite(t *Tensor) {
	if t.lease == nil && t.wrapped >= o.began {
		o.cannotReplay.Store(true)
	}
}

// currentOrch is the orchestration whose own code this thread is running, or nil.
func currentOrch() *Orch {
	if handle := C.bridge_orchestrating(); handle != 0 {
		return runOf(handle).orch
	}
	return nil
}

// isCallers reports whether this thread is running the code that the Orch was given to.
func (o *Orch) isCallers() bool {
	if o.call != nil {
		return C.bridge_innermost_call() == o.call
	}
	return currentOrch() == o
}

// awaitTasks comes before the view's elements are handed out, to be read or written.
func (t *Tensor) awaitTasks() {
	if t.lease == nil && runningStatic.Load() == 0 || t.lease != nil && t.lease.orch.Load() == nil {
		return
	}
	t.awaitOrchestrationsTasks()
}

func (t *Tensor) awaitOrchestrationsTasks() {
	var orch *Orch
	if t.lease != nil {
		orch = t.lease.orch.Load()
	} else if orch = currentOrch(); orch == nil {
		return
	}
	orch.cannotReplay.Store(true)
	if t.waited == orch.submissions.Load() || !orch.isCallers() {
		return
	}
	access := ReadWrite
	if t.isInput || t.IsReadOnly() {
		access = Read
	}
	_, _ = orch.Wait(*t, access) // A failure is the run's.
}

//go:build go1.23

package rondo

// #include "bridge.h"
import "C"

import (
	"context"
	"sync"
	"time"
	"unsafe"
)

// A Call is one block of a task. Once its kernel has returned, what needs the runtime is refused.
type Call struct {
	Args
	fields   C.rondo_kernel_call
	own      lease
	closure  *closure // Set if the task has a Func.
	isPolled bool     // It is what a test is given.

	mutex      sync.RWMutex // Guards the rest, against goroutines that the kernel left behind.
	raw        *C.rondo_kernel_call
	completion *C.rondo_completion
	later      *Call // What Go has handed on.
	watch      *time.Timer
}

func newCall(run *runState, raw *C.rondo_kernel_call) *Call {
	call := &Call{fields: *raw, raw: raw}
	call.Args = Args{raw: raw.args, lease: &call.own}
	call.own.begin(run)
	return call
}

func (c *Call) close(hasFailed bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.raw = nil
	hasLent := c.own.end()
	if c.watch != nil {
		c.watch.Stop()
	}
	switch {
	case c.later == nil:
	case hasFailed && !hasLent && c.later.own.endUnlessLent():
		c.later.complete(0) // The kernel's own failure is the one to report.
	case c.own.run.ctxWasTaken.Load():
		c.later.watchRun()
	}
}

// The runtime tells nobody when a run stops, so a call whose context is in use asks this often.
const watchPeriod = 2 * time.Millisecond

// watchRun ends the callbacks' context if the run fails or times out while this call is open.
func (c *Call) watchRun() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.watch != nil || !c.own.isHeld() {
		return
	}
	c.watch = time.AfterFunc(watchPeriod, func() {
		c.mutex.RLock()
		defer c.mutex.RUnlock()
		switch {
		case !c.own.isHeld():
		case c.hasRunStopped():
			c.own.run.endCtx(nil)
		default:
			c.watch.Reset(watchPeriod)
		}
	})
}

// Task is the task's id; in a nested task, that of its first ancestor.
func (c *Call) Task() TaskID { return TaskID(c.fields.task) }

// Core is below the worker's core count; no two running kernels share one.
func (c *Call) Core() int { return int(c.fields.core) }

// Cube is the cube that the core belongs to.
func (c *Call) Cube() int { return int(c.fields.cube) }

// Block is this block's index, and the task's SPMD width.
func (c *Call) Block() (index, count int) {
	return int(c.fields.block_index), int(c.fields.block_count)
}

// Member is the task's position in its group, and the group's size; 0 and 1 outside one.
func (c *Call) Member() (index, count int) {
	return int(c.fields.member_index), int(c.fields.member_count)
}

// RunScalar is one of the [Config]'s RunScalars.
func (c *Call) RunScalar(index int) Scalar {
	c.check("run scalar", index, int(c.fields.run_scalar_count))
	return c.own.run.runScalars[index]
}

// Scratch is the [Kernel]'s ScratchBytes, private to this core until the kernel returns; then nil.
func (c *Call) Scratch() []byte {
	c.mutex.RLock()
	defer c.mutex.RUnlock()
	if c.raw == nil || c.fields.scratch == nil {
		return nil
	}
	return unsafe.Slice((*byte)(c.fields.scratch), c.kernel().ScratchBytes)
}

// Context has the values of the run's context. It ends when that does, and when the run fails, times
// out or is cancelled.
func (c *Call) Context() context.Context {
	c.watchRun()
	return c.own.run.context()
}

// Cancelled reports whether the run has failed, timed out or been cancelled: long kernels poll it.
// It is also true once the task has ended.
func (c *Call) Cancelled() bool {
	c.mutex.RLock()
	defer c.mutex.RUnlock()
	return c.hasRunStopped()
}

func (c *Call) hasRunStopped() bool {
	if c.raw != nil {
		return C.rondo_kernel_cancelled(c.raw) != 0
	}
	if c.isPolled {
		return !c.own.isHeld() || c.own.run.ctx.Err() != nil
	}
	return c.completion == nil || C.rondo_completion_cancelled(c.completion) != 0
}

// Barrier waits for every block of a sync-start task or group. It fails if the run has.
func (c *Call) Barrier() error {
	c.mutex.RLock()
	defer c.mutex.RUnlock()
	if c.raw == nil {
		return refusal(ErrInvalidState, "the kernel has returned")
	}
	status := C.rondo_kernel_barrier(c.raw)
	if status == C.RONDO_INVALID_STATE {
		return statusError(status, "a barrier needs a sync-start task or a group")
	}
	return statusError(status, "the run ended at a barrier")
}

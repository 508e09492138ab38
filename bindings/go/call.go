package rondo

// #include "bridge.h"
import "C"

import (
	"context"
	"slices"
	"sync"
	"unsafe"
)

// A Call is one block of a task. Once its kernel has returned, what needs the runtime is refused.
type Call struct {
	Args
	fields C.rondo_kernel_call
	own    lease

	mutex      sync.RWMutex // Guards the rest, against goroutines that the kernel left behind.
	raw        *C.rondo_kernel_call
	completion *C.rondo_completion
}

func newCall(run *runState, raw *C.rondo_kernel_call) *Call {
	call := &Call{fields: *raw, raw: raw}
	call.Args = Args{raw.args, &call.own}
	call.own.begin(run)
	return call
}

func (c *Call) close() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.raw = nil
	c.own.end()
}

// Task is the task's id.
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
	return Scalar(unsafe.Slice(c.fields.run_scalars, c.fields.run_scalar_count)[index])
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

// Context has the values of the run's context, and ends when that does or the run is cancelled.
func (c *Call) Context() context.Context { return c.own.run.context() }

// Cancelled reports whether the run has failed, timed out or been cancelled: long kernels poll it.
// It is also true once the task has ended.
func (c *Call) Cancelled() bool {
	c.mutex.RLock()
	defer c.mutex.RUnlock()
	if c.raw != nil {
		return C.rondo_kernel_cancelled(c.raw) != 0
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

// Go calls rest on a new goroutine, and keeps the task open until that returns, holding no core. It
// suits waits for I/O. The Call that rest is given has the same arguments, and no scratch or barrier.
func (c *Call) Go(rest func(*Call) error) error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.raw == nil {
		return refusal(ErrInvalidState, "the kernel has returned")
	}
	var completion *C.rondo_completion
	if err := statusError(C.rondo_kernel_defer(c.raw, &completion), "a block can defer only once"); err != nil {
		return err
	}
	later := c.outlive(completion)
	go later.complete(rest)
	return nil
}

// outlive copies the descriptors, which the runtime takes back when the kernel returns.
func (c *Call) outlive(completion *C.rondo_completion) *Call {
	args := c.Args.raw
	tensors := slices.Clone(unsafe.Slice(args.tensors, args.tensor_count))
	for i := range tensors {
		view := *tensors[i].tensor
		tensors[i].tensor = &view
	}
	args.tensors = unsafe.SliceData(tensors)
	args.scalars = unsafe.SliceData(slices.Clone(unsafe.Slice(args.scalars, args.scalar_count)))
	later := &Call{fields: c.fields, completion: completion}
	later.Args = Args{args, &later.own}
	later.own.begin(c.own.run)
	return later
}

func (c *Call) complete(rest func(*Call) error) {
	code := C.int32_t(failureCode)
	defer func() { // Deferred, so that runtime.Goexit fails the task too.
		c.close()
		c.mutex.Lock()
		completion := c.completion
		c.completion = nil
		c.mutex.Unlock()
		C.rondo_complete(completion, code)
	}()
	if _, failed := c.own.run.protect(c.Task(), func() error { return rest(c) }); !failed {
		code = 0
	}
}

//go:build go1.23

package rondo

// #include "bridge.h"
import "C"

import (
	"slices"
	"unsafe"
)

// Go calls rest on a new goroutine, and keeps the task open until that returns, holding no core. It
// suits waits for I/O. The Call that rest is given has the same arguments, and no scratch or barrier.
//
// If the kernel then fails, rest's Context ends. If neither has reached an element yet, the task
// ends without waiting for rest, whose views are then stale.
func (c *Call) Go(rest func(*Call) error) error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.raw == nil {
		return refusal(ErrInvalidState, "the kernel has returned")
	}
	if c.own.withheld != "" {
		return refusal(ErrInvalidState, "only a kernel on a core can defer")
	}
	var completion *C.rondo_completion
	if err := statusError(C.rondo_kernel_defer(c.raw, &completion), "this block cannot defer, or has already"); err != nil {
		return err
	}
	C.rondo_completion_cancelled(completion) // Once asked, the run waits for it even if the kernel fails.
	later := c.outlive(completion)
	c.later = later
	go func() {
		code := C.int32_t(0)
		if _, failed := later.own.run.protect(later.Task(), func() error { return rest(later) }); failed {
			code = failureCode
		}
		later.complete(code)
	}()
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
	args.scalars = cloneScalars(args.scalars, args.scalar_count)
	later := &Call{fields: c.fields, completion: completion, closure: c.closure}
	later.fields.run_scalars = cloneScalars(c.fields.run_scalars, c.fields.run_scalar_count)
	later.Args = Args{args, &later.own}
	later.own.begin(c.own.run)
	return later
}

func cloneScalars(first *C.uint64_t, count C.uint32_t) *C.uint64_t {
	return unsafe.SliceData(slices.Clone(unsafe.Slice(first, count)))
}

// complete ends the deferral, unless it has ended.
func (c *Call) complete(code C.int32_t) {
	c.close(false)
	c.mutex.Lock()
	completion := c.completion
	c.completion = nil
	c.mutex.Unlock()
	if completion != nil {
		C.rondo_complete(completion, code)
	}
}

//go:build go1.23

package rondo

// #include "bridge.h"
import "C"

import (
	"runtime/cgo"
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
	if err := c.checkCanDefer(); err != nil {
		return err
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

func (c *Call) checkCanDefer() error {
	if c.raw == nil {
		return refusal(ErrInvalidState, "the kernel has returned")
	}
	if c.own.withheld != "" {
		return refusal(ErrInvalidState, "only a kernel on a core can defer")
	}
	return nil
}

// Poll keeps the task open past the kernel's return, holding no core, until test gives true or an
// error. Idle cores call it, so it must not block. It suits work whose end must be asked for, as with
// MPI_Test. Its Call is as that of [Call.Go].
func (c *Call) Poll(test func(*Call) (isOver bool, err error)) error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if err := c.checkCanDefer(); err != nil {
		return err
	}
	later := c.outlive(nil)
	later.isPolled = true
	handle := cgo.NewHandle(&poll{test, later})
	c.own.run.polls.Store(handle, nil)
	return statusError(C.bridge_poll(c.raw, C.uintptr_t(handle)), "this block cannot defer, or has already")
}

type poll struct {
	test func(*Call) (bool, error)
	call *Call
}

func (r *runState) endPoll(handle cgo.Handle) {
	r.polls.Delete(handle)
	handle.Value().(*poll).call.close(false)
	handle.Delete()
}

//export rondoGoPoll
func rondoGoPoll(handle C.uintptr_t) C.rondo_status {
	polled := cgo.Handle(handle).Value().(*poll)
	run, isOver := polled.call.own.run, false
	_, failed := run.protect(polled.call.Task(), func() (err error) {
		isOver, err = polled.test(polled.call)
		return err
	})
	if !failed && !isOver {
		return C.RONDO_PENDING
	}
	run.endPoll(cgo.Handle(handle))
	if failed {
		return failureCode
	}
	return C.RONDO_OK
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
	later := &Call{fields: c.fields, completion: completion, closure: c.closure}
	later.Args = Args{args, &later.own, c.hidden}
	later.own.begin(c.own.run)
	return later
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

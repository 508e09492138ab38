//go:build go1.23

package rondo

// #include "bridge.h"
import "C"

import (
	"errors"
	"fmt"
	"iter"
	"runtime/cgo"
)

// failureCode is what a failed Go callback returns to the runtime.
const failureCode = 1

var errGoexit = errors.New("the callback called runtime.Goexit, as t.Fatal and t.Skip do")

// isolate calls users' code, which must not unwind into C.
//
// Nothing stops runtime.Goexit from ending its goroutine. So the code gets a coroutine of its own,
// which unlike a plain goroutine stays on this thread, and needs no wake-up.
func isolate(callback func() error) (panicked *Panic, err error) {
	next, _ := iter.Pull(func(func(struct{}) bool) {
		hasReturned := false
		defer func() {
			if hasReturned {
				return
			}
			if value := recover(); value != nil {
				panicked = newPanic(value)
			} else {
				err = errGoexit
			}
			panic(errGoexit) // Pull would repeat a Goexit in next's caller, but a panic takes its place.
		}()
		err = callback()
		hasReturned = true
	})
	defer func() { _ = recover() }()
	next()
	return panicked, err
}

// protect isolates a callback. It keeps a failure for the run's caller, and returns its text for the
// runtime.
func (r *runState) protect(task TaskID, callback func() error) (message string, failed bool) {
	panicked, err := isolate(callback)
	if panicked == nil && err == nil {
		return "", false
	}
	// Unlike a direct call, fmt survives an Error method that panics.
	message = fmt.Sprint(err)
	if panicked != nil {
		message = fmt.Sprint("panic: ", panicked.Value)
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.panicked == nil {
		r.panicked = panicked
	}
	if r.causes == nil {
		r.causes = map[TaskID]error{}
	}
	if r.causes[task] == nil {
		r.causes[task] = err
	}
	return message, true
}

func terminated(message string) *C.char { return chars(append([]byte(message), 0)) }

func runOf(handle C.uintptr_t) *runState { return cgo.Handle(handle).Value().(*runState) }

func (c *Call) kernel() *Kernel {
	return &c.own.run.callable.kernels[(*C.bridge_kernel_data)(c.fields.user_data).index]
}

//export rondoGoOrchestration
func rondoGoOrchestration(handle C.uintptr_t, raw *C.rondo_orch, rawArgs *C.rondo_args) C.int32_t {
	run := runOf(handle)
	orch := newOrch(run, raw, &run.submitted)
	run.orch = orch
	orch.beginWatching()
	message, failed := run.protect(0, func() error {
		return run.callable.orchestration(orch, Args{raw: *rawArgs, lease: orch.scopes[0]})
	})
	orch.close()
	if failed {
		return C.rondo_orch_fail(raw, failureCode, terminated(message))
	}
	return 0
}

//export rondoGoKernel
func rondoGoKernel(handle C.uintptr_t, raw *C.rondo_kernel_call) C.int32_t {
	call := newCall(runOf(handle), raw)
	return call.serve(call.kernel().Func)
}

//export rondoGoDeviceKernel
func rondoGoDeviceKernel(handle C.uintptr_t, raw *C.rondo_kernel_call) C.int32_t {
	call := newCall(runOf(handle), raw)
	call.own.withheld = "a device kernel's views point into the device; pass their Pointer to its code"
	return call.serve(call.kernel().DeviceFunc)
}

func (c *Call) serve(kernel func(*Call) error) C.int32_t {
	raw := c.raw
	message, failed := c.own.run.protect(c.Task(), func() error { return kernel(c) })
	c.endNesting()
	c.close(failed)
	if failed {
		return C.rondo_kernel_fail(raw, failureCode, terminated(message))
	}
	return 0
}

//export rondoGoCost
func rondoGoCost(handle C.uintptr_t, raw *C.rondo_kernel_call) (costNs C.uint64_t) {
	call := newCall(runOf(handle), raw)
	call.own.withheld = "a Cost is asked before the task's data is ready"
	defer call.close(false)
	if message, failed := call.own.run.protect(call.Task(), func() error {
		costNs = C.uint64_t(max(call.kernel().Cost(call), 0))
		return nil
	}); failed {
		call.own.run.interrupt(errors.New(message)) // A cost has no other way to end the run.
	}
	return costNs
}

//export rondoGoDone
func rondoGoDone(handle C.uintptr_t, how C.rondo_status) {
	run := runOf(handle)
	if run.onDone != nil {
		// The runtime gives its message and its statistics only to the run's caller.
		err := run.explain(refusal(Status(how), "the run has failed: %v", Status(how)))
		run.protect(0, func() error {
			run.onDone(err)
			return nil
		})
	}
	if run.ended != nil {
		close(run.ended)
	}
}

//export rondoGoThread
func rondoGoThread(handle C.uintptr_t, core C.uint32_t, starting C.int32_t) {
	panicked, _ := isolate(func() error {
		cgo.Handle(handle).Value().(func(int, bool))(int(core), starting != 0)
		return nil
	})
	if panicked != nil {
		panic(panicked) // No caller waits for the hook, as none does for a goroutine.
	}
}

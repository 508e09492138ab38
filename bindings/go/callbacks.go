package rondo

// #include "bridge.h"
import "C"

import (
	"fmt"
	"runtime/cgo"
)

// failureCode is what a failed Go callback returns to the runtime.
const failureCode = 1

// protect calls users' code, which must not unwind into C. It keeps a failure for the run's caller,
// and returns its text for the runtime.
func (r *runState) protect(task TaskID, callback func() error) (message string, failed bool) {
	var err error
	defer func() {
		value := recover()
		if value == nil && err == nil {
			return
		}
		// Unlike a direct call, fmt survives an Error method that panics.
		message, failed = fmt.Sprint(err), true
		if value != nil {
			message = fmt.Sprint("panic: ", value)
		}
		r.mutex.Lock()
		defer r.mutex.Unlock()
		if value != nil && r.panicked == nil {
			r.panicked = newPanic(value)
		}
		if r.causes == nil {
			r.causes = map[TaskID]error{}
		}
		if r.causes[task] == nil {
			r.causes[task] = err
		}
	}()
	err = callback()
	return "", false
}

func terminated(message string) *C.char { return chars(append([]byte(message), 0)) }

func (c *Call) kernel() *Kernel { return &c.own.run.callable.kernels[*(*int)(c.fields.user_data)] }

//export rondoGoOrchestration
func rondoGoOrchestration(handle C.uintptr_t, raw *C.rondo_orch, rawArgs *C.rondo_args) C.int32_t {
	run := cgo.Handle(handle).Value().(*runState)
	whole := new(lease)
	whole.begin(run)
	orch := &Orch{run: run, childCount: int(C.rondo_orch_child_count(raw)), raw: raw, scopes: []*lease{whole}}
	message, failed := run.protect(0, func() error {
		return run.callable.orchestration(orch, Args{*rawArgs, whole})
	})
	orch.close()
	if failed {
		return C.rondo_orch_fail(raw, failureCode, terminated(message))
	}
	return 0
}

//export rondoGoKernel
func rondoGoKernel(handle C.uintptr_t, raw *C.rondo_kernel_call) C.int32_t {
	call := newCall(cgo.Handle(handle).Value().(*runState), raw)
	defer call.close()
	if message, failed := call.own.run.protect(call.Task(), func() error { return call.kernel().Func(call) }); failed {
		return C.rondo_kernel_fail(raw, failureCode, terminated(message))
	}
	return 0
}

//export rondoGoCost
func rondoGoCost(handle C.uintptr_t, raw *C.rondo_kernel_call) (costNs C.uint64_t) {
	call := newCall(cgo.Handle(handle).Value().(*runState), raw)
	defer call.close()
	if _, failed := call.own.run.protect(call.Task(), func() error {
		costNs = C.uint64_t(max(call.kernel().Cost(call), 0))
		return nil
	}); failed {
		call.own.run.interrupt(nil) // A cost has no other way to end the run.
	}
	return costNs
}

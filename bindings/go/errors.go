//go:build go1.23

package rondo

// #include "bridge.h"
import "C"

import (
	"fmt"
	"runtime/debug"
	"strings"
)

// Status is a kind of failure. Test for one with errors.Is.
type Status int32

// The kinds of failure, as in rondo_status.
const (
	ErrInvalidArgument     Status = C.RONDO_INVALID_ARGUMENT
	ErrInvalidState        Status = C.RONDO_INVALID_STATE
	ErrNotFound            Status = C.RONDO_NOT_FOUND
	ErrUnsupported         Status = C.RONDO_UNSUPPORTED
	ErrOutOfMemory         Status = C.RONDO_OUT_OF_MEMORY
	ErrHeapExhausted       Status = C.RONDO_HEAP_EXHAUSTED
	ErrStaleTensor         Status = C.RONDO_STALE_TENSOR
	ErrKernelFailed        Status = C.RONDO_KERNEL_FAILED
	ErrOrchestrationFailed Status = C.RONDO_ORCHESTRATION_FAILED
	ErrCancelled           Status = C.RONDO_CANCELLED
	ErrTimedOut            Status = C.RONDO_TIMED_OUT
	ErrChildLost           Status = C.RONDO_CHILD_LOST
	ErrAccessViolation     Status = C.RONDO_ACCESS_VIOLATION
	ErrIO                  Status = C.RONDO_IO_ERROR
	ErrDeviceFailed        Status = C.RONDO_DEVICE_FAILED
)

func (s Status) Error() string { return C.GoString(C.rondo_status_name(C.rondo_status(s))) }

// Error is a refused call or a failed run.
type Error struct {
	Status  Status
	Message string // The runtime's.
	Task    TaskID // The task that failed or was refused, or 0.
	Code    int32  // What the failing kernel or orchestration returned; 1 for one in Go.
	Cause   error  // What a Go callback returned, or why the context ended; else nil.
}

func (e *Error) Error() string {
	// The runtime is not told why a context ended or a deferred task failed, and cuts long text.
	if e.Cause != nil && !strings.Contains(e.Message, e.Cause.Error()) {
		return "rondo: " + e.Message + ": " + e.Cause.Error()
	}
	return "rondo: " + e.Message
}

// Is reports whether target is the error's [Status].
func (e *Error) Is(target error) bool { return target == e.Status }

// Unwrap returns the Cause.
func (e *Error) Unwrap() error { return e.Cause }

// Panic is what [Callable.Run] and [Run.Wait] panic with after a callback has panicked. By then
// the run has ended, and the worker can be used again.
type Panic struct {
	Value any    // What the callback panicked with.
	Stack []byte // Where it did.
}

func newPanic(value any) *Panic {
	if nested, ok := value.(*Panic); ok {
		return nested
	}
	return &Panic{value, debug.Stack()}
}

func (p *Panic) Error() string {
	return fmt.Sprintf("rondo: a callback panicked: %v\n\n%s", p.Value, p.Stack)
}

// Unwrap returns the Value if that is an error.
func (p *Panic) Unwrap() error {
	err, _ := p.Value.(error)
	return err
}

func refusal(status Status, format string, values ...any) *Error {
	return &Error{Status: status, Message: fmt.Sprintf(format, values...)}
}

func newError(raw *C.rondo_error) *Error {
	return &Error{
		Status:  Status(raw.status),
		Message: C.GoString(&raw.message[0]),
		Task:    TaskID(raw.task),
		Code:    int32(raw.user_code),
	}
}

// checked calls a C function that fills a rondo_error.
func checked(call func(*C.rondo_error) C.rondo_status) error {
	var raw C.rondo_error
	if call(&raw) != C.RONDO_OK {
		return newError(&raw)
	}
	return nil
}

// statusError serves the C functions that give a status alone.
func statusError(status C.rondo_status, what string) error {
	if status != C.RONDO_OK {
		return refusal(Status(status), "%s: %v", what, Status(status))
	}
	return nil
}

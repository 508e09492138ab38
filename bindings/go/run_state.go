//go:build go1.23

package rondo

// #include "bridge.h"
import "C"

import (
	"context"
	"runtime/cgo"
	"slices"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"
)

// A runState is all that one run holds, from before C is called until no task can touch memory.
type runState struct {
	worker   *workerState
	callable *callableState
	handle   cgo.Handle
	timeout  time.Duration
	onDone   func(error)
	ended    chan struct{} // Closed by the runtime after onDone, in a run that was started.

	runScalars []Scalar
	polls      sync.Map // The cgo.Handles of the tests that cores are still to call.

	given   packer // Holds the next four, and pins the run's arguments.
	args    *C.rondo_args
	config  *C.rondo_call_config
	stats   *C.rondo_run_stats
	failure *C.rondo_error

	submitted         packer // The orchestration's; it pins what that captured.
	orch              *Orch
	closures          closureTable
	usesCallablesLink bool

	// The callbacks' context. It ends only once the run cannot succeed.
	ctx          context.Context
	endCtx       context.CancelCauseFunc
	ctxWasTaken  atomic.Bool
	stopWatching func() bool

	mutex    sync.Mutex // Guards the rest.
	token    *C.rondo_cancel_token
	causes   map[TaskID]error // What each failing callback returned; 0 is the orchestration.
	panicked *Panic

	isExplained, wasCutShort bool // Settled once, so that onDone and the caller hear the same.
}

type outcome struct {
	stats    Stats
	err      error
	panicked *Panic
}

func (o outcome) deliver() (Stats, error) {
	if o.panicked != nil {
		panic(o.panicked)
	}
	return o.stats, o.err
}

func (c *Callable) prepare(ctx context.Context, config *Config, args []Arg, isAsynchronous bool) (*runState, error) {
	detached := context.WithoutCancel(ctx) // First, since it panics on nil.
	if err := c.enter(); err != nil {
		return nil, err
	}
	r := &runState{worker: c.worker.state, callable: c.state}
	r.given.worker, r.given.isAsynchronous = r.worker, isAsynchronous

	r.handle = cgo.NewHandle(r)
	r.pack(config, args)

	var token *C.rondo_cancel_token
	err := statusError(C.rondo_cancel_token_create(&token), "cannot make a cancel token")
	r.token, r.config.cancel = token, token
	r.ctx, r.endCtx = context.WithCancelCause(detached)
	interrupt := func() { r.interrupt(context.Cause(ctx)) }
	r.stopWatching = context.AfterFunc(ctx, interrupt)
	if ctx.Err() != nil {
		interrupt()
	}
	if err == nil {
		err = r.given.err
	}
	if err != nil {
		r.release()
		return nil, err
	}
	return r, nil
}

func (r *runState) pack(config *Config, args []Arg) {
	memory := &r.given.arena
	r.args = allocateOne[C.rondo_args](memory)
	*r.args = r.given.args(args, &scalarReader{isGo: r.callable.orchestration != nil})
	r.config = config.packFor(memory, &r.callable.runReader)
	r.stats = allocateOne[C.rondo_run_stats](memory)
	r.stats.struct_size = C.sizeof_rondo_run_stats
	r.failure = allocateOne[C.rondo_error](memory)
	if config != nil {
		r.timeout, r.onDone, r.runScalars = config.Timeout, config.OnDone, slices.Clone(config.RunScalars)
		r.given.pins.add(config.PluginData)
		r.config.run_data = config.PluginData
	}
	if r.callable.orchestration != nil {
		if r.config.run_data != nil {
			memory.refuse("PluginData is for a plugin's callable; Go callbacks have the context")
		}
		link := r.callable.link
		if r.usesCallablesLink = r.callable.isLinked.CompareAndSwap(false, true); !r.usesCallablesLink {
			link = allocateOne[C.bridge_run](memory)
			r.config.run_data = unsafe.Pointer(link)
		}
		*link = C.bridge_run{handle: C.uintptr_t(r.handle), worker: r.worker.raw}
	}
}

func (r *runState) interrupt(cause error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.token != nil {
		C.rondo_cancel_token_trigger(r.token)
		r.endCtx(cause)
	}
}

func (r *runState) context() context.Context {
	r.ctxWasTaken.Store(true)
	return r.ctx
}

func (r *runState) hearOfEnd() {
	link := allocateOne[C.bridge_run](&r.given.arena)
	*link = C.bridge_run{handle: C.uintptr_t(r.handle), worker: r.worker.raw}
	C.bridge_set_on_done(r.config, link)
}

// finish reads the result that C has left, and releases everything.
func (r *runState) finish() outcome {
	defer r.release()
	result := outcome{stats: newStats(r.stats), err: r.explain(newError(r.failure))}
	if result.stats.Recorded {
		r.callable.keep(&r.submitted.pins)
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	result.panicked = r.panicked
	return result
}

// explain adds what Go knows to the runtime's word on a run that has ended. It is nil for success.
func (r *runState) explain(failure *Error) error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if !r.isExplained {
		// A callback may have seen its context end and left early, before the runtime looked.
		r.isExplained, r.wasCutShort = true, r.ctxWasTaken.Load() && r.ctx.Err() != nil
	}
	if failure.Status == C.RONDO_OK {
		if !r.wasCutShort {
			return nil
		}
		failure = refusal(ErrCancelled, "the run was cancelled by its context")
	}
	switch failure.Status {
	case ErrCancelled:
		failure.Cause = context.Cause(r.ctx)
	case ErrTimedOut:
		failure.Cause = context.DeadlineExceeded
	case ErrKernelFailed, ErrOrchestrationFailed:
		failure.Cause = r.causes[failure.Task]
	}
	return failure
}

func (r *runState) release() {
	r.stopWatching()
	r.mutex.Lock()
	C.rondo_cancel_token_destroy(r.token)
	r.token = nil
	r.mutex.Unlock()
	r.endCtx(nil)
	r.handle.Delete()
	if r.usesCallablesLink {
		r.callable.isLinked.Store(false)
	}
	r.closures.release()
	for handle := range r.polls.Range {
		r.endPoll(handle.(cgo.Handle))
	}
	r.args, r.config, r.stats, r.failure = nil, nil, nil, nil
	r.submitted.release()
	r.given.release()
	r.callable.gate.leave()
	r.worker.gate.leave()
}

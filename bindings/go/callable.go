//go:build go1.23

package rondo

// #include "bridge.h"
import "C"

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// A Callable is a [Program] bound to a worker. Any goroutine may run it.
type Callable struct {
	state  *callableState // Apart, so that runs do not hold off the finalizer.
	worker *Worker        // Holds off the worker's.
}

type callableState struct {
	raw           *C.rondo_callable
	gate          gate
	identity      uint64
	orchestration func(*Orch, Args) error
	kernels       []Kernel
	indices       map[*Kernel]C.uint32_t
	isStatic      bool

	readers   []scalarReader // Of each kernel's scalars.
	runReader scalarReader   // Of the run scalars, which Go kernels take from their runState.

	link     *C.bridge_run // For the run that has set isLinked.
	isLinked atomic.Bool

	mutex sync.Mutex // Guards held.
	held  packer     // The descs, and the Go memory that they and the recordings point to.
}

// Bind copies the program as it now is. Tasks name its kernels by the pointers in Kernels.
func (w *Worker) Bind(program Program) (*Callable, error) {
	state := &callableState{orchestration: program.Orchestration, indices: map[*Kernel]C.uint32_t{}}
	desc := program.pack(&state.held)
	state.link, state.isStatic = (*C.bridge_run)(desc.user_data), program.StaticGraph || program.VerifyGraph
	var raw *C.rondo_callable
	if err := w.use(func(worker *C.rondo_worker, _ *packer) error {
		return state.held.call(func(e *C.rondo_error) C.rondo_status {
			return C.rondo_bind_callable(worker, desc, &raw, e)
		})
	}); err != nil {
		state.held.release()
		return nil, err
	}
	for index, kernel := range program.allKernels() {
		state.kernels = append(state.kernels, *kernel)
		state.indices[kernel] = C.uint32_t(index)
		reader := scalarReader{isGo: kernel.Func != nil || kernel.DeviceFunc != nil || kernel.Cost != nil}
		reader.include(kernel.Signature, "s")
		state.readers = append(state.readers, reader)
		state.runReader.include(kernel.Signature, "r")
	}
	state.raw, state.identity = raw, uint64(C.rondo_callable_identity(raw))
	state.gate.free = func() {
		C.rondo_unbind_callable(raw)
		state.held.release()
	}
	callable := &Callable{state, w}
	runtime.SetFinalizer(callable, (*Callable).Close)
	return callable, nil
}

// Close gives the callable up without waiting; runs already started go on. It may be repeated, and
// always returns nil.
func (c *Callable) Close() error {
	c.state.gate.close()
	return nil
}

// Identity is the same in every process: a hash of the name, and of a plugin's build id.
func (c *Callable) Identity() uint64 { return c.state.identity }

// enter keeps the callable and its worker open until both gates are left.
func (c *Callable) enter() error {
	defer runtime.KeepAlive(c)
	if !c.state.gate.enter() {
		return refusal(ErrInvalidState, "the callable is closed")
	}
	err := c.worker.state.enter()
	if err != nil {
		c.state.gate.leave()
	}
	return err
}

// Prewarm sizes the rings for config now, so that the first run is already warm.
func (c *Callable) Prewarm(config *Config) error {
	r, err := c.prepare(context.Background(), config, nil, false)
	if err != nil {
		return err
	}
	defer r.release()
	return checked(func(e *C.rondo_error) C.rondo_status { return C.rondo_prewarm(r.callable.raw, r.config, e) })
}

// Run calls the orchestration on this goroutine's thread, and returns when no task can touch memory again.
// The end of ctx cancels it. A failure is an [*Error]; a callback's panic resurfaces as a [*Panic].
func (c *Callable) Run(ctx context.Context, config *Config, args ...Arg) (Stats, error) {
	r, err := c.prepare(ctx, config, args, false)
	if err != nil {
		return Stats{}, err
	}
	defer runtime.KeepAlive(c)
	if r.onDone != nil {
		r.hearOfEnd()
	}
	C.rondo_run_prepared(r.callable.raw, r.args, r.config, r.stats, r.failure)
	return r.finish().deliver()
}

// Start is Run without blocking. The views' memory is the run's until it is done.
func (c *Callable) Start(ctx context.Context, config *Config, args ...Arg) (*Run, error) {
	r, err := c.prepare(ctx, config, args, true)
	if err != nil {
		return nil, err
	}
	r.ended = make(chan struct{})
	r.hearOfEnd()
	r.worker.startMutex.Lock()
	defer r.worker.startMutex.Unlock()
	var raw *C.rondo_run
	if err := checked(func(e *C.rondo_error) C.rondo_status {
		return C.rondo_run_start(r.callable.raw, r.args, r.config, &raw, e)
	}); err != nil {
		r.release()
		return nil, err
	}
	run := &Run{state: r, raw: raw, done: make(chan struct{})}
	run.gate.free = func() { C.rondo_run_release(raw) }
	go run.await(c, r.worker.lastStarted)
	r.worker.lastStarted = r.ended
	return run, nil
}

// keep pins, until the callable is closed, memory that a recording points to.
func (c *callableState) keep(captured *pinSet) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for pointer := range captured.held {
		c.held.pins.add(pointer)
	}
}

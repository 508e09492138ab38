//go:build go1.23

package rondo

// #include "bridge.h"
import "C"

import (
	"cmp"
	"context"
	"runtime"
	"runtime/cgo"
	"sync"
)

// PlatformName is "onboard" or "sim", whichever was linked.
func PlatformName() string { return C.GoString(C.rondo_platform_name()) }

// Version is the library's release, such as "0.1.0".
func Version() string { return C.GoString(C.rondo_version()) }

// Level is what a worker's executors are.
type Level uint32

// The levels.
const (
	Chip Level = C.RONDO_LEVEL_CHIP // Cores.
	Host Level = C.RONDO_LEVEL_HOST // Chips, one process each; spawned, as Go cannot be forked.
	Pod  Level = C.RONDO_LEVEL_POD  // Hosts, one MPI rank each; see [Worker.Serve] and [Exit].
)

// Options is the settings of a worker. A nil or zero Options gives a chip of all usable cores.
type Options struct {
	Level           Level
	CoreCount       int    // Per chip, the caller's included.
	CubeCount       int    // Splits the cores evenly; 0: by shared cache.
	ChildCount      int    // A host's chips, or those of each rank; 0: by shared cache.
	Pin             bool   // Pin the worker's own threads, where the system allows it.
	NoInline        bool   // Send every task through the scheduler, however cheap.
	PlatformOptions string // A JSON object for the linked platform.
	Communicator    int    // A pod's, as MPI_Comm_c2f gives it; 0: the world.

	DeviceCount      int    // Accelerators, which a host deals out evenly to its children; 0: no driver is loaded.
	Devices          []int  // Their ordinals, in place of DeviceCount or of 0, 1, ...
	DeviceCacheBytes uint64 // Bounds the copies of views on each; 0: nine tenths of what is free.

	RunCount int // The most runs of Concurrent programs in progress at once; more wait. 0: 16.

	StackBytes uint64 // Of each core's thread, for C code; 0: no less than the main thread's.
	Processors []int  // A processor for each of a chip's cores, in place of CoreCount or beside it.

	// OnThread is called on each thread that the worker starts, first and last.
	OnThread func(core int, isStarting bool)
}

func (o *Options) pack(a *arena) *C.rondo_worker_options {
	if o == nil {
		return nil
	}
	if o.PlatformOptions != "" {
		needCJSON(a)
	}
	raw := allocateOne[C.rondo_worker_options](a)
	*raw = C.rondo_worker_options{
		struct_size:      C.sizeof_rondo_worker_options,
		level:            C.uint32_t(o.Level),
		cube_count:       a.count("CubeCount", o.CubeCount),
		child_count:      a.count("ChildCount", o.ChildCount),
		flags:            flag(o.Pin, C.RONDO_WORKER_PIN) | flag(o.NoInline, C.RONDO_WORKER_NO_INLINE),
		platform_options: a.text("PlatformOptions", o.PlatformOptions),
		communicator:     a.signed("Communicator", o.Communicator),
		stack_bytes:      C.uint64_t(o.StackBytes),
		run_count:        a.count("RunCount", o.RunCount),

		device_cache_bytes: C.uint64_t(o.DeviceCacheBytes),
	}
	raw.processors, raw.core_count = a.countedList("Processors", o.Processors, "CoreCount", o.CoreCount)
	raw.devices, raw.device_count = a.countedList("Devices", o.Devices, "DeviceCount", o.DeviceCount)
	return raw
}

// countedList translates a list and its length, either of which may be left out.
func (a *arena) countedList(name string, values []int, countName string, count int) (*C.uint32_t, C.uint32_t) {
	if len(values) != 0 && count != 0 && count != len(values) {
		a.refuse("%s has %d entries, but %s is %d", name, len(values), countName, count)
	}
	first, _ := list(a, values, func(value int) C.uint32_t { return a.count("an entry of "+name, value) })
	return first, a.count(countName, cmp.Or(count, len(values)))
}

// A Worker owns cores or children, and the rings that feed them. Any goroutine may use it; runs
// take turns, unless their programs are Concurrent.
type Worker struct {
	// Apart, so that views and runs can name the worker without holding off its finalizer.
	state *workerState
}

type workerState struct {
	raw       *C.rondo_worker
	gate      gate
	destroyed chan struct{}

	isDrivenByWaits bool // As a chip of one core is.

	startMutex  sync.Mutex      // Guards lastStarted, and keeps it in the runtime's order.
	lastStarted <-chan struct{} // Closed when the latest asynchronous run has ended.

	serveMutex sync.Mutex // The runtime lets one thread serve.
}

// NewWorker starts a worker's threads and children. Every rank of a pod calls it.
func NewWorker(options *Options) (*Worker, error) {
	var a arena
	defer a.free()
	rawOptions := options.pack(&a)
	releaseHook := func() {}
	if options != nil && options.OnThread != nil {
		hook := cgo.NewHandle(options.OnThread)
		C.bridge_set_thread_hook(rawOptions, C.uintptr_t(hook))
		releaseHook = hook.Delete
	}
	var raw *C.rondo_worker
	if err := a.call(func(e *C.rondo_error) C.rondo_status {
		return C.rondo_worker_create(rawOptions, &raw, e)
	}); err != nil {
		releaseHook()
		return nil, err
	}
	state := &workerState{raw: raw, destroyed: make(chan struct{})}
	state.isDrivenByWaits = C.rondo_worker_core_count(raw) == 1 && C.rondo_worker_child_count(raw) == 0
	state.gate.free = func() {
		C.rondo_worker_destroy(raw) // Never refused: each run has entered the gate.
		releaseHook()
		close(state.destroyed)
	}
	worker := &Worker{state}
	runtime.SetFinalizer(worker, func(w *Worker) { w.state.gate.close() })
	return worker, nil
}

// Close refuses new work, waits for the runs already started, joins the threads, and frees what
// Malloc gave. From one of the worker's own callbacks it does not wait. It may be repeated, and
// always returns nil.
func (w *Worker) Close() error {
	isInside := w.state.isInside()
	w.state.gate.close()
	if !isInside {
		<-w.state.destroyed
	}
	return nil
}

func (w *workerState) isInside() bool {
	select {
	case <-w.destroyed: // Another worker may have its address by now.
		return false
	default:
		return bool(C.bridge_is_inside(w.raw))
	}
}

func (w *workerState) enter() error {
	if w.gate.enter() {
		return nil
	}
	if !w.isInside() {
		return refusal(ErrInvalidState, "the worker is closed")
	}
	w.gate.enterAgain() // A run that Close waits for may still use the worker.
	return nil
}

// use keeps the worker open for the length of body.
func (w *Worker) use(body func(*C.rondo_worker, *packer) error) error {
	defer runtime.KeepAlive(w)
	if err := w.state.enter(); err != nil {
		return err
	}
	defer w.state.gate.leave()
	p := packer{worker: w.state}
	defer p.release()
	return body(w.state.raw, &p)
}

func (w *Worker) count(read func(*C.rondo_worker) C.uint32_t) (count int) {
	_ = w.use(func(raw *C.rondo_worker, _ *packer) error {
		count = int(read(raw))
		return nil
	})
	return count
}

// CoreCount is the number of cores, the caller's included; 0 once closed.
func (w *Worker) CoreCount() int {
	return w.count(func(raw *C.rondo_worker) C.uint32_t { return C.rondo_worker_core_count(raw) })
}

// CubeCount is the number of cubes; 0 once closed.
func (w *Worker) CubeCount() int {
	return w.count(func(raw *C.rondo_worker) C.uint32_t { return C.rondo_worker_cube_count(raw) })
}

// ChildCount is a host's chips or a pod's ranks; 0 for a chip, and once closed.
func (w *Worker) ChildCount() int {
	return w.count(func(raw *C.rondo_worker) C.uint32_t { return C.rondo_worker_child_count(raw) })
}

// CubeCores gives the cores of a cube, which are consecutive.
func (w *Worker) CubeCores(cube int) (first, count int, err error) {
	var rawFirst, rawCount C.uint32_t
	err = w.use(func(raw *C.rondo_worker, _ *packer) error {
		return statusError(C.rondo_worker_cube_cores(raw, toIndex(cube), &rawFirst, &rawCount), "no such cube")
	})
	return int(rawFirst), int(rawCount), err
}

// Wait blocks until the runs started so far have ended, or ctx has. Their results stay with each [Run].
func (w *Worker) Wait(ctx context.Context) error {
	wait := func() error {
		return w.use(func(raw *C.rondo_worker, _ *packer) error {
			return checked(func(e *C.rondo_error) C.rondo_status { return C.rondo_worker_wait(raw, longWaitNs, e) })
		})
	}
	if w.state.isInside() {
		return wait() // On this thread, so that the runtime refuses it.
	}
	result := make(chan error, 1)
	go func() { result <- wait() }()
	select {
	case err := <-result:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Trim gives back the memory of the rings that no run is using.
func (w *Worker) Trim() error {
	return w.use(func(raw *C.rondo_worker, _ *packer) error {
		return checked(func(e *C.rondo_error) C.rondo_status { return C.rondo_worker_trim(raw, e) })
	})
}

// ResolveRings gives the ring sizes that a run under config would get.
func (w *Worker) ResolveRings(config *Config) (RuntimeEnv, error) {
	var resolved C.rondo_runtime_env
	err := w.use(func(raw *C.rondo_worker, p *packer) error {
		rawConfig := config.pack(&p.arena)
		return p.call(func(e *C.rondo_error) C.rondo_status {
			return C.rondo_worker_resolve_rings(raw, rawConfig, &resolved, e)
		})
	})
	return newRuntimeEnv(&resolved), err
}

// Malloc gives uninitialised row-major memory that lasts until Free or Close. Space 0 is shared
// with a host's children, and on a chip space n is device n - 1. Above a chip it is resident in
// child n - 1: only that child's tasks, collectives and Copy may touch it, and it
// turns stale if the child is lost.
func (w *Worker) Malloc(space int, dtype DType, shape ...int) (Tensor, error) {
	var tensor C.rondo_tensor
	ndim, extents := toExtents(shape)
	err := w.use(func(raw *C.rondo_worker, _ *packer) error {
		return checked(func(e *C.rondo_error) C.rondo_status {
			return C.rondo_malloc(raw, toIndex(space), C.uint32_t(dtype), ndim, &extents.at[0], &tensor, e)
		})
	})
	return receiveTensor(&tensor, &lease{worker: w.state}), err
}

// Copy copies between views of one shape and dtype, after the runs already started.
func (w *Worker) Copy(to, from Tensor) error {
	if orch := currentOrch(); orch != nil {
		orch.cannotReplay.Store(true) // The views are pinned only for this call.
	}
	return w.use(func(raw *C.rondo_worker, p *packer) error {
		rawTo, rawFrom := p.tensor(&to), p.tensor(&from)
		return p.call(func(e *C.rondo_error) C.rondo_status { return C.rondo_copy(raw, rawTo, rawFrom, e) })
	})
}

// Free takes back the Malloc block that t views, after the runs already started.
func (w *Worker) Free(t Tensor) error {
	return w.use(func(raw *C.rondo_worker, p *packer) error {
		tensor := p.tensor(&t)
		return p.call(func(e *C.rondo_error) C.rondo_status { return C.rondo_free(raw, tensor, e) })
	})
}

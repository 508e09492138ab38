//go:build go1.23

package rondo

// #include "bridge.h"
import "C"

import (
	"slices"
	"time"
	"unsafe"
)

// CoreKind is the cores that may run a kernel. Onboard, every core serves every kind.
type CoreKind uint32

// The kinds of core.
const (
	AnyCore    CoreKind = C.RONDO_CORE_ANY
	MatrixCore CoreKind = C.RONDO_CORE_MATRIX
	VectorCore CoreKind = C.RONDO_CORE_VECTOR
)

// A Kernel is what a task runs. At most one of Func, Native, Foreign and Child is set. Code for a
// device stands alone or beside one of the first three, and a task then goes where it should end sooner.
type Kernel struct {
	Name string

	// Func is called on many threads at once. An error or a panic fails the run.
	Func func(*Call) error

	// Native is a rondo_kernel_fn, and UserData its user_data, pinned until the callable is closed.
	Native   unsafe.Pointer
	UserData unsafe.Pointer

	// Foreign is any C function, and Signature is such as "void(i32 t0.size, f64 s0, f64* t0)".
	Foreign   unsafe.Pointer
	Signature string

	// Child runs on one of a host's chips or a pod's ranks. It must name a Library.
	Child *Program

	// DeviceFunc only enqueues work on [Call.Stream]; the task ends when that work does. A replay may
	// repeat the work without calling it, unless NoCapture is set. DeviceNative is the same in C.
	DeviceFunc   func(*Call) error
	DeviceNative unsafe.Pointer
	NoCapture    bool

	CoreKind     CoreKind
	ScratchBytes uint64

	// Cost is the modelled time of one block on sim. It can reach no element.
	Cost func(*Call) time.Duration
}

// A Program is an orchestration and its kernels, written in Go or found in a plugin.
type Program struct {
	Name string

	// Orchestration submits the tasks. An error or a panic fails the run.
	Orchestration func(*Orch, Args) error
	Kernels       []*Kernel

	// Library, in place of the two above, is the plugin that defines Name.
	Library string

	// StaticGraph promises that the orchestration's calls depend only on its scalars and its tensors'
	// geometry, so that runs are replayed. VerifyGraph checks that promise in place of each replay.
	// A run is not recorded if its orchestration reaches an element, submits a closure, or has a task
	// write memory that it wrapped itself.
	StaticGraph bool
	VerifyGraph bool

	// Concurrent promises that whatever its runs share is among their arguments. They are then ordered
	// only where those conflict, and a kernel may start one.
	Concurrent bool

	ReplayCacheEntries int // Bounds on the recordings kept; 0 takes the default.
	ReplayCacheBytes   uint64
}

// allKernels adds those that call closures.
func (p *Program) allKernels() []*Kernel {
	if p.Orchestration == nil {
		return p.Kernels
	}
	return slices.Concat(p.Kernels, closureKernels[:])
}

func (p *Program) pack(to *packer) *C.rondo_callable_desc {
	desc := allocateOne[C.rondo_callable_desc](&to.arena)
	*desc = C.rondo_callable_desc{
		struct_size: C.sizeof_rondo_callable_desc,
		flags: flag(p.StaticGraph || p.VerifyGraph, C.RONDO_CALLABLE_STATIC_GRAPH) |
			flag(p.VerifyGraph, C.RONDO_CALLABLE_VERIFY_GRAPH) | flag(p.Concurrent, C.RONDO_CALLABLE_CONCURRENT),
		name:                 to.text("Name", p.Name),
		library:              to.text("Library", p.Library),
		replay_cache_entries: to.count("ReplayCacheEntries", p.ReplayCacheEntries),
		replay_cache_bytes:   C.uint64_t(p.ReplayCacheBytes),
	}
	if p.Orchestration != nil {
		desc.orchestration = C.rondo_orchestration_fn(C.bridge_orchestration)
		desc.flags |= C.RONDO_CALLABLE_PRIVATE_RUN_DATA
		desc.user_data = unsafe.Pointer(allocateOne[C.bridge_run](&to.arena))
	}
	all := p.allKernels()
	kernels := allocate[C.rondo_kernel_desc](&to.arena, len(all))
	for index, kernel := range all {
		if kernel == nil {
			to.refuse("kernel %d is nil", index)
		} else {
			kernels[index] = kernel.pack(to, C.bridge_kernel_data{callables_run: (*C.bridge_run)(desc.user_data), index: toIndex(index)})
		}
	}
	desc.kernels, desc.kernel_count = unsafe.SliceData(kernels), toIndex(len(kernels))
	return desc
}

func (k *Kernel) pack(to *packer, data C.bridge_kernel_data) C.rondo_kernel_desc {
	to.pins.add(k.UserData)
	desc := C.rondo_kernel_desc{
		struct_size:   C.sizeof_rondo_kernel_desc,
		core_kind:     C.uint32_t(k.CoreKind),
		name:          to.text("a kernel's Name", k.Name),
		fn:            C.rondo_kernel_fn(k.Native),
		foreign_fn:    (*[0]byte)(k.Foreign),
		signature:     to.text("a Signature", k.Signature),
		user_data:     k.UserData,
		scratch_bytes: C.uint64_t(k.ScratchBytes),
		stream_fn:     C.rondo_kernel_fn(k.DeviceNative),
		flags:         flag(k.NoCapture, C.RONDO_KERNEL_NO_CAPTURE),
	}
	if k.Foreign != nil {
		needLibffi(&to.arena)
	}
	if k.DeviceFunc != nil {
		if k.DeviceNative != nil {
			to.refuse("kernel %q has both DeviceFunc and DeviceNative", k.Name)
		}
		desc.stream_fn = C.rondo_kernel_fn(C.bridge_device_kernel)
	}
	if k.Func != nil {
		if k.Native != nil {
			to.refuse("kernel %q has both Func and Native", k.Name)
		}
		desc.fn = C.rondo_kernel_fn(C.bridge_kernel)
	}
	if k.Cost != nil {
		desc.cost_ns = (*[0]byte)(C.bridge_cost)
	}
	if k.Func != nil || k.DeviceFunc != nil || k.Cost != nil {
		if k.UserData != nil {
			to.refuse("kernel %q cannot have UserData beside Func, DeviceFunc or Cost", k.Name)
		}
		place := allocateOne[C.bridge_kernel_data](&to.arena)
		*place = data
		desc.user_data = unsafe.Pointer(place)
	}
	if k.Child != nil {
		if k.Child.Orchestration != nil || len(k.Child.Kernels) != 0 {
			to.refuse("the Child of kernel %q is Go code, which another process cannot call; name a plugin as its Library", k.Name)
		} else {
			desc.child = k.Child.pack(to)
		}
	}
	return desc
}

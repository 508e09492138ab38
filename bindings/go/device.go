//go:build go1.23

package rondo

// #include "bridge.h"
import "C"

import "unsafe"

// DeviceInfo describes an accelerator.
type DeviceInfo struct {
	Name                string
	MemoryBytes         uint64 // All that it has, free or not.
	MultiprocessorCount int    // 0 on sim.
}

// DescribeDevice describes the accelerator with this ordinal, counted from 0. It loads the driver.
// With no driver or no such device, the error is [ErrNotFound].
func DescribeDevice(ordinal int) (DeviceInfo, error) {
	raw := C.rondo_device_info{struct_size: C.sizeof_rondo_device_info}
	if err := checked(func(e *C.rondo_error) C.rondo_status {
		return C.rondo_device_describe(toIndex(ordinal), &raw, e)
	}); err != nil {
		return DeviceInfo{}, err
	}
	return DeviceInfo{C.GoString(&raw.name[0]), uint64(raw.memory_bytes), int(raw.multiprocessor_count)}, nil
}

// DeviceCount is a chip's accelerators; 0 for a host or pod, whose chips have them, and once closed.
func (w *Worker) DeviceCount() int {
	return w.count(func(raw *C.rondo_worker) C.uint32_t { return C.rondo_worker_device_count(raw) })
}

// WrapDevice views the caller's own memory on a worker's device, row-major. The shape must fit it.
func WrapDevice(device int, data unsafe.Pointer, dtype DType, shape ...int) Tensor {
	if device < 0 {
		panic(refusal(ErrInvalidArgument, "there is no device %d", device))
	}
	t := WrapPointer(data, dtype, shape...)
	t.layout.space = toIndex(device + 1)
	return t
}

// Pointer is the address of the element at index 0, ..., 0, in the view's own space. In a
// DeviceFunc that is the device, and the Strides may differ from those submitted.
func (t Tensor) Pointer() unsafe.Pointer {
	if t.Space() == 0 {
		if t.lease != nil && !t.lease.lend() {
			panic(staleView())
		}
		t.awaitTasks()
	}
	return t.data
}

// Stream is the CUstream that a DeviceFunc enqueues on. It is 0 elsewhere, and on sim, where the
// function computes directly.
func (c *Call) Stream() uintptr { return uintptr(c.fields.stream) }

// Device is, in a DeviceFunc, its device's index in the worker.
func (c *Call) Device() int { return int(c.fields.device) }

package rondo_test

import (
	"io"
	"runtime"
	"testing"
	"unsafe"

	. "rondo.invalid/rondo"
)

func withDevices(t *testing.T, options Options) *Worker {
	if PlatformName() != "sim" {
		t.Skip("these kernels compute directly, as only sim's devices allow")
	}
	options.CoreCount = 2
	return open(t, options)
}

func timesTen(call *Call) error {
	view := call.Tensor(0)
	for i := range view.Dim(0) {
		*(*int32)(unsafe.Add(view.Pointer(), 4*i*view.Strides()[0])) *= 10
	}
	return nil
}

func TestADeviceThatDoesNotExistIsRefused(t *testing.T) {
	fails(t, errorOf(DescribeDevice(1000)), ErrNotFound, "")
	fails(t, errorOf(NewWorker(&Options{DeviceCount: 2, Devices: []int{0}})), ErrInvalidArgument, "but DeviceCount is 2")
	equal(t, errorOf(NewWorker(&Options{Devices: []int{1000}})) != nil, true)
	worker := chip(t)
	equal(t, worker.DeviceCount(), 0)
	fails(t, run(bindKernel(worker, &Kernel{DeviceFunc: timesTen})), ErrUnsupported, "device")
}

func TestClosuresAndDeviceTasksShareStridedViews(t *testing.T) {
	worker, values := withDevices(t, Options{Devices: []int{0, 1}}), []int32{0, 1, 2, 3}
	scale := &Kernel{DeviceFunc: func(call *Call) error {
		equal(t, []any{call.Device(), call.Stream()}, []any{1, uintptr(0)})
		return timesTen(call)
	}}
	stats := must(bind(worker, func(orch *Orch, _ Args) error {
		all := Wrap(values)
		orch.Go(increment, InOut(all))
		for range 2 {
			must(orch.SubmitTask(Task{Kernel: scale, Args: []Arg{InOut(all.SliceStep(0, 0, 4, 2))}, Targets: []int{1}}))
		}
		return orch.Go(func(*Call) error { values[1] += values[2]; return nil }, InOut(all))
	}, scale).Run(background, nil))
	equal(t, values, []int32{100, 302, 300, 4})
	equal(t, []uint64{stats.DeviceTaskCount, stats.DeviceLaunchCount, stats.BytesToDevices, stats.BytesFromDevices}, []uint64{2, 2, 8, 8})
	info := must(DescribeDevice(0))
	equal(t, worker.DeviceCount() == 2 && info.Name != "" && info.MemoryBytes > 0, true)
}

func TestAKernelWithBothFormsRunsWhereItsDataLies(t *testing.T) {
	both := &Kernel{DeviceFunc: timesTen, Func: func(call *Call) error {
		Data[int32](call.Tensor(0))[0] *= 10
		return nil
	}}
	for count := range 2 {
		worker, values := withDevices(t, Options{DeviceCount: count}), make([]int32, 1<<14)
		values[0] = 1
		block := must(worker.Malloc(count, I32, len(values)))
		equal(t, worker.Copy(block, Wrap(values)), nil)
		stats := must(bindKernel(worker, both).Run(background, nil, InOut(block)))
		equal(t, worker.Copy(Wrap(values), block), nil)
		equal(t, []int{int(values[0]), int(stats.DeviceTaskCount)}, []int{10, count})
	}
}

func TestDeviceMemoryIsReachedOnlyThroughCopies(t *testing.T) {
	worker, values := withDevices(t, Options{DeviceCount: 1}), []int32{1, 2}
	resident := must(worker.Malloc(1, I32, 2))
	equal(t, worker.Copy(resident, Wrap(values)), nil)
	fails(t, panicOf(func() { Data[int32](resident) }), ErrInvalidArgument, "device's")
	scale := &Kernel{DeviceFunc: func(call *Call) error {
		fails(t, panicOf(func() { At[int32](call.Tensor(0), 0) }), ErrInvalidState, "point into the device")
		fails(t, call.Go(increment), ErrInvalidState, "on a core")
		return timesTen(call)
	}}
	stats := must(bindKernel(worker, scale).Run(background, nil, InOut(resident)))
	equal(t, stats.BytesToDevices+stats.BytesFromDevices, 0)
	equal(t, run(bindFunc(worker, increment), InOut(WrapDevice(0, resident.Pointer(), I32, 1))), nil)
	equal(t, worker.Copy(Wrap(values), resident), nil)
	equal(t, values, []int32{11, 20})
}

func TestDeviceTasksReplay(t *testing.T) {
	scale, values := &Kernel{DeviceFunc: timesTen}, []int32{1}
	callable := must(withDevices(t, Options{DeviceCount: 1}).Bind(Program{StaticGraph: true, Kernels: []*Kernel{scale},
		Orchestration: func(orch *Orch, args Args) error { return errorOf(orch.Submit(scale, InOut(args.Tensor(0)))) }}))
	for round := range 3 {
		equal(t, must(callable.Run(background, nil, InOut(Wrap(values)))).Replayed, round > 0)
	}
	equal(t, values[0], 1000)
}

func TestADeviceKernelsFailureReachesTheCaller(t *testing.T) {
	worker := withDevices(t, Options{DeviceCount: 1})
	launching := func(body func(*Call) error) error {
		return run(bindKernel(worker, &Kernel{DeviceFunc: body, NoCapture: true}))
	}
	fails(t, launching(func(*Call) error { return io.EOF }), io.EOF, "EOF")
	fails(t, launching(func(*Call) error { runtime.Goexit(); return nil }), ErrKernelFailed, "Goexit")
	equal(t, panicOf(func() { _ = launching(func(*Call) error { panic(42) }) }).(*Panic).Value, 42)
}

package rondo_test

import (
	"testing"
	"time"
	"unsafe"

	. "rondo.invalid/rondo"
)

func TestInferredOrderNeedsNoOtherSynchronisation(t *testing.T) {
	step := &Kernel{Func: increment}
	values := make([]int32, 64)
	callable := bind(chip(t), func(orch *Orch, args Args) error {
		for end := 1; end <= 64; end++ {
			must(orch.Submit(step, InOut(args.Tensor(0).Slice(0, 0, end))))
		}
		return nil
	}, step)
	equal(t, must(callable.Run(background, nil, InOut(Wrap(values)))).TaskCount, 64)
	for i, value := range values {
		equal(t, int(value), 64-i)
	}
}

func TestScopesGiveTheirHeapBack(t *testing.T) {
	fill := &Kernel{Func: func(call *Call) error {
		*At[float64](call.Tensor(0), 99) = float64(call.Scalar(0).Int()) * call.Scalar(1).Float()
		return nil
	}}
	total := 0.0
	callable := bind(chip(t), func(orch *Orch, _ Args) error {
		var block Tensor
		for i := 1; i <= 10; i++ {
			equal(t, orch.Scope(func() error {
				block = must(orch.Alloc(F64, 100))
				must(orch.Submit(fill, Int(-i), InOut(block), Float(0.5)))
				total += *At[float64](must(orch.Wait(block, Read)), 99)
				return nil
			}), nil)
		}
		fails(t, panicOf(func() { Data[float64](block) }), ErrStaleTensor, "scope")
		return nil
	}, fill)
	must(callable.Run(background, &Config{RuntimeEnv: RuntimeEnv{RingHeap: AllRings(1024)}}))
	equal(t, total, -27.5)
}

func TestAManualScopeFollowsItsExplicitEdges(t *testing.T) {
	var order []int
	note := &Kernel{Func: func(call *Call) error {
		order = append(order, call.Scalar(0).Int())
		return nil
	}}
	equal(t, run(bind(chip(t), func(orch *Orch, _ Args) error {
		return orch.ManualScope(func() error {
			var last TaskID
			for i := range 5 {
				last = must(orch.SubmitTask(Task{Kernel: note, Args: []Arg{Int(i)}, After: []TaskID{last}, Priority: i}))
			}
			return nil
		})
	}, note)), nil)
	equal(t, order, []int{0, 1, 2, 3, 4})
}

func TestBlocksGroupsAndTargets(t *testing.T) {
	var before, seen [5]int
	swap := &Kernel{ScratchBytes: 64, Func: func(call *Call) error {
		index, count := call.Block()
		before[index] = index + 10*count + 100*len(call.Scratch())
		err := call.Barrier()
		seen[index] = before[1-index]
		return err
	}}
	member := &Kernel{Func: func(call *Call) error {
		index, count := call.Member()
		seen[2+index] = call.Scalar(0).Int() + count
		return nil
	}}
	placed := &Kernel{Func: func(call *Call) error {
		seen[4] = call.Cube()
		fails(t, call.Barrier(), ErrInvalidState, "sync-start")
		return nil
	}}
	worker := open(t, Options{CoreCount: 4, CubeCount: 2})
	first, count, err := worker.CubeCores(1)
	equal(t, []any{worker.CoreCount(), worker.CubeCount(), first, count, err}, []any{4, 2, 2, 2, nil})
	equal(t, run(bind(worker, func(orch *Orch, _ Args) error {
		must(orch.SubmitTask(Task{Kernel: swap, Blocks: 2, SyncStart: true}))
		must(orch.SubmitGroup(Group{SameCube: true, Members: []Task{
			{Kernel: member, Args: []Arg{Int(100)}}, {Kernel: member, Args: []Arg{Int(200)}},
		}}))
		return errorOf(orch.SubmitTask(Task{Kernel: placed, Targets: []int{1}}))
	}, swap, member, placed)), nil)
	equal(t, seen, [5]int{6421, 6420, 102, 202, 1})
}

func TestADeferredTaskHoldsNoCore(t *testing.T) {
	input := make(chan int32)
	receive := &Kernel{Func: func(call *Call) error {
		return call.Go(func(later *Call) error {
			value := <-input
			*At[int32](later.Tensor(0), 0) = value * int32(later.Scalar(0).Int())
			equal(t, later.Cancelled(), false)
			return nil
		})
	}}
	send := &Kernel{Func: func(*Call) error {
		input <- 7
		return nil
	}}
	equal(t, run(bind(open(t, Options{CoreCount: 1}), func(orch *Orch, _ Args) error {
		block := must(orch.Alloc(I32, 1))
		must(orch.SubmitTask(Task{Kernel: receive, Args: []Arg{Out(block), Int(3)}, Priority: 1}))
		must(orch.Submit(send))
		equal(t, Data[int32](must(orch.Wait(block, Read))), []int32{21})
		return nil
	}, receive, send)), nil)
}

func TestPlugins(t *testing.T) {
	library, worker := setting(t, "RONDO_TEST_PLUGIN"), chip(t)
	odd := must(worker.Bind(Program{Library: library, Name: "odd"}))
	values := []int32{1, 2}
	equal(t, run(odd, InOut(Wrap(values))), nil)
	equal(t, values, []int32{3, 5})
	err := run(odd, InOut(Wrap([]int32{-1})))
	fails(t, err, ErrKernelFailed, "a negative value")
	equal(t, err.(*Error).Code, 7)
	fails(t, errorOf(worker.Bind(Program{Library: library, Name: "even"})), ErrNotFound, "even")

	name := new(*byte)
	platform := must(worker.Bind(Program{Library: library, Name: "platform"}))
	must(platform.Run(background, &Config{PluginData: unsafe.Pointer(name)}))
	equal(t, unsafe.String(*name, 3), PlatformName()[:3])
	equal(t, platform.Identity() == odd.Identity(), false)
}

func TestForeignKernels(t *testing.T) {
	memset := &Kernel{Foreign: must(Symbol("", "memset")), Signature: "void(ptr t0, i32 s0, u64 t0.size)"}
	bytes := make([]byte, 4)
	equal(t, run(bindKernel(chip(t), memset), InOut(Wrap(bytes[1:3])), Int(9)), nil)
	equal(t, bytes, []byte{0, 9, 9, 0})
	fails(t, errorOf(Symbol("", "rondo_no_such_function")), ErrNotFound, "rondo_no_such_function")
	fails(t, errorOf(Symbol("librondo_no_such.so", "f")), ErrNotFound, "librondo_no_such.so")
}

func TestNativeKernels(t *testing.T) {
	amount, values := int32(5), []int32{1}
	native := must(Symbol(setting(t, "RONDO_TEST_NATIVE"), "add_user_data"))
	equal(t, run(bindKernel(chip(t), &Kernel{Native: native, UserData: unsafe.Pointer(&amount)}), InOut(Wrap(values))), nil)
	equal(t, values, []int32{6})
}

func TestACostSetsTheModelledTime(t *testing.T) {
	if PlatformName() != "sim" {
		t.Skip("only sim asks for costs")
	}
	worker := open(t, Options{PlatformOptions: `{"submit_ns": 0, "dispatch_ns": 0}`})
	callable := bindKernel(worker, &Kernel{
		CoreKind: MatrixCore,
		Func:     func(*Call) error { return nil },
		Cost:     func(call *Call) time.Duration { return time.Duration(call.Scalar(0).Int()) * time.Millisecond },
	})
	stats := must(callable.Run(background, nil, Int(5)))
	equal(t, stats.DeviceWall, 5*time.Millisecond)
	equal(t, stats.Utilisation[MatrixCore] > 0 && stats.Utilisation[VectorCore] == 0, true)
	fails(t, panicOf(func() { _ = run(callable) }), ErrInvalidArgument, "scalar 0 was asked for")
}

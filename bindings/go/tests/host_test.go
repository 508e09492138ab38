package rondo_test

import (
	"os"
	"runtime"
	"syscall"
	"testing"
	"time"

	. "rondo.invalid/rondo"
)

// From tests/support/child_plugin.h: requests, and places in its ChildFacts.
var (
	identify    = Int(2)
	add         = Int(3)
	failWith    = Int(5)
	raise       = Int(6)
	awaitCancel = Int(8)
	allocate    = Int(10)
)

const (
	factPID, factRank, factRunScalar, factCount = 0, 2, 4, 10
)

func TestMain(m *testing.M) { Exit(m.Run()) }

func host(t *testing.T) *Worker { return open(t, Options{Level: Host, ChildCount: 2, CoreCount: 1}) }

func childKernel(t *testing.T, name string) *Kernel {
	return &Kernel{Name: "child", Child: &Program{Library: setting(t, "RONDO_TEST_CHILD"), Name: name}}
}

func fetch(worker *Worker, tensor Tensor) []int64 {
	values := make([]int64, tensor.Len())
	if err := worker.Copy(Wrap(values), tensor); err != nil {
		panic(err)
	}
	return values
}

// sumOverChildren has child i add i + 1 to its resident {10, 20}, and then sums them all in place.
func sumOverChildren(t *testing.T, worker *Worker, child *Kernel) []Tensor {
	var parts []Tensor
	for i := range worker.ChildCount() {
		parts = append(parts, must(worker.Malloc(i+1, I64, 2)))
		equal(t, worker.Copy(parts[i], Wrap([]int64{10, 20})), nil)
	}
	equal(t, run(bind(worker, func(orch *Orch, _ Args) error {
		for i := range orch.ChildCount() {
			must(orch.Submit(child, InOut(parts[i]), add, Int(i+1)))
		}
		return orch.SubmitCollective(Collective{Kind: AllReduce, Inputs: parts, Outputs: parts})
	}, child)), nil)
	return parts
}

func TestChildrenAndGoKernelsShareASlice(t *testing.T) {
	worker, child := host(t), childKernel(t, "chip")
	equal(t, []int{worker.ChildCount(), worker.Rank(), chip(t).ChildCount()}, []int{2, 0, 0})
	fails(t, worker.Serve(), ErrInvalidState, "rank")
	double := &Kernel{Func: func(call *Call) error {
		*At[int64](call.Tensor(0), 0) *= 2
		return nil
	}}
	captured := []int64{0}
	view := Wrap(captured)
	callable := must(worker.Bind(Program{StaticGraph: true, Kernels: []*Kernel{child, double},
		Orchestration: func(orch *Orch, args Args) error {
			must(orch.Submit(child, InOut(args.Tensor(0).SliceStep(0, 0, 3, 2)), add, Int(5)))
			must(orch.Submit(double, InOut(args.Tensor(0))))
			return errorOf(orch.Submit(child, InOut(view), add, Int(1)))
		}}))
	for round := range 3 {
		values := []int64{1, 2, 3}
		stats := must(must(callable.Start(background, nil, InOut(Wrap(values)))).Wait())
		equal(t, values, []int64{12, 2, 8})
		equal(t, stats.Replayed, round > 1) // The argument's first move is recorded too.
	}
	equal(t, captured, []int64{3})
}

func TestAGroupRunsOnItsTargetsUnderEachMembersConfig(t *testing.T) {
	child := childKernel(t, "chip")
	first, second := make([]int64, factCount), make([]int64, factCount)
	callable := bind(host(t), func(orch *Orch, _ Args) error {
		return errorOf(orch.SubmitGroup(Group{Members: []Task{
			{Kernel: child, Args: []Arg{Out(Wrap(first)), identify}, Targets: []int{1}},
			{Kernel: child, Args: []Arg{Out(Wrap(second)), identify}, Config: &Config{RunScalars: []Scalar{Int(8)}}},
		}}))
	}, child)
	must(callable.Run(background, &Config{RunScalars: []Scalar{Int(7)}}))
	equal(t, first[factRank:factRunScalar+1], []int64{0, 2, 7})
	equal(t, second[factRank:factRunScalar+1], []int64{1, 2, 8})
	equal(t, first[factPID] != second[factPID] && first[factPID] != int64(os.Getpid()), true)
}

func TestAChildsFailureIsTheRuns(t *testing.T) {
	worker, child := host(t), childKernel(t, "chip")
	under := func(config *Config, args ...Arg) error {
		return run(bind(worker, func(orch *Orch, _ Args) error {
			return errorOf(orch.SubmitTask(Task{Kernel: child, Args: args, Config: config, Targets: []int{1}}))
		}, child))
	}
	err := under(nil, failWith, Int(42), Int(4))
	fails(t, err, ErrKernelFailed, "on child 1")
	equal(t, err.(*Error).Code, 42)
	fails(t, under(&Config{Timeout: time.Millisecond}, awaitCancel), ErrTimedOut, "child 1")
	fails(t, under(&Config{RuntimeEnv: RuntimeEnv{RingHeap: AllRings(1024)}}, allocate, Int(4096)), ErrHeapExhausted, "child 1")
	equal(t, under(nil, allocate, Int(4096)), nil)
}

func TestResidentTensorsAreUnreadableAndGoWithTheirChild(t *testing.T) {
	worker, child := host(t), childKernel(t, "chip")
	parts := sumOverChildren(t, worker, child)
	equal(t, parts[1].Slice(0, 1, 2).Space(), 2)
	equal(t, fetch(worker, parts[1].Slice(0, 1, 2)), []int64{43})
	fails(t, run(bind(worker, func(_ *Orch, args Args) error {
		return panicOf(func() { Data[int64](args.Tensor(0)) })
	}), In(parts[0])), ErrOrchestrationFailed, "child's memory")

	ask := bindKernel(worker, child)
	fails(t, run(ask, InOut(parts[1]), raise, Int(int(syscall.SIGKILL))), ErrChildLost, "child 1")
	fails(t, worker.Copy(Wrap([]int64{0, 0}), parts[1]), ErrStaleTensor, "stale")
	fails(t, run(ask, InOut(parts[1]), add, Int(1)), ErrStaleTensor, "stale")
	equal(t, fetch(worker, parts[0]), []int64{23, 43})
	equal(t, fetch(worker, sumOverChildren(t, worker, child)[1]), []int64{23, 43})
}

func TestCollectives(t *testing.T) {
	worker := host(t)
	submit := func(c Collective, inputs, outputs [][]int64) error {
		for _, input := range inputs {
			c.Inputs = append(c.Inputs, Wrap(input, 1, len(input)))
		}
		for _, output := range outputs {
			c.Outputs = append(c.Outputs, Wrap(output, 1, len(output)))
		}
		c.TensorDim = 1
		return run(bind(worker, func(orch *Orch, _ Args) error { return orch.SubmitCollective(c) }))
	}
	inputs := [][]int64{{1, 5}, {3, 4}}
	mesh := must(NewDeviceMesh([]int{2, 1}, []string{"dp", "tp"}, nil))
	for _, c := range []struct {
		collective Collective
		want       [][]int64
	}{
		{Collective{Kind: AllReduce, Reduction: ReduceMax}, [][]int64{{3, 5}, {3, 5}}},
		{Collective{Kind: AllReduce, Mesh: mesh, MeshDim: "tp"}, inputs},
		{Collective{Kind: AllGather, Mesh: mesh, MeshDim: "dp"}, [][]int64{{1, 5, 3, 4}, {1, 5, 3, 4}}},
		{Collective{Kind: ReduceScatter, Reduction: ReduceProduct}, [][]int64{{3}, {20}}},
		{Collective{Kind: Broadcast, Root: 1}, [][]int64{{3, 4}, {3, 4}}},
		{Collective{Kind: AllToAll, Splits: [][]int{{2, 0}, {1, 1}}}, [][]int64{{1, 5, 3}, {4}}},
	} {
		got := [][]int64{make([]int64, len(c.want[0])), make([]int64, len(c.want[1]))}
		equal(t, submit(c.collective, inputs, got), nil)
		equal(t, got, c.want)
	}
	fails(t, submit(Collective{Kind: AllReduce}, inputs, inputs[:1]), ErrInvalidArgument, "one output")
	fails(t, submit(Collective{Kind: AllToAll, Splits: [][]int{{1, 1}}}, inputs, inputs), ErrInvalidArgument, "2 lengths for each of 2")
	fails(t, submit(Collective{Kind: AllReduce, Mesh: mesh, MeshDim: "pp"}, inputs, inputs), ErrOrchestrationFailed, "pp")
}

// Every rank of a job of two runs this.
func TestPod(t *testing.T) {
	setting(t, "RONDO_TEST_RANKS")
	worker := open(t, Options{Level: Pod, ChildCount: 1, CoreCount: 1})
	equal(t, worker.ChildCount(), 2)
	if worker.Rank() != 0 {
		fails(t, errorOf(worker.Malloc(0, I64, 1)), ErrInvalidState, "rank 1")
		equal(t, worker.Serve(), nil)
		return
	}
	for _, part := range sumOverChildren(t, worker, childKernel(t, "host")) {
		runtime.GC() // It meets an address that is not this process's.
		equal(t, fetch(worker, part.SliceStep(0, 1, -1, -1)), []int64{43, 23})
		fails(t, panicOf(func() { At[int64](part, 0) }), ErrInvalidArgument, "child's memory")
	}
}

// It needs only the sample plugin, so it also shows that a compiled-in core finds its children.
func TestAChildRunsAPlugin(t *testing.T) {
	odd := &Kernel{Child: &Program{Library: setting(t, "RONDO_TEST_PLUGIN"), Name: "odd"}}
	values := []int32{1, 2}
	equal(t, run(bindKernel(host(t), odd), InOut(Wrap(values))), nil)
	equal(t, values, []int32{3, 5})
}

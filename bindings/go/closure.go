//go:build go1.23

package rondo

import (
	"context"
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"sync"
)

var sharedWorker = sync.OnceValues(func() (*Worker, error) { return NewWorker(nil) })

// Do calls body, which submits closures with [Orch.Go], and returns when they have all run. They run
// in parallel on a worker that the process shares, with the result of running them one by one. It
// fails and panics as [Callable.Run] does.
func Do(ctx context.Context, body func(*Orch) error) error {
	worker, err := sharedWorker()
	if err == nil {
		_, err = worker.Do(ctx, nil, body)
	}
	return err
}

// Do is the package's [Do] on this worker, under a config.
func (w *Worker) Do(ctx context.Context, config *Config, body func(*Orch) error) (Stats, error) {
	callable, err := w.Bind(Program{Orchestration: func(orch *Orch, _ Args) error { return body(orch) }})
	if err != nil {
		return Stats{}, err
	}
	defer callable.Close()
	return callable.Run(ctx, config)
}

// Go calls task after the earlier tasks that its uses conflict with. Of the memory that other tasks
// use, it may touch only that. It blocks, running tasks, while a ring is full.
//
// A failure stops the run and is the run's result, so the error matters only for stopping early.
func (o *Orch) Go(task func(*Call) error, uses ...Use) error {
	args := make([]Arg, len(uses))
	for i, use := range uses {
		args[i] = use
	}
	_, err := o.SubmitTask(Task{Func: task, Args: args})
	return err
}

// View is a closure's own form of a view among its uses, which it needs to reach memory that is not
// a Go slice's, or the private view of a reduction. It panics on any other view.
func (c *Call) View(t Tensor) Tensor {
	if c.closure != nil {
		isSame := func(used Tensor) bool { return used.data == t.data && used.layout == t.layout }
		if index := slices.IndexFunc(c.closure.views, isSame); index >= 0 {
			return c.Tensor(index)
		}
	}
	panic(refusal(ErrInvalidArgument, "this view of %v is not among a closure's uses", t))
}

// Every program with a Go orchestration ends in these kernels. The runtime times each kernel to
// decide where its tasks run, so different closures get different ones, until they run out.
var closureKernels = func() (kernels [8]*Kernel) {
	for i := range kernels {
		kernels[i] = &Kernel{Name: "closure", Func: callClosure}
	}
	return kernels
}()

type closure struct {
	body      func(*Call) error
	views     []Tensor
	callsLeft int // 0 if that is not known, and then it is kept until the run ends.
}

// A closureTable holds a run's closures until they start. A task's first scalar is the key.
type closureTable struct {
	mutex   sync.Mutex          // Guards the rest.
	kernels map[uintptr]*Kernel // By a closure's code.
	waiting map[int]*closure
	lastKey int
}

func codeOf(body func(*Call) error) uintptr { return reflect.ValueOf(body).Pointer() }

// add gives the kernel and arguments that call the task's Func.
func (t *closureTable) add(task *Task, callCount int) (*Kernel, []Arg) {
	entry := &closure{body: task.Func, callsLeft: callCount, views: make([]Tensor, 0, len(task.Args))}
	for _, arg := range task.Args {
		if use, ok := arg.(Use); ok {
			entry.views = append(entry.views, use.Tensor)
		}
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.waiting == nil {
		t.waiting, t.kernels = map[int]*closure{}, map[uintptr]*Kernel{}
	}
	t.lastKey++
	t.waiting[t.lastKey] = entry
	code := codeOf(task.Func)
	if t.kernels[code] == nil {
		t.kernels[code] = closureKernels[len(t.kernels)%len(closureKernels)]
	}
	return t.kernels[code], slices.Concat([]Arg{Int(t.lastKey)}, task.Args)
}

func (t *closureTable) take(key int) *closure {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	entry := t.waiting[key]
	if entry.callsLeft--; entry.callsLeft == 0 {
		delete(t.waiting, key)
	}
	return entry
}

func (t *closureTable) release() {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.waiting = nil
}

func callClosure(call *Call) error {
	call.closure = call.own.run.closures.take(call.Scalar(0).Int())
	call.hidden = 1
	call.own.lend() // It may have captured the elements.
	if err := call.closure.body(call); err != nil {
		code := codeOf(call.closure.body)
		file, line := runtime.FuncForPC(code).FileLine(code)
		return fmt.Errorf("the closure at %s:%d: %w", file, line, err)
	}
	return nil
}

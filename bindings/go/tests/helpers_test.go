package rondo_test

import (
	"context"
	"errors"
	"os"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"time"

	. "rondo.invalid/rondo"
)

var background = context.Background()

// must panics, and so may be used in callbacks too.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func errorOf[T any](_ T, err error) error { return err }

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func fails(t *testing.T, err, kind error, text string) {
	t.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want %v with %q", err, kind, text)
	}
}

func panicOf(body func()) (err error) {
	defer func() { err, _ = recover().(error) }()
	body()
	return nil
}

func open(t *testing.T, options Options) *Worker {
	worker := must(NewWorker(&options))
	t.Cleanup(func() { equal(t, worker.Close(), nil) })
	return worker
}

func chip(t *testing.T) *Worker { return open(t, Options{CoreCount: 2, NoInline: true}) }

func bind(worker *Worker, orchestration func(*Orch, Args) error, kernels ...*Kernel) *Callable {
	return must(worker.Bind(Program{Orchestration: orchestration, Kernels: kernels}))
}

// bindKernel passes all of a run's arguments to one task.
func bindKernel(worker *Worker, kernel *Kernel) *Callable {
	return bind(worker, func(orch *Orch, args Args) error {
		var passed []Arg
		for i := range args.TensorCount() {
			passed = append(passed, InOut(args.Tensor(i)))
		}
		for i := range args.ScalarCount() {
			passed = append(passed, args.Scalar(i))
		}
		return errorOf(orch.Submit(kernel, passed...))
	}, kernel)
}

func bindFunc(worker *Worker, body func(*Call) error) *Callable {
	return bindKernel(worker, &Kernel{Name: "only", Func: body})
}

func run(callable *Callable, args ...Arg) error {
	return errorOf(callable.Run(background, nil, args...))
}

func increment(call *Call) error {
	values := Data[int32](call.Tensor(0))
	for i := range values {
		values[i]++
	}
	return nil
}

func untilCancelled(call *Call) error {
	for !call.Cancelled() {
		time.Sleep(100 * time.Microsecond)
	}
	return nil
}

// watch returns a channel that is closed when the object is collected.
func watch[T any](object *T) <-chan struct{} {
	collected := make(chan struct{})
	runtime.SetFinalizer(object, func(*T) { close(collected) })
	return collected
}

func isCollected(collected <-chan struct{}, rounds int) bool {
	for range rounds {
		runtime.GC()
		select {
		case <-collected:
			return true
		case <-time.After(time.Millisecond):
		}
	}
	return false
}

// setting is what Rondo's own test run provides.
func setting(t *testing.T, name string) string {
	value := os.Getenv(name)
	if value == "" {
		t.Skipf("%s is not set; tests/run sets it", name)
	}
	return value
}

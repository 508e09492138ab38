// Command vector_add computes c = a + b, one task for each chunk.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"rondo.invalid/rondo"
)

const n, chunk = 4096, 512

var add = &rondo.Kernel{Name: "add", Func: func(call *rondo.Call) error {
	x, y := rondo.Data[float32](call.Tensor(0)), rondo.Data[float32](call.Tensor(1))
	sum := rondo.Data[float32](call.Tensor(2))
	for i := range sum {
		sum[i] = x[i] + y[i]
	}
	return nil
}}

// Sequential code. Rondo orders the tasks whose views overlap, and runs the rest in parallel.
func orchestrate(orch *rondo.Orch, args rondo.Args) error {
	for i := 0; i < n; i += chunk {
		part := func(t int) rondo.Tensor { return args.Tensor(t).Slice(0, i, i+chunk) }
		if _, err := orch.Submit(add, rondo.In(part(0)), rondo.In(part(1)), rondo.Out(part(2))); err != nil {
			return err
		}
	}
	return nil
}

func run() error {
	a, b, c := make([]float32, n), make([]float32, n), make([]float32, n)
	for i := range a {
		a[i], b[i] = float32(i), 2*float32(i)
	}

	worker, err := rondo.NewWorker(nil)
	if err != nil {
		return err
	}
	defer worker.Close()
	callable, err := worker.Bind(rondo.Program{Orchestration: orchestrate, Kernels: []*rondo.Kernel{add}})
	if err != nil {
		return err
	}
	defer callable.Close()
	if _, err := callable.Run(context.Background(), nil,
		rondo.In(rondo.Wrap(a)), rondo.In(rondo.Wrap(b)), rondo.Out(rondo.Wrap(c))); err != nil {
		return err
	}

	for i := range c {
		if c[i] != a[i]+b[i] {
			return errors.New("wrong result")
		}
	}
	return nil
}

func main() {
	if err := run(); err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
	fmt.Println("c = a + b: correct")
}

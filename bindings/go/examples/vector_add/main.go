// Command vector_add computes c = a + b, one task for each chunk.
package main

import (
	"context"
	"fmt"
	"log"

	"rondo.invalid/rondo"
)

const n, chunk = 4096, 512

func main() {
	a, b, c := make([]float32, n), make([]float32, n), make([]float32, n)
	for i := range a {
		a[i], b[i] = float32(i), 2*float32(i)
	}

	// Sequential code. Rondo orders the closures whose views overlap, and runs the rest in parallel.
	err := rondo.Do(context.Background(), func(orch *rondo.Orch) error {
		for i := 0; i < n; i += chunk {
			x, y, sum := a[i:i+chunk], b[i:i+chunk], c[i:i+chunk]
			orch.Go(func(*rondo.Call) error {
				for j := range sum {
					sum[j] = x[j] + y[j]
				}
				return nil
			}, rondo.In(rondo.Wrap(x)), rondo.In(rondo.Wrap(y)), rondo.Out(rondo.Wrap(sum)))
		}
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}

	for i := range c {
		if c[i] != a[i]+b[i] {
			log.Fatal("wrong result")
		}
	}
	fmt.Println("c = a + b: correct")
}

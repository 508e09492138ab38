//go:build go1.23

// Command bench times loops over a tile, through RowsOf and over a plain slice in turn. Then it times
// an empty task. bindings/go/bench/run builds and runs it.
package main

import (
	"context"
	"fmt"
	"log"
	"slices"
	"time"

	"rondo.invalid/rondo"
)

const side, origin, rounds = 512, 8, 201

// The loops are those that a careful Go programmer would write, with no bounds check inside a row.

//go:noinline
func plainScale(matrix []float32, size int) {
	for i := origin; i < origin+size; i++ {
		row := matrix[i*side+origin:][:size]
		for j := range row {
			row[j] = row[j]*0.5 + 1
		}
	}
}

//go:noinline
func rowScale(tile rondo.Tensor) {
	rows := rondo.RowsOf[float32](tile)
	for i := range rows.Len() {
		row := rows.Row(i)
		for j := range row {
			row[j] = row[j]*0.5 + 1
		}
	}
}

//go:noinline
func rangeScale(tile rondo.Tensor) {
	for _, row := range rondo.RowsOf[float32](tile).All() {
		for j := range row {
			row[j] = row[j]*0.5 + 1
		}
	}
}

func median(values []float64) float64 {
	slices.Sort(values)
	return values[len(values)/2]
}

func nanoseconds(repeats int, body func()) float64 {
	began := time.Now()
	for range repeats {
		body()
	}
	return float64(time.Since(began)) / float64(repeats)
}

func compare(name string, size int, scale func(rondo.Tensor)) {
	plain, viewed := make([]float32, side*side), make([]float32, side*side)
	tile := rondo.Wrap(viewed, side, side).View([]int{origin, origin}, []int{size, size})
	repeats, elements := side*side/(size*size), float64(size*size)
	var plainNs, ownNs, ratios []float64
	for range rounds {
		a := nanoseconds(repeats, func() { plainScale(plain, size) })
		b := nanoseconds(repeats, func() { scale(tile) })
		plainNs, ownNs, ratios = append(plainNs, a/elements), append(ownNs, b/elements), append(ratios, b/a)
	}
	if !slices.Equal(plain, viewed) {
		log.Fatal("wrong result")
	}
	fmt.Printf("%-5d %-5s %9.2f %9.2f %6.2f\n", size, name, median(plainNs), median(ownNs), median(ratios))
}

func timeTasks() {
	const tasks = 20000
	use := rondo.InOut(rondo.Wrap([]float32{0}))
	var times []float64
	for range 11 {
		times = append(times, nanoseconds(1, func() {
			if err := rondo.Do(context.Background(), func(orch *rondo.Orch) error {
				for range tasks {
					orch.Go(func(*rondo.Call) error { return nil }, use)
				}
				return nil
			}); err != nil {
				log.Fatal(err)
			}
		})/tasks)
	}
	fmt.Printf("An empty closure in a chain: %.0f ns\n", median(times))
}

func main() {
	fmt.Printf("%-5s %-5s %9s %9s %6s\n", "tile", "by", "plain ns", "Rondo ns", "ratio")
	for _, size := range []int{32, 64, 256} {
		compare("Row", size, rowScale)
		compare("All", size, rangeScale)
	}
	timeTasks()
}

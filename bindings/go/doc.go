//go:build go1.23

// Package rondo runs task graphs on the Rondo runtime.
//
// Sequential code submits closures with the [Tensor] views that they use. Rondo infers the
// dependencies and runs the tasks in parallel, with the result of running them one by one. Start at
// [Do] and [Orch.Go]. A graph that is replayed, or that uses devices, hosts or C functions, is a
// [Program]: bind it with [Worker.Bind], and call [Callable.Run].
//
// The package compiles the runtime itself, which takes a C++20 compiler. Under the build tag
// rondo_installed it links the library that pkg-config finds. The tag rondo_sim chooses the simulator.
package rondo

// Package rondo runs task graphs on the Rondo runtime.
//
// An orchestration is sequential code that submits kernels over [Tensor] views. Rondo infers the
// dependencies and runs the tasks in parallel, with the result of running them one by one.
// Describe both in a [Program], bind it with [Worker.Bind], and call [Callable.Run].
//
// The package finds an installed Rondo with pkg-config. It links the onboard platform, or the
// simulator under the build tag rondo_sim.
//
// Callbacks must return or panic. Go cannot unwind runtime.Goexit through C, so they must not call
// it, nor testing.T's Fatal, FailNow or Skip.
package rondo

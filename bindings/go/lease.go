//go:build go1.23

package rondo

import "sync/atomic"

// A lease says who handed a view out. That may be the runtime's own memory, which nothing else keeps
// the worker from freeing, so it is touched only while the lease is held. Malloc's never is.
type lease struct {
	worker   *workerState
	run      *runState            // The run that keeps the memory pinned, if any.
	orch     atomic.Pointer[Orch] // Set if the holder may have submitted tasks.
	scope    *lease               // A block ends with its scope, or before.
	withheld string               // Why the holder may reach no element, if so.
	state    atomic.Int32
}

const (
	leaseEnded = iota
	leaseHeld
	leaseLent // Held, and an element's address has been given out.
)

func (l *lease) begin(run *runState) {
	l.worker, l.run = run.worker, run
	l.state.Store(leaseHeld)
}

// end reports whether anything was lent.
func (l *lease) end() bool { return l.state.Swap(leaseEnded) == leaseLent }

// endUnlessLent reports whether it did.
func (l *lease) endUnlessLent() bool { return l.state.CompareAndSwap(leaseHeld, leaseEnded) }

func (l *lease) isHeld() bool {
	return l != nil && l.state.Load() != leaseEnded && (l.scope == nil || l.scope.isHeld())
}

// lend is isHeld for a caller that goes on to use the elements.
func (l *lease) lend() bool {
	if l.state.Load() == leaseHeld {
		l.state.CompareAndSwap(leaseHeld, leaseLent)
	}
	return l.isHeld()
}

func staleView() *Error {
	return refusal(ErrStaleTensor, "the callback or scope that gave this view has ended, or it was released; "+
		"in a closure use Call.View, and outside callbacks reach Malloc's memory with Worker.Copy")
}

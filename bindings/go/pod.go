//go:build go1.23

package rondo

// #include "bridge.h"
import "C"

// Rank is this process's rank in a pod; 0 for any other worker, and once closed. Only rank 0 binds,
// runs and allocates.
func (w *Worker) Rank() int {
	return w.count(func(raw *C.rondo_worker) C.uint32_t { return C.rondo_worker_rank(raw) })
}

// Serve runs, on a pod's other ranks, what rank 0 sends until that closes its worker.
func (w *Worker) Serve() error {
	return w.use(func(raw *C.rondo_worker, _ *packer) error {
		w.state.serveMutex.Lock()
		defer w.state.serveMutex.Unlock()
		return checked(func(e *C.rondo_error) C.rondo_status { return C.rondo_worker_serve(raw, e) })
	})
}

// Exit is os.Exit for a program that has made a pod, once its workers are closed. MPI is finalized
// by a C exit handler, which Go's own ways out skip; mpirun would then report a failed job.
func Exit(code int) { C.exit(C.int(code)) }

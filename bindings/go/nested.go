//go:build go1.23

package rondo

// #include "bridge.h"
import "C"

// Orch is a handle through which this block submits tasks of its own, until the kernel returns. Only
// the kernel's own goroutine may use it. The task stays open until they have all ended.
//
// It panics in a DeviceFunc or a Cost, and once the kernel has returned.
func (c *Call) Orch() *Orch {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if orch := c.own.orch.Load(); orch != nil {
		return orch
	}
	if c.raw == nil || c.own.withheld != "" || C.bridge_innermost_call() != c.raw {
		panic(refusal(ErrInvalidState, "only a kernel on a core can submit tasks, from its own goroutine and until it returns"))
	}
	var raw *C.rondo_orch
	if err := statusError(C.rondo_kernel_orch(c.raw, &raw), "this kernel cannot submit tasks"); err != nil {
		panic(err)
	}
	orch := newOrch(c.own.run, raw, &packer{})
	orch.call, orch.task = c.raw, c.Task()
	c.own.orch.Store(orch)
	return orch
}

// Wait blocks, running nested tasks, until all that this block has submitted have ended.
func (c *Call) Wait() error {
	orch := c.own.orch.Load()
	if orch == nil {
		return nil
	}
	return orch.use(func(*packer) C.rondo_status { return C.rondo_kernel_wait(orch.call) })
}

// endNesting comes as the kernel returns. The task's own views outlast its children, but memory that
// the kernel has pinned for them must be held until they have ended.
func (c *Call) endNesting() {
	orch := c.own.orch.Load()
	if orch == nil {
		return
	}
	orch.close()
	if len(orch.packer.pins.held) != 0 {
		C.rondo_kernel_wait(orch.call) // A failure is the run's.
	}
	orch.packer.release()
}

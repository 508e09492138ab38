//go:build go1.23

package rondo

// #include "bridge.h"
import "C"

import (
	"context"
	"sync"
	"sync/atomic"
)

// TaskID is a task's place in its run's submission order, from 1.
type TaskID uint64

// A Task is a kernel with its arguments and options.
type Task struct {
	Kernel    *Kernel
	Func      func(*Call) error // In place of a Kernel, a closure as [Orch.Go] takes it.
	Args      []Arg
	After     []TaskID // Explicit edges, on top of the inferred ones.
	Blocks    int      // The SPMD width; 0 means 1.
	SyncStart bool     // All blocks hold a core at once, and may use [Call.Barrier].
	Priority  int      // Among ready tasks, higher starts first.
	Targets   []int    // The children, cubes or devices, any of which may run it; none means all.
	Config    *Config  // For a kernel with a Child.
}

// A Group is one graph node whose members start together, on distinct executors.
type Group struct {
	Members  []Task
	SameCube bool
}

// Orch is what an orchestration submits to: from one goroutine at a time, until it returns. A kernel
// gets its own from [Call.Orch].
//
// The first refused call fails the run, and so do all later ones. Their errors only say to stop;
// the run's caller gets the first failure, with the runtime's message.
type Orch struct {
	run        *runState
	childCount int
	call       *C.rondo_kernel_call // Set in a kernel's, as is the next.
	task       TaskID

	began        uint64 // Its number among staticOrchestrations.
	cannotReplay atomic.Bool
	submissions  atomic.Uint64

	mutex  sync.Mutex // Held during each call; guards the rest.
	raw    *C.rondo_orch
	scopes []*lease
	packer *packer // It pins what has been submitted.
}

func newOrch(run *runState, raw *C.rondo_orch, packer *packer) *Orch {
	o := &Orch{run: run, childCount: int(C.rondo_orch_child_count(raw)), raw: raw, packer: packer}
	packer.worker, packer.run, packer.orch = run.worker, run, o
	o.scopes = []*lease{o.newLease(nil)}
	return o
}

func (o *Orch) newLease(scope *lease) *lease {
	made := &lease{scope: scope}
	made.orch.Store(o)
	made.begin(o.run)
	return made
}

// Context has the values of the run's context, and ends when that does or the run is cancelled.
func (o *Orch) Context() context.Context { return o.run.context() }

// ChildCount is the number of children of the worker that runs the orchestration; 0 on a chip.
func (o *Orch) ChildCount() int { return o.childCount }

func (o *Orch) close() {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.endWatching()
	o.raw = nil
	for _, scope := range o.scopes {
		scope.end()
	}
}

// use makes one call into the runtime. Once it has packed its arguments, body checks p.err.
func (o *Orch) use(body func(p *packer) C.rondo_status) error {
	if !o.mutex.TryLock() {
		err := refusal(ErrInvalidState, "the Orch was used by a kernel that it was not given to, or by two goroutines at once")
		o.run.interrupt(err) // The Orch is taken, so this is the one way to fail the run.
		return err
	}
	defer o.mutex.Unlock()
	if o.raw == nil {
		return refusal(ErrInvalidState, "the orchestration has returned, or the kernel that had this Orch")
	}
	p := o.packer
	p.reuse()
	status := body(p)
	if p.err != nil {
		message, _ := o.run.protect(o.task, func() error { return p.err })
		C.rondo_orch_fail(o.raw, failureCode, terminated(message))
		return p.err
	}
	return statusError(status, "the run has failed")
}

// pack is told how many tasks it will become; 0 if that is not known.
func (t *Task) pack(p *packer, copies int) *C.rondo_task {
	kernel, args := t.Kernel, t.Args
	if t.Func != nil {
		if kernel != nil {
			p.refuse("a task has both Kernel and Func")
		}
		p.orch.cannotReplay.Store(true) // The next run's closure may capture other values.
		kernel, args = p.run.closures.add(t, copies*max(t.Blocks, 1))
	}
	index, isKnown := p.run.callable.indices[kernel]
	if !isKnown {
		p.refuse("a task's kernel is not among the program's Kernels")
	}
	raw := allocateOne[C.rondo_task](&p.arena)
	raw.struct_size = C.sizeof_rondo_task
	raw.kernel = index
	raw.args = p.args(args, &p.run.callable.readers[index])
	raw.block_count = p.count("Blocks", t.Blocks)
	raw.flags = flag(t.SyncStart, C.RONDO_TASK_SYNC_START)
	raw.priority = p.signed("Priority", t.Priority)
	raw.after, raw.after_count = list(&p.arena, t.After, func(id TaskID) C.rondo_task_id { return C.rondo_task_id(id) })
	raw.targets, raw.target_count = list(&p.arena, t.Targets, func(child int) C.uint32_t { return p.count("a target", child) })
	if t.Config != nil {
		if t.Config.OnDone != nil {
			p.refuse("OnDone is for a run, not for a task")
		}
		if t.Config.PluginData != nil {
			p.refuse("PluginData cannot reach another process")
		}
		raw.config = t.Config.pack(&p.arena)
	}
	return raw
}

// Submit adds a task after all earlier ones that it conflicts with. It blocks, running tasks, while
// a ring is full.
func (o *Orch) Submit(kernel *Kernel, args ...Arg) (TaskID, error) {
	return o.SubmitTask(Task{Kernel: kernel, Args: args})
}

// SubmitTask is Submit with options.
func (o *Orch) SubmitTask(task Task) (TaskID, error) {
	return o.submit(func(p *packer, id *C.rondo_task_id) (status C.rondo_status) {
		if raw := task.pack(p, 1); p.err == nil {
			status = C.rondo_submit(o.raw, raw, id)
		}
		return status
	})
}

// SubmitGroup adds a group, as Submit does a task.
func (o *Orch) SubmitGroup(group Group) (TaskID, error) {
	return o.submit(func(p *packer, id *C.rondo_task_id) (status C.rondo_status) {
		members, count := list(&p.arena, group.Members, func(t Task) *C.rondo_task { return t.pack(p, 1) })
		if p.err == nil {
			status = C.rondo_submit_group(o.raw, members, count, flag(group.SameCube, C.RONDO_GROUP_SAME_CUBE), id)
		}
		return status
	})
}

func (o *Orch) submit(body func(*packer, *C.rondo_task_id) C.rondo_status) (id TaskID, err error) {
	o.submissions.Add(1)
	err = o.use(func(p *packer) C.rondo_status {
		rawID := allocateOne[C.rondo_task_id](&p.arena)
		status := body(p, rawID)
		id = TaskID(*rawID)
		return status
	})
	return id, err
}

// Scope calls body one ring deeper. Its end waits for no task.
func (o *Orch) Scope(body func() error) error { return o.scope(0, body) }

// ManualScope is a Scope whose own tasks are ordered among themselves by After alone.
func (o *Orch) ManualScope(body func() error) error { return o.scope(C.RONDO_SCOPE_MANUAL, body) }

func (o *Orch) scope(flags C.uint32_t, body func() error) (err error) {
	if err := o.use(func(*packer) C.rondo_status {
		status := C.rondo_scope_begin(o.raw, flags)
		if status == C.RONDO_OK {
			o.scopes = append(o.scopes, o.newLease(nil))
		}
		return status
	}); err != nil {
		return err
	}
	defer func() {
		ending := o.use(func(*packer) C.rondo_status {
			last := len(o.scopes) - 1
			o.scopes[last].end()
			o.scopes = o.scopes[:last]
			return C.rondo_scope_end(o.raw)
		})
		if err == nil {
			err = ending
		}
	}()
	return body()
}

// Alloc gives uninitialised row-major memory from the current ring's heap. It lasts until the
// scope, and the last task that was given a view of it, have ended.
func (o *Orch) Alloc(dtype DType, shape ...int) (tensor Tensor, err error) {
	ndim, extents := toExtents(shape)
	err = o.use(func(p *packer) C.rondo_status {
		raw := allocateOne[C.rondo_tensor](&p.arena)
		status := C.rondo_alloc(o.raw, C.uint32_t(dtype), ndim, &extents.at[0], raw)
		tensor = receiveTensor(raw, o.newLease(o.scopes[len(o.scopes)-1]))
		return status
	})
	return tensor, err
}

// Release ends the life of the block from Alloc that t views, before its scope does and without
// waiting for its tasks. All views of it are then stale.
func (o *Orch) Release(t Tensor) error {
	return o.use(func(p *packer) (status C.rondo_status) {
		if raw := p.tensor(&t); p.err == nil {
			status = C.rondo_release(o.raw, raw)
		}
		if status == C.RONDO_OK && t.lease != nil && t.lease.scope != nil {
			t.lease.end()
		}
		return status
	})
}

// Wait blocks, running tasks, until the caller itself may use t with that access. It returns
// the view to give to [Data], [RowsOf] or [At], which would otherwise wait as for ReadWrite.
func (o *Orch) Wait(t Tensor, access Access) (Tensor, error) {
	err := o.use(func(p *packer) (status C.rondo_status) {
		if raw := p.tensor(&t); p.err == nil {
			status = C.rondo_wait(o.raw, raw, C.uint32_t(access))
		}
		if !t.lease.isHeld() || t.lease.run != o.run {
			t.lease = o.scopes[0]
		}
		t.waited = o.submissions.Load()
		return status
	})
	if err != nil {
		return Tensor{}, err
	}
	return t, nil
}

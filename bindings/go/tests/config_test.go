package rondo_test

import (
	"encoding/json"
	"testing"
	"time"

	. "rondo.invalid/rondo"
)

func TestTheBuildTagChoosesThePlatform(t *testing.T) {
	equal(t, PlatformName(), setting(t, "RONDO_TEST_PLATFORM"))
}

func TestRingsTakeOneValueOrFour(t *testing.T) {
	worker := chip(t)
	callable := bindFunc(worker, func(*Call) error { return nil })
	config := &Config{RuntimeEnv: RuntimeEnv{RingHeap: AllRings(1 << 20), RingTaskWindow: Rings{4, 8, 16, 32}}}
	equal(t, callable.Prewarm(config), nil)
	stats := must(callable.Run(background, config))
	equal(t, stats.Resolved.RingHeap, Rings{1 << 20, 1 << 20, 1 << 20, 1 << 20})
	equal(t, stats.Resolved.RingTaskWindow, Rings{4, 8, 16, 32})
	equal(t, stats.Peak.RingTaskWindow, Rings{1})
	equal(t, stats.ReplayMiss, MissNotStatic)
	equal(t, must(worker.ResolveRings(config)), stats.Resolved)

	config.RuntimeEnv.RingTaskWindow[1] = 5
	fails(t, errorOf(callable.Run(background, config)), ErrInvalidArgument, "ring_task_window[1]")
	fails(t, errorOf(callable.Start(background, config)), ErrInvalidArgument, "ring_task_window[1]")
}

func TestAConfigSurvivesJSON(t *testing.T) {
	config := Config{
		RuntimeEnv: RuntimeEnv{RingDepPool: Rings{4, 0, 64, 0}},
		Timeout:    3 * time.Second, OutputPrefix: "out/é", Diagnostics: TraceArgs, DumpTasks: "1-3",
		RunScalars: []Scalar{Int(-1), Bits(Float(0.1).Bits())},
	}
	var read Config
	equal(t, json.Unmarshal(must(json.Marshal(config)), &read), nil)
	equal(t, read, config)
	fails(t, json.Unmarshal([]byte(`{"timeout": 1}`), &read), ErrInvalidArgument, "timeout")
}

func TestWhatCCannotExpressIsRefused(t *testing.T) {
	fails(t, errorOf(NewWorker(&Options{CoreCount: -1})), ErrInvalidArgument, "CoreCount")
	fails(t, errorOf(NewWorker(&Options{CoreCount: 1 << 20})), ErrInvalidArgument, "core_count")
	worker := chip(t)
	fails(t, errorOf(worker.ResolveRings(&Config{Timeout: -1})), ErrInvalidArgument, "negative")
	fails(t, errorOf(worker.Bind(Program{Library: "a.so\x00b"})), ErrInvalidArgument, "NUL")
	fails(t, errorOf(worker.Bind(Program{Kernels: []*Kernel{nil}})), ErrInvalidArgument, "kernel 0 is nil")
	fails(t, errorOf(worker.Bind(Program{})), ErrInvalidArgument, "orchestration")
}

func TestWhatNeedsAHostIsRefusedElsewhere(t *testing.T) {
	worker := chip(t)
	orchestrate := func(*Orch, Args) error { return nil }
	inGo := &Kernel{Name: "inner", Child: &Program{Orchestration: orchestrate}}
	fails(t, errorOf(worker.Bind(Program{Orchestration: orchestrate, Kernels: []*Kernel{inGo}})), ErrInvalidArgument, "name a plugin")
	fails(t, errorOf(worker.Malloc(1, I32, 4)), ErrInvalidArgument, "space 1")
	fails(t, errorOf(NewWorker(&Options{ChildCount: 2})), ErrInvalidArgument, "child_count")
}

func TestThreadsGetTheirHook(t *testing.T) {
	fails(t, errorOf(NewWorker(&Options{CoreCount: 2, Processors: []int{0}})), ErrInvalidArgument, "but CoreCount is 2")
	if PlatformName() == "sim" {
		t.Skip("sim's cores are not threads")
	}
	calls := make(chan [2]any, 2)
	hook := func(core int, isStarting bool) { calls <- [2]any{core, isStarting} }
	equal(t, must(NewWorker(&Options{CoreCount: 2, StackBytes: 16 << 20, OnThread: hook})).Close(), nil)
	equal(t, []any{<-calls, <-calls}, []any{[2]any{1, true}, [2]any{1, false}})
}

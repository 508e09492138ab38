//go:build go1.23

package rondo

// #include "bridge.h"
import "C"

import (
	"math"
	"time"
	"unsafe"
)

// Rings is a size for each ring, by scope depth. In a [Config], 0 takes the default.
type Rings [C.RONDO_RING_COUNT]uint64

// AllRings gives every ring the same size.
func AllRings(size uint64) Rings { return Rings{size, size, size, size} }

// RuntimeEnv is the sizes of the rings.
type RuntimeEnv struct {
	RingTaskWindow Rings // Tasks: a power of two, 4 to 2^26.
	RingHeap       Rings // Bytes: at least 1024.
	RingDepPool    Rings // Edges: at least 4.
}

func (e *RuntimeEnv) raw() (raw C.rondo_runtime_env) {
	for ring := range e.RingHeap {
		raw.ring_task_window[ring] = C.uint64_t(e.RingTaskWindow[ring])
		raw.ring_heap[ring] = C.uint64_t(e.RingHeap[ring])
		raw.ring_dep_pool[ring] = C.uint64_t(e.RingDepPool[ring])
	}
	return raw
}

func newRuntimeEnv(raw *C.rondo_runtime_env) (e RuntimeEnv) {
	for ring := range e.RingHeap {
		e.RingTaskWindow[ring] = uint64(raw.ring_task_window[ring])
		e.RingHeap[ring] = uint64(raw.ring_heap[ring])
		e.RingDepPool[ring] = uint64(raw.ring_dep_pool[ring])
	}
	return e
}

// Config is the settings of one run. A nil or zero Config takes every default.
type Config struct {
	RuntimeEnv   RuntimeEnv
	Timeout      time.Duration // Queueing included, rounded up to a millisecond; 0: none.
	Diagnostics  Diagnostics
	OutputPrefix string   // The folder that diagnostics go under.
	DumpTasks    string   // Those of TraceArgs, such as "1-10,gemm"; by default, all.
	RunScalars   []Scalar // Only kernels see them, so replay survives a change.

	Priority int // Added to each task's, for runs that overlap.

	// OnDone is called when a run has ended, before any run that must follow it begins and before any
	// wait for it returns. So it can read the outputs. It may start runs, but not wait for the worker.
	// Its error is nil, or an [*Error] with the Status; the run's result has the details.
	OnDone func(error)

	// Stream is a CUstream. The run's device work follows what it held at the call; 0 is each device's
	// default stream.
	Stream uintptr

	// PluginData is the run_data of a plugin's callable, and is pinned for the run. Go callbacks
	// have the run's context in its place.
	PluginData unsafe.Pointer
}

// pack leaves out PluginData, which needs a pin.
func (c *Config) pack(a *arena) *C.rondo_call_config { return c.packFor(a, &scalarReader{}) }

func (c *Config) packFor(a *arena, reader *scalarReader) *C.rondo_call_config {
	raw := allocateOne[C.rondo_call_config](a)
	raw.struct_size = C.sizeof_rondo_call_config
	if c == nil {
		return raw
	}
	if c.Timeout < 0 {
		a.refuse("Timeout is negative: %v", c.Timeout)
	} else if c.Timeout > 0 {
		raw.timeout_ms = C.uint64_t((c.Timeout-1)/time.Millisecond + 1)
	}
	*(*uintptr)(unsafe.Pointer(&raw.stream)) = c.Stream // CUDA's own streams are 1 and 2, which no Go pointer may be.
	raw.runtime_env = c.RuntimeEnv.raw()
	raw.diagnostics = C.uint32_t(c.Diagnostics)
	raw.output_prefix = a.text("OutputPrefix", c.OutputPrefix)
	raw.dump_tasks = a.text("DumpTasks", c.DumpTasks)
	raw.priority = a.signed("Priority", c.Priority)
	scalars := reader.encode(a, "run scalar", c.RunScalars)
	raw.run_scalars, raw.run_scalar_count = unsafe.SliceData(scalars), toIndex(len(scalars))
	return raw
}

// MarshalJSON writes the format of Rondo's config files, which leaves out Priority, OnDone, Stream
// and PluginData.
func (c Config) MarshalJSON() ([]byte, error) {
	var a arena
	defer a.free()
	raw := c.pack(&a)
	return readText(&a, func(buffer *C.char, capacity C.size_t, length *C.size_t, e *C.rondo_error) C.rondo_status {
		return C.rondo_call_config_to_json(raw, buffer, capacity, length, e)
	})
}

// readText calls a C function once for the length of its text, and once for the text.
func readText(a *arena, write func(*C.char, C.size_t, *C.size_t, *C.rondo_error) C.rondo_status) ([]byte, error) {
	var length C.size_t
	if err := a.call(func(e *C.rondo_error) C.rondo_status { return write(nil, 0, &length, e) }); err != nil {
		return nil, err
	}
	text := make([]byte, length+1)
	err := checked(func(e *C.rondo_error) C.rondo_status { return write(chars(text), length+1, nil, e) })
	return text[:length], err
}

func chars(text []byte) *C.char { return (*C.char)(unsafe.Pointer(unsafe.SliceData(text))) }

// UnmarshalJSON reads one of Rondo's config files, in place of all that c held.
func (c *Config) UnmarshalJSON(text []byte) error {
	if string(text) == "null" {
		return nil
	}
	var raw *C.rondo_call_config
	var a arena
	needCJSON(&a)
	if err := a.call(func(e *C.rondo_error) C.rondo_status {
		return C.rondo_call_config_from_json(chars(text), C.size_t(len(text)), nil, &raw, e)
	}); err != nil {
		return err
	}
	defer C.rondo_call_config_destroy(raw)
	const longestMs = math.MaxInt64 / uint64(time.Millisecond)
	*c = Config{
		RuntimeEnv:   newRuntimeEnv(&raw.runtime_env),
		Timeout:      time.Duration(min(uint64(raw.timeout_ms), longestMs)) * time.Millisecond,
		Diagnostics:  Diagnostics(raw.diagnostics),
		OutputPrefix: C.GoString(raw.output_prefix),
		DumpTasks:    C.GoString(raw.dump_tasks),
	}
	for _, bits := range unsafe.Slice(raw.run_scalars, raw.run_scalar_count) {
		scalar := asBitsTell(uint64(bits))
		if scalar.kind == floatKind {
			scalar.kind = bitsKind // A large integer has the bits of some float.
		}
		c.RunScalars = append(c.RunScalars, scalar)
	}
	return nil
}

// ReplayMiss is why a run was not replayed.
type ReplayMiss uint32

// The reasons, as in rondo_run_stats.replay_miss.
const (
	MissNone      ReplayMiss = C.RONDO_MISS_NONE
	MissNotStatic ReplayMiss = C.RONDO_MISS_NOT_STATIC
	MissNewKey    ReplayMiss = C.RONDO_MISS_NEW_KEY
	MissAliasing  ReplayMiss = C.RONDO_MISS_ALIASING
	MissFreed     ReplayMiss = C.RONDO_MISS_FREED
	MissHeap      ReplayMiss = C.RONDO_MISS_HEAP
	MissWaited    ReplayMiss = C.RONDO_MISS_WAITED
	MissTooLarge  ReplayMiss = C.RONDO_MISS_TOO_LARGE
	MissVerifying ReplayMiss = C.RONDO_MISS_VERIFYING
	MissFilled    ReplayMiss = C.RONDO_MISS_FILLED
	MissPlacement ReplayMiss = C.RONDO_MISS_PLACEMENT
	MissRunData   ReplayMiss = C.RONDO_MISS_RUN_DATA
)

// Stats is what a run did. It is filled on failure too.
type Stats struct {
	TaskCount   uint64        // A group counts once.
	HostWall    time.Duration // From the call to its end, queueing included.
	DeviceWall  time.Duration // From the run's turn to its last task; modelled time on sim.
	Resolved    RuntimeEnv    // The ring sizes in force.
	Peak        RuntimeEnv    // The most that each ring held at once.
	Replayed    bool          // A recorded graph ran in place of the orchestration.
	Recorded    bool          // This run left a recording.
	ReplayMiss  ReplayMiss
	Utilisation [3]float64 // On sim, by [CoreKind]: the share of DeviceWall spent in kernels.

	BytesToDevices, BytesFromDevices uint64 // Copied from and to this process.
	DeviceTaskCount                  uint64 // Those of TaskCount that ran on a device.
	DeviceLaunchCount                uint64 // Launches of a device kernel, or of a whole graph of them.
}

func newStats(raw *C.rondo_run_stats) Stats {
	stats := Stats{
		TaskCount:  uint64(raw.task_count),
		HostWall:   time.Duration(raw.host_wall_ns),
		DeviceWall: time.Duration(raw.device_wall_ns),
		Resolved:   newRuntimeEnv(&raw.resolved),
		Peak:       newRuntimeEnv(&raw.peak),
		Replayed:   raw.replayed != 0,
		Recorded:   raw.recorded != 0,
		ReplayMiss: ReplayMiss(raw.replay_miss),

		BytesToDevices:    uint64(raw.bytes_to_devices),
		BytesFromDevices:  uint64(raw.bytes_from_devices),
		DeviceTaskCount:   uint64(raw.device_task_count),
		DeviceLaunchCount: uint64(raw.device_launch_count),
	}
	for kind, share := range raw.utilisation {
		stats.Utilisation[kind] = float64(share)
	}
	return stats
}

// The port contract for accelerators. A port without any leaves it out, along with src/device.
//
// A device is memory of its own and a few streams. A stream does what it is given in order, later,
// and beside the other streams. A mark is a point in a stream, which other streams can wait for and
// the core can ask about. The core decides what goes on which stream; the port only does as told.
//
// Calls never overlap unless they say "any thread", though they come from several threads. None
// changes the calling thread's own state, such as its current CUDA context.
#pragma once

#include "platform.h"

namespace rondo::platform {

// Each device has these streams. Those of device d are numbered from d * kStreamsADevice.
constexpr uint32_t kComputeStreams = 4;
constexpr uint32_t kInboundStream = kComputeStreams;
constexpr uint32_t kOutboundStream = kComputeStreams + 1;
constexpr uint32_t kStreamsADevice = kComputeStreams + 2;
constexpr uint32_t kMaxDevices = 16;
constexpr uint32_t kMarksAStream = 256;

// In place of a stream, between begin_capture() and end_capture().
constexpr uint32_t kCaptureStream = UINT32_MAX;

// The accelerators that one chip has opened, indexed in the order of their ordinals there.
struct Devices;

// One block of a task, as the core hands it to the port.
struct DeviceCall {
  rondo_kernel_fn kernel;  // Null if the run has failed since the launch; nothing is then called.
  Block block;
  Thrown* thrown;
  bool runs_on_cores_too;  // If so, `block.cost_ns` is the time that a core would take.
  Caller caller{};         // The run's. A thread of the port's own takes it on for the kernel.
};

// The core, as the port's devices see it.
struct DeviceProgram {
  void* context;
  // Ends the tasks whose marks were reached, and issues those that are ready. True while marks are
  // outstanding: it must then be called again soon after each is reached, which a real port does by
  // polling from a thread of its own. That thread counts for is_core_thread(). Any thread.
  bool (*step)(void* context);
  // Around each call of a kernel, and never overlapping another. `stream` is what the kernel sees.
  DeviceCall (*prepare)(void* context, void* task, uint32_t block, void* stream);
  void (*returned)(void* context, int32_t code);
};

// The statuses are those of rondo_device_describe. Any thread.
Status describe_device(uint32_t ordinal, rondo_device_info& out, rondo_error* error);

// Before start_cores(). An ordinal past the last is RONDO_INVALID_ARGUMENT, unless there is none.
Status open_devices(Chip& chip, std::span<const uint32_t> ordinals, const DeviceProgram& program,
                    Devices** out, rondo_error* error);
// Every stream is idle or has failed, and all memory has been freed. In a forked child it only
// gives up this process's own memory.
void close_devices(Devices* devices);

// Has step() called soon, and never from inside this call. Any thread.
void request_step(Devices& devices);

// ---- Memory; any thread ----

// Aligned to 256 bytes, or null. Addresses differ from all others in the process.
void* device_allocate(Devices& devices, uint32_t device, uint64_t bytes);
void device_free(Devices& devices, uint32_t device, void* memory, uint64_t bytes);
uint64_t device_free_bytes(Devices& devices, uint32_t device);
// Whether the address is known to be no memory of that device.
bool is_foreign_address(Devices& devices, uint32_t device, const void* address);

// ---- Streams ----
//
// A failure is RONDO_DEVICE_FAILED, or RONDO_OUT_OF_MEMORY, and its message names the cause.

// What every stream is given from now on follows what `caller_stream` holds now. Null means each
// device's default stream. Any thread.
Status follow_stream(Devices& devices, void* caller_stream, rondo_error* error);

// Has one block of `task` enqueue its work. A real port calls the kernel now; a modelled one does
// so when the stream comes to it.
Status launch_on_stream(Devices& devices, uint32_t stream, void* task, uint32_t block,
                        rondo_error* error);

// Copies `from` to `to` when the stream comes to it, touches neither before that, and does not
// wait. Their `space` is 0 for any memory of this process, or a device's index + 1; every pair may
// occur. They are RONDO_U8 views of one shape with positive strides, the last of which is 1; they
// are not empty and share no byte. The descriptors last until a later mark of the stream has been
// reached, or until the graph is captured again or destroyed.
Status copy_on_stream(Devices& devices, uint32_t stream, const rondo_tensor& to,
                      const rondo_tensor& from, rondo_error* error);
// The same at once, after what the default streams hold, and apart from all others. Any thread.
Status copy_now(Devices& devices, const rondo_tensor& to, const rondo_tensor& from,
                rondo_error* error);

struct Mark {
  uint32_t stream;
  uint32_t slot;  // Below kMarksAStream, and used again only once it has been reached.
};

// After all that its stream has been given so far.
Status place_mark(Devices& devices, Mark mark, bool is_timed, rondo_error* error);
// What `stream` is given from now on follows the mark, which may be another device's.
Status await_mark(Devices& devices, uint32_t stream, Mark mark, rondo_error* error);
// RONDO_OK once it is reached, RONDO_PENDING before, or a failure. After a failure here or in
// abandon_stream(), the stream touches no memory any more.
Status query_mark(Devices& devices, Mark mark, rondo_error* error);
// When a timed mark was reached, on the clock of device_now_ns().
uint64_t mark_time_ns(Devices& devices, Mark mark);
// For a stream on which no mark could be placed: waits until it has done all that it ever will.
void abandon_stream(Devices& devices, uint32_t stream);

// Rough costs, for choosing where a task should run.
struct DeviceCosts {
  uint64_t launch_ns;
  uint64_t copy_ns;              // Of any copy.
  uint64_t bytes_a_microsecond;  // Between this process and a device.
};
DeviceCosts device_costs(const Devices& devices);

// ---- Graphs ----
//
// A graph holds launches on one device and copies within it, its steps, to be given to a stream all
// at once. One thread makes all the calls of a capture.

struct DeviceGraph;

// Makes `graph` if it is null, and otherwise replaces its steps. False if the port has no graphs,
// or cannot have this one. The graph's last launch has finished.
[[nodiscard]] bool begin_capture(Devices& devices, uint32_t device, DeviceGraph*& graph);
// What kCaptureStream is given between these two is the next step, which follows the `earlier`
// ones, counted from 0. False if that cannot be captured; end_capture() is then all that is left.
[[nodiscard]] bool begin_step(Devices& devices, std::span<const uint32_t> earlier);
[[nodiscard]] bool end_step(Devices& devices);
// True if the graph can now be launched. Otherwise nothing that was captured will ever run.
[[nodiscard]] bool end_capture(Devices& devices, bool keep);
Status launch_graph(Devices& devices, uint32_t stream, DeviceGraph& graph, rondo_error* error);
// Any thread, even after close_devices(). Its last launch has finished.
void destroy_graph(DeviceGraph* graph);

}  // namespace rondo::platform

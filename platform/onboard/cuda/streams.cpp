// Launches, marks, and the order between streams.
#include "onboard/cuda/state.h"
#include "onboard/guarded.h"

namespace rondo::platform {
namespace cuda {
namespace {

// The driver measures in a float of milliseconds, which resolves less the further it reaches.
constexpr float kMostAnchorAgeMs = 1000;

Result record_and_await(Event event, Stream leader, std::span<const Stream> followers) {
  RONDO_CUDA_TRY(driver.cuEventRecord(event, leader));
  for (Stream follower : followers) RONDO_CUDA_TRY(driver.cuStreamWaitEvent(follower, event, 0));
  return kSuccess;
}

// An event must belong to the context of the stream that records it.
Result follow_in_context(const Devices& devices, Context context, Stream leader,
                         std::span<const Stream> followers) {
  for (Device* device : devices.all()) {
    if (device->context == context) return follow(*device, leader, followers);
  }
  const CurrentContext current(context);
  Event event = nullptr;
  RONDO_CUDA_TRY(driver.cuEventCreate(&event, kUntimed));
  const Result result = record_and_await(event, leader, followers);
  driver.cuEventDestroy(event);
  return result;
}

Status follow_caller(const Devices& devices, Context context, Stream leader,
                     std::span<const Stream> followers, rondo_error* error) {
  constexpr const char* kAction = "follow the caller's stream";
  const CurrentContext current(context);
  int capture = kNotCapturing;
  RONDO_TRY(check(driver.cuStreamIsCapturing(leader, &capture), kAction, error));
  // Waiting for it would draw our streams into the caller's graph.
  if (capture != kNotCapturing)
    return fail(error, RONDO_DEVICE_FAILED, "a run cannot follow a stream that is being captured");
  return check(follow_in_context(devices, context, leader, followers), kAction, error);
}

Result query(const Devices& devices, Event event) {
  if (devices.poller.is_this_thread()) return driver.cuEventQuery(event);
  const CaptureMode relaxed;
  return driver.cuEventQuery(event);
}

}  // namespace

Result drain(Device& device, Stream stream) {
  const CaptureMode relaxed;
  const Result result = driver.cuStreamSynchronize(stream);
  if (result != kSuccess) {
    const Lock lock(device.fault.mutex);
    if (device.fault.result.load() == kSuccess) device.fault.result.store(result);
  }
  return result;
}

Result follow(Device& device, Stream leader, std::span<const Stream> followers) {
  const CurrentContext current(device.context);
  const Lock lock(device.caller_mutex);
  return record_and_await(device.caller_event, leader, followers);
}

}  // namespace cuda

Status follow_stream(Devices& devices, void* caller_stream, rondo_error* error) {
  cuda::Stream handles[kMaxDevices * (kStreamsADevice + 1)];
  size_t count = 0;
  for (const cuda::Device* device : devices.all()) {
    for (const cuda::DeviceStream& stream : device->streams) handles[count++] = stream.handle;
    handles[count++] = device->apart_stream;  // For a rondo_copy from inside the run.
  }
  const std::span followers(handles, count);

  const auto leader = static_cast<cuda::Stream>(caller_stream);
  if (cuda::address_of(leader) <= cuda::kLastDefaultStream) {
    for (const cuda::Device* device : devices.all())
      RONDO_TRY(cuda::follow_caller(devices, device->context, leader, followers, error));
    return RONDO_OK;
  }
  const cuda::CurrentContext current(devices.list[0]->context);
  cuda::Context context = nullptr;
  RONDO_TRY(
      cuda::check(cuda::driver.cuStreamGetCtx(leader, &context), "use the caller's stream", error));
  return cuda::follow_caller(devices, context, leader, followers, error);
}

Status launch_on_stream(Devices& devices, uint32_t stream, void* task, uint32_t block,
                        rondo_error* error) {
  const cuda::Device& device = devices.device_of(stream);
  RONDO_TRY(cuda::check(device.fault.result.load(), "launch after an earlier fault", error));
  cuda::CurrentContext current(device.context);
  RONDO_TRY(cuda::check(current.result(), "make a GPU current", error));
  current.expect_change();

  const bool is_captured = stream == kCaptureStream;
  const DeviceProgram& program = devices.program;
  const DeviceCall call =
      program.prepare(program.context, task, block,
                      is_captured ? device.capture_stream : devices.stream_at(stream).handle);
  devices.poller.act_as_caller(call.caller);
  const auto run = [&] {
    if (call.kernel == nullptr) return 0;
    return guarded(*call.thrown, [&] { return call.kernel(call.block.call); });
  };
  int32_t code = 0;
  if (is_captured) {
    // In this mode the driver refuses what a replay would leave out, such as an allocation.
    const cuda::CaptureMode strict(cuda::kThreadLocalMode);
    code = run();
    if (code != 0 || call.kernel == nullptr) devices.capturing_graph->is_spoiled = true;
  } else {
    code = run();
  }
  program.returned(program.context, code);
  return RONDO_OK;
}

Status place_mark(Devices& devices, Mark mark, bool is_timed, rondo_error* error) {
  cuda::MarkSlot& slot = devices.slot_of(mark);
  slot.is_timed = is_timed;
  if (is_timed) {
    slot.placed_ns = now_ns();
    slot.reached_ns = 0;
  }
  const cuda::CurrentContext current(devices.device_of(mark.stream).context);
  const cuda::Stream stream = devices.stream_at(mark.stream).handle;
  return cuda::check(cuda::driver.cuEventRecord(slot.event(), stream), "record an event", error);
}

Status await_mark(Devices& devices, uint32_t stream, Mark mark, rondo_error* error) {
  const cuda::CurrentContext current(devices.device_of(stream).context);
  const cuda::Result result = cuda::driver.cuStreamWaitEvent(devices.stream_at(stream).handle,
                                                             devices.slot_of(mark).event(), 0);
  return cuda::check(result, "make a stream wait", error);
}

Status query_mark(Devices& devices, Mark mark, rondo_error* error) {
  devices.poller.stop_acting();  // The answer may end the run.
  cuda::Device& device = devices.device_of(mark.stream);
  const cuda::CurrentContext current(device.context);
  cuda::Result result = device.fault.result.load();
  if (result == cuda::kSuccess) result = cuda::query(devices, devices.slot_of(mark).event());
  if (result == cuda::kSuccess) return RONDO_OK;
  if (result == cuda::kNotReady) return RONDO_PENDING;
  cuda::drain(device, devices.stream_at(mark.stream).handle);
  return cuda::refused(result, "finish a stream's work", error);
}

uint64_t mark_time_ns(Devices& devices, Mark mark) {
  cuda::MarkSlot& slot = devices.slot_of(mark);
  if (slot.reached_ns != 0) return slot.reached_ns;
  cuda::Device& device = devices.device_of(mark.stream);
  const cuda::CurrentContext current(device.context);
  const cuda::CaptureMode relaxed;
  float ms = 0;
  if (cuda::driver.cuEventElapsedTime(&ms, device.anchor, slot.timed) != cuda::kSuccess)
    return slot.reached_ns = now_ns();
  const uint64_t measured_ns =
      device.anchor_ns + static_cast<uint64_t>(static_cast<int64_t>(double{ms} * 1e6));
  // The two clocks drift apart. A time that cannot be right moves the anchor by as much.
  slot.reached_ns = std::clamp(measured_ns, slot.placed_ns, now_ns());
  device.anchor_ns += slot.reached_ns - measured_ns;
  if (ms > cuda::kMostAnchorAgeMs) {
    std::swap(device.anchor, slot.timed);  // Both have been reached, so the mark still is.
    device.anchor_ns = slot.reached_ns;
  }
  return slot.reached_ns;
}

void abandon_stream(Devices& devices, uint32_t stream) {
  cuda::Device& device = devices.device_of(stream);
  const cuda::CurrentContext current(device.context);
  cuda::drain(device, devices.stream_at(stream).handle);
}

}  // namespace rondo::platform

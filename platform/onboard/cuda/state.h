// What this port keeps for its devices and graphs.
#pragma once

#include "base/array.h"
#include "devices.h"
#include "onboard/cuda/poller.h"
#include "onboard/cuda/staging.h"

namespace rondo::platform {
namespace cuda {

// An event that takes the time costs more to record and to wait for, so a mark has one of each.
struct MarkSlot {
  [[nodiscard]] Event event() const { return is_timed ? timed : untimed; }

  Event untimed = nullptr;
  Event timed = nullptr;
  bool is_timed = false;
  uint64_t placed_ns = 0;
  uint64_t reached_ns = 0;  // 0 until it has been asked for.
};

struct DeviceStream {
  Stream handle = nullptr;
  Staging staging;
  MarkSlot marks[kMarksAStream];
};

struct Device {
  int ordinal = 0;
  int handle = 0;
  Context context = nullptr;  // The primary one, which CUDA's runtime and its libraries use too.
  uint64_t max_pitch = 0;
  Fault fault;
  DeviceStream streams[kStreamsADevice];
  Stream capture_stream = nullptr;

  // An event that has been reached, and when. The driver only measures from one event to another.
  Event anchor = nullptr;
  uint64_t anchor_ns = 0;

  Mutex caller_mutex;
  Event caller_event = nullptr;  // Guarded by `caller_mutex`.

  Mutex apart_mutex;  // Guards these two, which are for copy_now().
  Stream apart_stream = nullptr;
  Staging apart_staging;
};

// Waits for the stream. If that fails the context is lost, and host functions stop copying.
Result drain(Device& device, Stream stream);

// Has `followers` wait for what a stream of the device's context holds now.
Result follow(Device& device, Stream leader, std::span<const Stream> followers);

}  // namespace cuda

struct DeviceGraph {
  explicit DeviceGraph(const Allocator& allocator)
      : last_nodes(allocator), step_ends(allocator), nodes(allocator), scratch(allocator) {}

  int device_handle = 0;
  cuda::Context context = nullptr;  // Retained, since a graph may outlive its devices.
  cuda::Executable executable = nullptr;

  // The rest is about the capture in progress.
  Vector<cuda::Node> last_nodes;  // Those that end each step, one step after another.
  Vector<size_t> step_ends;       // Into `last_nodes`.
  Vector<cuda::Node> nodes, scratch;
  bool is_spoiled = false;
};

struct Devices {
  [[nodiscard]] cuda::Device& device_of(uint32_t stream) const {
    return stream == kCaptureStream ? *capturing_device : *list[stream / kStreamsADevice];
  }
  [[nodiscard]] cuda::DeviceStream& stream_at(uint32_t stream) const {
    return list[stream / kStreamsADevice]->streams[stream % kStreamsADevice];
  }
  [[nodiscard]] cuda::MarkSlot& slot_of(Mark mark) const {
    return stream_at(mark.stream).marks[mark.slot];
  }
  [[nodiscard]] std::span<cuda::Device* const> all() const { return {list, count}; }

  Allocator allocator;
  DeviceProgram program{};
  uint32_t count = 0;
  cuda::Device* list[kMaxDevices] = {};
  cuda::Device* capturing_device = nullptr;
  DeviceGraph* capturing_graph = nullptr;
  cuda::Poller poller;
};

}  // namespace rondo::platform

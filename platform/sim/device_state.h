// The modelled devices of a chip.
//
// Their memory is this process's, apart from all other. A stream is a queue of operations, of which
// only the first is under way, and it has an entry in the chip's agenda as a core does. The core's
// step() has one more.
#pragma once

#include "base/mutex.h"
#include "devices.h"
#include "sim/chip.h"

namespace rondo::sim {

struct Operation {
  enum class Kind : uint8_t { kLaunch, kCopy, kMark, kWait };

  Kind kind;
  uint32_t number = 0;    // A launch's block, a mark's slot, or the stream that is waited for.
  uint64_t position = 0;  // How many operations of that stream must be over.
  void* task = nullptr;
  const rondo_tensor* to = nullptr;
  const rondo_tensor* from = nullptr;
};

struct Stream {
  // What the stream does at its entry in the agenda.
  enum class Step : uint8_t { kLook, kBegin, kCopyAndEnd, kEnd };

  struct MarkState {
    uint64_t position = 0;  // It is reached once this many operations are over.
    uint64_t time_ns = 0;
  };

  explicit Stream(const Allocator& allocator) : queue(allocator) {}

  [[nodiscard]] uint64_t given_count() const { return ended_count + queue.size() - first; }

  Vector<Operation> queue;
  size_t first = 0;  // Those before it are over.
  uint64_t ended_count = 0;
  Step step = Step::kLook;
  bool is_planned = false;
  MarkState marks[platform::kMarksAStream];
};

// What device_allocate() has handed out.
struct DeviceBlock {
  Stretch bytes;  // With its margins.
  uint32_t device;
};

}  // namespace rondo::sim

namespace rondo::platform {

struct Devices {
  Devices(Chip& owner, const DeviceProgram& core)
      : chip(owner),
        allocator(owner.allocator),
        program(core),
        capacity(owner.options.device_capacity),
        streams(allocator),
        blocks(allocator),
        surroundings(allocator) {}

  Chip& chip;
  Allocator allocator;
  DeviceProgram program;
  uint64_t capacity;

  Mutex stream_mutex;  // Never held while a kernel or the core's step() runs.
  Vector<sim::Stream*> streams;

  Mutex memory_mutex;
  Vector<sim::DeviceBlock> blocks;  // Sorted by address.
  uint64_t used_bytes[kMaxDevices] = {};

  // Sequentially consistent with the doorbell, which is rung after it is set.
  std::atomic<bool> is_step_wanted{false};

  // The player's.
  bool is_step_planned = false;
  sim::ByteSet surroundings;
};

}  // namespace rondo::platform

namespace rondo::sim {

using platform::Devices;

// Plays an entry of the agenda: a stream's, or after the last of those the core's step().
void play_devices(Devices& devices, uint32_t actor);

// Plans what other threads have asked for, and the streams that can go on.
void rouse_devices(Devices& devices);

// Adds the device memory that lies close around `view`.
void add_surroundings(Devices& devices, const rondo_tensor& view, ByteSet& out);

void copy_elements(const rondo_tensor& to, const rondo_tensor& from);

}  // namespace rondo::sim

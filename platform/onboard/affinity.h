// Which processors a thread may run on.
#pragma once

#include "processes.h"

namespace rondo::platform {

inline bool has_processor(const ProcessorMask& mask, uint32_t id) {
  return id < kMaxCores && (mask[id / 64] >> id % 64 & 1) != 0;
}

// Ignores an id that no mask can hold.
inline void add_processor(ProcessorMask& mask, uint32_t id) {
  if (id < kMaxCores) mask[id / 64] |= uint64_t{1} << id % 64;
}

inline ProcessorMask only_processor(uint32_t id) {
  ProcessorMask mask{};
  add_processor(mask, id);
  return mask;
}

// Sets this thread's affinity, and returns what it was. A refusal is ignored, since a thread works
// wherever it is.
ProcessorMask move_thread(const ProcessorMask& mask);

// The mask of rondo_worker_options.processors. Refuses one that the system would not grant.
Status mask_of_given(std::span<const uint32_t> processors, ProcessorMask& out, rondo_error* error);

}  // namespace rondo::platform

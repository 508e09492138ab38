// Which processors this process may use, and which of them share a last-level cache.
#pragma once

#include "base/array.h"
#include "platform.h"

namespace rondo::platform {

struct Processor {
  uint32_t id;
  uint32_t cache;     // The lowest id among those that share its last-level cache.
  bool is_secondary;  // A further hardware thread of a core.
};

// `root` stands before /sys and /proc: "" here, a recorded machine in tests.
Processor describe_processor(const char* root, uint32_t id);

// The processors' worth of time that the cgroup grants, rounded up; UINT32_MAX if unlimited.
uint32_t cgroup_processor_limit(const char* root);

// Those of `allowed`, in order. Never empty.
[[nodiscard]] bool list_processors(const ProcessorMask& allowed, Vector<Processor>& out);

}  // namespace rondo::platform

// A chip on bare metal: the processor that calls the worker, and some of those that the firmware
// has lent. Each of those belongs to one chip at a time.
#pragma once

#include "bare/board.h"
#include "base/array.h"
#include "base/process_list.h"

namespace rondo::platform {

// Atomics are sequentially consistent, as platform.h asks of the count of sleepers.
struct Chip {
  Allocator allocator;
  ChipInfo info{};
  Array<CoreInfo> cores;
  CoreProgram program{};
  uint32_t processors = 0;          // A bit for that of each core from 1 on, in order.
  std::atomic<uint32_t> asleep{0};  // A bit for each core. It serves as the count of sleepers.
  std::atomic<bool> is_working{false};
  std::atomic<uint32_t> joined_count{0};  // Rises only under the list's lock.
  Chip* next_in_process = nullptr;
};

// Has the processors that are in no chip look for one.
void offer_work();

}  // namespace rondo::platform

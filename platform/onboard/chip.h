// The onboard chip: a thread for each core but the caller's.
#pragma once

#include "base/array.h"
#include "onboard/affinity.h"
#include "onboard/caller.h"
#include "onboard/drivers.h"
#include "onboard/run_gate.h"
#include "onboard/spawn.h"

namespace rondo::platform {

struct alignas(kCacheLine) CoreThread {
  // 1 from just before the core's last look for work until someone wakes it; it sleeps on this.
  std::atomic<uint32_t> asleep{0};
  Chip* chip = nullptr;
  uint32_t core = 0;
  uint32_t processor = 0;
  SystemThread thread;
};

struct Chip {
  Allocator allocator;
  ChipInfo info{};
  CoreProgram program{};
  Array<CoreInfo> cores;
  Array<CoreThread> threads;
  uint32_t running_cores = 1;  // Cores from 1 up to this have a thread to join.
  uint32_t epoch = 0;
  uint64_t spin_ns = 0;
  ThreadOptions thread_options;
  ProcessorMask allowed{};       // For threads that are not pinned.
  bool pins = false;             // Each core's thread keeps to its `processor`.
  bool pins_core_zero = false;   // So does the thread that has the turn, during a run.
  bool may_have_driver = false;  // A chip of one core starts no thread.
  std::atomic<bool> stopping{false};
  // Threads whose hook has yet to return. Sequentially consistent.
  std::atomic<uint32_t> starting_count{0};

  Drivers drivers;
  ProcessorMask for_drivers{};
  uintptr_t device_thread = 0;  // The thread that polls its devices, if it has any.

  std::atomic<const OtherRuns*> other_runs{nullptr};  // Sequentially consistent.
  RunGate gate;
  CoreZero core_zero;
  ProcessorMask affinity_before_run{};

  alignas(kCacheLine) std::atomic<uint32_t> sleeper_count{0};
  std::atomic<uint32_t> gang_sleeper_count{0};
};

// The life of every core but core 0, until the chip stops.
void work(Chip& chip, uint32_t core);

}  // namespace rondo::platform

// The onboard chip: a thread for each core but the caller's.
#pragma once

#include <pthread.h>

#include "base/array.h"
#include "platform.h"

namespace rondo::platform {

struct alignas(kCacheLine) CoreThread {
  // 1 from just before the core's last look for work until someone wakes it; it sleeps on this.
  std::atomic<uint32_t> asleep{0};
  Chip* chip = nullptr;
  uint32_t core = 0;
  uint32_t processor = 0;
  pthread_t thread{};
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
  bool pins = false;
  bool may_have_driver = false;  // A chip of one core starts no thread.
  std::atomic<bool> stopping{false};

  void (*driver_body)(void*) = nullptr;  // Set once the driver runs.
  void* driver_context = nullptr;
  pthread_t driver{};

  alignas(kCacheLine) std::atomic<uint32_t> sleeper_count{0};
  std::atomic<uint32_t> gang_sleeper_count{0};
};

// The life of every core but core 0, until the chip stops.
void work(Chip& chip, uint32_t core);

}  // namespace rondo::platform

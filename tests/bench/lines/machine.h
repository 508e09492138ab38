// A modelled machine of 64 processors, on which the real runtime and its onboard port run.
//
// Threads are coroutines with clocks of their own, and the one that is furthest behind goes next.
// So cores poll, steal, sleep and wake as they would side by side, and every run is the same. The
// compiler reports each memory access of the runtime, and the machine tracks which processors hold
// each cache line. Caches have no limit, and nothing is fetched ahead.
#pragma once

#include <cstdint>

namespace machine {

constexpr uint32_t kProcessorCount = 64;

// This thread works for so long, on memory of its own.
void pass_time(uint64_t ns);

void access(const volatile void* address, bool is_write);
// Lets threads that are behind catch up, before an operation that others can see.
void take_turn();

struct Counts {
  uint64_t accesses = 0;
  uint64_t misses = 0;  // Accesses that took a line from another processor.
  uint64_t wake_ups = 0;
};

// Of the main thread, so far.
Counts main_thread_counts();

struct Line {
  uintptr_t address = 0;
  uint64_t write_misses = 0;
  uint32_t writer_count = 0;
};

// The line whose writes missed most often since forget_writes().
Line busiest_line();
void forget_writes();

}  // namespace machine

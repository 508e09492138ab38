// What a worker keeps of a run that is started now and waited for later, or that may overlap
// others. Records are used again, so that a warm run allocates nothing.
#pragma once

#include "base/references.h"
#include "callable/kernel_copies.h"
#include "worker/run_slot.h"

namespace rondo {

class Worker;
struct RunRecord;

struct BoundCallable {
  BoundCallable(Worker& owner, const Allocator& allocator)
      : worker(owner), callable(allocator), copies(allocator) {}
  void drop();

  Worker& worker;
  References references;  // The user's, and one for each run.
  Callable callable;
  KernelCopies copies;  // Guarded by the worker's lock.
};

// Threads that sleep until something changes under the worker's lock, which guards this too.
struct Sleepers {
  void wake() {
    const uint32_t asleep = std::exchange(count, 0);
    if (asleep == 0) return;
    changes.fetch_add(1, std::memory_order_relaxed);
    // To wake all, Linux looks through a good share of all the process's sleeping threads.
    if (kIsMinimal || asleep > 1) return platform::wake_all(changes);
    platform::wake_any(changes);
  }

  uint32_t count = 0;                // Of those that have not been woken.
  std::atomic<uint32_t> changes{0};  // What they sleep on; relaxed, since the lock orders it.
};

// A place in a worker's queue: a blocked thread's, or a recorded run's.
struct Waiter {
  Waiter* next = nullptr;
  Waiter* previous = nullptr;
  RunRecord* run = nullptr;
  uint64_t call = 0;           // Counts the calls from outside that have come to the worker.
  bool may_be_passed = false;  // By concurrent runs.
  Sleepers sleepers{};         // Those who wait for nothing but its turn, or its run's end.
};

// The nested runs that have one parent and have not ended, in the order that their conflicts keep.
struct InnerRuns {
  RunRecord* first = nullptr;
  RunRecord* last = nullptr;
  uint32_t active_count = 0;  // Those that are no longer queued.
  uint32_t wait_count = 0;    // Threads inside the parent that wait for a started one.
};

struct RunRecord {
  // A run reports its end while it still has its place, so nothing that must follow it has begun.
  enum class State { kQueued, kRunning, kReporting, kDone };

  // The bytes of one argument, which the orchestration cannot change under other threads.
  struct Use {
    Footprint print;
    uint32_t space;
    bool writes;
  };

  explicit RunRecord(Worker& owner) : worker(owner) {}
  // Copies the request, with all that it points to. It needs `is_concurrent`.
  [[nodiscard]] bool keep(const RunRequest& given, const Allocator& allocator);
  [[nodiscard]] bool overlaps() const { return !kIsMinimal && is_concurrent; }
  // Whether a driver must notice its timeout or cancel while it is queued, since nobody need wait.
  [[nodiscard]] bool is_watched() const {
    return !is_blocking && request.config.on_done != nullptr && request.interrupts.any();
  }

  Worker& worker;
  BoundCallable* callable = nullptr;
  RunRequest request{};
  Array<std::byte> storage;  // For what `request` and `uses` point to.
  rondo_run_stats stats{};
  rondo_error error{};
  bool is_concurrent = false;
  bool is_blocking = false;  // Its caller carries it out.

  // Guarded by the worker's lock.
  Waiter waiter;
  State state = State::kDone;
  uintptr_t starting_thread = 0;
  uintptr_t carrier = 0;  // The thread that runs or reports it.
  bool orphaned = false;  // Released before its end.

  // The same, and only for concurrent runs; see RunOrder.
  std::span<Use> uses;
  bool uses_devices = false;
  bool is_nested = false;       // Started from inside a run, so it is not in the worker's queue.
  bool is_visited = false;      // Scratch of a search.
  uint32_t inner_waits = 0;     // Threads inside its parent that wait for it.
  RunRecord* parent = nullptr;  // The nearest run around it that has not ended.
  RunRecord* next_active = nullptr;
  RunRecord* next_sibling = nullptr;  // Among its parent's `inner`.
  RunRecord* previous_sibling = nullptr;
  InnerRuns inner;
  OuterInterrupts outer_interrupts;  // Any thread reads them, through `request`.
  RunRecord* blocker = nullptr;      // It was last found to wait for this run, of this serial.
  uint64_t blocker_serial = 0;
  uint64_t serial = 0;     // Tells the uses of a record apart, in the order of their calls.
  uint64_t root_call = 0;  // The Waiter::call of the outermost run around it, or its own.
  uint64_t began_ns = 0;
  uint64_t begin_count = 0;  // Of the worker's concurrent runs, once it has begun.
  RunSlot* slot = nullptr;
};

}  // namespace rondo

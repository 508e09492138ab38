// How one core tells core 0 which tasks it has finished. One writer, one reader.
#pragma once

#include <bit>

#include "base/cpu.h"
#include "ring/sparse_array.h"
#include "ring/task_slot.h"

namespace rondo {

struct Finished {
  TaskIndex task;
  uint32_t kernel_ns;  // 0 if it was not timed.
};

// Both counts are stored and loaded with sequential consistency: that publishes the tasks' work,
// and pairs with the count of sleepers so that core 0 never sleeps through the last task.
class FinishedLog {
 public:
  // A slot is in at most one entry, so a log of `slot_count` never fills. Only between runs.
  [[nodiscard]] bool reserve(const Allocator& allocator, uint64_t slot_count) {
    rewind();
    mask_ = static_cast<uint32_t>(std::bit_ceil(slot_count) - 1);
    return entries_.reserve(allocator, uint64_t{mask_} + 1);
  }

  // Keeps short runs on the first pages. Only between runs.
  void rewind_if_far() {
    if (read_ > 512) rewind();
  }

  // Before the task's successors are released, so they may be reported ahead of it.
  void promise_entry() {
    promised_.store(promised_.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
  }
  // Relaxed: the promise is published by the closing of the task's successor_count.
  void note_promises() { awaited_ = promised_.load(std::memory_order_relaxed); }
  [[nodiscard]] bool owes_noted_entries() const {
    return static_cast<int32_t>(awaited_ - read_) > 0;
  }

  void add(Finished finished) {
    entries_[added_ & mask_] = finished;
    prefetch_for_write(&entries_[(added_ + 16) & mask_]);
    written_.store(++added_);
  }

  template <class Visit>
  void drain(Visit visit) {
    for (const uint32_t written = written_.load(); read_ != written; ++read_)
      visit(entries_[read_ & mask_]);
  }

  // A recorded graph has no slots to free, and is over when its sinks are.
  void add_sinks(uint64_t count) { sinks_.store(sinks_.load(std::memory_order_relaxed) + count); }
  [[nodiscard]] uint64_t sinks() const { return sinks_.load(); }

  // Only on a modelled chip, where one thread at a time uses both logs.
  void move_to(FinishedLog& other) {
    drain([&](Finished finished) { other.add(finished); });
    rewind();
    if (sinks() != 0) other.sinks_.fetch_add(sinks_.exchange(0));
  }

 private:
  void rewind() {
    read_ = added_ = 0;
    written_.store(0, std::memory_order_relaxed);
    promised_.store(0, std::memory_order_relaxed);
  }

  alignas(kCacheLine) SparseArray<Finished> entries_;
  uint32_t mask_ = 0;
  alignas(kCacheLine) std::atomic<uint32_t> written_{0};
  std::atomic<uint64_t> sinks_{0};
  alignas(kCacheLine) std::atomic<uint32_t> promised_{0};  // Off the line that core 0 polls.
  uint32_t added_ = 0;  // The writer's copy of `written_`, for the same reason.
  alignas(kCacheLine) uint32_t read_ = 0;
  uint32_t awaited_ = 0;
};

}  // namespace rondo

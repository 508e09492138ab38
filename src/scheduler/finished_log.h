// How one core tells a submitter which of its tasks have finished. One writer, one reader.
#pragma once

#include <bit>

#include "base/cpu.h"
#include "base/tuning.h"
#include "ring/sparse_array.h"
#include "scheduler/task_slot.h"

namespace rondo {

struct Finished {
  TaskIndex task;
  uint32_t kernel_ns;  // 0 if it was not timed.
};

// A recorded graph has no slots to free, and is over when its tasks without successors are. The
// count is sequentially consistent, for the same reasons as that of a FinishedLog.
class alignas(kCacheLine) SinkCount {
 public:
  void add(Word count) { count_.store(count_.load(std::memory_order_relaxed) + count); }
  [[nodiscard]] Word total() const { return count_.load(); }

 private:
  std::atomic<Word> count_{0};
};

// The count of entries is stored and loaded with sequential consistency: that publishes the tasks'
// work, and pairs with the count of sleepers so that the reader never sleeps through the last task.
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
    if (read_ > tuning::kLogEntriesBeforeRewind) rewind();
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
    RONDO_ASSERT(promised_.load(std::memory_order_relaxed) == added_ + 1);
    entries_[added_ & mask_] = finished;
    prefetch_for_write(&entries_[(added_ + 16) & mask_]);
    written_.store(++added_);
  }

  template <class Visit>
  void drain(Visit visit) {
    const uint32_t written = written_.load();
    RONDO_ASSERT(written - read_ <= uint64_t{mask_} + 1);
    for (; read_ != written; ++read_) visit(entries_[read_ & mask_]);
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

  alignas(kCacheLine) std::atomic<uint32_t> promised_{0};  // Off the line that core 0 polls.
  uint32_t added_ = 0;  // The writer's copy of `written_`, for the same reason.
  alignas(kCacheLine) uint32_t read_ = 0;
  uint32_t awaited_ = 0;
};

// A log for each core, and one for the threads that are no cores.
class FinishedLogs {
 public:
  FinishedLogs() = default;
  FinishedLogs(const FinishedLogs&) = delete;
  FinishedLogs& operator=(const FinishedLogs&) = delete;
  ~FinishedLogs() {
    std::destroy(logs_.begin(), logs_.end());
    allocator_.deallocate(logs_.data(), logs_.size_bytes());
  }

  // Only between runs, and always with the same `log_count`.
  [[nodiscard]] bool reserve(const Allocator& allocator, uint32_t log_count, uint64_t slot_count) {
    if (logs_.empty()) {
      auto* logs = static_cast<FinishedLog*>(allocator.allocate(log_count * sizeof(FinishedLog)));
      if (logs == nullptr) return false;
      std::uninitialized_value_construct_n(logs, log_count);
      logs_ = {logs, log_count};
      allocator_ = allocator;
    }
    return std::ranges::all_of(
        logs_, [&](FinishedLog& log) { return log.reserve(allocator, slot_count); });
  }

  [[nodiscard]] std::span<FinishedLog> all() const { return logs_; }

 private:
  std::span<FinishedLog> logs_;
  Allocator allocator_;
};

}  // namespace rondo

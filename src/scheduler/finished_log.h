// How one core tells a submitter which of its tasks have finished. One writer, one reader.
#pragma once

#include <bit>

#include "base/build.h"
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
//
// The reader may park a log that stays empty, and look at it no more. The next entry then puts it
// on a list that all logs share, before the writer looks for sleepers.
class FinishedLog {
 public:
  // A slot is in at most one entry, so a log of `slot_count` never fills. Only between runs.
  [[nodiscard]] bool reserve(const Allocator& allocator, uint64_t slot_count) {
    rewind();
    mask_ = static_cast<uint32_t>(std::bit_ceil(slot_count) - 1);
    return entries_.reserve(allocator, uint64_t{mask_} + 1);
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
    if ((written_.exchange(++added_ * kEntry) & kParked) != 0 && !kIsMinimal) [[unlikely]]
      unpark();
  }

  // False if it was empty.
  template <class Visit>
  bool drain(Visit visit) {
    const uint32_t written = written_.load();
    RONDO_ASSERT((written - read_ * kEntry) / kEntry <= uint64_t{mask_} + 1);
    uint32_t read = read_;
    if (read * kEntry == written) return false;
    // Another core wrote these lines, and each would be a miss of its own.
    constexpr uint32_t kEntriesALine = 8, kMostFetched = 16 * kEntriesALine;
    const uint32_t fetched =
        kIsMinimal ? 0 : std::min((written - read * kEntry) / kEntry, kMostFetched);
    for (uint32_t ahead = kEntriesALine; ahead < fetched; ahead += kEntriesALine)
      prefetch_for_write(&entries_[(read + ahead) & mask_]);
    // On some processors a line comes back far sooner from a core that has written it too.
    do visit(std::exchange(entries_[read & mask_], {}));
    while (++read * kEntry != written);
    read_ = read;
    return true;
  }

 private:
  friend class FinishedLogs;

  static constexpr uint32_t kParked = 1, kEntry = 2;  // The parts of `written_`.

  void rewind() {
    read_ = added_ = 0;
    written_.store(0, std::memory_order_relaxed);
    promised_.store(0, std::memory_order_relaxed);
  }

  // False if an entry has come.
  bool park() {
    uint32_t empty = read_ * kEntry;
    return written_.compare_exchange_strong(empty, empty | kParked);
  }
  [[gnu::noinline]] void unpark() {
    next_ = unparked_->load(std::memory_order_relaxed);
    while (!unparked_->compare_exchange_weak(next_, this)) {
    }
  }

  alignas(kCacheLine) SparseArray<Finished> entries_;
  uint32_t mask_ = 0;
  std::atomic<FinishedLog*>* unparked_ = nullptr;
  alignas(kCacheLine) std::atomic<uint32_t> written_{0};

  alignas(kCacheLine) std::atomic<uint32_t> promised_{0};  // Off the line that core 0 polls.
  uint32_t added_ = 0;  // The writer's copy of `written_`, for the same reason.
  alignas(kCacheLine) uint32_t read_ = 0;
  uint32_t awaited_ = 0;
  uint32_t empty_looks_ = 0;
  FinishedLog* next_ = nullptr;  // The reader's, unless it is parked.
};

// A log for each core, and one for the threads that are no cores. The reader looks only at those
// that have had entries lately, so what it spends on a task does not grow with their number.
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
    watched_ = nullptr;
    watched_count_ = log_count;
    for (FinishedLog& log : logs_) {
      log.unparked_ = &unparked_;
      log.next_ = std::exchange(watched_, &log);
    }
    return std::ranges::all_of(
        logs_, [&](FinishedLog& log) { return log.reserve(allocator, slot_count); });
  }

  [[nodiscard]] std::span<FinishedLog> all() const { return logs_; }
  [[nodiscard]] uint32_t watched_count() const { return watched_count_; }

  template <class Visit>
  void drain(Visit visit) {
    if (!kIsMinimal && unparked_.load() != nullptr) [[unlikely]]
      watch_unparked();
    for (FinishedLog** link = &watched_; *link != nullptr;) {
      FinishedLog& log = **link;
      FinishedLog* const next = log.next_;
      if (log.drain(visit)) {
        log.empty_looks_ = 0;
      } else if (!kIsMinimal && watched_count_ > tuning::kLogsNeverParked &&
                 ++log.empty_looks_ >= tuning::kEmptyLooksBeforeParking && log.park()) {
        --watched_count_;
        *link = next;
        continue;
      }
      link = &log.next_;
    }
  }

  // Keeps short runs on the first pages. Only between runs.
  void rewind_if_far() {
    for (FinishedLog* log = watched_; log != nullptr; log = log->next_) {
      if (log->read_ > tuning::kLogEntriesBeforeRewind) log->rewind();
    }
  }

 private:
  [[gnu::noinline]] void watch_unparked() {
    for (FinishedLog* log = unparked_.exchange(nullptr); log != nullptr; ++watched_count_)
      log = std::exchange(log->next_, std::exchange(watched_, log));
  }

  FinishedLog* watched_ = nullptr;
  uint32_t watched_count_ = 0;
  std::span<FinishedLog> logs_;
  Allocator allocator_;
  alignas(kCacheLine) std::atomic<FinishedLog*> unparked_{nullptr};
};

}  // namespace rondo

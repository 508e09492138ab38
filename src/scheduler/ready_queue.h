// A core's plain ready tasks, oldest first. Only its owner pushes; any core takes.
#pragma once

#include <bit>

#include "base/array.h"
#include "base/mutex.h"
#include "base/tuning.h"
#include "base/word.h"
#include "scheduler/task_slot.h"

namespace rondo {

// Publishing and the test for emptiness are sequentially consistent: they pair with each other, and
// with the count of sleepers, so that no core sleeps on a task that it could run.
class ReadyQueue {
 public:
  [[nodiscard]] bool reserve(const Allocator& allocator, uint32_t capacity) {
    mask_ = std::bit_ceil(capacity) - 1;
    return entries_.reserve(allocator, uint64_t{mask_} + 1);
  }

  // The owner's. Others see the task after publish().
  void stage(TaskSlotState* task) {
    // Acquire pairs with the takers' exchange of `head_`, made after they have read their entries.
    if (staged_ == room_end_ &&
        staged_ == (room_end_ = head_.load(std::memory_order_acquire) + mask_ + 1)) [[unlikely]] {
      overflow(task);
    } else {
      entry(staged_++).store(task, std::memory_order_relaxed);
    }
  }
  void publish() { tail_.store(staged_); }

  // The owner's.
  TaskSlotState* pop() {
    Word head = head_.load(std::memory_order_relaxed);
    while (head != staged_) {
      TaskSlotState* const task = entry(head).load(std::memory_order_relaxed);
      // Relaxed: only this thread reuses the entry, and it wrote or stole the task itself.
      if (head_.compare_exchange_weak(head, head + 1, std::memory_order_relaxed)) return task;
    }
    return nullptr;
  }

  // The owner's: a task that it will probably pop soon, though a thief may have it by now.
  TaskSlotState* peek(uint32_t ahead) {
    const Word at = head_.load(std::memory_order_relaxed) + ahead;
    return is_behind(at, staged_) ? entry(at).load(std::memory_order_relaxed) : nullptr;
  }

  // The owner's, when pop() has found nothing. Returns one of the victim's tasks, and moves up to
  // half of the rest here, unpublished. The victim may be this queue, for its overflow. One that
  // has tasks, but not `fewest`, is left alone.
  TaskSlotState* steal_from(ReadyQueue& victim, Word fewest = 1) {
    RONDO_ASSERT(staged_count() == 0);
    const Word most = std::min(tuning::kMostStolen, mask_);
    while (true) {
      Word head = victim.head_.load();
      const Word tail = victim.tail_.load();
      if (!is_behind(head, tail)) return take_overflow(victim, most);
      if (tail - head < fewest) return nullptr;
      const Word count = std::min((tail - head + 1) / 2, most);
      TaskSlotState* const first = victim.entry(head).load(std::memory_order_relaxed);
      for (Word i = 1; i < count; ++i) {
        entry(staged_ + i - 1)
            .store(victim.entry(head + i).load(std::memory_order_relaxed),
                   std::memory_order_relaxed);
      }
      if (victim.head_.compare_exchange_strong(head, head + count)) {
        if constexpr (!kIsMinimal) victim.take_lines(head, count);
        staged_ += count - 1;
        room_end_ = staged_;
        return first;
      }
    }
  }

  // Brings a published task to the front. Only where takers never overlap.
  void promote(uint64_t choice) {
    const Word head = head_.load();
    const Word tail = tail_.load();
    if (!is_behind(head + 1, tail)) return;
    std::atomic<TaskSlotState*>& chosen = entry(head + static_cast<Word>(choice % (tail - head)));
    chosen.store(entry(head).exchange(chosen.load()));
  }

  [[nodiscard]] bool empty() const {
    const Word head = head_.load();
    return !is_behind(head, tail_.load()) && !overflowed_.load();
  }
  [[nodiscard]] Word staged_count() const {
    return staged_ - head_.load(std::memory_order_relaxed);
  }

 private:
  std::atomic<TaskSlotState*>& entry(Word position) { return entries_[position & mask_]; }

  // Writes to each whole line of these entries, and changes none: see take_slot_lines().
  void take_lines(Word first, Word count) {
    constexpr Word kEntriesALine = kCacheLine / sizeof(void*);
    for (; count >= kEntriesALine; count -= kEntriesALine, first += kEntriesALine) {
      TaskSlotState* same = entry(first).load(std::memory_order_relaxed);
      entry(first).compare_exchange_weak(same, same, std::memory_order_relaxed);
    }
  }

  [[gnu::noinline]] void overflow(TaskSlotState* task) {
    const Lock lock(overflow_mutex_);
    task->set_next_ready(nullptr);
    if (overflow_first_ == nullptr) {
      overflow_first_ = task;
    } else {
      overflow_last_->set_next_ready(task);
    }
    overflow_last_ = task;
    overflowed_.store(true);
  }

  TaskSlotState* take_overflow(ReadyQueue& victim, Word most) {
    if (!victim.overflowed_.load()) return nullptr;
    const Lock lock(victim.overflow_mutex_);
    TaskSlotState* const first = victim.overflow_first_;
    if (first == nullptr) return nullptr;
    TaskSlotState* next = first->next_ready();
    for (; next != nullptr && --most != 0; next = next->next_ready()) {
      entry(staged_++).store(next, std::memory_order_relaxed);
    }
    room_end_ = staged_;
    victim.overflow_first_ = next;
    victim.overflowed_.store(next != nullptr);
    return first;
  }

  // Takers write the first line, and the owner the second. Idle cores read both, but never the
  // third.
  alignas(kCacheLine) std::atomic<Word> head_{0};
  alignas(kCacheLine) std::atomic<Word> tail_{0};
  std::atomic<bool> overflowed_{false};
  Mutex overflow_mutex_;  // Guards the list, which is linked through the tasks.
  TaskSlotState* overflow_first_ = nullptr;
  TaskSlotState* overflow_last_ = nullptr;
  alignas(kCacheLine) Word staged_ = 0;
  Word room_end_ = 0;  // The owner may stage up to here without a look at `head_`.
  alignas(kCacheLine) Array<std::atomic<TaskSlotState*>> entries_;
  uint32_t mask_ = 0;
};

}  // namespace rondo

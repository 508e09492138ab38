#include "scheduler/completion.h"

#include <memory>

#include "platform.h"

#ifndef RONDO_MAX_COMPLETIONS  // A build for bare metal sets it.
#define RONDO_MAX_COMPLETIONS 1024
#endif

namespace rondo {
namespace {

// The generation also fills the low bits of a handle. An entry that has used them all is spent.
constexpr uint32_t kGenerationMask = alignof(Completion) - 1;
constexpr uint32_t kEntryFree = 0 << 4, kEntryOpen = 1 << 4, kEntryHeld = 2 << 4,
                   kEntrySpent = 3 << 4;
constexpr uint32_t kPhaseMask = 3 << 4;
constexpr uint32_t kEntryDoubted = 1 << 6;
constexpr uint32_t kOneUse = 1 << 7;

// Each part of the table is four times the one before, and is mapped when that one is crowded.
// Bare metal has just the first, and takes its entries in turn. Having no others, it spends none:
// a generation comes round again once the same entry has been given up 16 times.
constexpr size_t kFirstPartEntries = RONDO_MAX_COMPLETIONS;
constexpr size_t kCompletionParts = kIsBare ? 1 : 9;
constexpr uint32_t kProbesAPart = kIsBare ? kFirstPartEntries : 16;
constexpr uint64_t kScatter = 0x9E3779B97F4A7C15;

Completion first_completions[kFirstPartEntries];
// Sequentially consistent.
std::atomic<Completion*> completion_parts[kCompletionParts] = {first_completions};

// Empty if memory is out.
std::span<Completion> completion_part(size_t index) {
  if constexpr (kIsBare) return first_completions;
  const size_t count = kFirstPartEntries << 2 * index;
  Completion* part = completion_parts[index].load();
  if (part != nullptr) return {part, count};
  const Allocator pages = platform::page_allocator();
  auto* made = static_cast<Completion*>(pages.allocate(count * sizeof(Completion)));
  if (made == nullptr) return {};
  std::uninitialized_value_construct_n(made, count);
  if (completion_parts[index].compare_exchange_strong(part, made)) return {made, count};
  pages.deallocate(made, count * sizeof(Completion));
  return {part, count};
}

uint32_t generation_of(const rondo_completion* handle) {
  return reinterpret_cast<uintptr_t>(handle) & kGenerationMask;
}

Completion& entry_of(const rondo_completion* handle) {
  const auto* bytes = reinterpret_cast<const char*>(handle) - generation_of(handle);
  return *reinterpret_cast<Completion*>(const_cast<char*>(bytes));
}

constexpr uint32_t in_phase(uint32_t state, uint32_t phase) {
  return (state & ~(kPhaseMask | kEntryDoubted)) | phase;
}

}  // namespace

uint32_t Completion::new_owner() {
  static std::atomic<uint32_t> count{0};                     // Relaxed: it orders nothing.
  return count.fetch_add(2, std::memory_order_relaxed) + 1;  // Odd, and so never 0.
}

Completion::Receipt Completion::open(TaskSlotState& task, uint32_t owner, uint32_t salt) {
  uint64_t hash = reinterpret_cast<uintptr_t>(&task) + (uint64_t{salt} << 40);
  static std::atomic<uint32_t> turns{0};  // Relaxed: it orders nothing.
  const uint32_t turn =
      kIsBare ? turns.fetch_add(1, std::memory_order_relaxed) % kFirstPartEntries : 0;
  for (size_t index = 0; index < kCompletionParts; ++index) {
    const std::span<Completion> part = completion_part(index);
    for (uint32_t probe = 0; probe < kProbesAPart && !part.empty(); ++probe) {
      hash = (hash ^ hash >> 29) * kScatter + 1;
      Completion& entry =
          part[(kIsBare ? turn + probe : static_cast<size_t>(hash >> 32)) % part.size()];
      uint32_t state = entry.state_.load();
      const uint32_t opened = in_phase(state + kOneUse, kEntryOpen);
      if ((state & kPhaseMask) != kEntryFree ||
          !entry.state_.compare_exchange_strong(state, opened))
        continue;
      entry.task_ = &task;
      entry.owner_.store(owner);
      return {&entry, opened};
    }
    if (part.empty()) break;
  }
  return {};
}

rondo_completion* Completion::Receipt::handle() const {
  return reinterpret_cast<rondo_completion*>(reinterpret_cast<char*>(entry) +
                                             (state & kGenerationMask));
}

void Completion::Receipt::doubt() const {
  uint32_t expected = state;
  entry->state_.compare_exchange_strong(expected, state | kEntryDoubted);
}

void Completion::give_up(uint32_t owner, bool only_doubted, FunctionRef<void(TaskSlotState&)> end) {
  for (size_t index = 0; index < kCompletionParts; ++index) {
    if (!kIsBare && completion_parts[index].load() == nullptr) return;
    for (Completion& entry : completion_part(index)) {
      uint32_t state = entry.state_.load();
      if ((state & kPhaseMask) != kEntryOpen || entry.owner_.load() != owner ||
          (only_doubted && (state & kEntryDoubted) == 0) ||
          !entry.state_.compare_exchange_strong(state, in_phase(state, kEntrySpent)))
        continue;
      TaskSlotState& task = *entry.task_;
      entry.owner_.store(0);
      if (kIsBare || (state & kGenerationMask) != kGenerationMask)
        entry.state_.store(in_phase(state + 1, kEntryFree));
      end(task);
    }
  }
}

TaskSlotState* Completion::hold(const rondo_completion* handle) {
  Completion& entry = entry_of(handle);
  for (uint32_t state = entry.state_.load(); (state & kGenerationMask) == generation_of(handle);) {
    if ((state & kPhaseMask) == kEntryHeld) return entry.task_;
    if ((state & kPhaseMask) != kEntryOpen) break;
    if (entry.state_.compare_exchange_strong(state, in_phase(state, kEntryHeld)))
      return entry.task_;
  }
  return nullptr;
}

TaskSlotState* Completion::close(rondo_completion* handle) {
  TaskSlotState* task = hold(handle);
  if (task == nullptr) return nullptr;
  entry_of(handle).owner_.store(0);
  entry_of(handle).state_.fetch_and(~kPhaseMask);
  return task;
}

}  // namespace rondo

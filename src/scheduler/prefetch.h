// Fetches what a core's coming tasks will need. Most of those lines were last written by another
// core; asked for now, they arrive during the kernel.
#pragma once

#include "scheduler/core.h"

namespace rondo {

inline void prefetch_counters(const Core& core, const TaskSet& set,
                              std::span<const Successor> successors) {
  for (const Successor successor : successors) {
    const TaskSlotState* task = &set.states[successor.task()];
    if (!successor.waits_for_no_other() && task != core.delayed_task) prefetch_for_write(task);
  }
}

// It may lie outside the table.
inline const void* entry_at(const void* table, uintptr_t offset) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(table) + offset);
}

// Where `table` has its entry for `task`, if that is of `set`; if not, the address is of no use but
// harmless. Asking the task for its own set would be the very miss that is to be hidden.
inline const void* entry_in(const void* table, const TaskSet& set, const TaskSlotState* task) {
  return entry_at(table,
                  reinterpret_cast<uintptr_t>(task) - reinterpret_cast<uintptr_t>(set.states));
}

inline void prefetch_around(Core& core, const TaskSet& set, const TaskSlotState& state) {
  // Acquire pairs with the submitter's release of the entries.
  const uint32_t known = std::min(state.successor_count.load(std::memory_order_acquire),
                                  TaskSlotState::kInlineSuccessors);
  prefetch_counters(core, set, {state.successors, known});
  if (known == TaskSlotState::kInlineSuccessors && set.is_recorded())
    prefetch(state.more_successors);
  const TaskSlotState* next = core.queue.peek(0);
  if (next == nullptr) return;
  const TaskSlotState* after_next = core.queue.peek(1);
  if (const TaskSlotState* soon = core.queue.peek(2)) prefetch(entry_in(set.launches, set, soon));
  if (!set.is_recorded()) {
    for (const TaskSlotState* coming : {next, after_next}) {
      if (coming == nullptr) break;
      prefetch_for_write(coming);
      prefetch(entry_in(set.launches, set, coming));
      prefetch(entry_in(set.inline_args, set, coming));
    }
    return;
  }
  // A recorded task can be read even if a thief has it by now, and a ready task's data is final.
  if (set.has_recorded(after_next)) {
    prefetch(after_next);
    prefetch_args(set.launch_of(*after_next).args);
  }
  if (set.has_recorded(next)) prefetch_data(set.launch_of(*next).args);
}

// A miss takes as long as several tiny tasks, so their slots are fetched well ahead. Slots are
// given out in order of address, and so later tasks' successors lie a little beyond this one's.
inline void prefetch_for_tiny_tasks(Core& core, const TaskSet& set, const TaskSlotState& state) {
  const auto fetch_slot = [&](const TaskSlotState* task) {
    prefetch_for_write(task);
    prefetch(entry_in(set.launches, set, task));
    prefetch(entry_in(set.inline_args, set, task));
  };
  // Acquire pairs with the submitter's release of the entries.
  const uint32_t known = std::min(state.successor_count.load(std::memory_order_acquire),
                                  TaskSlotState::kInlineSuccessors);
  if (known != 0) {
    const TaskIndex beyond = state.successors[known - 1].task() + tuning::kTinyTasksAhead;
    fetch_slot(static_cast<const TaskSlotState*>(entry_at(set.states, beyond * sizeof state)));
  }
  if (const TaskSlotState* coming = core.queue.peek(tuning::kTinyTasksAhead)) fetch_slot(coming);
}

// Long kernels push a graph out of every cache between its runs, and each task would then begin
// with a chain of misses: launch, arguments, descriptors. Tasks run roughly in recorded order, so
// each link is fetched some tasks ahead of the one that it leads to.
inline void prefetch_recorded_after(Core& core, const TaskSet& set, TaskIndex task) {
  const uint32_t advance =
      std::min(task - std::exchange(core.prefetched_after, task), tuning::kRecordedLead);
  const auto visit_newly_within = [&](uint32_t lead, auto visit) {
    const uint32_t end = std::min(task + lead + 1, set.recorded_count);
    for (TaskIndex coming = task + lead + 1 - advance; coming < end; ++coming) visit(coming);
  };
  visit_newly_within(tuning::kRecordedLead, [&](TaskIndex coming) {
    const rondo_args& args = set.launches[coming].args;
    for (const rondo_arg& arg :
         std::span(args.tensors, std::min(args.tensor_count, tuning::kMostArgsFetched))) {
      prefetch(arg.tensor);
      prefetch(&arg.tensor->strides[1]);
    }
  });
  visit_newly_within(2 * tuning::kRecordedLead, [&](TaskIndex coming) {
    prefetch(set.launches[coming].args.tensors);
    prefetch(set.states[coming].more_successors);
  });
  visit_newly_within(3 * tuning::kRecordedLead, [&](TaskIndex coming) {
    prefetch(&set.launches[coming]);
    prefetch(&set.states[coming]);
  });
}

}  // namespace rondo

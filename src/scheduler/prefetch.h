// Fetches what a core's coming tasks will need. Most of those lines were last written by another
// core; asked for now, they arrive during the kernel.
#pragma once

#include "scheduler/core.h"

namespace rondo {

inline void prefetch_counters(const Core& core, const TaskSet& set,
                              std::span<const Successor> successors) {
  for (const Successor successor : successors) {
    const TaskSlotState* task = &set.states[successor.task()];
    if (!successor.waits_for_no_other() && (core.delayed_count == 0 || task != core.delayed_task))
      prefetch_for_write(task);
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

// False where its arguments lie elsewhere, as a predicted task's do.
inline bool uses_inline_args(const TaskSet& set, const TaskSlotState& task) {
  const TaskLaunch& launch = set.launch_of(task);
  const void* const own = entry_in(set.inline_args, set, &task);
  return launch.args.scalars == own ||
         (launch.args.tensors == own && launch.args.scalars == launch.scalars);
}

// Writes to a finished task's lines, in places that nobody reads any more. The submitter can then
// fetch them back ahead of their next use. A line that was only read is shared by both cores, and
// between the dies of an EPYC each write to such a line was seen to cost 75 ns, prefetched or not.
inline void take_slot_lines(const TaskSet& set, const TaskSlotState& task) {
  if (uses_inline_args(set, task)) set.inline_args[set.index_of(task)].args[0].reserved = 0;
  set.launch_of(task).scalars[0] = 0;
}

// Coming tasks are taken to keep their arguments where the present one does.
inline void prefetch_slot(const TaskSet& set, const TaskSlotState* task, bool with_inline_args) {
  prefetch_for_write(task);
  prefetch_for_write(entry_in(set.launches, set, task));
  if (with_inline_args) prefetch_for_write(entry_in(set.inline_args, set, task));
}

// Acquire pairs with the submitter's release of the entries.
inline std::span<const Successor> first_successors(const TaskSlotState& state) {
  return {state.successors, std::min(state.successor_count.load(std::memory_order_acquire),
                                     TaskSlotState::kInlineSuccessors)};
}

RONDO_HOT_INLINE inline void prefetch_around_streamed(Core& core, const TaskSet& set,
                                                      const TaskSlotState& state) {
  prefetch_counters(core, set, first_successors(state));
  if (const TaskSlotState* after_next = core.queue.peek(1)) {
    prefetch_slot(set, after_next, uses_inline_args(set, state));
  } else if (const TaskSlotState* next = core.queue.peek(0)) {
    prefetch_slot(set, next, uses_inline_args(set, state));
  }
}

inline void prefetch_around_recorded(Core& core, const TaskSet& set, const TaskSlotState& state) {
  const std::span<const Successor> successors = first_successors(state);
  prefetch_counters(core, set, successors);
  if (successors.size() == TaskSlotState::kInlineSuccessors) prefetch(state.more_successors);
  const TaskSlotState* next = core.queue.peek(0);
  if (next == nullptr) return;
  const TaskSlotState* after_next = core.queue.peek(1);
  if (const TaskSlotState* soon = core.queue.peek(2)) prefetch(entry_in(set.launches, set, soon));
  // A recorded task can be read even if a thief has it by now, and a ready task's data is final.
  if (set.has_recorded(after_next)) {
    prefetch(after_next);
    prefetch_args(set.launch_of(*after_next).args);
  }
  if (set.has_recorded(next)) prefetch_data(set.launch_of(*next).args);
}

// A miss takes as long as several tiny tasks, so their slots are fetched well ahead. Slots are
// given out in order of address, and so later tasks' successors lie a little beyond this one's.
RONDO_HOT_INLINE inline void prefetch_for_tiny_tasks(Core& core, const TaskSet& set,
                                                     const TaskSlotState& state) {
  if (const std::span<const Successor> successors = first_successors(state); !successors.empty()) {
    const size_t beyond = size_t{successors.back().task()} + tuning::kTinyTasksAhead;
    prefetch_slot(set,
                  static_cast<const TaskSlotState*>(entry_at(set.states, beyond * sizeof state)),
                  uses_inline_args(set, state));
  }
  if (const TaskSlotState* coming = core.queue.peek(tuning::kTinyTasksAhead))
    prefetch_slot(set, coming, uses_inline_args(set, state));
}

// Long kernels push a graph out of every cache between its runs, and each task would then begin
// with a chain of misses: launch, arguments, descriptors. Tasks run roughly in recorded order, so
// each link is fetched some tasks ahead of the one that it leads to.
[[gnu::noinline]] inline void prefetch_recorded_after(Core& core, const TaskSet& set,
                                                      TaskIndex task) {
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

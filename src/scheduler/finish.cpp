// How a task ends, and how its successors become ready.
#include "scheduler/prefetch.h"
#include "scheduler/shared_run.h"

namespace rondo {

namespace {

// Counts down a task's first successor, and says whether that made it ready. Many tasks that join
// in one would pass its counter from core to core, so a core puts that off while it has more of
// them. Any count that it has put off is of this task, or start_plain() would have applied it.
RONDO_HOT_INLINE inline bool count_down_first(Core& core, TaskSlotState& task) {
  if (core.delayed_count == 0 && task.pending.load(std::memory_order_relaxed) <= tuning::kWideJoin)
    return Scheduler::count_down(task, 1);
  if (core.queue.staged_count() == 0)
    return Scheduler::count_down(task, std::exchange(core.delayed_count, 0) + 1);
  core.delayed_task = &task;
  ++core.delayed_count;
  return false;
}

// A core keeps the first task that it releases to run next, unless an older or more critical one is
// queued. A recorded task lists its most critical successor first.
RONDO_HOT_INLINE inline void keep_or_stage(Core& core, const TaskSet& set, TaskSlotState& task,
                                           Word& queued) {
  if (queued == 0 && core.next == nullptr) {
    const TaskSlotState* waiting = core.queue.peek(0);
    if (waiting == nullptr || (set.has_recorded(waiting) && task.rank > waiting->rank)) {
      core.next = &task;
      return;
    }
  }
  core.queue.stage(&task);
  ++queued;
}

}  // namespace

// Touches nothing of the task or its set after the last count, which may end the run.
template <bool kIsOutside>
RONDO_HOT_INLINE inline void Scheduler::release_successors(Core& core, const TaskSet& set,
                                                           const TaskSlotState& state,
                                                           uint32_t count) {
  // The minimal library has only the general way, which keeps no task back and delays no count.
  if (kIsMinimal || kIsOutside || may_have_plans()) [[unlikely]]
    return release_by_priority(core, state, count, kIsOutside);
  if (count > TaskSlotState::kInlineSuccessors || core.sample_ns > tuning::kLongTaskNs)
    return release_with_prefetch(core, state, count);
  TaskSlotState* const states = set.states;
  Word queued = 0;
  const Successor first = state.successors[0];
  if (first.waits_for_no_other() || count_down_first(core, states[first.task()]))
    keep_or_stage(core, set, states[first.task()], queued);
  for (const Successor successor : std::span(state.successors + 1, count - 1)) {
    TaskSlotState& task = states[successor.task()];
    if (successor.waits_for_no_other() || count_down(task, 1))
      keep_or_stage(core, set, task, queued);
  }
  if (queued != 0) publish(core, queued);
}

// For successors that were not fetched before the kernel, or have gone to other cores during it.
[[gnu::noinline]] void Scheduler::release_with_prefetch(Core& core, const TaskSlotState& state,
                                                        uint32_t count) {
  const TaskSet& set = *state.set;
  Word queued = 0;
  state.for_each_successor_span(count, [&](std::span<const Successor> successors) {
    if (queued >= tuning::kTasksAPublish) publish(core, std::exchange(queued, 0));
    prefetch_counters(core, set, successors);
    for (const Successor& entry : successors) {
      const Successor successor = entry;
      TaskSlotState& task = set.states[successor.task()];
      if (successor.waits_for_no_other() ||
          (&entry == state.successors ? count_down_first(core, task) : count_down(task, 1)))
        keep_or_stage(core, set, task, queued);
    }
  });
  if (queued != 0) publish(core, queued);
}

template <bool kIsOutside>
RONDO_HOT_INLINE inline void Scheduler::retire(
    Core& core, TaskSlotState& task) {  // NOLINT(misc-no-recursion): once.
  const TaskSet& set = *task.set;
  if (set.is_recorded()) return retire_recorded<kIsOutside>(core, task);
  FinishedLog& log = set.logs[core.log];
  log.promise_entry();
  const uint32_t count =
      task.successor_count.fetch_add(TaskSlotState::kClosed, std::memory_order_acq_rel);
  RONDO_ASSERT(count < TaskSlotState::kClosed);
  if (count != 0) release_successors<kIsOutside>(core, set, task, count);
  if constexpr (!kIsMinimal && !kIsOutside) take_slot_lines(set, task);
  log.add({set.index_of(task), core.sample_ns});
  wake_submitter(core);
}

template <bool kIsOutside>
void Scheduler::retire_recorded(Core& core,
                                TaskSlotState& task) {  // NOLINT(misc-no-recursion): once.
  const TaskSet& set = *task.set;
  const uint32_t count = task.successor_count.load(std::memory_order_relaxed);
  if (task.predecessor_count > 1)
    task.pending.store(task.predecessor_count, std::memory_order_relaxed);
  if (count != 0) {
    release_successors<kIsOutside>(core, set, task, count);
    return;
  }
  if (kNests && set.nested != nullptr) [[unlikely]] {
    TaskSlotState* const ancestor = set.nested->task_ends(core, task);
    if (ancestor == nullptr) return;
    if (TaskPlan* plan = launch_of(*ancestor).plan; commutes(plan)) leave_gate(core, *plan);
    retire<kIsOutside>(core, *ancestor);
    return;
  }
  set.sinks[core.log].add(1);
  wake_submitter(core);
}

void Scheduler::finish(Core& core) {
  TaskSlotState* task = core.active.task;
  if (task == nullptr) return;  // It has run tasks of the source, and holds none of them.
  if (core.active.plan != nullptr || core.active.deferred) [[unlikely]] {
    TaskPlan* const plan = core.active.plan;
    if (!end_block(core, *task, plan)) return;
    if (commutes(plan)) leave_gate(core, *plan);
  }
  retire<false>(core, *task);
}

// True if that was the last of the task's blocks and deferrals.
[[gnu::noinline]] bool Scheduler::end_block(Core& core, TaskSlotState& task, TaskPlan* plan) {
  core.active.leave_block();
  ++core.ended_blocks;
  if (core.active.deferred) note_open_task(core.active);
  if (plan != nullptr && plan->is_gang) {
    gangs_.drop_from_barrier(*plan);
  } else if (plan != nullptr && plan->block_count > 1) {
    if (core.active.run().status() != RONDO_OK) {
      core.ended_blocks += boards_.take_rest(*plan);
    } else if (core.chains_blocks && !gangs_.any_waiting() &&
               boards_.best_offer(core.index).priority <= plan->priority && plan->priority >= 0) {
      core.next_block = boards_.take_next(*plan, core.index);
      // The task cannot end before that block does, so the shared count can wait until then.
      if (core.next_block.plan != nullptr) return false;
    }
  }
  const Word ended = std::exchange(core.ended_blocks, 0);
  const Word holds = task.holds.fetch_sub(ended, std::memory_order_acq_rel);
  RONDO_ASSERT(holds >= ended);
  return holds == ended;
}

void Scheduler::finish_here() {
  Core& core = cores_[0];
  core.sample_ns = 0;
  finish(core);
  hand_back(core);
}

[[gnu::noinline]] void Scheduler::release_by_priority(Core& core, const TaskSlotState& state,
                                                      uint32_t count, bool is_outside) {
  const TaskSet& set = *state.set;
  ReleasedTasks released;
  if (!kIsMinimal && core.delayed_count != 0) {
    TaskSlotState& task = *std::exchange(core.delayed_task, nullptr);
    if (count_down(task, std::exchange(core.delayed_count, 0))) released.add(task);
  }
  state.for_each_successor_span(count, [&](std::span<const Successor> successors) {
    prefetch_counters(core, set, successors);
    for (const Successor successor : successors) {
      if (is_outside && successor.is_met_at_issue()) continue;
      TaskSlotState& task = set.states[successor.task()];
      if (successor.waits_for_no_other() || count_down(task, 1)) released.add(task);
    }
  });
  // start_planned() hands it back if anything else is on offer.
  TaskSlotState* const only = kIsMinimal ? nullptr : released.only();
  if (!kIsMinimal && only != nullptr && launch_of(*only).plan == nullptr && core.next == nullptr &&
      core.queue.staged_count() == 0) {
    core.next = only;
    return;
  }
  make_ready(core, released);
}

void Scheduler::make_ready(Core& core, const ReleasedTasks& released) {
  Word queued = 0;
  for (TaskSlotState* next = released.sorted(); next != nullptr;) {
    TaskSlotState& task = *std::exchange(next, next->next_ready());
    // Plain tasks have priority 0, and must be on offer before any of less.
    if (queued != 0 && ReleasedTasks::priority_of(task) < 0)
      publish(core, std::exchange(queued, 0));
    queued += static_cast<Word>(enqueue(core, task));
  }
  if (queued != 0) publish(core, queued);
}

void Scheduler::apply_delayed_count(Core& core) {
  TaskSlotState& task = *std::exchange(core.delayed_task, nullptr);
  if (count_down(task, std::exchange(core.delayed_count, 0)) && enqueue(core, task))
    publish(core, 1);
}

// Lets other cores have what this one was keeping for its next task.
void Scheduler::hand_back(Core& core) {
  if constexpr (kIsMinimal) return;
  if (core.delayed_count != 0) apply_delayed_count(core);
  if (core.next != nullptr && enqueue(core, *std::exchange(core.next, nullptr))) publish(core, 1);
}

bool Scheduler::enqueue(Core& core, TaskSlotState& task) {
  TaskPlan* plan = may_have_plans() ? launch_of(task).plan : nullptr;
  if (plan == nullptr) [[likely]] {
    core.queue.stage(&task);
    return true;
  }
  if (commutes(plan) && !passes_when_ready(*plan)) return false;
  if (!kIsMinimal && plan->executor != nullptr) {
    plan->executor->post(*plan);
    return false;
  }
  task.holds.store(plan->block_count, std::memory_order_relaxed);
  if (plan->is_gang) {
    gangs_.post(*plan);
  } else {
    boards_.post(*plan, core.index);
    if (gangs_.any_waiting()) gangs_.wake_everyone();
  }
  return false;
}

void Scheduler::retire_from_outside(TaskSlotState& task, uint32_t task_ns) {
  const Lock lock(outsider_mutex_);
  cores_.back().sample_ns = task_ns;
  if (TaskPlan* plan = launch_of(task).plan; commutes(plan)) leave_gate(cores_.back(), *plan);
  retire<!kIsMinimal>(cores_.back(), task);  // Without devices, no edge is met at issue.
  hand_back(cores_.back());
  if constexpr (!kIsMinimal) {
    if (SharedRun* run = shared()) run->wake_caller();
  }
}

}  // namespace rondo

// A task's way through a core: start, finish, and the release of its successors.
#include "scheduler/scheduler.h"

#include <cinttypes>

namespace rondo {

Scheduler::~Scheduler() {
  std::destroy(cores_.begin(), cores_.end());
  allocator_.deallocate(cores_.data(), cores_.size_bytes());
}

bool Scheduler::create(const Allocator& allocator, platform::Chip& chip, uint32_t queue_capacity) {
  allocator_ = allocator;
  chip_ = &chip;
  info_ = platform::chip_info(chip);
  const size_t count = size_t{info_.core_count} + 1;
  auto* cores = static_cast<Core*>(allocator.allocate(count * sizeof(Core)));
  if (cores == nullptr) return false;
  std::uninitialized_value_construct_n(cores, count);
  cores_ = {cores, count};
  for (uint32_t index = 0; index < count; ++index) {
    Core& core = cores_[index];
    core.index = core.next_victim = index;
    rondo_kernel_call& call = core.active.call;
    call.struct_size = sizeof call;
    call.core = index;
    call.cube = info_.cores[index % info_.core_count].cube;
    call.block_count = call.member_count = 1;
    if (!core.queue.reserve(allocator, queue_capacity)) return false;
  }
  return stocked_.create(allocator, (count + 63) / 64) && boards_.create(allocator, chip) &&
         gangs_.create(allocator, chip);
}

platform::CoreProgram Scheduler::program() {
  if (info_.is_modelled) return modelled_program();
  static constexpr auto kOf = [](void* context) { return static_cast<Scheduler*>(context); };
  return {this, [](void* self, uint32_t core) { return kOf(self)->start(kOf(self)->cores_[core]); },
          [](void* self, uint32_t core) { kOf(self)->finish(kOf(self)->cores_[core]); },
          [](void* self, uint32_t core) { return kOf(self)->idle(kOf(self)->cores_[core]); }};
}

bool Scheduler::reserve_slots(const Allocator& allocator, uint64_t slot_count) {
  return std::all_of(cores_.begin(), cores_.end(),
                     [&](Core& core) { return core.finished.reserve(allocator, slot_count); });
}

void Scheduler::begin_run(const TaskTable& tasks) { tasks_ = tasks; }

void Scheduler::end_run() {
  if (has_plans_.load(std::memory_order_relaxed)) has_plans_.store(false);
  for (Core& core : cores_) core.finished.rewind_if_far();
}

void Scheduler::fail_call(ActiveCall& active, int32_t code) {
  rondo_error error;
  active.explain_failure(code, error);
  run_.fail(error);
}

// ---- Starting ----

bool Scheduler::start(Core& core) {
  return has_plans_.load() ? start_planned(core) : start_plain(core);
}

bool Scheduler::start_plain(Core& core) {
  TaskIndex task = std::exchange(core.next, kNoTask);
  if (task == kNoTask) task = core.queue.pop();
  if (task == kNoTask && core.debt != 0) {
    pay_debt(core);
    task = core.queue.pop();
  }
  if (task == kNoTask) task = steal(core);
  if (task == kNoTask) return core.lane.join() && (follow_lane(core), true);

  if (core.debt != 0) {
    const TaskSlotState& state = tasks_.states[task];
    // Acquire pairs with the submitter's release of the entry.
    const bool shares = state.successor_count.load(std::memory_order_acquire) != 0 &&
                        state.successors[0].task() == core.creditor;
    if (!shares) pay_debt(core);
  }
  if (has_plans_.load(std::memory_order_relaxed)) pass_on(core);
  if (core.last_sample_ns > kLongNs && tasks_.is_recorded()) {
    prefetch_recorded_after(core, task);
  } else {
    prefetch_around(core, task);
  }
  const TaskLaunch& launch = tasks_.launches[task];
  core.active.task = task;
  call_and_sample(core, *launch.kernel, launch.args, launch.id, run_.halted());
  return true;
}

Gangs::Verdict Scheduler::consult_gangs(Core& core, int64_t board_priority) {
  if (!gangs_.concern(core.index)) return Gangs::Verdict::kFree;
  return gangs_.consult(core.index, board_priority < 0 && queues_hold_work() ? 0 : board_priority);
}

bool Scheduler::start_planned(Core& core) {
  hand_back(core);
  Claim claim = std::exchange(core.next_block, {});
  while (claim.plan == nullptr) {
    const Boards::Offer offer = boards_.best_offer(core.index);
    const auto verdict = consult_gangs(core, offer.priority);
    if (verdict == Gangs::Verdict::kStandBy) return false;
    if (verdict == Gangs::Verdict::kSeated) {
      claim = gangs_.take_seat(core.index);
      break;
    }
    if (offer.priority < 0 && start_plain(core)) return true;
    if (offer.priority == Boards::kNoPriority) return false;
    claim = boards_.take(offer.board);
    if (claim.plan != nullptr) pass_on(core);
  }
  start_block(core, claim);
  return true;
}

void Scheduler::start_block(Core& core, Claim claim) {
  const Member& member = claim.plan->members[claim.member];
  rondo_kernel_call& call = core.active.call;
  core.active.task = claim.plan->task;
  core.active.plan = claim.plan;
  call.block_index = claim.block;
  call.block_count = member.block_count;
  call.member_index = claim.member;
  call.member_count = static_cast<uint32_t>(claim.plan->members.size());
  bool skip = run_.halted();
  if (claim.plan->is_gang) {
    auto first = TaskPlan::Verdict::kOpen;
    const auto own = skip ? TaskPlan::Verdict::kSkip : TaskPlan::Verdict::kRun;
    if (!claim.plan->verdict.compare_exchange_strong(first, own, std::memory_order_relaxed))
      skip = first == TaskPlan::Verdict::kSkip;
  }
  call_and_sample(core, *member.kernel, member.args, claim.plan->id, skip);
  if (!info_.is_modelled) end_block(core);
}

void Scheduler::end_block(Core& core) {
  rondo_kernel_call& call = core.active.call;
  call.block_index = call.member_index = 0;
  call.block_count = call.member_count = 1;
  if (core.active.plan->is_gang) gangs_.drop_from_barrier(*core.active.plan);
}

void Scheduler::call_and_sample(Core& core, const Kernel& kernel, const rondo_args& args,
                                rondo_task_id id, bool skip) {
  constexpr uint32_t kTasksBetweenSamples = 12;
  core.sample_ns = 0;
  core.active.slot_is_blank = false;
  if (skip) [[unlikely]] {
    core.active.deferred = false;
  } else if (core.until_sample != 0) {
    --core.until_sample;
    call_kernel(core.active, kernel, args, id);
  } else {
    const uint64_t began = platform::now_ns();
    call_kernel(core.active, kernel, args, id);
    core.last_sample_ns = core.sample_ns =
        static_cast<uint32_t>(std::clamp<uint64_t>(platform::now_ns() - began, 1, UINT32_MAX));
    core.until_sample = core.sample_ns > kLongNs ? 0 : kTasksBetweenSamples;
    const uint64_t sample = uint64_t{std::min(core.sample_ns, kLongNs)} << 24 | 1;
    core.samples.store(core.samples.load(std::memory_order_relaxed) + sample,
                       std::memory_order_relaxed);
  }
}

// Most of these lines were last written by another core. Fetched now, they arrive during the
// kernel.
void Scheduler::prefetch_around(Core& core, TaskIndex task) {
  const TaskSlotState& state = tasks_.states[task];
  // Acquire pairs with the submitter's release of the entries.
  const uint32_t known = std::min(state.successor_count.load(std::memory_order_acquire),
                                  TaskSlotState::kInlineSuccessors);
  prefetch_counters(core, {state.successors, known});
  if (known == TaskSlotState::kInlineSuccessors && tasks_.is_recorded())
    prefetch(state.more_successors);
  const TaskIndex soon = core.queue.peek(2);
  if (soon != kNoTask) prefetch(&tasks_.launches[soon]);
  const TaskIndex next = core.queue.peek(0);
  if (next == kNoTask) return;
  const TaskIndex after_next = core.queue.peek(1);
  if (!tasks_.is_recorded()) {
    for (const TaskIndex coming : {next, after_next}) {
      if (coming == kNoTask) break;
      prefetch_for_write(&tasks_.states[coming]);
      prefetch(&tasks_.launches[coming]);
      prefetch(&tasks_.inline_args[coming]);
    }
    return;
  }
  // A recorded task can be read even if a thief has it by now, and a ready task's data is final.
  if (after_next != kNoTask) {
    prefetch(&tasks_.states[after_next]);
    prefetch_args(tasks_.launches[after_next].args);
  }
  prefetch_data(tasks_.launches[next].args);
}

inline void Scheduler::prefetch_counters(const Core& core,
                                         std::span<const Successor> successors) const {
  for (const Successor successor : successors) {
    if (!successor.waits_for_no_other() && successor.task() != core.creditor)
      prefetch_for_write(&tasks_.states[successor.task()]);
  }
}

TaskIndex Scheduler::steal(Core& core) {
  // Each thief begins somewhere else, and goes back first to where it last found work.
  const auto words = static_cast<uint32_t>(stocked_.size());
  const uint32_t from = core.next_victim;
  for (uint32_t turn = 0; turn < words; ++turn) {
    const uint32_t word = (from / 64 + turn) % words;
    const int shift = static_cast<int>(from % 64);
    for (uint64_t bits = std::rotr(stocked_[word].load(), shift); bits != 0; bits &= bits - 1) {
      const uint32_t victim =
          word * 64 + static_cast<uint32_t>(std::countr_zero(bits) + shift) % 64;
      ReadyQueue& queue = cores_[victim].queue;
      const TaskIndex task = core.queue.steal_from(queue, tasks_);
      if (task == kNoTask) continue;
      core.next_victim = victim;
      if (core.queue.staged_count() != 0) {
        publish(core, 2);
      } else if (info_.sleeper_count->load() != 0 && !queue.empty()) {
        wake(1);
      }
      return task;
    }
  }
  return kNoTask;
}

// ---- Finishing ----

void Scheduler::finish(Core& core) {
  const TaskIndex task = core.active.task;
  if (task == kNoTask) return;  // It has followed a lane, and holds no task of it.
  TaskPlan* plan = std::exchange(core.active.plan, nullptr);
  if (plan != nullptr || core.active.deferred) [[unlikely]] {
    uint64_t ended = 1;
    if (plan != nullptr && !plan->is_gang && plan->block_count > 1) {
      if (run_.status() != RONDO_OK) {
        ended += boards_.take_rest(*plan);
      } else if (core.index != 0 && !gangs_.any_waiting() &&
                 boards_.best_offer(core.index).priority <= plan->priority && plan->priority >= 0) {
        core.next_block = boards_.take_next(*plan);
      }
    }
    if (tasks_.states[task].holds.fetch_sub(ended, std::memory_order_acq_rel) != ended) return;
  }
  retire(core, task);
}

void Scheduler::finish_here() {
  Core& core = cores_[0];
  core.sample_ns = 0;
  finish(core);
  hand_back(core);
}

void Scheduler::retire(Core& core, TaskIndex task) {
  TaskSlotState& state = tasks_.states[task];
  const bool recorded = tasks_.is_recorded();
  uint32_t count = 0;
  if (recorded) {
    count = state.successor_count.load(std::memory_order_relaxed);
    if (state.predecessor_count > 1)
      state.pending.store(state.predecessor_count, std::memory_order_relaxed);
  } else {
    core.finished.promise_entry();
    count = state.successor_count.fetch_add(TaskSlotState::kClosed, std::memory_order_acq_rel);
  }
  if (count != 0) release_successors(core, state, count);

  if (!recorded) {
    core.finished.add({task, core.sample_ns});
  } else if (count == 0) {
    core.finished.add_sinks(1);
  } else {
    return;
  }
  if (core.index != 0 && info_.sleeper_count->load() != 0) platform::wake_core(*chip_, 0);
}

// Many tasks that join in one would otherwise pass its counter from core to core, once each.
inline bool Scheduler::put_off(Core& core, Successor successor) {
  if (successor.waits_for_no_other() || core.queue.staged_count() == 0) return false;
  // Any debt is to this successor, or start_plain() would have paid it.
  if (core.debt == 0 &&
      tasks_.states[successor.task()].pending.load(std::memory_order_relaxed) <= 4)
    return false;
  core.creditor = successor.task();
  ++core.debt;
  return true;
}

inline void Scheduler::release_successors(Core& core, const TaskSlotState& state, uint32_t count) {
  constexpr uint64_t kBatch = 28;
  const bool recorded = tasks_.is_recorded();
  bool may_keep_one = core.next == kNoTask && !has_plans_.load(std::memory_order_relaxed);
  uint64_t queued = 0;
  bool skip_first = put_off(core, state.successors[0]);
  state.for_each_successor_span(count, [&](std::span<const Successor> successors) {
    if (std::exchange(skip_first, false)) successors = successors.subspan(1);
    if (queued >= kBatch) publish(core, std::exchange(queued, 0));
    // Any that were fetched before a long kernel have gone to other cores since.
    if (count > TaskSlotState::kInlineSuccessors || core.sample_ns > kLongNs)
      prefetch_counters(core, successors);
    for (const Successor successor : successors) {
      const TaskIndex task = successor.task();
      const uint32_t owed = task == core.creditor ? std::exchange(core.debt, 0) : 0;
      if (!successor.waits_for_no_other() && !count_down(core, task, owed + 1)) continue;
      // A recorded task lists its most critical successor first.
      if (std::exchange(may_keep_one, false)) {
        const TaskIndex waiting = core.queue.peek(0);
        if (waiting == kNoTask ||
            (recorded && tasks_.states[task].rank > tasks_.states[waiting].rank)) {
          core.next = task;
          continue;
        }
      }
      queued += static_cast<uint64_t>(enqueue(core, task));
    }
  });
  if (queued != 0) publish(core, queued);
}

bool Scheduler::count_down(Core& core, TaskIndex task, uint32_t count) {
  if (core.debt == 0) core.creditor = kNoTask;
  return tasks_.states[task].pending.fetch_sub(count, std::memory_order_acq_rel) == count;
}

void Scheduler::pay_debt(Core& core) {
  const TaskIndex creditor = core.creditor;
  if (count_down(core, creditor, std::exchange(core.debt, 0)) && enqueue(core, creditor))
    publish(core, 1);
}

// Lets other cores have what this one was keeping for its next task.
void Scheduler::hand_back(Core& core) {
  if (core.debt != 0) pay_debt(core);
  if (core.next != kNoTask && enqueue(core, std::exchange(core.next, kNoTask))) publish(core, 1);
}

// True if the task went to the core's queue, where it awaits publish().
bool Scheduler::enqueue(Core& core, TaskIndex task) {
  // Relaxed: the flag was set before the edge that has just released this task was made.
  TaskPlan* plan =
      has_plans_.load(std::memory_order_relaxed) ? tasks_.launches[task].plan : nullptr;
  if (plan == nullptr) [[likely]] {
    core.queue.stage(task, tasks_.states);
    return true;
  }
  if (plan->is_for_children) {
    children_->post(*plan);
    return false;
  }
  tasks_.states[task].holds.store(plan->block_count, std::memory_order_relaxed);
  if (plan->is_gang) {
    gangs_.post(*plan);
  } else {
    boards_.post(*plan, core.index);
    if (gangs_.any_waiting()) gangs_.wake_everyone();
  }
  return false;
}

void Scheduler::make_ready(TaskIndex task) {
  if (enqueue(cores_[0], task)) publish(cores_[0], 1);
}

void Scheduler::publish(Core& core, uint64_t new_tasks) {
  core.queue.publish();
  std::atomic<uint64_t>& word = stocked_[core.index / 64];
  const uint64_t bit = uint64_t{1} << core.index % 64;
  if ((word.load() & bit) == 0) word.fetch_or(bit);
  if (info_.sleeper_count->load() != 0) wake(new_tasks);
}

// ---- Deferral ----

TaskLaunch* Scheduler::defer(ActiveCall& active) {
  std::atomic<uint64_t>& holds = tasks_.states[active.task].holds;
  TaskLaunch& launch = tasks_.launches[active.task];
  // Relaxed: the kernel's own hand-over of the completion publishes these.
  if (active.plan != nullptr) {
    holds.fetch_add(1, std::memory_order_relaxed);
  } else {
    holds.store(2, std::memory_order_relaxed);
  }
  if (active.slot_is_blank) {
    launch.kernel = active.kernel;
    launch.id = active.call.task;
  }
  active.deferred = true;
  return &launch;
}

void Scheduler::complete(TaskLaunch& launch, int32_t user_code) {
  if (user_code != 0) {
    rondo_error error;
    fail(&error, RONDO_KERNEL_FAILED,
         "task %" PRIu64 " (kernel '%.100s') was completed with code %d", launch.id,
         launch.kernel->name, user_code);
    error.task = launch.id;
    error.user_code = user_code;
    run_.fail(error);
  }
  if (observer_ != nullptr) observer_->completes(launch.id);
  const auto task = static_cast<TaskIndex>(&launch - tasks_.launches);
  if (tasks_.states[task].holds.fetch_sub(1, std::memory_order_acq_rel) == 1)
    retire_from_outside(task);
}

void Scheduler::retire_from_outside(TaskIndex task) {
  const Lock lock(outsider_mutex_);
  retire(cores_.back(), task);
  hand_back(cores_.back());
}

}  // namespace rondo

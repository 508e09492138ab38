// A task's way through a core: start, finish, and the release of its successors.
#include "scheduler/scheduler.h"

#include <cinttypes>

#include "scheduler/prefetch.h"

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
    // Cores that take turns share a log, so that reading it costs the same for any number of them.
    core.log = info_.is_modelled ? index / info_.core_count : index;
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
  static constexpr auto kOf = [](void* context) { return static_cast<Scheduler*>(context); };
  return {this, [](void* self, uint32_t core) { return kOf(self)->start(kOf(self)->cores_[core]); },
          [](void* self, uint32_t core) { kOf(self)->finish(kOf(self)->cores_[core]); },
          [](void* self, uint32_t core) { return kOf(self)->idle(kOf(self)->cores_[core]); }};
}

// ---- Starting ----

bool Scheduler::start(Core& core) { return has_plans() ? start_planned(core) : start_plain(core); }

bool Scheduler::start_plain(Core& core) {
  TaskSlotState* task = std::exchange(core.next, nullptr);
  if (task == nullptr) task = core.queue.pop();
  if (task == nullptr && core.delayed_count != 0) {
    apply_delayed_count(core);
    task = core.queue.pop();
  }
  if (task == nullptr) task = steal(core);
  if (task == nullptr) return source_ != nullptr && source_->start(core);

  TaskSet& set = *task->set;
  if (core.delayed_count != 0) {
    // Acquire pairs with the submitter's release of the entry.
    const bool shares = task->successor_count.load(std::memory_order_acquire) != 0 &&
                        &set.states[task->successors[0].task()] == core.delayed_task;
    if (!shares) apply_delayed_count(core);
  }
  if (may_have_plans()) pass_on(core);
  if (core.last_sample_ns > kLongNs && set.is_recorded()) {
    prefetch_recorded_after(core, set, set.index_of(*task));
  } else {
    prefetch_around(core, set, *task);
  }
  const TaskLaunch& launch = set.launch_of(*task);
  core.active.set = &set;
  core.active.task = task;
  call_and_sample(core, *launch.kernel, launch.args, launch.id, set.run->halted());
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
  core.active.set = claim.plan->task->set;
  core.active.plan = claim.plan;
  call.block_index = claim.block;
  call.block_count = member.block_count;
  call.member_index = claim.member;
  call.member_count = static_cast<uint32_t>(claim.plan->members.size());
  bool skip = core.active.run().halted();
  if (claim.plan->is_gang) {
    auto first = TaskPlan::Verdict::kOpen;
    const auto own = skip ? TaskPlan::Verdict::kSkip : TaskPlan::Verdict::kRun;
    if (!claim.plan->verdict.compare_exchange_strong(first, own, std::memory_order_relaxed))
      skip = first == TaskPlan::Verdict::kSkip;
  }
  call_and_sample(core, *member.kernel, member.args, claim.plan->id, skip);
}

void Scheduler::end_block(Core& core, TaskPlan& plan) {
  rondo_kernel_call& call = core.active.call;
  call.block_index = call.member_index = 0;
  call.block_count = call.member_count = 1;
  if (plan.is_gang) gangs_.drop_from_barrier(plan);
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

TaskSlotState* Scheduler::steal(Core& core) {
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
      TaskSlotState* task = core.queue.steal_from(queue);
      if (task == nullptr) continue;
      core.next_victim = victim;
      if (core.queue.staged_count() != 0) {
        publish(core, 2);
      } else if (info_.sleeper_count->load() != 0 && !queue.empty()) {
        wake(1);
      }
      return task;
    }
  }
  return nullptr;
}

void Scheduler::put_first(Core& core, uint64_t choice) {
  hand_back(core);
  if (core.queue.staged_count() != 0) {
    core.queue.promote(choice);
    return;
  }
  const size_t words = stocked_.size();
  const auto shift = static_cast<int>(choice >> 58);
  for (size_t turn = 0, word = (choice >> 48) % words; turn < words; ++turn) {
    for (uint64_t bits = std::rotr(stocked_[word].load(), shift); bits != 0; bits &= bits - 1) {
      const size_t victim = word * 64 + static_cast<size_t>(std::countr_zero(bits) + shift) % 64;
      if (cores_[victim].queue.empty()) continue;
      cores_[victim].queue.promote(choice);
      core.next_victim = static_cast<uint32_t>(victim);
      return;
    }
    if (++word == words) word = 0;
  }
}

// ---- Finishing ----

void Scheduler::finish(Core& core) {
  TaskSlotState* task = core.active.task;
  if (task == nullptr) return;  // It has run tasks of the source, and holds none of them.
  TaskPlan* plan = std::exchange(core.active.plan, nullptr);
  if (plan != nullptr || core.active.deferred) [[unlikely]] {
    uint64_t ended = 1;
    if (plan != nullptr) end_block(core, *plan);
    if (plan != nullptr && !plan->is_gang && plan->block_count > 1) {
      if (core.active.run().status() != RONDO_OK) {
        ended += boards_.take_rest(*plan);
      } else if (core.index != 0 && !gangs_.any_waiting() &&
                 boards_.best_offer(core.index).priority <= plan->priority && plan->priority >= 0) {
        core.next_block = boards_.take_next(*plan);
      }
    }
    if (task->holds.fetch_sub(ended, std::memory_order_acq_rel) != ended) return;
  }
  retire<false>(core, *task);
}

void Scheduler::finish_here() {
  Core& core = cores_[0];
  core.sample_ns = 0;
  finish(core);
  hand_back(core);
}

template <bool kIsOutside>
void Scheduler::retire(Core& core, TaskSlotState& task) {
  const TaskSet& set = *task.set;
  if (set.is_recorded()) {
    const uint32_t count = task.successor_count.load(std::memory_order_relaxed);
    if (task.predecessor_count > 1)
      task.pending.store(task.predecessor_count, std::memory_order_relaxed);
    if (count != 0) {
      release_successors<kIsOutside>(core, task, count);
      return;
    }
    set.sinks[core.log].add(1);
  } else {
    FinishedLog& log = set.logs[core.log];
    log.promise_entry();
    const uint32_t count =
        task.successor_count.fetch_add(TaskSlotState::kClosed, std::memory_order_acq_rel);
    if (count != 0) release_successors<kIsOutside>(core, task, count);
    log.add({set.index_of(task), core.sample_ns});
  }
  wake_submitter(core);
}

namespace {

// Many tasks that join in one would otherwise pass its counter from core to core, once each.
inline bool delay_count(Core& core, TaskSlotState& task, Successor successor) {
  if (successor.waits_for_no_other() || core.queue.staged_count() == 0) return false;
  // Any delayed count is of this task, or start_plain() would have applied it.
  if (core.delayed_count == 0 && task.pending.load(std::memory_order_relaxed) <= 4) return false;
  core.delayed_task = &task;
  ++core.delayed_count;
  return true;
}

}  // namespace

template <bool kIsOutside>
inline void Scheduler::release_successors(Core& core, const TaskSlotState& state, uint32_t count) {
  constexpr uint64_t kBatch = 28;
  const TaskSet& set = *state.set;
  bool may_keep_one = core.next == nullptr && !may_have_plans();
  uint64_t queued = 0;
  bool skip_first =
      !kIsOutside && delay_count(core, set.states[state.successors[0].task()], state.successors[0]);
  state.for_each_successor_span(count, [&](std::span<const Successor> successors) {
    if (std::exchange(skip_first, false)) successors = successors.subspan(1);
    if (queued >= kBatch) publish(core, std::exchange(queued, 0));
    // Any that were fetched before a long kernel have gone to other cores since.
    if (count > TaskSlotState::kInlineSuccessors || core.sample_ns > kLongNs)
      prefetch_counters(core, set, successors);
    for (const Successor successor : successors) {
      if (kIsOutside && successor.is_met_at_issue()) continue;
      TaskSlotState& task = set.states[successor.task()];
      uint32_t delayed = 0;
      if (&task == core.delayed_task) {
        delayed = std::exchange(core.delayed_count, 0);
        core.delayed_task = nullptr;
      }
      if (!successor.waits_for_no_other() && !count_down(task, delayed + 1)) continue;
      // A recorded task lists its most critical successor first.
      if (std::exchange(may_keep_one, false)) {
        const TaskSlotState* waiting = core.queue.peek(0);
        if (waiting == nullptr || (set.has_recorded(waiting) && task.rank > waiting->rank)) {
          core.next = &task;
          continue;
        }
      }
      queued += static_cast<uint64_t>(enqueue(core, task));
    }
  });
  if (queued != 0) publish(core, queued);
}

void Scheduler::apply_delayed_count(Core& core) {
  TaskSlotState& task = *std::exchange(core.delayed_task, nullptr);
  if (count_down(task, std::exchange(core.delayed_count, 0)) && enqueue(core, task))
    publish(core, 1);
}

// Lets other cores have what this one was keeping for its next task.
void Scheduler::hand_back(Core& core) {
  if (core.delayed_count != 0) apply_delayed_count(core);
  if (core.next != nullptr && enqueue(core, *std::exchange(core.next, nullptr))) publish(core, 1);
}

bool Scheduler::enqueue(Core& core, TaskSlotState& task) {
  TaskPlan* plan = may_have_plans() ? launch_of(task).plan : nullptr;
  if (plan == nullptr) [[likely]] {
    core.queue.stage(&task);
    return true;
  }
  if (plan->executor != nullptr) {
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

void Scheduler::make_ready(TaskSlotState& task) {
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

TaskSlotState* Scheduler::defer(ActiveCall& active) {
  TaskSlotState& task = *active.task;
  // Relaxed: the kernel's own hand-over of the completion publishes these.
  if (active.plan != nullptr) {
    task.holds.fetch_add(1, std::memory_order_relaxed);
  } else {
    task.holds.store(2, std::memory_order_relaxed);
  }
  if (active.slot_is_blank) {
    task.set = active.set;
    launch_of(task).kernel = active.kernel;
    launch_of(task).id = active.call.task;
    launch_of(task).plan = nullptr;
  }
  active.deferred = true;
  return &task;
}

void Scheduler::complete(TaskSlotState& task, int32_t user_code) {
  const TaskLaunch& launch = launch_of(task);
  RunState& run = *task.set->run;
  if (user_code != 0) {
    rondo_error error;
    fail(&error, RONDO_KERNEL_FAILED,
         "task %" PRIu64 " (kernel '%.100s') was completed with code %d", launch.id,
         launch.kernel->name, user_code);
    error.task = launch.id;
    error.user_code = user_code;
    run.fail(error);
  }
  if (run.observer != nullptr) run.observer->completes(launch.id);
  if (task.holds.fetch_sub(1, std::memory_order_acq_rel) == 1) retire_from_outside(task);
}

void Scheduler::retire_from_outside(TaskSlotState& task, uint32_t task_ns) {
  const Lock lock(outsider_mutex_);
  cores_.back().sample_ns = task_ns;
  retire<true>(cores_.back(), task);
  hand_back(cores_.back());
}

}  // namespace rondo

// A child's task from ready to ended.
#include "hierarchical/worker_manager.h"

#include <cinttypes>
#include <cstdio>

#include "base/tuning.h"

namespace rondo {

bool WorkerManager::add_run(RunState& run) {
  auto* const own = allocator_.create<ChildrenRun>(run);
  if (own == nullptr || !own->waiting.create(allocator_, count_) ||
      !own->checker.create(allocator_, count_)) {
    allocator_.destroy(own);
    return false;
  }
  own->inherited.struct_size = sizeof own->inherited;
  run.of_children = own;
  const Lock lock(mutex_);
  own->next = std::exchange(first_run_, own);
  return true;
}

void WorkerManager::begin_run(RunState& run, const rondo_call_config& config) {
  const Lock lock(mutex_);
  ChildrenRun& own = ChildrenRun::of(run);
  // The choice of tasks to dump means nothing to a child.
  own.inherited.diagnostics = config.diagnostics & ~uint32_t{RONDO_DIAGNOSTIC_ARGS};
  own.inherited.output_prefix = config.diagnostics != 0 ? config.output_prefix : nullptr;
  own.inherited.run_scalars = config.run_scalars;
  own.inherited.run_scalar_count = config.run_scalar_count;
  own.float_mode = platform::float_mode();
  own.cancelled_ns = platform::kForever;
  own.passed_over_ns = 0;
  own.device_work = {};
  own.next_in_progress = std::exchange(first_in_progress_, &own);
  if (unreported_loss_.status != RONDO_OK) run.fail(std::exchange(unreported_loss_, {}));
  if (config.stream != nullptr) {
    rondo_error error;
    fail(&error, RONDO_INVALID_ARGUMENT,
         "stream is set, but children's devices cannot follow a stream of another process");
    run.fail(error);
  }
}

void WorkerManager::end_run(RunState& run) {
  {
    const Lock lock(mutex_);
    ChildrenRun** link = &first_in_progress_;
    while (&(*link)->state != &run) link = &(*link)->next_in_progress;
    *link = (*link)->next_in_progress;
    // A child that was lost during this run's task may be what the others wait for.
    if (first_in_progress_ != nullptr && needs_mending_.load(std::memory_order_relaxed)) {
      revive_for_runs_in_progress();
      is_dormant_ = false;
      transport_.wake();
    }
  }
  if (needs_mending_.load(std::memory_order_relaxed)) drop_stale_memory();
}

// None of its children is busy, and end_run() has taken the lock since the last reply.
void WorkerManager::add_device_work(const RunState& run, rondo_run_stats& stats) {
  const DeviceTotals& work = ChildrenRun::of(run).device_work;
  stats.bytes_to_devices += work.bytes_to_devices;
  stats.bytes_from_devices += work.bytes_from_devices;
  stats.device_task_count += work.task_count;
  stats.device_launch_count += work.launch_count;
}

void WorkerManager::post(TaskPlan& plan) {
  const Lock lock(mutex_);
  has_work_.store(true, std::memory_order_relaxed);
  const bool had_ended = ended_ != nullptr;
  ChildrenRun::of(plan).waiting.add(plan);
  advance();
  if (std::exchange(is_dormant_, false) || (ended_ != nullptr && !had_ended)) transport_.wake();
}

bool WorkerManager::any_waiting() const {
  const ChildrenRun* run = first_in_progress_;
  while (run != nullptr && run->waiting.empty()) run = run->next_in_progress;
  return run != nullptr;
}

void WorkerManager::advance() {
  // Only an unfinished task keeps a run, and so its token, from ending under this thread.
  for (ChildrenRun* run = first_in_progress_; run != nullptr; run = run->next_in_progress) {
    if (!run->waiting.empty() || run->busy_count != 0) run->state.halted();
  }
  start_what_can();
  for (ChildrenRun* run = first_in_progress_; run != nullptr; run = run->next_in_progress) {
    if ((run->waiting.empty() && run->busy_count == 0) || run->state.status() == RONDO_OK) continue;
    while (TaskPlan* plan = run->waiting.take_any()) set_aside(*plan);
    for (uint32_t index = 0; index < count_; ++index) {
      Child& child = children_[index];
      if (child.plan != nullptr && &ChildrenRun::of(*child.plan) == run &&
          !std::exchange(child.is_cancelled, true))
        transport_.cancel(index);
    }
  }
}

// All children see one order of the runs' tasks, so two groups never hold half each.
TaskPlan* WorkerManager::first_for(uint32_t child, uint64_t now_ns) const {
  TaskPlan* best = nullptr;
  int64_t best_urgency = INT64_MIN;
  for (const ChildrenRun* run = first_in_progress_; run != nullptr; run = run->next_in_progress) {
    TaskPlan* const plan = run->waiting.first_for(child);
    if (plan == nullptr || run->state.status() != RONDO_OK) continue;
    const bool is_overdue =
        run->passed_over_ns != 0 && now_ns >= run->passed_over_ns + tuning::kLongestPassOverNs;
    const int64_t urgency = is_overdue
                                ? INT64_MAX
                                : std::clamp<int64_t>(int64_t{plan->priority} + run->state.priority,
                                                      INT32_MIN, INT32_MAX);
    if (urgency > best_urgency) {
      best = plan;
      best_urgency = urgency;
    }
  }
  return best;
}

void WorkerManager::send_to_back(ChildrenRun& run) {
  run.passed_over_ns = 0;
  ChildrenRun** link = &first_in_progress_;
  while (ChildrenRun* const other = *link) {
    if (other == &run) {
      *link = run.next_in_progress;
      continue;
    }
    if (other->waiting.empty()) {
      other->passed_over_ns = 0;
    } else if (other->passed_over_ns == 0) {
      other->passed_over_ns = platform::now_ns();
    }
    link = &other->next_in_progress;
  }
  *link = &run;
  run.next_in_progress = nullptr;
}

void WorkerManager::start_what_can() {
  for (bool may_start_more = true; may_start_more && busy_count_ < count_ && any_waiting();) {
    may_start_more = false;
    const uint64_t now_ns =
        first_in_progress_->next_in_progress != nullptr ? platform::now_ns() : 0;
    for (uint32_t index = 0; index < count_; ++index) {
      Child& child = children_[index];
      child.awaited = child.plan == nullptr && !child.is_lost ? first_for(index, now_ns) : nullptr;
      if (child.awaited == nullptr) continue;
      // A group is matched again as each further child stands by for it.
      TaskPlan& plan = *child.awaited;
      const auto allows = [&](uint32_t member, uint32_t other) {
        return other <= index && children_[other].awaited == &plan &&
               may_run_on(plan.members[member], other);
      };
      if (plan.members.size() > index + 1 ||
          !matching_.match(static_cast<uint32_t>(plan.members.size()), allows)) {
        continue;
      }
      start_task(plan);
      may_start_more = true;
      break;
    }
  }
}

// On the children of `matching_`. Nothing is sent until all members are ready.
void WorkerManager::start_task(TaskPlan& plan) {
  ChildrenRun& run = ChildrenRun::of(plan);
  run.waiting.remove(plan);
  send_to_back(run);
  for (uint32_t index = 0; index < count_; ++index) {
    const uint32_t member = matching_.member_on(index);
    rondo_error error;
    if (member == Matching::kNone || prepare(index, plan, member, &error) == RONDO_OK) continue;
    fail_task(plan, *plan.members[member].kernel, index, error);
    for (uint32_t prepared = 0; prepared <= index; ++prepared) {
      if (matching_.member_on(prepared) != Matching::kNone) transport_.withdraw(prepared);
    }
    set_aside(plan);
    return;
  }
  plan.next_block.store(plan.members.size(), std::memory_order_relaxed);  // The lock orders it.
  // Rank 0 last, since its server competes with this thread for MPI and for the processor.
  for (uint32_t index = count_; index-- > 0;) {
    if (matching_.member_on(index) == Matching::kNone) continue;
    children_[index].plan = &plan;
    if (children_[index].timeout_ms != 0) children_[index].sent_ns = platform::now_ns();
    ++busy_count_;
    ++run.busy_count;
    ++errand_count_;
    transport_.send(index);
    if (TaskObserver* observer = run.state.observer) observer->child_takes_over(index);
  }
}

Status WorkerManager::prepare(uint32_t index, TaskPlan& plan, uint32_t member, rondo_error* error) {
  Child& child = children_[index];
  const ChildrenRun& run = ChildrenRun::of(plan);
  if (TaskObserver* observer = run.state.observer) observer->child_begins(plan, member, index);
  child.kernel = plan.members[member].kernel;
  child.is_cancelled = child.is_killed = false;
  child.timeout_ms = child.loading_ns = 0;
  child.stranded_ns = platform::kForever;

  Order order;
  order.rank = member;
  order.float_mode = run.float_mode;
  order.member_count = static_cast<uint32_t>(plan.members.size());
  rondo_call_config config;
  if (unpack_child_task(plan.members[member], order.args, config)) {
    config.diagnostics |= run.inherited.diagnostics;
    if (config.output_prefix == nullptr) config.output_prefix = run.inherited.output_prefix;
    if (config.run_scalar_count == 0) {
      config.run_scalars = run.inherited.run_scalars;
      config.run_scalar_count = run.inherited.run_scalar_count;
    }
    order.config = &config;
    child.timeout_ms = config.timeout_ms;
  } else if ((run.inherited.diagnostics | run.inherited.run_scalar_count) != 0) {
    order.config = &run.inherited;
  }
  if (order.config != nullptr)
    RONDO_TRY(check_text_length(order.config->output_prefix, "output_prefix", error));

  if (ChildCallable* callable = callable_of(*child.kernel)) {
    order.slot = callable->slot();
    order.definition = callables_.definition_for(*callable, index);
  } else {
    order.kind = OrderKind::kCollective;
  }
  return transport_.prepare(index, order, run.state.interrupts().read().deadline_ns, error);
}

void WorkerManager::collect_replies() {
  Reply reply;
  for (uint32_t index = 0; index < count_; ++index) {
    const Child& child = children_[index];
    if (child.plan == nullptr || !transport_.collect(index, reply)) continue;
    ChildCallable* callable = callable_of(*child.kernel);
    if (callable != nullptr && reply.is_defined != 0) callables_.confirm(*callable, index);
    if (reply.has_device_work != 0) ChildrenRun::of(*child.plan).device_work += reply.device_work;
    if (reply.error.status != RONDO_OK) fail_task(*child.plan, *child.kernel, index, reply.error);
    end_errand(index);
  }
}

void WorkerManager::end_errand(uint32_t index) {
  TaskPlan& plan = *std::exchange(children_[index].plan, nullptr);
  ChildrenRun& run = ChildrenRun::of(plan);
  if (TaskObserver* observer = run.state.observer) observer->child_ends(plan, index);
  --run.busy_count;
  --busy_count_;
  ++errand_count_;
  const uint64_t left = plan.next_block.load(std::memory_order_relaxed) - 1;  // The lock orders it.
  plan.next_block.store(left, std::memory_order_relaxed);
  if (left == 0) set_aside(plan);
}

// The cause may come from a mailbox, so nothing in it is trusted.
void WorkerManager::fail_task(const TaskPlan& plan, const Kernel& kernel, uint32_t child,
                              const rondo_error& cause) {
  constexpr int kLongest = sizeof cause.message - 1;
  const bool is_failure = is_known_failure(cause.status);
  const auto length =
      static_cast<int>(std::find(cause.message, cause.message + kLongest, '\0') - cause.message);
  // The child's text stays whole, so what goes before it gives way.
  char context[192];
  if (std::snprintf(context, sizeof context, "task %" PRIu64 " ('%.100s') on %s %u: ", plan.id,
                    kernel.name, noun(), child) > kLongest - length &&
      std::snprintf(context, sizeof context, "%s %u: ", noun(), child) > kLongest - length) {
    context[0] = '\0';
  }
  rondo_error error;
  fail(&error, is_failure ? cause.status : RONDO_CHILD_LOST, "%s%.*s", context, length,
       cause.message);
  error.user_code = cause.user_code;
  error.task = plan.id;
  ChildrenRun::of(plan).state.fail(error);
  strand_members(plan);
}

bool WorkerManager::pump() {
  for (bool any = false;; any = true) {
    TaskPlan* ended = nullptr;
    {
      const Lock lock(mutex_);
      collect_replies();
      advance();
      ended = std::exchange(ended_, nullptr);
      has_work_.store(busy_count_ != 0, std::memory_order_relaxed);
    }
    if (ended == nullptr) return any;
    // Without the lock, since this posts the tasks that it releases.
    bool is_failing = false;
    while (ended != nullptr) {
      const TaskPlan& plan = *std::exchange(ended, ended->next_gang);
      is_failing |= ChildrenRun::of(plan).state.status() != RONDO_OK;
      plan.members[0].kernel->scheduler->retire_from_outside(*plan.task);
    }
    if (!is_failing) return true;  // Otherwise those tasks have been set aside in turn.
  }
}

bool WorkerManager::poll(bool may_linger) {
  if (!has_work_.load(std::memory_order_relaxed)) return false;
  if (!is_attended_.load(std::memory_order_relaxed))
    is_attended_.store(true, std::memory_order_relaxed);
  if (pump()) return true;
  if (!may_linger) return false;
  if (transport_.is_crowded()) {
    platform::yield_processor();
    return pump();
  }
  for (int looks = 0; looks < tuning::kLooksForAReply; ++looks) {
    if (pump()) return true;
  }
  return false;
}

uint64_t WorkerManager::rest() {
  const Lock lock(mutex_);
  if (ended_ != nullptr) return 0;
  if (busy_count_ == 0) return platform::kForever;
  // Replies have been coming, so spinning still pays.
  if (std::exchange(errands_at_rest_, errand_count_) != errand_count_) {
    active_ns_ = platform::now_ns();
    return 0;
  }
  if (!transport_.arm()) return polling_gap_ns();
  is_attended_.store(false, std::memory_order_relaxed);
  for (uint32_t index = 0; index < count_; ++index) {
    const Child& child = children_[index];
    if (child.plan != nullptr && transport_.has_answered(index)) return 0;
  }
  return platform::kForever;
}

uint64_t WorkerManager::polling_gap_ns() const {
  return std::clamp<uint64_t>((platform::now_ns() - active_ns_) / 16, 10'000, 1'000'000);
}

}  // namespace rondo

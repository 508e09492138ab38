// The manager's start and end, its monitor, and children that die.
#include <cinttypes>

#include "hierarchical/worker_manager.h"

#include "base/tuning.h"

namespace rondo {

Status WorkerManager::start(const rondo_worker_options& options, rondo_error* error) {
  epoch_ = platform::process_epoch();
  RONDO_TRY(transport_.start(options, scheduler_.chip_info(), error));
  count_ = transport_.child_count();
  if (are_remote_) own_rank_ = transport_.ranks()->own_rank();
  if (own_rank_ != 0) return RONDO_OK;
  if (!children_.create(allocator_, count_) || !matching_.create(allocator_, count_) ||
      !callables_.create(count_)) {
    return fail(error, RONDO_OUT_OF_MEMORY, "out of memory for %u children", count_);
  }
  has_monitor_ = platform::start_thread(
      monitor_, "rondo-monitor", [](void* self) { static_cast<WorkerManager*>(self)->monitor(); },
      this);
  if (has_monitor_) return RONDO_OK;
  return fail(error, RONDO_OUT_OF_MEMORY, "the system refused a thread to watch the children");
}

Allocator WorkerManager::Space::allocator() {
  const auto allocate = [](void* context, size_t bytes, size_t /*alignment*/) {
    Space& self = *static_cast<Space*>(context);
    void* memory = self.transport->memory(self.number).allocate(bytes);
    if (memory != nullptr) self.block_count.fetch_add(1, std::memory_order_relaxed);
    return memory;
  };
  const auto deallocate = [](void* context, void* memory, size_t bytes) {
    Space& self = *static_cast<Space*>(context);
    self.transport->memory(self.number).deallocate(memory, bytes);
    self.block_count.fetch_sub(1, std::memory_order_relaxed);
  };
  return Allocator({allocate, deallocate, this});
}

bool WorkerManager::add_spaces(Spaces& spaces) {
  spaces.take_process_memory_from(transport_.memory(0));
  if (!spaces_.create(allocator_, count_)) return false;
  return std::ranges::all_of(spaces_, [&](Space& space) {
    space.transport = &transport_;
    space.number = spaces.last() + 1;
    return spaces.add(space);
  });
}

void WorkerManager::stop() {
  if (epoch_ != platform::process_epoch()) return;  // They are the original's children.
  if (has_monitor_) {
    {
      const Lock lock(mutex_);
      is_stopping_ = true;
    }
    transport_.wake();
    platform::join_thread(monitor_);
  }
  transport_.stop();
}

void WorkerManager::destroy() {
  while (first_run_ != nullptr) allocator_.destroy(std::exchange(first_run_, first_run_->next));
  transport_.destroy();
  allocator_.destroy(this);
}

void WorkerManager::monitor() {
  for (bool may_have_losses = false;;) {
    const bool is_attended = is_attended_.exchange(false, std::memory_order_relaxed);
    const uint64_t patience_ns = look_round(may_have_losses, is_attended);
    if (patience_ns == 0) return;
    // After arming, so that a reply is either seen here or wakes this thread.
    pump();
    may_have_losses = transport_.wait(patience_ns);
  }
}

// Returns how long to sleep afterwards, or 0 to stop.
uint64_t WorkerManager::look_round(bool may_have_losses, bool is_attended) {
  const Lock lock(mutex_);
  if (is_stopping_) return 0;
  is_dormant_ = false;
  if (may_have_losses) note_losses();
  if (may_wait_for_lost_child()) revive_for_runs_in_progress();
  if (std::exchange(errands_at_look_, errand_count_) != errand_count_)
    active_ns_ = platform::now_ns();
  kill_the_overdue();
  if (is_attended) return tuning::kMonitorNapNs;
  const bool is_armed = transport_.arm();
  if (busy_count_ != 0 || any_waiting())
    return is_armed ? tuning::kMonitorTickNs : polling_gap_ns();
  // Runs mostly come in a row, and waking this thread would cost each of them a system call.
  if (platform::now_ns() - active_ns_ < tuning::kMonitorWakefulNs)
    return is_armed ? tuning::kMonitorTickNs : tuning::kMonitorNapNs;
  is_dormant_ = true;
  return platform::kForever;
}

void WorkerManager::note_losses() {
  collect_replies();  // One may have answered first.
  for (uint32_t index = 0; index < count_; ++index) {
    char how[128];
    Child& child = children_[index];
    // A rank is only ever given up during a task, and stays as it was.
    if ((are_remote_ && child.plan == nullptr) || !transport_.reap(index, how)) continue;
    if (!are_remote_) {
      child.has_stale_memory |= !std::exchange(child.keeps_memory, false);
      callables_.forget(index);
    }
    child.is_lost = true;
    needs_mending_.store(true, std::memory_order_relaxed);
    rondo_error error;
    if (child.plan != nullptr) {
      fail(&error, RONDO_CHILD_LOST, "%s %u %s during task %" PRIu64 " ('%.100s')", noun(), index,
           how, child.plan->id, child.kernel->name);
      error.task = child.plan->id;
      ChildrenRun::of(*child.plan).state.fail(error);
      strand_members(*child.plan);
      end_errand(index);
      continue;
    }
    fail(&error, RONDO_CHILD_LOST, "child %u %s while it had no task", index, how);
    for (ChildrenRun* run = first_in_progress_; run != nullptr; run = run->next_in_progress)
      run->state.fail(error);
    if (first_in_progress_ == nullptr && unreported_loss_.status == RONDO_OK)
      unreported_loss_ = error;
  }
}

void WorkerManager::drop_stale_memory() {
  const Lock lock(mutex_);
  // A loss that is still to be reported keeps its tensors, so that the report comes first.
  if (unreported_loss_.status != RONDO_OK) return;
  for (uint32_t index = 0; index < count_; ++index) {
    // Other runs may be using them, and they lie in the host's memory.
    if (std::exchange(children_[index].has_stale_memory, false) && first_in_progress_ == nullptr)
      blocks_.free_space(index + 1);
  }
}

Status WorkerManager::report_losses(rondo_error* error) {
  if (!needs_mending_.load(std::memory_order_relaxed)) return RONDO_OK;
  rondo_error loss;
  {
    const Lock lock(mutex_);
    loss = std::exchange(unreported_loss_, {});
  }
  drop_stale_memory();
  if (loss.status != RONDO_OK && error != nullptr) *error = loss;
  return loss.status;
}

Status WorkerManager::replace_lost(const Interrupts& interrupts, rondo_error* error) {
  if (!needs_mending_.load(std::memory_order_relaxed)) return RONDO_OK;
  const Lock lock(mutex_);
  if (unreported_loss_.status != RONDO_OK) return RONDO_OK;  // begin_run() will tell of it.
  return revive(interrupts, error);
}

// The run that lost it may take long to end. A rank cannot be replaced.
bool WorkerManager::may_wait_for_lost_child() const {
  const auto is_lost = [](const Child& child) { return child.is_lost; };
  if (are_remote_ || std::none_of(children_.begin(), children_.end(), is_lost)) return false;
  const ChildrenRun* run = first_in_progress_;
  while (run != nullptr && (run->waiting.empty() || run->state.status() != RONDO_OK))
    run = run->next_in_progress;
  return run != nullptr;
}

void WorkerManager::revive_for_runs_in_progress() {
  rondo_error error;
  const bool has_failed = revive({}, &error) != RONDO_OK;
  for (ChildrenRun* run = first_in_progress_; has_failed && run != nullptr;
       run = run->next_in_progress)
    run->state.fail(error);
  advance();
}

Status WorkerManager::revive(const Interrupts& interrupts, rondo_error* error) {
  RONDO_TRY(transport_.revive(interrupts, error));
  for (Child& child : children_) child.is_lost = child.has_stale_memory = false;
  needs_mending_.store(false, std::memory_order_relaxed);
  return RONDO_OK;
}

}  // namespace rondo

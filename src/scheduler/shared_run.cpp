// A shared run's beginning and end, and its visitors.
#include "scheduler/shared_cores.h"

namespace rondo {

void SharedRun::Pause::begin(Place place) {
  place_ = place;
  if (place.core == Place::kNoCore) return;
  SharedCores& cores = place.run->cores_;
  if (place.core != 0) {
    cores.count_waits(place.core, 1);
    holder_before_ = cores.set_holder(place.core, place.run);
    return;
  }
  was_waiting_ = cores.core_zero().stop_claiming(place.run->claimant_);
  has_lent_ = cores.core_zero().is_held_by(place.run->claimant_);
  if (has_lent_) cores.core_zero().give_up(place.run->claimant_);
}

void SharedRun::Pause::end() {
  if (has_lent_) place_.run->cores_.core_zero().acquire(place_.run->claimant_, kUtmostUrgency);
  if (was_waiting_) place_.run->cores_.core_zero().set_waiting(place_.run->claimant_, true);
  if (!place_.is_on_other_core()) return;
  place_.run->cores_.count_waits(place_.core, -1);
  place_.run->cores_.set_holder(place_.core, holder_before_);
}

void SharedRun::begin(const platform::Caller* starter, Place outer) {
  SharedCoreZero& core_zero = cores_.core_zero();
  priority_.store(run_.priority, std::memory_order_relaxed);
  has_begun_.store(true);
  outer_ = outer;
  if (outer.run != nullptr && scheduler_.is_modelled()) outer.run->run_.is_model_held = true;
  was_outer_waiting_ = outer.core == 0 && core_zero.stop_claiming(outer.run->claimant_);
  owes_core_zero_ = outer.core == 0 && core_zero.is_held_by(outer.run->claimant_);
  if (owes_core_zero_) core_zero.hand_over(outer.run->claimant_, claimant_);
  if (outer.is_on_other_core()) {
    cores_.count_waits(outer.core, 1);
    holder_before_ = cores_.set_holder(outer.core, this);
  }
  awaited_count_.store(run_.is_nested ? 1 : 0, std::memory_order_relaxed);
  // Only a run that uses devices comes to the port's scheduler from a kernel, and needs core 0.
  if (cores_.is_ports(scheduler_)) {
    if (!scheduler_.is_modelled()) core_zero.acquire(claimant_, priority());
    return;
  }
  own_core_ = outer.is_on_other_core() ? outer.core : 0;

  mode_before_ = platform::float_mode();
  if (starter != nullptr) platform::set_float_mode(starter->float_mode);
  is_visited_ = !scheduler_.is_modelled();
  if (!is_visited_) return;
  is_pinned_ = own_core_ == 0 && platform::move_to_core_zero(scheduler_.chip(), affinity_before_);
  if (scheduler_.chip_info().core_count > 1)
    caller_ = starter != nullptr ? *starter : platform::describe_caller();
  tasks_stranded_ns_ = gang_stranded_ns_ = coreless_ns_ = 0;
  passed_over_ns_.store(0, std::memory_order_relaxed);
  gang_ticket_.store(cores_.draw_ticket(), std::memory_order_relaxed);
  is_open_.store(true);
  cores_.count_open_runs(1);
}

void SharedRun::end() {
  SharedCoreZero& core_zero = cores_.core_zero();
  if (is_visited_) {
    is_open_.store(false);
    cores_.count_open_runs(-1);
  }
  if (std::exchange(owes_core_zero_, false)) {
    core_zero.acquire(claimant_, kUtmostUrgency);
    core_zero.hand_over(claimant_, outer_.run->claimant_);
  } else {
    core_zero.give_up(claimant_);
  }
  if (outer_.run != nullptr && scheduler_.is_modelled()) outer_.run->run_.is_model_held = false;
  if (std::exchange(was_outer_waiting_, false)) core_zero.set_waiting(outer_.run->claimant_, true);
  if (const Place outer = std::exchange(outer_, {}); outer.is_on_other_core()) {
    cores_.count_waits(outer.core, -1);
    cores_.set_holder(outer.core, holder_before_);
  }
  has_begun_.store(false);
  if (cores_.is_ports(scheduler_)) return;
  await_visitors();
  if (std::exchange(is_pinned_, false)) platform::move_back(affinity_before_);
  platform::set_float_mode(mode_before_);
}

void SharedRun::take_core_zero() {
  if (has_begun_.exchange(true)) return;
  priority_.store(run_.priority, std::memory_order_relaxed);
  cores_.core_zero().claim(claimant_, kUtmostUrgency);
}

Urgency SharedRun::urgency_of(int64_t task_priority) const {
  if (task_priority == Boards::kNoPriority) return kNoUrgency;
  return std::clamp<int64_t>(task_priority + priority(), INT32_MIN, INT32_MAX);
}

Urgency SharedRun::own_urgency(uint32_t core) {
  const Urgency offered = urgency_for(core);
  return scheduler_.cores()[core].keeps_work() ? std::max(offered, urgency_of(0)) : offered;
}

Gangs::Verdict SharedRun::consult_gangs(uint32_t core) {
  const Gangs::Verdict verdict = scheduler_.consult_gangs(scheduler_.cores()[core], false);
  if (verdict == Gangs::Verdict::kSeated) claimant_.bell.ring();
  return verdict;
}

void SharedRun::wake_caller() {
  const Urgency urgency = urgency_for(0);
  if (urgency != kNoUrgency) cores_.core_zero().claim_if_waiting(claimant_, urgency);
  claimant_.bell.ring();
  if (scheduler_.is_modelled()) platform::wake_core(scheduler_.chip(), 0);
}

// ---- Visitors ----

bool SharedRun::admit_visitor() {
  visitor_count_.fetch_add(1);
  if (is_open_.load()) return true;
  if (visitor_count_.fetch_sub(1) == 1) platform::wake_all(visitor_count_);
  return false;
}

void SharedRun::see_visitor_off(uint32_t core) {
  scheduler_.leave(scheduler_.cores()[core]);
  claimant_.bell.ring();
  if (visitor_count_.fetch_sub(1) == 1 && !is_open_.load()) platform::wake_all(visitor_count_);
}

void SharedRun::await_visitors() {
  if (visitor_count_.load() == 0) return;
  const uint64_t until_ns = platform::now_ns() + tuning::kVisitLingerNs;
  while (const uint32_t count = visitor_count_.load()) {
    if (platform::now_ns() >= until_ns)
      platform::sleep_on(visitor_count_, count, platform::kForever);
    relax();
  }
}

// Relaxed: the time only steers a choice.
void SharedRun::note_served() {
  if (passed_over_ns_.load(std::memory_order_relaxed) != 0)
    passed_over_ns_.store(0, std::memory_order_relaxed);
}

void SharedRun::note_passed_over(uint32_t core, uint64_t now_ns) {
  if (passed_over_ns_.load(std::memory_order_relaxed) != 0) return;
  passed_over_ns_.store(now_ns, std::memory_order_relaxed);
  scheduler_.pass_on(scheduler_.cores()[core]);  // The core may have been woken for this run.
}

// ---- Modelled chips ----

bool SharedRun::enter_kernels(int32_t task_priority, bool may_give_up) {
  SharedCoreZero& core_zero = cores_.core_zero();
  const Urgency urgency = urgency_of(task_priority);
  if (core_zero.is_held_by(claimant_) && has_used_grant_ &&
      core_zero.should_yield(urgency, tuning::kSharedSliceNs))
    core_zero.yield(claimant_, urgency);
  if (may_give_up && run_.interrupts().any()) {
    while (!core_zero.acquire_within(claimant_, urgency, tuning::kTokenPollNs)) {
      if (!run_.halted()) continue;
      leave_kernels();
      return false;
    }
  } else {
    core_zero.acquire(claimant_, urgency);
  }
  has_used_grant_ = true;
  return true;
}

void SharedRun::leave_kernels() {
  has_used_grant_ = false;
  cores_.core_zero().give_up(claimant_);
}

}  // namespace rondo

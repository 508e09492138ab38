// How the calling thread of a shared run works while it waits.
#include "scheduler/shared_cores.h"

namespace rondo {
namespace {

// Whether `condition` has held at every call for `ns`. `since_ns` keeps the count.
bool has_held_for(bool condition, uint64_t ns, uint64_t& since_ns) {
  if (!condition) {
    since_ns = 0;
    return false;
  }
  const uint64_t now_ns = platform::now_ns();
  if (since_ns == 0) since_ns = now_ns;
  return now_ns - since_ns >= ns;
}

}  // namespace

void SharedRun::serve(const platform::Goal& goal) {
  SharedCoreZero& core_zero = cores_.core_zero();
  if (own_core_ == 0 && !cores_.is_ports(scheduler_)) core_zero.set_waiting(claimant_, true);
  if (!is_visited_) {
    platform::serve(scheduler_.chip(), goal);
    core_zero.set_waiting(claimant_, false);
    if (scheduler_.is_modelled()) leave_kernels();
    return scheduler_.stop_helping();
  }

  Core& core = scheduler_.cores()[own_core_];
  Bell& bell = claimant_.bell;
  uint64_t idle_since_ns = 0;
  uint32_t vain_wake_ups = 0;
  while (true) {
    const bool was_armed = bell.is_armed();
    const bool has_run = try_task(core);
    if (!has_run) scheduler_.look_at_polls(true);
    if (goal.reached(goal.context, !has_run)) break;
    if (has_run) {
      idle_since_ns = vain_wake_ups = 0;
    } else if (was_armed) {
      if (const uint64_t patience_ns = rest(core)) bell.sleep(patience_ns);
      bell.disarm();
      // Each task that another core finishes rings, which costs that core a system call.
      if (++vain_wake_ups > tuning::kVainWakeUpsBeforeNaps && !core_zero.is_held_by(claimant_))
        platform::nap(tuning::kCallerNapNs);
    } else if (cores_.open_count() > 1 ||
               has_held_for(true, tuning::kCallerSpinNs, idle_since_ns)) {
      bell.arm();
    }
    relax();
  }
  bell.disarm();
  core_zero.set_waiting(claimant_, false);
  step_aside(core);
  if (own_core_ == 0 && !(owes_core_zero_ && core_zero.is_held_by(claimant_))) {
    core_zero.give_up(claimant_);
    has_used_grant_ = false;
  }
}

bool SharedRun::try_task(Core& core) {
  const bool has_core = own_core_ != 0 || keep_core_zero(core);
  // No kernel of a halted run is called any more, so that takes no core.
  if (run_.halted()) return pass_over_task(core);
  if (run_.is_nested) refuse_stranded_gang(gang_stranded_ns_, stranded_ticket_);
  if (!has_core) return false;
  if (!scheduler_.start(core) && !(run_.is_nested && start_stranded(core))) return false;
  gang_stranded_ns_ = 0;
  scheduler_.finish(core);
  return true;
}

// Claims core 0 or gives it up, as this run's tasks and the other claims ask.
bool SharedRun::keep_core_zero(Core& core) {
  SharedCoreZero& core_zero = cores_.core_zero();
  const bool has_gang = scheduler_.gangs().concern(0);
  Urgency urgency = own_urgency(0);
  if (has_gang || (run_.is_nested && scheduler_.has_posted_blocks()))
    urgency = std::max(urgency, urgency_of(0));
  if (!core_zero.is_held_by(claimant_)) {
    has_used_grant_ = false;
    if (urgency != kNoUrgency) return core_zero.claim(claimant_, urgency);
    core_zero.give_up(claimant_);
    return false;
  }
  coreless_ns_ = 0;
  if (urgency == kNoUrgency) {
    if (owes_core_zero_ && !should_lend()) return true;
    step_aside(core);
    core_zero.give_up(claimant_);
    return false;
  }
  // A gang needs all its cores at once, so its claim lasts.
  const uint64_t slice_ns = has_gang ? tuning::kLongestPassOverNs : tuning::kSharedSliceNs;
  if (!std::exchange(has_used_grant_, true) || !core_zero.should_yield(urgency, slice_ns))
    return true;
  step_aside(core);
  has_used_grant_ = false;
  return core_zero.yield(claimant_, urgency);
}

// For a thread that must get core 0 back, and so would wait for whatever ran there meanwhile. It
// lends the core only if the other cores cannot serve the claim, or have not for a long time.
bool SharedRun::should_lend() const {
  const SharedCoreZero& core_zero = cores_.core_zero();
  return core_zero.is_wanted() &&
         (cores_.waiting_core_count() + 1 >= scheduler_.chip_info().core_count ||
          core_zero.should_yield(kUtmostUrgency - 1, 0));
}

// The cores that a task names may all be held by kernels that wait, as this run's caller does.
bool SharedRun::start_stranded(Core& core) {
  const bool is_stranded =
      has_held_for(scheduler_.has_posted_blocks(), tuning::kStrandedTaskNs, tasks_stranded_ns_);
  return scheduler_.start_misplaced(core, !is_stranded);
}

// The last two keep the count, for one thread.
void SharedRun::refuse_stranded_gang(uint64_t& since_ns, uint64_t& last_ticket) {
  Gangs& gangs = scheduler_.gangs();
  // The ticket changes as visitors start the run's gangs.
  const uint64_t ticket = gang_ticket_.load(std::memory_order_relaxed);
  const uint32_t own_count =
      stuck_core_count_.load(std::memory_order_relaxed) + (own_core_ != 0 ? 1 : 0);
  const bool lacks_cores =
      std::exchange(last_ticket, ticket) == ticket && gangs.any_waiting() &&
      (cores_.waiting_core_count() > own_count || (own_core_ != 0 && gangs.need_caller()) ||
       (is_visited_ && cores_.ports_gang_waits()));
  if (!has_held_for(lacks_cores, tuning::kStallGraceNs, since_ns)) return;
  rondo_error error;
  fail(&error, RONDO_INVALID_STATE,
       "a sync-start task or group that was started from a kernel cannot get its cores: other runs "
       "hold them, and wait too");
  run_.fail(error);
}

bool SharedRun::stands_in_for(const Member& member, uint32_t core) const {
  if (member.kernel->core_kind == kCallerKind) return core == own_core_;
  const platform::ChipInfo& chip = scheduler_.chip_info();
  for (uint32_t other = 0; other < chip.core_count; ++other) {
    const bool may_come = other == 0 ? own_core_ == 0 : !cores_.is_long_held_from(other, *this);
    if (may_come && member.runs_on(chip, other)) return false;
  }
  return true;
}

uint64_t SharedRun::KernelWait::look() {
  SharedRun* const run = scheduler_.shared();
  if (run == nullptr) return platform::kForever;
  if (std::exchange(run_, run) == nullptr && core_ != 0)
    holder_before_ = run->cores_.set_holder(core_, run);
  Gangs& gangs = scheduler_.gangs();
  count_as_stuck(gangs.any_waiting());
  run->refuse_stranded_gang(stranded_ns_, ticket_);
  TaskPlan* const gang = run->run_.halted() ? gangs.withdraw_first() : nullptr;
  if (gang != nullptr) scheduler_.retire_from_outside(*gang->task);
  return gang != nullptr ? 0 : tuning::kStrandedTaskNs;
}

void SharedRun::KernelWait::count_as_stuck(bool is_stuck) {
  if (std::exchange(is_stuck_, is_stuck) == is_stuck) return;
  const int32_t change = is_stuck ? 1 : -1;
  run_->awaited_count_.fetch_add(static_cast<uint32_t>(change), std::memory_order_relaxed);
  if (core_ == run_->own_core_) return;
  run_->stuck_core_count_.fetch_add(static_cast<uint32_t>(change), std::memory_order_relaxed);
  run_->cores_.count_waits(core_, change);
}

void SharedRun::KernelWait::end() {
  count_as_stuck(false);
  if (core_ != 0) run_->cores_.set_holder(core_, holder_before_);
}

// A halted run ends without waiting for cores that other runs hold.
bool SharedRun::pass_over_task(Core& core) {
  if (TaskPlan* gang = scheduler_.gangs().withdraw_first()) {
    scheduler_.retire_from_outside(*gang->task);
    return true;
  }
  const auto pass_over_on = [&](Core& on) {
    const bool has_started = scheduler_.start(on) || scheduler_.start_misplaced(on, false);
    if (has_started) scheduler_.finish(on);
    step_aside(on);
    return has_started;
  };
  return pass_over_on(core) || (own_core_ != 0 && pass_over_on(scheduler_.cores()[0]));
}

void SharedRun::step_aside(Core& core) {
  Gangs& gangs = scheduler_.gangs();
  while (gangs.concern(core.index) && gangs.leave(core.index) == Gangs::Verdict::kSeated) {
    if (scheduler_.start(core)) scheduler_.finish(core);
  }
  scheduler_.leave(core);
}

// How long the thread may sleep unless its bell is rung. It is not rung for what a kernel on
// another core does before it returns, such as submitting or joining a gang.
uint64_t SharedRun::rest(Core& core) {
  SharedCoreZero& core_zero = cores_.core_zero();
  scheduler_.note_busy(core);  // No task must be left to it any more.
  const bool has_core = own_core_ != 0 || core_zero.is_held_by(claimant_);
  const Urgency urgency = own_urgency(own_core_);
  if (urgency != kNoUrgency && (has_core ? !scheduler_.gangs().concern(own_core_) : run_.halted()))
    return 0;
  if (has_held_for(!has_core && urgency != kNoUrgency, tuning::kStallGraceNs, coreless_ns_)) {
    coreless_ns_ = 0;
    if (rondo_error error; cores_.owner().check_for_cycle(&error) != RONDO_OK) run_.fail(error);
    return 0;
  }
  if (!scheduler_.gangs().concern(own_core_) && cores_.owner().carry_out_inner_run()) return 0;
  uint64_t patience_ns = scheduler_.rest(core, true);
  if (urgency != kNoUrgency) patience_ns = std::min(patience_ns, tuning::kStallCheckNs);
  if (visitor_count_.load() != 0 || run_.interrupts().any() || scheduler_.has_posted_blocks() ||
      run_.has_nested.load() || (has_core && core_zero.is_wanted()))
    patience_ns = std::min(patience_ns, tuning::kTokenPollNs);
  if (scheduler_.gangs().concern(own_core_))
    patience_ns = std::min(patience_ns, tuning::kSharedGangNapNs);
  return patience_ns;
}

uint64_t SharedRun::idle(uint32_t core) {
  if (core != 0) return scheduler_.is_modelled() ? platform::kForever : cores_.idle(core);
  const bool lends = !scheduler_.is_modelled() && should_lend();
  if (lends && scheduler_.has_seat_in_gang()) return 0;
  SharedCoreZero& core_zero = cores_.core_zero();
  if (lends && core_zero.is_held_by(claimant_)) {
    core_zero.yield(claimant_, priority());
    core_zero.acquire(claimant_, priority());
    return 0;
  }
  if (!scheduler_.gangs().concern(0) && cores_.owner().carry_out_inner_run()) return 0;
  return core_zero.is_wanted() ? tuning::kTokenPollNs : platform::kForever;
}

}  // namespace rondo

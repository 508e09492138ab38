// When cores sleep, and how core 0 helps while it waits.
#include "scheduler/shared_run.h"

namespace rondo {

bool Scheduler::has_plain_work(const Core& core, bool tidies) {
  return queues_hold_work(tidies) || source_has_work_for(core) || nested_has_work_for(core);
}

int64_t Scheduler::best_priority_for(uint32_t core) {
  const int64_t priority = has_plans() ? boards_.best_offer(core).priority : Boards::kNoPriority;
  return priority < 0 && has_plain_work(cores_[core], false) ? 0 : priority;
}

void Scheduler::leave(Core& core) {
  note_busy(core);
  hand_back(core);
  pass_on(core);
}

bool Scheduler::seems_idle() const {
  if constexpr (!kIsMinimal) {
    if (const SharedRun* run = shared(); run != nullptr && run_->overlaps && !is_modelled())
      return run->seems_idle();
  }
  return info_.sleeper_count->load(std::memory_order_relaxed) == info_.core_count;
}

void Scheduler::wake_caller() {
  platform::wake_core(*chip_, 0);
  if (kNests) gangs_.waiting_kernels().wake_all(*chip_);  // It may be one of those.
  if constexpr (!kIsMinimal) {
    if (SharedRun* run = shared()) run->wake_caller();
  }
}

uint64_t Scheduler::idle(Core& core) {
  pause_search(core);
  if (completed_.any()) return 0;
  bool stands_by = false;
  if (has_plans()) {
    const int64_t priority = boards_.best_offer(core.index).priority;
    const auto verdict = consult_gangs(core, false);
    stands_by = verdict == Gangs::Verdict::kStandBy;
    if (!stands_by && (verdict == Gangs::Verdict::kSeated || priority != Boards::kNoPriority))
      return 0;
  }
  if (!stands_by && has_plain_work(core, true)) return 0;
  uint64_t patience_ns =
      stands_by && core.index != 0 ? platform::kForever : rest(core, core.index == 0);
  if constexpr (!kIsMinimal) {
    if (SharedRun* run = shared(); run != nullptr && patience_ns != 0)
      patience_ns = std::min(patience_ns, run->idle(core.index));
  }
  return patience_ns;
}

// How long a thread that has no task may sleep, for all else that it looks after.
uint64_t Scheduler::rest(Core& core, bool is_caller) {
  uint64_t patience_ns = platform::kForever;
  if (is_caller) {
    if (run_ != nullptr) patience_ns = watch_deferrals();
    if (attended() != nullptr) patience_ns = std::min(patience_ns, attended_->rest());
  } else if (kReplays && core.index == StallTimer::kCore) {
    patience_ns = stall_timer_.look(*chip_);
    if (patience_ns == 0 && source_ != nullptr) source_->core_0_stalls(core);
  }
  Polls* const all = polls();
  return all != nullptr ? std::min(patience_ns, all->patience_ns(*this, is_caller, core.index))
                        : patience_ns;
}

uint64_t Scheduler::look_round(uint32_t core) {
  bool is_caller = core == 0;
  uint64_t patience_ns = platform::kForever;
  if constexpr (!kIsMinimal) {
    if (SharedRun* run = shared(); run != nullptr && (is_caller = run->is_callers(core))) {
      // Nothing wakes such a core when another run claims core 0.
      patience_ns = is_modelled() ? patience_ns : tuning::kTokenPollNs;
      if (core == 0) patience_ns = std::min(patience_ns, run->idle(0));
    }
  }
  if (is_caller) patience_ns = std::min(patience_ns, watch_deferrals());
  look_at_polls(is_caller);
  Polls* const all = polls();
  return all != nullptr ? std::min(patience_ns, all->patience_ns(*this, is_caller, core))
                        : patience_ns;
}

void Scheduler::help(const platform::Goal& goal) {
  // While news keeps coming, this stays with it, since the port would pause between looks.
  const auto attend = [&](bool idle) {
    for (int polls = 0; polls < tuning::kMostPollsInARow; ++polls) {
      const bool has_news = attended_->poll(idle && !queues_hold_work());
      if (goal.reached(goal.context, idle)) return true;
      if (!has_news || !idle || queues_hold_work()) break;
    }
    return false;
  };
  bool reached = false;  // A goal may take what it waits for, so it is not asked again.
  auto may_leave = [&](bool idle) {
    reached = reached || (attended() != nullptr ? attend(idle) : goal.reached(goal.context, idle));
    return reached && !has_seat_in_gang();
  };
  if constexpr (!kIsMinimal) {
    if (SharedRun* run = shared()) return run->serve(goal_of(may_leave));
  }
  platform::serve(*chip_, goal_of(may_leave));
  stop_helping();
}

// Core 0 stops standing by for gangs, unless one has seated it already.
bool Scheduler::has_seat_in_gang() {
  return has_plans() && gangs_.concern(0) && gangs_.leave(0) == Gangs::Verdict::kSeated;
}

void Scheduler::run_callers_tasks() {
  if (shared() != nullptr && run_->overlaps) {
    const auto is_done = [&](bool /*idle*/) {
      return boards_.callers_offer().priority == Boards::kNoPriority && !gangs_.need_caller();
    };
    if (!is_done(true)) help_until(is_done);
    return;
  }
  Core& core = cores_[0];
  while (true) {
    if (const Boards::Offer offer = boards_.callers_offer();
        offer.priority != Boards::kNoPriority) {
      start_block(core, boards_.take(offer, 0));
      finish(core);
      hand_back(core);
    } else if (gangs_.need_caller()) {
      help_until([&](bool /*idle*/) { return !gangs_.need_caller(); });
    } else {
      return;
    }
  }
}

bool Scheduler::try_one_task() {
  if (!start(cores_[0])) return false;
  finish(cores_[0]);
  return true;
}

void Scheduler::stop_helping() {
  Core& core = cores_[0];
  if (has_seat_in_gang()) {
    start_block(core, gangs_.take_seat(0));
    finish(core);
  }
  hand_back(core);
  pass_on(core);
}

}  // namespace rondo

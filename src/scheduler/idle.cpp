// When cores sleep, and how core 0 helps while it waits.
#include "scheduler/scheduler.h"

namespace rondo {

uint64_t Scheduler::idle(Core& core) {
  pause_search(core);
  if (completed_.any()) return 0;
  if (has_plans()) {
    const int64_t priority = boards_.best_offer(core.index).priority;
    const auto verdict = consult_gangs(core, false);
    if (verdict == Gangs::Verdict::kStandBy) return platform::kForever;
    if (verdict == Gangs::Verdict::kSeated || priority != Boards::kNoPriority) return 0;
  }
  if (queues_hold_work(true) || source_has_work_for(core) || nested_has_work_for(core)) return 0;
  if (core.index == 0 && attended() != nullptr) return attended_->rest();
  if (!kReplays || core.index != StallTimer::kCore) return platform::kForever;
  const uint64_t patience_ns = stall_timer_.look(*chip_);
  if (patience_ns == 0 && source_ != nullptr) source_->core_0_stalls(core);
  return patience_ns;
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
  platform::serve(*chip_, goal_of(may_leave));
  stop_helping();
}

// Core 0 stops standing by for gangs, unless one has seated it already.
bool Scheduler::has_seat_in_gang() {
  return has_plans() && gangs_.concern(0) && gangs_.leave(0) == Gangs::Verdict::kSeated;
}

void Scheduler::run_callers_tasks() {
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

// When cores sleep, and who wakes them.
#include "scheduler/scheduler.h"

namespace rondo {

void Scheduler::wake(Word count) {
  // A core that stands by for a gang would swallow a single wake-up.
  if (gangs_.any_waiting()) {
    gangs_.wake_everyone();
    return;
  }
  while (count-- != 0 && platform::wake_one(*chip_, platform::kAnyCube, RONDO_CORE_ANY)) {
  }
}

// This core may have been woken for a task other than the one it took.
void Scheduler::pass_on(Core& core) {
  if (info_.sleeper_count->load() == 0) return;
  if (has_plans()) boards_.pass_on(core.index);
  if (queues_hold_work() || nested_has_work_for(core)) wake(1);
}

bool Scheduler::queues_hold_work() {
  for (size_t word = 0; word < stocked_.size(); ++word) {
    for (Word bits = stocked_[word].load(); bits != 0; bits &= bits - 1) {
      const int position = std::countr_zero(bits);
      const ReadyQueue& queue = cores_[word * kWordBits + static_cast<size_t>(position)].queue;
      if (!queue.empty()) return true;
      const Word bit = Word{1} << position;
      stocked_[word].fetch_and(~bit);
      if (queue.empty()) continue;
      // Its owner saw the bit still set, and others may have gone to sleep since it was cleared.
      stocked_[word].fetch_or(bit);
      wake(info_.core_count);
      return true;
    }
  }
  return false;
}

uint64_t Scheduler::idle(Core& core) {
  if (completed_.any()) return 0;
  if (has_plans()) {
    const int64_t priority = boards_.best_offer(core.index).priority;
    const auto verdict = consult_gangs(core, false);
    if (verdict == Gangs::Verdict::kStandBy) return platform::kForever;
    if (verdict == Gangs::Verdict::kSeated || priority != Boards::kNoPriority) return 0;
  }
  if (queues_hold_work() || source_has_work_for(core) || nested_has_work_for(core)) return 0;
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
      start_block(core, boards_.take(offer));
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

// When cores sleep, and who wakes them.
#include "scheduler/scheduler.h"

namespace rondo {

void Scheduler::wake(uint64_t count) {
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
  if (has_plans_.load()) boards_.pass_on(core.index);
  if (queues_hold_work()) wake(1);
}

bool Scheduler::queues_hold_work() {
  for (size_t word = 0; word < stocked_.size(); ++word) {
    for (uint64_t bits = stocked_[word].load(); bits != 0; bits &= bits - 1) {
      const int position = std::countr_zero(bits);
      const ReadyQueue& queue = cores_[word * 64 + static_cast<size_t>(position)].queue;
      if (!queue.empty()) return true;
      const uint64_t bit = uint64_t{1} << position;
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
  if (has_plans_.load()) {
    const int64_t priority = boards_.best_offer(core.index).priority;
    const auto verdict = consult_gangs(core, priority);
    if (verdict == Gangs::Verdict::kStandBy) return platform::kForever;
    if (verdict == Gangs::Verdict::kSeated || priority != Boards::kNoPriority) return 0;
  }
  if (queues_hold_work() || core.lane.is_offered()) return 0;
  if (core.index == 0 && children_ != nullptr && !info_.is_modelled) return children_->rest();
  if (core.index != Watch::kCore) return platform::kForever;
  const uint64_t patience_ns = watch_.look();
  if (patience_ns == 0) take_over_replay(core);
  return patience_ns;
}

void Scheduler::help(const platform::Goal& goal) {
  if (info_.is_modelled) {
    help_modelled(goal);
  } else if (children_ != nullptr) {
    help_beside_children(goal);
  } else {
    platform::serve(*chip_, goal);
  }
  stop_helping();
}

// While replies keep coming, this stays with them, since the port would pause between looks.
void Scheduler::help_beside_children(const platform::Goal& goal) {
  constexpr int kMostRepliesInARow = 64;
  auto reached = [&](bool idle) {
    for (int replies = 0; replies < kMostRepliesInARow; ++replies) {
      const bool has_news = children_->poll(idle && !queues_hold_work());
      if (goal.reached(goal.context, idle)) return true;
      if (!has_news || !idle || queues_hold_work()) break;
    }
    return false;
  };
  platform::serve(*chip_, {&reached, [](void* context, bool idle) {
                             return (*static_cast<decltype(reached)*>(context))(idle);
                           }});
}

bool Scheduler::try_one_task() {
  if (!start(cores_[0])) return false;
  finish(cores_[0]);
  return true;
}

void Scheduler::stop_helping() {
  Core& core = cores_[0];
  if (has_plans_.load() && gangs_.concern(0) && gangs_.leave(0) == Gangs::Verdict::kSeated) {
    start_block(core, gangs_.take_seat(0));
    finish(core);
  }
  hand_back(core);
  pass_on(core);
}

}  // namespace rondo

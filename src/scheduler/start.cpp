// How a core finds its next task, and calls its kernel.
#include "base/build.h"
#include "scheduler/block_views.h"
#include "scheduler/prefetch.h"
#include "scheduler/scheduler.h"

namespace rondo {

RONDO_HOT_INLINE inline TaskSlotState* Scheduler::take_plain(Core& core, bool is_thorough) {
  TaskSlotState* task = kIsMinimal ? nullptr : std::exchange(core.next, nullptr);
  if (task == nullptr) task = core.queue.pop();
  if (!kIsMinimal && task == nullptr && core.delayed_count != 0) {
    apply_delayed_count(core);
    task = core.queue.pop();
  }
  return task != nullptr ? task : steal(core, is_thorough);
}

RONDO_HOT_INLINE inline void Scheduler::start_plain(Core& core, TaskSlotState* task) {
  TaskSet& set = *task->set;
  if (!kIsMinimal && core.delayed_count != 0) {
    // Acquire pairs with the submitter's release of the entry.
    const bool shares = task->successor_count.load(std::memory_order_acquire) != 0 &&
                        &set.states[task->successors[0].task()] == core.delayed_task;
    if (!shares) apply_delayed_count(core);
  }

  if constexpr (kIsMinimal) {
    // It fetches nothing ahead.
  } else if (!set.is_recorded()) {
    if (core.has_tiny_tasks()) {
      prefetch_for_tiny_tasks(core, set, *task);
    } else {
      prefetch_around_streamed(core, set, *task);
    }
  } else if (core.last_sample_ns > tuning::kLongTaskNs) {
    prefetch_recorded_after(core, set, set.index_of(*task));
  } else {
    prefetch_around_recorded(core, set, *task);
  }
  const TaskLaunch& launch = set.launch_of(*task);
  RONDO_ASSERT(launch.plan == nullptr && core.active.plan == nullptr);
  core.active.set = &set;
  core.active.task = task;
  if (kIsMinimal || core.until_sample == 0 || core.search != Core::Search::kNone ||
      set.run->may_have_halted())
    return call_and_sample(core, *launch.kernel, launch.args, launch.id, set.run->halted());
  // The usual case of call_and_sample(), without the call.
  --core.until_sample;
  core.sample_ns = 0;
  core.active.slot_is_blank = false;
  call_kernel(core.active, *launch.kernel, launch.args, launch.id);
}

// While it is false, a run that has had tasks with plans costs its plain ones no more than this.
inline bool Scheduler::plans_concern(const Core& core) const {
  return kIsMinimal || boards_.may_hold_tickets() || gangs_.concern(core.index) ||
         core.next_block.plan != nullptr || nested() != nullptr;
}

bool Scheduler::start(Core& core) {
  completed_.drain([&](TaskSlotState& task) { retire_from_outside(task); });
  if (has_plans() && plans_concern(core)) return start_planned(core, nullptr);
  TaskSlotState* task = take_plain(core, false);
  if (task == nullptr) return start_from_source(core);
  if (may_have_plans() && plans_concern(core)) [[unlikely]]
    return start_planned(core, task);
  start_plain(core, task);
  return true;
}

// The boards are read after the gangs, to see what was posted ahead of the gang that is found.
Gangs::Verdict Scheduler::consult_gangs(Core& core, bool holds_plain_task) {
  if (!gangs_.concern(core.index)) return Gangs::Verdict::kFree;
  const int64_t priority = boards_.best_offer(core.index).priority;
  return gangs_.consult(core.index,
                        priority < 0 && (holds_plain_task || queues_hold_work()) ? 0 : priority);
}

// `held` is a plain task that the core has taken, or null. It starts only after one more look,
// since more urgent tasks that were released with it may have been posted since the last.
[[gnu::noinline]] bool Scheduler::start_planned(Core& core, TaskSlotState* held) {
  hand_back(core);
  Claim claim = std::exchange(core.next_block, {});
  RONDO_ASSERT(claim.plan == nullptr || held == nullptr);
  while (claim.plan == nullptr) {
    const Boards::Offer offer = boards_.best_offer(core.index);
    const auto verdict = consult_gangs(core, held != nullptr);
    if (held != nullptr && verdict == Gangs::Verdict::kFree && offer.priority <= 0) {
      core.quiet_starts = offer.priority == Boards::kNoPriority ? core.quiet_starts + 1 : 0;
      if (core.quiet_starts == tuning::kQuietStartsToCheckBoards) {
        core.quiet_starts = 0;
        boards_.note_if_empty(core.index);
      }
      pass_on(core);
      start_plain(core, held);
      return true;
    }
    if (held != nullptr) {
      core.queue.stage(std::exchange(held, nullptr));
      publish(core, 1);
    }
    if (verdict == Gangs::Verdict::kStandBy) return false;
    if (verdict == Gangs::Verdict::kSeated) {
      claim = gangs_.take_seat(core.index);
      break;
    }
    if (start_nested(core, std::max<int64_t>(offer.priority, 0))) return true;
    if (offer.priority < 0) {
      held = take_plain(core, offer.priority != Boards::kNoPriority);
      if (held != nullptr) continue;
      if (start_from_source(core) || start_nested(core, offer.priority)) return true;
    }
    if (offer.priority == Boards::kNoPriority) {
      core.far_offers = 0;
      return false;
    }
    // Every idle core sees the offer. If all came at once, the lock's line would go round them all.
    if (!kIsMinimal && core.search == Core::Search::kSearching &&
        core.far_offers++ < boards_.distance_of(offer, core.index) * tuning::kLooksAtAFarOffer)
      return false;
    core.far_offers = 0;
    claim = boards_.take(offer, core.index);
    if (commutes(claim.plan) && !passes_when_taken(*claim.plan)) claim = {};
    if (claim.plan != nullptr) pass_on(core);
  }
  start_block(core, claim);
  return true;
}

// Among equals a nested task goes first, since it has an open task above it. It is run to its end.
bool Scheduler::start_nested(Core& core, int64_t least_priority) {
  NestedWork* const work = nested();
  if (work == nullptr || core.is_stepped || !work->take(core, least_priority)) return false;
  note_busy(core);
  pass_on(core);
  work->run_taken(core);
  core.active.task = nullptr;
  return true;
}

void Scheduler::start_block(Core& core, Claim claim) {
  const Member& member = core.active.enter_block(claim);
  RONDO_ASSERT(claim.block < member.block_count &&
               (member.runs_on(info_, core.index) || shared() != nullptr));
  core.active.task = claim.plan->task;
  core.active.set = claim.plan->task->set;
  const bool skip = claim.plan->skips_block(core.active.run().halted());
  // Its times on cores and on devices decide where its later tasks go.
  if (member.kernel->stream != nullptr) core.until_sample = 0;
  if (kReduces && claim.plan->has_block_views) [[unlikely]] {
    call_and_sample(core, *member.kernel, args_of_block(member.args, claim.block), claim.plan->id,
                    skip);
    return;
  }
  call_and_sample(core, *member.kernel, member.args, claim.plan->id, skip);
}

bool Scheduler::start_misplaced(Core& core, bool only_callers) {
  const Boards::Offer offer = only_callers ? boards_.callers_offer() : boards_.offer_anywhere();
  const Claim claim =
      offer.priority != Boards::kNoPriority ? boards_.take(offer, core.index) : Claim{};
  if (claim.plan == nullptr || (commutes(claim.plan) && !passes_when_taken(*claim.plan)))
    return false;
  hand_back(core);
  start_block(core, claim);
  return true;
}

// Only streamed tasks count as tiny, since the remedies are for the way from the submitter.
inline void Scheduler::note_size_of_task(Core& core) {
  const uint32_t count = core.tiny_samples;
  if (core.sample_ns > tuning::kLongTaskNs || core.active.set->is_recorded() ||
      core.active.plan != nullptr) {
    core.tiny_samples = 0;
  } else {
    core.tiny_samples = static_cast<uint8_t>(core.sample_ns <= tuning::kTinyTaskNs
                                                 ? std::min(count + 1, tuning::kMostTinySamples)
                                                 : count * 3 / 4);
  }
  const bool runs_tiny = core.has_tiny_tasks() && core.index != 0;
  if (core.runs_tiny_tasks.load(std::memory_order_relaxed) != runs_tiny)
    core.runs_tiny_tasks.store(runs_tiny, std::memory_order_relaxed);
}

[[gnu::noinline]] void Scheduler::call_and_sample(Core& core, const Kernel& kernel,
                                                  const rondo_args& args, rondo_task_id id,
                                                  bool skip) {
  note_busy(core);
  core.sample_ns = 0;
  core.active.slot_is_blank = false;
  if (skip) [[unlikely]] {
    core.active.deferred = false;
  } else if (kIsMinimal || core.until_sample != 0) {
    --core.until_sample;
    call_kernel(core.active, kernel, args, id);
  } else {
    look_at_polls(core.index == 0, true);
    const uint64_t began = now_ns();
    call_kernel(core.active, kernel, args, id);
    core.note_sample(now_ns() - began);
    if (!is_modelled()) note_size_of_task(core);
  }
}

}  // namespace rondo

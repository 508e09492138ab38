#include "scheduler/shared_cores.h"

#include <tuple>

namespace rondo {

bool SharedCores::create(const Allocator& allocator) {
  if (!visitors_.create(allocator, ports_.chip_info().core_count)) return false;
  static constexpr auto kOf = [](void* self) { return static_cast<SharedCores*>(self); };
  steps_ = {this, [](void* self, uint32_t core) { return kOf(self)->may_have_work(core); },
            [](void* self, uint32_t core) { return kOf(self)->visit(core); }};
  platform::share_cores(ports_.chip(), steps_);
  return true;
}

void SharedCores::add(SharedRun& run) {
  run.next_ = first_.load();
  first_.store(&run);
}

void SharedCores::count_waits(uint32_t core, int32_t change) {
  uint32_t& count = visitors_[core].wait_count;
  const uint32_t before = std::exchange(count, count + static_cast<uint32_t>(change));
  if (before == 0 || count == 0)
    waiting_core_count_.fetch_add(static_cast<uint32_t>(change), std::memory_order_relaxed);
}

const SharedRun* SharedCores::set_holder(uint32_t core, const SharedRun* run) {
  Visitor& visitor = visitors_[core];
  if (visitor.holder.load(std::memory_order_relaxed) == nullptr)
    visitor.held_since_ns.store(platform::now_ns(), std::memory_order_relaxed);
  return visitor.holder.exchange(run, std::memory_order_relaxed);
}

bool SharedCores::is_long_held_from(uint32_t core, const SharedRun& run) const {
  const Visitor& visitor = visitors_[core];
  const SharedRun* const holder = visitor.holder.load(std::memory_order_relaxed);
  return holder != nullptr && holder != &run &&
         platform::now_ns() >=
             visitor.held_since_ns.load(std::memory_order_relaxed) + tuning::kStrandedTaskNs;
}

template <class Visit>
void SharedCores::for_each_open_run(Visit visit) const {
  for (SharedRun* run = first_.load(); run != nullptr; run = run->next_) {
    if (run->is_open_.load()) visit(*run);
  }
}

bool SharedCores::may_have_work(uint32_t core) {
  if (open_count() == 0) return false;
  // The port asks its own scheduler only during that one's runs.
  ports_.look_at_polls(false);
  bool has_work = false;
  for_each_open_run([&](SharedRun& run) {
    has_work =
        has_work || run.scheduler_.gangs().any_waiting() || run.urgency_for(core) != kNoUrgency;
  });
  return has_work && !ports_.gangs().concern(core);
}

// A core stands by for these runs' gangs only inside visit(), so it naps while one waits.
uint64_t SharedCores::idle(uint32_t core) {
  if (open_count() == 0) return platform::kForever;
  if (ports_.gangs().concern(core)) return tuning::kSharedGangNapNs;
  uint64_t patience_ns = platform::kForever;
  for_each_open_run([&](SharedRun& run) {
    if (run.urgency_for(core) != kNoUrgency) patience_ns = 0;
    if (run.scheduler_.gangs().any_waiting())
      patience_ns = std::min(patience_ns, tuning::kSharedGangNapNs);
  });
  return patience_ns;
}

bool SharedCores::visit(uint32_t core) {
  ports_.note_busy(ports_.cores()[core]);
  Visitor& visitor = visitors_[core];
  bool has_run = false;
  uint64_t idle_since_ns = 0;
  while (!ports_.gangs().concern(core) && ports_.best_priority_for(core) == Boards::kNoPriority) {
    const Choice choice = choose(core);
    SharedRun* run = stand_by(core, choice);
    if (run == nullptr && visitor.standing == nullptr) run = choice.run;
    if (run != nullptr && run_task(core, *run)) {
      has_run = true;
      idle_since_ns = 0;
      continue;
    }
    // Leaving and coming back costs two system calls, so the core stays for a moment.
    const uint64_t now_ns = platform::now_ns();
    if (idle_since_ns == 0) idle_since_ns = now_ns;
    const uint64_t idle_ns = now_ns - idle_since_ns;
    const bool is_standing = visitor.standing != nullptr;
    const bool is_over = idle_ns > (is_standing ? tuning::kIdleSpinNs : tuning::kVisitLingerNs);
    if (is_over || (visitor.run != nullptr && !visitor.run->is_open_.load())) move(core, nullptr);
    if (!is_standing && visitor.run == nullptr) break;
    if (is_over) platform::nap(std::min(idle_ns / 8, tuning::kSharedGangNapNs));
    relax();
  }
  while (SharedRun* seated = stop_standing(core)) has_run |= run_task(core, *seated);
  move(core, nullptr);
  return has_run;
}

// The most urgent run, or one that has been passed over for too long. Among equals it is the one
// with the fewest cores, and then the core stays where it is until another has waited for a slice.
SharedCores::Choice SharedCores::choose(uint32_t core) {
  const SharedRun* const current = visitors_[core].run;
  uint64_t now_ns = 0;
  const auto rank = [&](const Choice& choice) {
    const uint64_t since_ns = choice.run->passed_over_ns_.load(std::memory_order_relaxed);
    const uint64_t waited_ns = since_ns == 0 ? 0 : now_ns - std::min(now_ns, since_ns);
    const bool is_current = choice.run == current;
    return std::tuple(waited_ns >= tuning::kLongestPassOverNs ? kUtmostUrgency : choice.urgency,
                      int64_t{is_current} - choice.run->visitor_count_.load(),
                      is_current ? tuning::kSharedSliceNs : waited_ns);
  };
  Choice best;
  for_each_open_run([&](SharedRun& run) {
    Choice other{&run, &run == current ? run.own_urgency(core) : run.urgency_for(core)};
    if (other.urgency == kNoUrgency) return run.note_served();
    if (best.run == nullptr) return std::swap(best, other);
    if (now_ns == 0) now_ns = platform::now_ns();
    if (rank(other) > rank(best)) std::swap(best, other);
    other.run->note_passed_over(core, now_ns);
  });
  // Only running a task counts as being served: the core may stand by for a gang instead.
  if (best.run != nullptr && visitors_[core].standing != nullptr) {
    if (now_ns == 0) now_ns = platform::now_ns();
    best.run->note_passed_over(core, now_ns);
    best.urgency = std::get<0>(rank(best));
  }
  return best;
}

// All cores stand by for the gangs of different runs in one order, and each for one run at a time,
// so two gangs never hold half each. Returns the run that has seated the core, if any.
SharedRun* SharedCores::stand_by(uint32_t core, Choice other_work) {
  Visitor& visitor = visitors_[core];
  for (SharedRun::GangOrder after{INT64_MIN, 0};;) {
    SharedRun* next = nullptr;
    SharedRun::GangOrder order{INT64_MAX, 0};
    for_each_open_run([&](SharedRun& run) {
      if (!run.scheduler_.gangs().any_waiting()) return;
      const SharedRun::GangOrder own = run.gang_order();
      if (own <= after || own >= order) return;
      if (&run != other_work.run && run.priority() < other_work.urgency) return;
      next = &run;
      order = own;
    });
    if (next == nullptr || next != visitor.standing) {
      SharedRun* const seated = stop_standing(core);
      if (seated != nullptr || next == nullptr) return seated;
    }
    const Gangs::Verdict verdict = next->consult_gangs(core);
    visitor.standing = verdict == Gangs::Verdict::kFree ? nullptr : next;
    if (verdict == Gangs::Verdict::kSeated) return next;
    if (verdict == Gangs::Verdict::kStandBy) return nullptr;
    after = order;
  }
}

// Returns the run if it is too late, and the core has been seated.
SharedRun* SharedCores::stop_standing(uint32_t core) {
  SharedRun* const run = std::exchange(visitors_[core].standing, nullptr);
  const bool is_seated =
      run != nullptr && run->scheduler_.gangs().leave(core) == Gangs::Verdict::kSeated;
  return is_seated ? run : nullptr;
}

bool SharedCores::run_task(uint32_t core, SharedRun& run) {
  Visitor& visitor = visitors_[core];
  if (visitor.run != &run && !move(core, &run)) return false;
  Scheduler& scheduler = run.scheduler_;
  Core& own = scheduler.cores()[core];
  if (scheduler.gangs().concern(core))
    run.gang_ticket_.store(draw_ticket(), std::memory_order_relaxed);
  run.note_served();
  platform::set_float_mode(run.caller_.float_mode);
  const bool has_started = scheduler.start(own);
  if (has_started) scheduler.finish(own);
  visitor.standing = !has_started && scheduler.gangs().concern(core) ? &run : nullptr;
  run.claimant_.bell.ring();
  return has_started;
}

// False if `to` has ended. A run does not end while a core has its caller's signal mask.
bool SharedCores::move(uint32_t core, SharedRun* to) {
  if (to != nullptr && !to->admit_visitor()) return false;
  SharedRun* const from = std::exchange(visitors_[core].run, to);
  if (to == nullptr) {
    if (from != nullptr) platform::block_own_signals();
  } else if (from == nullptr || from->caller_.blocked_signals != to->caller_.blocked_signals) {
    platform::set_blocked_signals(to->caller_.blocked_signals);
  }
  if (from != nullptr) from->see_visitor_off(core);
  if (to != nullptr) to->claimant_.bell.ring();
  return true;
}

}  // namespace rondo

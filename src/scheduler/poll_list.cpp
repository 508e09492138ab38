#include "scheduler/poll_list.h"

namespace rondo {

bool PollList::add(ActiveCall& active, rondo_poll_fn test, void* context) {
  Scheduler& scheduler = *active.kernel->scheduler;
  if (scheduler.polls() == nullptr) {
    auto* const made = scheduler.allocator().create<PollList>(scheduler.allocator());
    if (made == nullptr) return false;
    if (!scheduler.adopt(*made)) made->destroy();
  }
  auto& self = *static_cast<PollList*>(scheduler.polls());
  const Lock lock(self.mutex_);
  if (!self.entries_.reserve(tuning::kPollsReserved) ||
      !self.entries_.push({test, context, active.task, &scheduler, &active,
                           active.kernel->core_kind == kCallerKind, 0}))
    return false;
  self.count_.fetch_add(1);
  active.completion = {};
  active.hold_open();
  // No thread can be waited for in its place, so it never counts as an open deferral.
  active.run().deferrals_ended.fetch_add(1, std::memory_order_relaxed);
  active.run().deferrals_begun.fetch_add(1, std::memory_order_relaxed);
  return true;
}

// Runs on a modelled chip keep to their own, so that a seed reproduces each.
bool PollList::Entry::suits(const Scheduler& asking, bool is_caller) const {
  if (call != nullptr) return false;
  if (is_on_caller) return is_caller && scheduler == &asking;
  return scheduler == &asking || !asking.is_modelled();
}

// The work may wait for something that a halted run will never do, such as to send a message.
Status PollList::Entry::ask(uint64_t now_ns) {
  if (halted_ns == 0 && task->set->run->halted()) halted_ns = now_ns;
  if (halted_ns != 0 && now_ns - halted_ns >= tuning::kDeferralGraceNs &&
      (kIsMinimal || !task->set->run->has_inner_runs.load()))
    return RONDO_OK;
  Status result = RONDO_KERNEL_FAILED;  // If it throws.
  auto guarded = [&] { result = test(context); };
  platform::call_release([](void* pointer) { (*static_cast<decltype(guarded)*>(pointer))(); },
                         &guarded);
  return result;
}

// Others only append meanwhile, so the entries keep their places until the end.
void PollList::ask_each(const Scheduler& scheduler, bool is_caller, uint64_t now_ns) {
  const Lock lock(mutex_);
  for (size_t index = 0, count = entries_.size(); index != count; ++index) {
    Entry entry = entries_[index];
    if (!entry.suits(scheduler, is_caller)) continue;
    looked_ns_ = now_ns;
    mutex_.unlock();
    const Status result = entry.ask(now_ns);
    mutex_.lock();
    if (result != RONDO_PENDING) {
      entry.scheduler->end_hold(*entry.task, result);
      entry.test = nullptr;
      count_.fetch_sub(1);
      news_ns_ = now_ns;
    }
    entries_[index] = entry;
  }
  const auto is_over = [](const Entry& entry) { return entry.test == nullptr; };
  entries_.truncate(static_cast<size_t>(std::remove_if(entries_.begin(), entries_.end(), is_over) -
                                        entries_.begin()));
}

void PollList::look(Scheduler& scheduler, bool is_caller, bool has_task) {
  if (count_.load() == 0) return;
  // Only the caller can call some tests, so it waits its turn.
  if (is_looked_at_.exchange(true, std::memory_order_relaxed) && !is_caller) return;
  const Lock lock(look_mutex_);
  const uint64_t now_ns = platform::now_ns();
  if (!has_task || now_ns - looked_ns_ >= tuning::kShortestPollGapNs)
    ask_each(scheduler, is_caller, now_ns);
  is_looked_at_.store(false, std::memory_order_relaxed);
}

// A modelled core cannot wake by itself, and two that look often are enough.
uint64_t PollList::patience_ns(const Scheduler& scheduler, bool is_caller, uint32_t core) {
  if (count_.load() == 0 || (scheduler.is_modelled() && !is_caller)) return platform::kForever;
  const Lock lock(mutex_);
  const auto suits = [&](const Entry& entry) { return entry.suits(scheduler, is_caller); };
  if (std::ranges::none_of(entries_, suits)) return platform::kForever;
  if (!is_caller && core > 1) return tuning::kLongestPollGapNs;
  return std::clamp((platform::now_ns() - news_ns_) / tuning::kPollAgeShare,
                    tuning::kShortestPollGapNs, tuning::kLongestPollGapNs);
}

void PollList::kernel_returns(const ActiveCall& active) {
  if (count_.load() == 0) return;
  {
    const Lock lock(mutex_);
    Entry* entry = entries_.end();
    while (entry != entries_.begin() && entry[-1].call != &active) --entry;
    if (entry == entries_.begin()) return;
    entry[-1].call = nullptr;
    news_ns_ = platform::now_ns();
  }
  // This core may go on to a long task, and the others be asleep for good.
  Scheduler& scheduler = *active.kernel->scheduler;
  platform::wake_one(scheduler.chip(), platform::kAnyCube, RONDO_CORE_ANY);
  scheduler.wake_caller();
}

}  // namespace rondo

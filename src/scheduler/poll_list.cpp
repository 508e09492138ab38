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
  if (!self.entries_.push({test, context, active.task, &scheduler, &active,
                           active.kernel->core_kind == kCallerKind, false}))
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

template <class ResultOf>
bool PollList::end_where(ResultOf result_of) {
  size_t kept = 0;
  for (const Entry& entry : entries_) {
    const rondo_status result = result_of(entry);
    if (result == RONDO_PENDING) {
      entries_[kept++] = entry;
    } else {
      entry.scheduler->end_hold(*entry.task, result);
    }
  }
  if (kept == entries_.size()) return false;
  entries_.truncate(kept);
  count_.store(static_cast<uint32_t>(kept));
  news_ns_ = platform::now_ns();
  return true;
}

void PollList::look(Scheduler& scheduler, bool is_caller, bool has_task) {
  if (count_.load() == 0 || is_looked_at_.exchange(true, std::memory_order_relaxed)) return;
  const Lock lock(mutex_);
  const uint64_t now_ns = platform::now_ns();
  if (!has_task || now_ns - looked_ns_ >= tuning::kShortestPollGapNs) {
    end_where([&](const Entry& entry) {
      if (!entry.suits(scheduler, is_caller)) return Status{RONDO_PENDING};
      looked_ns_ = now_ns;
      Status result = RONDO_KERNEL_FAILED;  // If it throws.
      auto call = [&] { result = entry.test(entry.context); };
      platform::call_release([](void* pointer) { (*static_cast<decltype(call)*>(pointer))(); },
                             &call);
      return result;
    });
  }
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

void PollList::kernel_returns(const ActiveCall& active, bool has_failed) {
  if (count_.load() == 0) return;
  {
    const Lock lock(mutex_);
    Entry* entry = entries_.end();
    while (entry != entries_.begin() && entry[-1].call != &active) --entry;
    if (entry == entries_.begin()) return;
    entry[-1].call = nullptr;
    entry[-1].is_doubted = has_failed;
    news_ns_ = platform::now_ns();
  }
  // This core may go on to a long task, and the others be asleep for good.
  Scheduler& scheduler = *active.kernel->scheduler;
  platform::wake_one(scheduler.chip(), platform::kAnyCube, RONDO_CORE_ANY);
  scheduler.wake_caller();
}

bool PollList::give_up(Scheduler& scheduler, bool only_doubted) {
  const Lock lock(mutex_);
  return end_where([&](const Entry& entry) {
    const bool goes = entry.scheduler == &scheduler && entry.call == nullptr &&
                      (entry.is_doubted || !only_doubted);
    return goes ? Status{RONDO_OK} : Status{RONDO_PENDING};
  });
}

}  // namespace rondo

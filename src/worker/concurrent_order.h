// Which concurrent runs may begin. The worker's lock guards it all.
//
// A run waits for each earlier one whose arguments conflict with its own, for any earlier call that
// needs the worker to itself, and for room among the `run_count` in progress.
//
// A run that is started from inside another is *nested*. The run around it may be waiting for it,
// so it must not wait for that run, nor for what may wait for that: the worker's queue, and the
// room that others hold. It waits only for conflicts with other runs in progress, and with earlier
// runs of the same parent. When a run ends, the runs that it has started take its place there.
#pragma once

#include "worker/run_record.h"

namespace rondo {

class RunOrder {
 public:
  // The worker's queue, and whether a call has the worker to itself.
  struct Queue {
    const Waiter* first;
    bool is_turn_taken;
    bool has_driver;  // Without one, started runs take no room until someone carries them out.
  };

  // `turn` is the parent of what a run starts that has the worker to itself.
  RunOrder(uint32_t run_count, RunRecord& turn) : run_count_(run_count), turn_(turn) {}

  // The runs that have begun, and the nested ones that report that they never will.
  [[nodiscard]] RunRecord* first_active() const { return first_active_; }
  // One of those, or of the nested ones that are queued, for which `holds`; or null.
  template <class Predicate>
  [[nodiscard]] RunRecord* find(Predicate holds) const {
    for (RunRecord* run = first_active_; run != nullptr; run = run->next_active) {
      if (holds(*run)) return run;
    }
    return find_among_inner([&](const InnerRuns& inner) {
      RunRecord* run = inner.first;
      while (run != nullptr && (run->state != RunRecord::State::kQueued || !holds(*run)))
        run = run->next_sibling;
      return run;
    });
  }
  [[nodiscard]] bool is_empty() const {
    return find([](const RunRecord&) { return true; }) == nullptr;
  }

  void add(RunRecord& run, RunRecord* parent);
  [[nodiscard]] bool may_begin(RunRecord& run, const Queue& queue) const;
  // The first started run that may begin, or null.
  [[nodiscard]] RunRecord* next_started(const Queue& queue) const;
  // Wakes the callers whose runs may begin, among those that are not nested.
  void wake_those_due(const Queue& queue) const;
  void begin(RunRecord& run);  // Also for a nested run that only reports.
  // Whether or not it has begun. The runs that it has started pass to its own parent.
  void remove(RunRecord& run);

  // The started run to carry out so that `run` comes nearer its end, or null.
  [[nodiscard]] RunRecord* next_for(RunRecord& run, const Queue& queue) const;
  // The same for any of the runs inside `parent`.
  [[nodiscard]] RunRecord* next_inside(const RunRecord& parent, const Queue& queue) const;
  // Follows the conflicts that `run` waits for, to a run that waits for none.
  [[nodiscard]] RunRecord& last_awaited(RunRecord& run) const;
  // Whether a nested run waits for one that cannot end until it has.
  [[nodiscard]] bool waits_in_circle(RunRecord& run) const;

 private:
  // The first answer of `search` that is not null.
  template <class Search>
  [[nodiscard]] RunRecord* find_among_inner(Search search) const {
    RunRecord* found = search(outermost_);
    if (found == nullptr) found = search(turn_.inner);
    for (RunRecord* run = first_active_; run != nullptr && found == nullptr; run = run->next_active)
      found = search(run->inner);
    return found;
  }
  template <class Predicate>
  RunRecord* find_due(const Queue& queue, Predicate holds) const;
  InnerRuns& siblings_of(const RunRecord& run) {
    return run.parent != nullptr ? run.parent->inner : outermost_;
  }
  [[nodiscard]] RunRecord* find_blocker(const RunRecord& run) const;
  [[nodiscard]] bool is_blocked(RunRecord& run) const;
  [[nodiscard]] bool has_room_in_parent(const RunRecord& run) const;
  bool leads_to(RunRecord& from, const RunRecord& goal) const;

  uint32_t run_count_;
  RunRecord& turn_;
  // Those whose parents have all ended. Its count also has the runs that never had one.
  InnerRuns outermost_;
  RunRecord* first_active_ = nullptr;
  uint64_t last_serial_ = 0;
  uint64_t begin_count_ = 0;
};

}  // namespace rondo

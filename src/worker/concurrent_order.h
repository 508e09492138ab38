// Which concurrent runs may begin. The worker's lock guards it all.
//
// A run waits for each earlier one whose arguments conflict with its own, for any earlier call that
// needs the worker to itself, and for room among the `run_count` in progress.
//
// A run that is started from inside another is *nested*. The run around it may be waiting for it,
// so it must not wait for that run, nor for what may wait for that: the worker's queue, and the
// room that others hold. It waits only for conflicts with other runs in progress, and with earlier
// runs of the same parent.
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

  explicit RunOrder(uint32_t run_count) : run_count_(run_count) {}

  // The runs that have begun, and the nested ones that have not, in the order in which they came.
  [[nodiscard]] RunRecord* first_active() const { return first_active_; }
  [[nodiscard]] uint64_t last_serial() const { return last_serial_; }

  void add(RunRecord& run, RunRecord* parent);
  [[nodiscard]] bool may_begin(RunRecord& run, const Queue& queue) const;
  // The first started run that may begin, or null.
  [[nodiscard]] RunRecord* next_started(const Queue& queue) const;
  void begin(RunRecord& run);
  // Whether or not it has begun. The runs that it has started pass to its own parent.
  void remove(RunRecord& run);

  // The started run to carry out so that `run` comes nearer its end, or null.
  [[nodiscard]] RunRecord* next_for(RunRecord& run, const Queue& queue) const;
  // Whether a nested run waits for one that cannot end until it has.
  [[nodiscard]] bool waits_in_circle(RunRecord& run) const;

 private:
  [[nodiscard]] bool is_blocked(RunRecord& run, const Waiter* first_queued) const;
  [[nodiscard]] bool has_room_in_parent(const RunRecord& run) const;
  [[nodiscard]] uint32_t count_in_progress() const;
  bool leads_to(RunRecord& from, const RunRecord& goal) const;
  void append(RunRecord& run);

  uint32_t run_count_;
  RunRecord* first_active_ = nullptr;
  uint64_t last_serial_ = 0;
  uint64_t begin_count_ = 0;
};

}  // namespace rondo

// Sync-start tasks and groups, whose blocks all need a core at the same moment.
//
// While a gang waits, the cores that could serve it take no other work and stand by. They belong to
// no gang until one can be seated whole, under one lock, so two gangs never hold half each. A gang
// may use only cores that no earlier one is waiting for, so none starves. One that needs core 0
// holds nobody until core 0 has come.
#pragma once

#include "base/array.h"
#include "base/mutex.h"
#include "scheduler/task_plan.h"
#include "scheduler/waiting_kernels.h"

namespace rondo {

class Gangs {
 public:
  enum class Verdict { kFree, kStandBy, kSeated };

  [[nodiscard]] bool create(const Allocator& allocator, platform::Chip& chip);

  // Whether the chip has cores enough for it. Also sets `needs_caller`.
  bool admit(TaskPlan& plan);

  void post(TaskPlan& plan);
  // Takes a waiting gang back, for a run that has halted. Null if there is none.
  TaskPlan* withdraw_first();

  // These three are sequentially consistent, for the same reason as ReadyQueue's tail.
  [[nodiscard]] bool any_waiting() const { return waiting_count_.load() != 0; }
  [[nodiscard]] bool need_caller() const { return needing_caller_.load() != 0; }
  [[nodiscard]] bool concern(uint32_t core) const {
    return any_waiting() || seats_[core].involved.load();
  }

  // What a core should do next. `other_priority` is that of the best other task that it could run.
  Verdict consult(uint32_t core, int64_t other_priority);

  // Stops standing by, unless it is too late: then the verdict is kSeated.
  Verdict leave(uint32_t core);

  // After kSeated.
  Claim take_seat(uint32_t core);

  void wake_everyone();
  // They stand by for gangs too, so they are among everyone.
  WaitingKernels& waiting_kernels() { return waiting_kernels_; }

  // Returns once the round that the block has joined is over, or as soon as the gang nests.
  uint32_t wait_at_barrier(TaskPlan& plan, uint32_t core);
  [[nodiscard]] static bool is_over(const TaskPlan& plan, uint32_t round) {
    return (plan.barrier_round.load() ^ round) > kNestsBit;
  }
  void drop_from_barrier(TaskPlan& plan);
  // One of its blocks may now wait for tasks, which may need the cores of those at the barrier.
  void note_nesting(TaskPlan& plan);

 private:
  static constexpr uint32_t kNoMember = UINT32_MAX;
  static constexpr uint32_t kNestsBit = 1, kOneRound = 2;

  struct Seat {
    std::atomic<bool> involved{false};  // Standing by or seated.
    bool standing = false;
    Claim claim;
    // Scratch of the matching, in which each seat also serves the member of its index.
    bool available = false;
    bool member_visited = false;
    uint32_t member = kNoMember;
  };

  [[nodiscard]] bool wants(const TaskPlan& plan, uint32_t core) const;
  bool match(const TaskPlan& plan);
  bool match_within(const TaskPlan& plan, uint32_t first, uint32_t end);
  bool find_core(const TaskPlan& plan, uint32_t member, uint32_t first, uint32_t end);
  void seat_whoever_can_start();
  void seat(TaskPlan& plan);
  Verdict step_back(uint32_t core);
  void end_round(TaskPlan& plan, uint32_t running);

  std::atomic<uint32_t> waiting_count_{0};
  std::atomic<uint32_t> needing_caller_{0};
  WaitingKernels waiting_kernels_;
  Mutex mutex_;  // Guards the seats and the list.
  Array<Seat> seats_;
  TaskPlan* first_ = nullptr;  // In starting order.
  TaskPlan* last_ = nullptr;
  platform::Chip* chip_ = nullptr;
  platform::ChipInfo info_{};
};

}  // namespace rondo

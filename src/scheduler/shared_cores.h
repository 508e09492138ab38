// The cores of a worker whose runs overlap.
//
// Each run in progress has a Scheduler of its own, so its queues hold only its tasks. One scheduler
// is the port's: that of the runs which take turns. A core that finds nothing there visits the
// others, and goes where the most urgent task is. A calling thread works for its own run alone, so
// it never returns late because it took up another's task; see shared_run.h.
#pragma once

#include "scheduler/shared_run.h"

namespace rondo {

// What a calling thread asks of the worker when its run cannot go on.
class RunOwner {
 public:
  // Carries out a run that this one has started, if no other thread can. True if it did.
  virtual bool carry_out_inner_run() = 0;
  virtual Status check_for_cycle(rondo_error* error) = 0;

 protected:
  ~RunOwner() = default;
};

class SharedCores {
 public:
  SharedCores(RunOwner& owner, Scheduler& ports)
      : owner_(owner), ports_(ports), core_zero_(ports.chip()) {}

  [[nodiscard]] bool create(const Allocator& allocator);
  // One thread at a time. The run lasts as long as the cores do.
  void add(SharedRun& run);

  RunOwner& owner() { return owner_; }
  SharedCoreZero& core_zero() { return core_zero_; }
  [[nodiscard]] bool is_ports(const Scheduler& scheduler) const { return &scheduler == &ports_; }

  // Sequentially consistent with the count of sleepers.
  void count_open_runs(int32_t change) { open_count_.fetch_add(static_cast<uint32_t>(change)); }
  [[nodiscard]] uint32_t open_count() const { return open_count_.load(); }
  // Places a run behind the others in the order in which cores stand by for gangs.
  uint64_t draw_ticket() { return ticket_count_.fetch_add(1, std::memory_order_relaxed) + 1; }

  // ---- On a core's own thread, other than core 0 ----

  [[nodiscard]] SharedRun* visited_by(uint32_t core) const { return visitors_[core].run; }
  // A kernel there has begun, or ended, a wait for another run or for a gang.
  void count_waits(uint32_t core, int32_t change);
  // A kernel of `run` waits there, so the core takes no task of any other; or none, if that is
  // null. Returns the one before.
  const SharedRun* set_holder(uint32_t core, const SharedRun* run);
  uint64_t idle(uint32_t core);  // As for Scheduler::idle().

  // ---- For any thread ----

  // Relaxed: they are hints, and those who read them look again.
  [[nodiscard]] uint32_t waiting_core_count() const {
    return waiting_core_count_.load(std::memory_order_relaxed);
  }
  [[nodiscard]] bool is_long_held_from(uint32_t core, const SharedRun& run) const;
  [[nodiscard]] bool ports_gang_waits() const { return ports_.gangs().any_waiting(); }

 private:
  struct alignas(kCacheLine) Visitor {
    SharedRun* run = nullptr;       // The core has its caller's signal mask.
    SharedRun* standing = nullptr;  // The core may be standing by for one of its gangs.
    uint32_t wait_count = 0;
    std::atomic<const SharedRun*> holder{nullptr};
    std::atomic<uint64_t> held_since_ns{0};
  };
  struct Choice {
    SharedRun* run = nullptr;
    Urgency urgency = kNoUrgency;
  };

  template <class Visit>
  void for_each_open_run(Visit visit) const;
  bool may_have_work(uint32_t core);
  bool visit(uint32_t core);
  Choice choose(uint32_t core);
  SharedRun* stand_by(uint32_t core, Choice other_work);
  SharedRun* stop_standing(uint32_t core);
  bool run_task(uint32_t core, SharedRun& run);
  bool move(uint32_t core, SharedRun* to);

  RunOwner& owner_;
  Scheduler& ports_;
  platform::OtherRuns steps_{};
  Array<Visitor> visitors_;
  std::atomic<SharedRun*> first_{nullptr};  // Sequentially consistent.
  std::atomic<uint32_t> open_count_{0};
  std::atomic<uint32_t> waiting_core_count_{0};
  std::atomic<uint64_t> ticket_count_{0};  // Relaxed: it orders no other memory.
  alignas(kCacheLine) SharedCoreZero core_zero_;
};

}  // namespace rondo

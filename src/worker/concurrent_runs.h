// What a worker makes when it is first asked for a concurrent run.
#pragma once

#include "scheduler/shared_cores.h"
#include "worker/concurrent_order.h"
#include "worker/engine.h"

namespace rondo {

// The worker's lock guards it, its cores aside.
class ConcurrentRuns final : private RunOwner {
 public:
  ConcurrentRuns(Worker& worker, uint32_t run_count);
  ConcurrentRuns(const ConcurrentRuns&) = delete;
  ConcurrentRuns& operator=(const ConcurrentRuns&) = delete;
  ~ConcurrentRuns();  // Once the cores have stopped.

  [[nodiscard]] bool create();

  // The first free slot, so that runs which seldom overlap keep to a few that are warm.
  Status take_slot(RunSlot*& out, rondo_error* error);
  void give_back_slot(const RunSlot& slot);
  void give_back_all_slots();
  void give_back_memory();  // Of the free slots.

  SharedCores cores;
  RunRecord turn;  // Stands for the run that has the worker to itself, as a parent.
  RunOrder order;

 private:
  struct Slot {
    Slot(SharedCores& cores, RunSlot& own)
        : slot(own), shared(cores, own.scheduler(), own.run().state) {}

    RunSlot& slot;
    SharedRun shared;
    Slot* next = nullptr;
    bool is_taken = false;
  };

  bool carry_out_inner_run() override;
  Status check_for_cycle(rondo_error* error) override;

  Worker& worker_;
  Engine& engine_;
  Slot ports_;  // The further slots follow it.
};

}  // namespace rondo

// What a run with diagnostics tells of its orchestration, on the thread that has the turn.
#pragma once

#include "orchestrator/submission.h"
#include "scheduler/run_state.h"

namespace rondo {

// What the orchestration can stand still for. The first three are in the order of kRingFields.
enum class Resource : uint8_t { kTaskWindow, kHeap, kDepPool, kArguments, kWait, kEndOfRun };

class RunObserver : public TaskObserver {
 public:
  // Null without diagnostics.
  static RunObserver* of(const RunState& run) {
    return unless_minimal(static_cast<RunObserver*>(run.observer));
  }

  virtual void graph_begins() = 0;
  virtual void orchestration_ends() = 0;
  virtual void last_task_ends() = 0;  // Of a streamed run.
  virtual void graph_ends() = 0;

  virtual void submit_begins(const Submission& submission) = 0;
  virtual void submit_ends() = 0;
  virtual void scope_begins(bool manual) = 0;
  virtual void scope_ends() = 0;
  // After the heap has taken the block. `memory` is null if it was refused.
  virtual void allocates(std::byte* memory, uint64_t bytes) = 0;
  virtual void releases(uint32_t ring, std::byte* memory, uint64_t bytes) = 0;
  virtual void waits_for(const rondo_tensor& tensor, uint32_t access) = 0;

  virtual void stall_begins(Resource resource) = 0;
  virtual void reclaims() = 0;  // During a stall.
  virtual void stall_ends() = 0;

 protected:
  ~RunObserver() = default;
};

}  // namespace rondo

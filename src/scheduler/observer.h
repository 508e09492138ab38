// What a run with diagnostics tells of itself. Without them there is no observer, and a task's path
// has no test for one beyond that which recording needs.
#pragma once

#include <rondo/tensor.h>

#include <cstddef>

namespace rondo {

struct Recording;
struct Submission;
struct TaskPlan;

// False in a build without diagnostics.
extern const bool kHasObservers;

// What the orchestration can stand still for. The first three are in the order of kRingFields.
enum class Resource : uint8_t { kTaskWindow, kHeap, kDepPool, kArguments, kWait, kEndOfRun };

class Observer {
 public:
  // ---- On the thread that has the turn ----

  virtual void graph_begins() = 0;
  virtual void replays(const Recording& recording) = 0;
  virtual void orchestration_ends() = 0;
  virtual void last_task_ends() = 0;  // Of a streamed run.
  virtual void graph_ends() = 0;

  virtual void submit_begins(const Submission& submission) = 0;
  virtual void submit_ends() = 0;
  virtual void scope_begins(bool manual) = 0;
  virtual void scope_ends() = 0;
  // After the heap has taken the block. `memory` is null if it was refused.
  virtual void allocates(std::byte* memory, uint64_t bytes) = 0;
  virtual void waits_for(const rondo_tensor& tensor, uint32_t access) = 0;

  virtual void stall_begins(Resource resource) = 0;
  virtual void reclaims() = 0;  // During a stall.
  virtual void stall_ends() = 0;

  // On a modelled chip alone, where a block's time is not that of its kernel's call.
  virtual void modelled_block_begins(uint32_t core) = 0;
  virtual void modelled_block_ends(uint32_t core) = 0;

  // ---- On any thread ----

  // Before that can end the task.
  virtual void completes(rondo_task_id task) = 0;

  // One at a time: a member is about to be handed to a child, the child has it, and it is over.
  virtual void child_begins(TaskPlan& plan, uint32_t member, uint32_t child) = 0;
  virtual void child_takes_over(uint32_t child) = 0;
  virtual void child_ends(TaskPlan& plan, uint32_t child) = 0;

 protected:
  ~Observer() = default;
};

}  // namespace rondo

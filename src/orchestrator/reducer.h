// Turns a node that has RONDO_INTO_* arguments into nodes that have none:
//
//     fill (identity) -> body (the user's kernel, on private views) -> fold (into the real views)
//
// A fold writes the real views, so inference orders folds as they were submitted, and the bits
// never depend on the schedule. The fold also bears the task's id, since the task is not over until
// then. Bodies share no written bytes, and so run together. Executors, placement and recordings see
// only ordinary tasks.
#pragma once

#include "base/function_ref.h"
#include "orchestrator/reduction_kernels.h"
#include "orchestrator/run.h"

namespace rondo {

class Reducer {
 public:
  struct Setting {
    Allocator allocator;
    Allocator source;  // Of private memory.
    uint32_t executor_count;
    bool has_remote_spaces;
  };
  // Takes each node in turn. `members` are the node's own, which it may rewrite.
  using Add = FunctionRef<Status(const Submission& node, std::span<rondo_task> members)>;

  Reducer(const Setting& setting, PrivateMemory& memory);

  // For a checked node, in turn. The first returns its body, or null if memory is out.
  const Submission* make_body(const Submission& asked);
  // If every reducing view is empty, the body is all there is to it.
  [[nodiscard]] bool has_elements() const { return bytes_ != 0; }
  Status find_memory(CallListener* listener, rondo_error* error);  // Or no listener.
  // `own_kernel` is the index of the runtime's own in the node's table.
  Status split(uint32_t own_kernel, Add add);

  std::span<rondo_task> members() { return {members_.data(), members_.size()}; }  // The body's.

 private:
  // One reducing argument.
  struct Target {
    const rondo_tensor* real;
    rondo_tensor own;  // Block 0's private view.
    PrivateViews views;
  };

  uint64_t list_targets(const Submission& asked);
  [[nodiscard]] bool take_memory(uint64_t bytes, uint64_t block_count, CallListener* listener);
  [[nodiscard]] bool is_remote(const Target& target) const {
    return !kIsMinimal && setting_.has_remote_spaces && target.real->space != 0;
  }
  Status add_fills_or_folds(ReductionKernel kernel, int32_t priority, Add add);
  Status add_folds_on_ranks(uint32_t own_kernel, int32_t priority, Add add);

  Setting setting_;
  PrivateMemory& memory_;
  Kernel kernels_[2];
  KernelProfile profiles_[2];

  // The node in hand.
  Vector<rondo_task> members_;
  Vector<rondo_arg> args_;
  Vector<Target> targets_;
  Submission body_{};
  uint64_t bytes_ = 0;
  rondo_tensor range_{};  // All of its private memory.
};

}  // namespace rondo

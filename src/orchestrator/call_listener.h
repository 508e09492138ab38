// Hears each call that an orchestration makes, once it has passed its checks.
#pragma once

#include "orchestrator/submission.h"
#include "ring/heap.h"

namespace rondo {

class CallListener {
 public:
  virtual void add_node(const Submission& submission) = 0;
  // In place of that, for a plain task without `after`. Those with the same `step`, which is not 0,
  // have the same views and access. Its low 16 bits are as small as may be.
  virtual void add_predicted_node(const Submission& submission, uint64_t /*step*/) {
    add_node(submission);
  }
  virtual void add_scope_begin(bool manual) = 0;
  virtual void add_scope_end() = 0;
  // Before the heap takes the block, which no task is using. True if it has filled the block with a
  // mark, which is to stay until a task is given the block.
  virtual bool add_alloc(uint32_t ring, const Heap& heap, std::byte* memory, uint64_t bytes) = 0;
  virtual void add_release(uint32_t ring, const Heap& heap, std::byte* memory, uint64_t bytes) = 0;
  // The run's PrivateMemory has grown, and what was in `from` has the same offset at `to`.
  virtual void move_private(std::span<std::byte> from, std::byte* to) = 0;
  virtual void add_wait(const rondo_tensor& tensor, uint32_t access) = 0;

  // If so, the nodes get their ids but are not run.
  [[nodiscard]] bool is_rehearsal() const { return is_rehearsal_; }

 protected:
  explicit CallListener(bool is_rehearsal = false) : is_rehearsal_(is_rehearsal) {}
  ~CallListener() = default;

 private:
  bool is_rehearsal_;
};

}  // namespace rondo

// Plays one ring's heap steps on a real Heap, whose memory is never touched, to see whether an
// allocation would have to wait.
#pragma once

#include <map>

#include "ring/heap.h"
#include "trace/task_graph.h"

namespace rondo::trace {

class HeapRehearsal {
 public:
  HeapRehearsal(Heap& heap, std::span<const TaskGraph::HeapStep> steps)
      : heap_(heap), steps_(steps), memory_of_(steps.size()) {}

  // False if it would wait. If kernels are slow, a block is in use until a wait shows that it is
  // not.
  bool take_step(size_t index, bool are_kernels_slow);

 private:
  struct Scope {
    uint64_t stamp;
    Heap::Mark mark;
  };

  [[nodiscard]] bool is_in_use(std::span<std::byte> memory) const;
  std::byte* allocate(uint64_t bytes);
  std::byte* allocate_scattered(uint64_t bytes);
  bool release(const std::byte* memory);

  Heap& heap_;
  std::span<const TaskGraph::HeapStep> steps_;
  size_t step_ = 0;
  bool are_kernels_slow_ = false;
  std::vector<Scope> scopes_{Scope{1, {}}};      // The open ones, by rising stamp.
  std::vector<const std::byte*> memory_of_;      // By step.
  std::map<const std::byte*, uint32_t> placed_;  // Each block with its `free_from`.
};

}  // namespace rondo::trace

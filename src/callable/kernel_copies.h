// A concurrent callable's kernels, once for each slot that it has run in. A run changes what has
// been learnt about their costs, and its diagnostics stand in for their functions, so runs in
// progress must not share them. Nor may they share scratch: a kernel that waits for another run
// leaves its core to that run's kernels.
#pragma once

#include "base/array.h"
#include "scheduler/scheduler.h"

namespace rondo {

class KernelCopies {
 public:
  explicit KernelCopies(const Allocator& allocator) : allocator_(allocator) {}
  KernelCopies(const KernelCopies&) = delete;
  KernelCopies& operator=(const KernelCopies&) = delete;
  ~KernelCopies() {
    while (!kIsMinimal && first_ != nullptr)
      allocator_.destroy(std::exchange(first_, first_->next));
  }

  // Those for the slot that has `scheduler`, which last as long as this does. Empty if memory is
  // out. Nothing may be using `originals`.
  std::span<Kernel> find(std::span<const Kernel> originals, Scheduler& scheduler, bool is_static);

 private:
  struct Copy {
    Copy* next = nullptr;
    Array<Kernel> kernels;
    Array<KernelProfile> profiles;
    Array<char> scratch;
  };

  Allocator allocator_;
  Copy* first_ = nullptr;
};

}  // namespace rondo

// On a chip with devices, what stands between the checks and the domain: it chooses where each task
// runs, adds the copies that bring its views there, and rewrites it to use them. The domain then
// orders tasks and copies alike, by the memory that they really touch.
#pragma once

#include "orchestrator/domain.h"

namespace rondo {

struct KernelTable {
  std::span<const Kernel> kernels;
  std::span<KernelProfile> profiles;
  uint32_t given_count = 0;  // The user's. The runtime's own kernel follows them.
};

class Placement {
 public:
  virtual void begin(Domain& domain, const KernelTable& table) = 0;
  // The node to add in place of `submission`, good until the next call; null if it cannot run.
  virtual const Submission* place(const Submission& submission, rondo_error* error) = 0;

  virtual void open_scope(bool manual) = 0;
  virtual void close_scope() = 0;
  virtual void note_block(const void* memory, uint64_t bytes) = 0;  // Of the current scope.
  // What it held is of no more use. From now on, the blocks of different scopes may be interleaved.
  virtual void forget_block(const void* memory, uint64_t bytes) = 0;

  // In place of the domain's own wait: returns once the view's own space is up to date.
  virtual Status wait_for(const rondo_tensor& tensor, uint32_t access, rondo_error* error) = 0;
  // Adds the copies that bring every space up to date.
  virtual Status finish(rondo_error* error) = 0;

 protected:
  ~Placement() = default;
};

}  // namespace rondo

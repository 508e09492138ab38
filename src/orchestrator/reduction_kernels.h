// The runtime's two kernels around a reducing task: one fills its private views with the identity,
// and one folds them into the real views.
//
// Both take the task's private memory as their first view, and then the real views, of which a fill
// uses only the shapes. Each real view has two scalars, which are a PrivateViews.
#pragma once

#include <rondo/orch.h>

#include "scheduler/kernel.h"

namespace rondo {

// Where the private views for one real view lie.
struct PrivateViews {
  uint64_t offset;  // Of block 0's, in the task's private memory.
  uint32_t block_count;
  uint16_t tensor_count;  // Of the task, as block_stride() takes it.
  uint16_t reduction;
};

// Lays out the private views of one reducing argument of `task`, after the `bytes` of others, which
// it adds to. `own` becomes block 0's, with no data yet. With no blocks, only that one gets room.
PrivateViews place_private_views(const rondo_arg& use, rondo_task& task, uint32_t block_count,
                                 rondo_tensor& own, uint64_t& bytes);
rondo_tensor private_range(void* memory, uint64_t bytes);

constexpr size_t kViewsAFold = 16;  // Or a fill. A task with more has several.

enum ReductionKernel : uint32_t { kFillKernel, kFoldKernel };

extern const Kernel kReductionKernels[2];  // Without profiles.

// On a pod, a resident view is folded by its rank. That is a task of the runtime's own kernel, with
// the real view, the private one, and one scalar: this, plus the reduction.
constexpr uint64_t kFoldOnRank = UINT64_MAX << 2;

}  // namespace rondo

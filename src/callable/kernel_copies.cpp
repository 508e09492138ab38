#include "callable/kernel_copies.h"

namespace rondo {

std::span<Kernel> KernelCopies::find(std::span<const Kernel> originals, Scheduler& scheduler,
                                     bool is_static) {
  for (const Copy* copy = first_; copy != nullptr; copy = copy->next) {
    if (copy->kernels[0].scheduler == &scheduler) return {copy->kernels.data(), originals.size()};
  }
  const size_t stride = std::ranges::max(originals, {}, &Kernel::scratch_stride).scratch_stride;
  auto* const copy = allocator_.create<Copy>();
  // As for the originals, one more stretch of scratch serves devices.
  if (copy == nullptr || !copy->kernels.reserve(allocator_, originals.size()) ||
      !copy->profiles.create(allocator_, originals.size()) ||
      !copy->scratch.reserve(allocator_,
                             saturating_multiply(stride, scheduler.chip_info().core_count + 1))) {
    allocator_.destroy(copy);
    return {};
  }
  for (size_t index = 0; index < originals.size(); ++index) {
    Kernel& kernel = copy->kernels[index] = originals[index];
    kernel.scheduler = &scheduler;
    kernel.profile = &copy->profiles[index];
    if (kernel.scratch != nullptr) kernel.scratch = copy->scratch.data();
  }
  // It may replay what another slot has recorded.
  copy->profiles[originals.size() - 1].was_submitted = is_static;
  copy->next = std::exchange(first_, copy);
  return {copy->kernels.data(), originals.size()};
}

}  // namespace rondo

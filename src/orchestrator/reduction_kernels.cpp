#include "orchestrator/reduction_kernels.h"

#include "scheduler/block_views.h"
#include "tensor/reduction.h"

namespace rondo {
namespace {

static_assert(sizeof(PrivateViews) == 2 * sizeof(uint64_t));

template <bool kFolds>
int32_t fill_or_fold(const rondo_kernel_call* call) {
  const rondo_args& args = call->args;
  for (size_t index = 1; index < args.tensor_count; ++index) {
    const rondo_tensor& real = *args.tensors[index].tensor;
    PrivateViews views;
    std::memcpy(&views, args.scalars + 2 * (index - 1), sizeof views);
    rondo_tensor own = packed_like(real);
    auto* const first = static_cast<std::byte*>(args.tensors[0].tensor->data) + views.offset;
    for (uint32_t block = 0; block < views.block_count; ++block) {
      own.data = block == 0 ? first : first + block * block_stride(own, views.tensor_count);
      if constexpr (kFolds) {
        fold_into(real, own, views.reduction);
      } else {
        fill_with_identity(own, views.reduction);
      }
    }
  }
  return 0;
}

constexpr Kernel reduction_kernel(rondo_kernel_fn fn, const char* name) {
  Kernel kernel{};
  kernel.fn = fn;
  kernel.name = name;
  kernel.cost_ns = [](const rondo_kernel_call* call) {
    return packed_bytes(*call->args.tensors[0].tensor) / tuning::kModelledFoldBytesANs;
  };
  return kernel;
}

}  // namespace

constinit const Kernel kReductionKernels[] = {reduction_kernel(fill_or_fold<false>, "fill"),
                                              reduction_kernel(fill_or_fold<true>, "fold")};

}  // namespace rondo

#include "orchestrator/reduction_kernels.h"

#include "orchestrator/submission.h"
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

PrivateViews place_private_views(const rondo_arg& use, rondo_task& task, uint32_t block_count,
                                 rondo_tensor& own, uint64_t& bytes) {
  own = packed_like(*use.tensor);
  const uint32_t count = task.args.tensor_count;
  const PrivateViews views{bytes, is_empty(own) ? 0 : block_count, static_cast<uint16_t>(count),
                           static_cast<uint16_t>(reduction_of(use.access))};
  if (views.block_count > 1) {
    own.flags = kTensorPerBlock;
    task.flags |= kTaskHasBlockViews;
    bytes = saturating_add(bytes, saturating_multiply(block_stride(own, count), block_count));
  } else {
    bytes = saturating_add(bytes, aligned_packed_bytes(own));
  }
  return views;
}

rondo_tensor private_range(void* memory, uint64_t bytes) {
  rondo_tensor range{};
  range.data = memory;
  range.dtype = RONDO_U8;
  range.ndim = 1;
  range.shape[0] = static_cast<int64_t>(bytes);
  range.strides[0] = 1;
  return range;
}

constinit const Kernel kReductionKernels[] = {reduction_kernel(fill_or_fold<false>, "fill"),
                                              reduction_kernel(fill_or_fold<true>, "fold")};

}  // namespace rondo

// Each block of a reducing task has private views of its own, though a task has only one list of
// arguments. That list has block 0's. The others follow at a fixed stride, each with room behind
// its elements for a descriptor and a list, which the block writes for itself as it starts.
#pragma once

#include <memory>

#include "base/checked.h"
#include "tensor/tensor.h"

namespace rondo {

// The runtime's own bit of rondo_tensor.flags, which marks such a view. No kernel sees it.
constexpr uint32_t kTensorPerBlock = 2;

inline uint64_t aligned_packed_bytes(const rondo_tensor& view) {
  return align_up(packed_bytes(view), RONDO_HEAP_ALIGN);
}

// For a task of `tensor_count` arguments. It saturates.
inline uint64_t block_stride(const rondo_tensor& view, uint32_t tensor_count) {
  return saturating_add(
      aligned_packed_bytes(view),
      align_up(sizeof(rondo_tensor) + tensor_count * sizeof(rondo_arg), RONDO_HEAP_ALIGN));
}

// They last as long as the private views do.
[[gnu::noinline]] inline rondo_args args_of_block(const rondo_args& args, uint32_t block) {
  rondo_arg* own = nullptr;
  for (uint32_t index = 0; index < args.tensor_count; ++index) {
    const rondo_tensor& first = *args.tensors[index].tensor;
    if ((first.flags & kTensorPerBlock) == 0) continue;
    std::byte* data =
        static_cast<std::byte*>(first.data) + block * block_stride(first, args.tensor_count);
    auto* view = new (data + aligned_packed_bytes(first)) rondo_tensor(first);
    view->data = data;
    view->flags = 0;
    if (own == nullptr) {
      own = reinterpret_cast<rondo_arg*>(view + 1);
      std::uninitialized_copy_n(args.tensors, args.tensor_count, own);
    }
    own[index].tensor = view;
  }
  return {own != nullptr ? own : args.tensors, args.scalars, args.tensor_count, args.scalar_count};
}

}  // namespace rondo

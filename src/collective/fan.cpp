#include "collective/fan.h"

#include <algorithm>
#include <cstring>
#include <span>

#include "tensor/reduction.h"
#include "tensor/tensor.h"

namespace rondo {
namespace {

constexpr int64_t kTileBytes = 4096;  // The running result stays in the nearest cache.

// Counts elements in an order in which all the views are consecutive for as long as possible.
class Walk {
 public:
  explicit Walk(std::span<const rondo_arg> views) : model_(*views[0].tensor) {
    uint32_t left = model_.ndim;
    for (uint32_t d = 0; d < left; ++d) outer_[d] = d;
    for (uint32_t at = left; at-- > 0;) {
      const uint32_t d = outer_[at];
      const auto follows = [&](const rondo_arg& view) { return view.tensor->strides[d] == run_; };
      if (model_.shape[d] != 1 && !std::all_of(views.begin(), views.end(), follows)) continue;
      run_ *= model_.shape[d];
      std::copy(outer_ + at + 1, outer_ + left, outer_ + at);
      at = --left;
    }
    outer_count_ = left;
  }

  [[nodiscard]] int64_t size() const {
    int64_t count = run_;
    for (uint32_t at = 0; at < outer_count_; ++at) count *= model_.shape[outer_[at]];
    return count;
  }

  // Moves to element `number`, and returns how many are consecutive from there.
  int64_t seek(int64_t number) {
    within_ = number % run_;
    number /= run_;
    for (uint32_t at = outer_count_; at-- > 0; number /= model_.shape[outer_[at]])
      index_[at] = number % model_.shape[outer_[at]];
    return run_ - within_;
  }

  [[nodiscard]] std::byte* in(const rondo_arg& view) const {
    int64_t offset = within_;
    for (uint32_t at = 0; at < outer_count_; ++at)
      offset += index_[at] * view.tensor->strides[outer_[at]];
    return static_cast<std::byte*>(view.tensor->data) + offset * element_bytes(model_.dtype);
  }

 private:
  const rondo_tensor& model_;
  int64_t run_ = 1;
  uint32_t outer_[RONDO_MAX_DIMS];
  uint32_t outer_count_ = 0;
  int64_t index_[RONDO_MAX_DIMS] = {};
  int64_t within_ = 0;
};

}  // namespace

int32_t fan(const rondo_kernel_call* call) {
  const std::span views(call->args.tensors, call->args.tensor_count);
  const auto sources = views.first(static_cast<size_t>(call->args.scalars[kFanSourceCount]));
  const uint32_t dtype = views[0].tensor->dtype;
  const int64_t bytes = element_bytes(dtype);
  const Combine step =
      sources.size() == 1
          ? nullptr
          : combine_of(dtype, static_cast<uint32_t>(call->args.scalars[kFanReduction]));
  Walk walk(views);
  const int64_t share = (walk.size() + call->block_count - 1) / call->block_count;
  const int64_t end = std::min(walk.size(), share * (call->block_index + 1));
  alignas(64) std::byte tile[kTileBytes];
  for (int64_t at = share * call->block_index, count = 0; at < end; at += count) {
    count = std::min(walk.seek(at), end - at);
    const std::byte* result = walk.in(sources[0]);
    if (step != nullptr) count = std::min(count, kTileBytes / bytes);
    for (const rondo_arg& source : sources.subspan(1)) {
      step(tile, result, walk.in(source), count);
      result = tile;
    }
    for (const rondo_arg& target : views.subspan(sources.size())) {
      std::byte* place = walk.in(target);
      if (place != result) std::memcpy(place, result, static_cast<size_t>(count * bytes));
    }
  }
  return 0;
}

}  // namespace rondo

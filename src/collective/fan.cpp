#include "collective/fan.h"

#include <rondo/collective.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <span>
#include <type_traits>

#include "tensor/tensor.h"

namespace rondo {
namespace {

constexpr int64_t kTileBytes = 4096;  // The running result stays in the nearest cache.

template <class T>
bool is_nan(T value) {
  if constexpr (std::is_floating_point_v<T>) return std::isnan(value);
  return false;
}

// Views need not be aligned. A NaN in `a` survives std::min and std::max by itself.
template <class T, uint32_t kReduction>
void combine(void* result, const std::byte* a, const std::byte* b, int64_t count) {
  // Unsigned, and no narrower than int, so that integers wrap.
  using Wide = std::conditional_t<std::is_floating_point_v<T>, T,
                                  std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>>;
  for (int64_t index = 0; index < count; ++index) {
    T x;
    T y;
    std::memcpy(&x, a + index * sizeof(T), sizeof(T));
    std::memcpy(&y, b + index * sizeof(T), sizeof(T));
    if constexpr (kReduction == RONDO_REDUCE_SUM) x = static_cast<T>(Wide(x) + Wide(y));
    if constexpr (kReduction == RONDO_REDUCE_PRODUCT) x = static_cast<T>(Wide(x) * Wide(y));
    if constexpr (kReduction == RONDO_REDUCE_MIN) x = is_nan(y) ? y : std::min(x, y);
    if constexpr (kReduction == RONDO_REDUCE_MAX) x = is_nan(y) ? y : std::max(x, y);
    std::memcpy(static_cast<std::byte*>(result) + index * sizeof(T), &x, sizeof(T));
  }
}

struct NumberType {
  uint32_t dtype;
  Combine by_reduction[4];
};

// `Bits` has the same sums and products as T.
template <class T, class Bits = T>
constexpr NumberType number_type(uint32_t dtype) {
  return {dtype,
          {combine<Bits, RONDO_REDUCE_SUM>, combine<Bits, RONDO_REDUCE_PRODUCT>,
           combine<T, RONDO_REDUCE_MIN>, combine<T, RONDO_REDUCE_MAX>}};
}

constexpr NumberType kNumberTypes[] = {
    number_type<float>(RONDO_F32),    number_type<double>(RONDO_F64),
    number_type<uint8_t>(RONDO_U8),   number_type<int8_t, uint8_t>(RONDO_I8),
    number_type<uint16_t>(RONDO_U16), number_type<int16_t, uint16_t>(RONDO_I16),
    number_type<uint32_t>(RONDO_U32), number_type<int32_t, uint32_t>(RONDO_I32),
    number_type<uint64_t>(RONDO_U64), number_type<int64_t, uint64_t>(RONDO_I64)};

const NumberType* find_number_type(uint32_t dtype) {
  for (const NumberType& type : kNumberTypes) {
    if (type.dtype == dtype) return &type;
  }
  return nullptr;
}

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

bool can_reduce(uint32_t dtype) { return find_number_type(dtype) != nullptr; }

Combine combine_of(uint32_t dtype, uint32_t reduction) {
  return find_number_type(dtype)->by_reduction[reduction];
}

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

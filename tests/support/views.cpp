#include "support/views.h"

#include <algorithm>
#include <utility>

namespace harness {

rondo_tensor strided(void* data, uint32_t dtype, Extents shape, Extents strides) {
  rondo_tensor view{};
  view.data = data;
  view.dtype = dtype;
  view.ndim = static_cast<uint32_t>(shape.size());
  std::copy(shape.begin(), shape.end(), view.shape);
  std::copy(strides.begin(), strides.end(), view.strides);
  return view;
}

int64_t& at(const rondo_tensor& view, int64_t index) {
  return static_cast<int64_t*>(view.data)[index * view.strides[0]];
}

rondo_tensor element(const rondo_tensor& view, int64_t index) {
  rondo_tensor part = view;
  part.data = &at(view, index);
  part.shape[0] = 1;
  return part;
}

Arguments::Arguments(Uses uses, std::vector<uint64_t> scalars)
    : uses_(std::move(uses)), scalars_(std::move(scalars)) {
  for (const Use& use : uses_) entries_.push_back({&use.view, use.access, 0});
  args_ = {entries_.data(), scalars_.data(), static_cast<uint32_t>(entries_.size()),
           static_cast<uint32_t>(scalars_.size())};
}

rondo_call_config rings(RingSizes sizes) {
  auto config = sized<rondo_call_config>();
  std::fill_n(config.runtime_env.ring_task_window, RONDO_RING_COUNT, sizes.window);
  std::fill_n(config.runtime_env.ring_heap, RONDO_RING_COUNT, sizes.heap);
  std::fill_n(config.runtime_env.ring_dep_pool, RONDO_RING_COUNT, sizes.pool);
  return config;
}

}  // namespace harness

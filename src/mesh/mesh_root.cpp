#include "mesh/mesh_root.h"

#include <cinttypes>
#include <numeric>

#include "platform.h"

namespace rondo {
namespace {

const MeshRoot::Flattened* search(const MeshRoot::Flattened* dim, const char* name) {
  while (dim != nullptr && std::strcmp(dim->name.data(), name) != 0) dim = dim->older;
  return dim;
}

}  // namespace

MeshRoot::~MeshRoot() {
  for (Flattened* dim = newest_.load(std::memory_order_relaxed); dim != nullptr;) {
    platform::system_allocator().destroy(std::exchange(dim, dim->older));
  }
}

void MeshRoot::release() {
  // Each release pairs with the acquire of the last, which frees what the others used.
  if (references_.fetch_sub(1, std::memory_order_acq_rel) == 1) {
    platform::system_allocator().destroy(this);
  }
}

Status MeshRoot::create(const rondo_mesh_desc& desc, rondo_error* error) {
  RONDO_TRY(check_name_count(desc.names, desc.dim_count, error));
  if (desc.shape == nullptr) return fail(error, RONDO_INVALID_ARGUMENT, "shape is null");
  RONDO_TRY(names_.assign({desc.names, desc.dim_count}, error));
  RONDO_TRY(make_dense({desc.shape, desc.dim_count}, layout_, error));
  return desc.ranks == nullptr && desc.rank_count == 0 ? Status{RONDO_OK} : copy_table(desc, error);
}

Status MeshRoot::copy_table(const rondo_mesh_desc& desc, rondo_error* error) {
  if (desc.rank_count != size_of(layout_)) {
    return fail(error, RONDO_INVALID_ARGUMENT,
                "the shape holds %" PRId64 " ranks, and the table has %" PRId64, size_of(layout_),
                desc.rank_count);
  }
  if (desc.ranks == nullptr) return fail(error, RONDO_INVALID_ARGUMENT, "ranks is null");
  const Allocator allocator = platform::system_allocator();
  if (!table_.reserve(allocator, desc.rank_count) || !by_rank_.reserve(allocator, desc.rank_count))
    return mesh_out_of_memory(error);
  std::copy_n(desc.ranks, table_.size(), table_.data());

  const auto rank = [this](int64_t position) { return rank_at(position); };
  std::iota(by_rank_.begin(), by_rank_.end(), int64_t{0});
  if (!std::ranges::is_sorted(table_)) std::ranges::sort(by_rank_, {}, rank);
  if (rank(by_rank_[0]) < 0) {
    return fail(error, RONDO_INVALID_ARGUMENT, "the rank %" PRId64 " is negative",
                rank(by_rank_[0]));
  }
  const int64_t* repeat = std::ranges::adjacent_find(by_rank_, {}, rank);
  if (repeat == by_rank_.end()) return RONDO_OK;
  return fail(error, RONDO_INVALID_ARGUMENT, "the rank %" PRId64 " is repeated", rank(*repeat));
}

int64_t MeshRoot::position_of(int64_t rank) const {
  if (table_.size() == 0) return rank >= 0 && rank < size_of(layout_) ? rank : -1;
  const int64_t* found = std::ranges::lower_bound(
      by_rank_, rank, {}, [this](int64_t position) { return rank_at(position); });
  return found != by_rank_.end() && rank_at(*found) == rank ? *found : -1;
}

const MeshRoot::Flattened* MeshRoot::find_flattened(const char* name) const {
  return search(newest(), name);
}

Status MeshRoot::remember(const char* name, const Layout& layout, rondo_error* error) {
  if (names_.find(name) >= 0) {
    return fail(error, RONDO_INVALID_ARGUMENT, "the name '%.100s' belongs to a dim of the root",
                name);
  }
  const Flattened* known = find_flattened(name);
  if (known == nullptr) {
    const Allocator allocator = platform::system_allocator();
    auto* added = allocator.create<Flattened>();
    if (added == nullptr || !copy_text(allocator, name, added->name)) {
      allocator.destroy(added);
      return mesh_out_of_memory(error);
    }
    added->layout = layout;
    while (known == nullptr) {
      // Release pairs with the acquires in newest() and here, where another thread has won.
      if (newest_.compare_exchange_weak(added->older, added, std::memory_order_acq_rel))
        return RONDO_OK;
      known = search(added->older, name);
    }
    allocator.destroy(added);
  }
  if (same_layout(known->layout, layout)) return RONDO_OK;
  return fail(error, RONDO_INVALID_ARGUMENT,
              "the name '%.100s' belongs to an earlier flatten of other dims", name);
}

}  // namespace rondo

// What a root mesh shares with every mesh made from it: the table of ranks, the root's own dims,
// and the flattened dims that it remembers. A position is an index into the table.
#pragma once

#include <rondo/mesh.h>

#include <atomic>

#include "mesh/dim_names.h"
#include "mesh/layout.h"

namespace rondo {

class MeshRoot {
 public:
  struct Flattened {
    Array<char> name;
    Layout layout{};
    Flattened* older = nullptr;
  };

  MeshRoot() = default;
  MeshRoot(const MeshRoot&) = delete;
  MeshRoot& operator=(const MeshRoot&) = delete;
  ~MeshRoot();

  Status create(const rondo_mesh_desc& desc, rondo_error* error);

  // It starts with one reference. Relaxed: whoever retains already holds one.
  void retain() { references_.fetch_add(1, std::memory_order_relaxed); }
  void release();

  [[nodiscard]] const DimNames& names() const { return names_; }
  [[nodiscard]] const Layout& layout() const { return layout_; }

  [[nodiscard]] int64_t rank_at(int64_t position) const {
    return table_.size() == 0 ? position : table_[static_cast<size_t>(position)];
  }
  [[nodiscard]] int64_t position_of(int64_t rank) const;  // Or -1.

  // The list only grows, at its head, so readers need no lock. Acquire pairs with remember().
  [[nodiscard]] const Flattened* newest() const { return newest_.load(std::memory_order_acquire); }
  [[nodiscard]] const Flattened* find_flattened(const char* name) const;
  Status remember(const char* name, const Layout& layout, rondo_error* error);

 private:
  Status copy_table(const rondo_mesh_desc& desc, rondo_error* error);

  DimNames names_;
  Layout layout_{};
  Array<int64_t> table_;    // Empty if each rank is its own position.
  Array<int64_t> by_rank_;  // Positions, in order of their ranks.
  std::atomic<Flattened*> newest_{nullptr};
  std::atomic<size_t> references_{1};
};

}  // namespace rondo

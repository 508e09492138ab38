// A mesh is names, a layout over its root's table, and the position at which that layout starts.
//
// Every such layout tiles the table. So the start follows from any one position in the mesh, and
// coordinates come from division: no list of ranks is ever made or searched.
#pragma once

#include "mesh/mesh_root.h"

namespace rondo {

class DeviceMesh {
 public:
  DeviceMesh(MeshRoot& root, int64_t asker) : root_(root), asker_(asker) { root_.retain(); }
  DeviceMesh(const DeviceMesh&) = delete;
  DeviceMesh& operator=(const DeviceMesh&) = delete;
  ~DeviceMesh() { root_.release(); }

  // ---- Each makes a new mesh; the C surface gives the meanings ----

  static Status create(const rondo_mesh_desc& desc, DeviceMesh*& out, rondo_error* error);
  Status slice(NameList names, DeviceMesh*& out, rondo_error* error) const;
  Status flatten(const char* name, DeviceMesh*& out, rondo_error* error) const;
  Status unflatten(uint32_t dim, const int64_t* sizes, NameList names, DeviceMesh*& out,
                   rondo_error* error) const;
  Status root(DeviceMesh*& out, rondo_error* error) const;
  Status for_rank(int64_t rank, DeviceMesh*& out, rondo_error* error) const;

  // ---- None of these allocates, or checks a number ----

  [[nodiscard]] int64_t asker() const { return asker_; }
  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] const DimNames& names() const { return names_; }
  [[nodiscard]] uint32_t dim_count() const { return layout_.dim_count; }
  [[nodiscard]] int64_t size() const { return size_of(layout_); }
  [[nodiscard]] std::span<const int64_t> shape() const { return {shape_, dim_count()}; }

  [[nodiscard]] int64_t rank_at(int64_t index) const {
    return root_.rank_at(start_ + member_at(layout_, index));
  }
  [[nodiscard]] int64_t group_member(uint32_t dim, int64_t group, int64_t member) const;
  void write_ranks(int64_t* out) const { write_ranks(layout_, start_, out); }

  // RONDO_NOT_FOUND if the mesh lacks the name or rank.
  Status find_dim(const char* name, uint32_t& out, rondo_error* error) const;
  Status write_coordinate(int64_t rank, int64_t* out, rondo_error* error) const;
  Status write_group(uint32_t dim, int64_t rank, int64_t* out, rondo_error* error) const;

 private:
  static Status make(MeshRoot& root, int64_t asker, NameList names, const Layout& layout,
                     DeviceMesh*& out, rondo_error* error);
  [[nodiscard]] bool is_root() const;
  Status locate(int64_t rank, int64_t& position, rondo_error* error) const;
  void write_ranks(Modes modes, int64_t start, int64_t* out) const;
  Status pick_dims(NameList names, Layout& out, rondo_error* error) const;

  // Adds the dims' names to the message in `error`, and returns `status`.
  Status list_names(Status status, bool with_flattened, rondo_error* error) const;

  MeshRoot& root_;
  int64_t asker_;
  int64_t start_ = 0;
  DimNames names_;
  Layout layout_{};
  int64_t shape_[RONDO_MAX_MODES] = {};
};

}  // namespace rondo

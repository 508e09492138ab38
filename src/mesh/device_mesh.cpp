#include "mesh/device_mesh.h"

#include <cinttypes>

#include "platform.h"

namespace rondo {
namespace {

// Where the copy of `modes` that holds `position` starts.
int64_t start_of_tile(Modes modes, int64_t position) {
  return position - member_at(modes, index_in_tile(modes, position));
}

Status refuse_name(const char* name, rondo_error* error) {
  if (name == nullptr) return fail(error, RONDO_INVALID_ARGUMENT, "a dim's name is null");
  return fail(error, RONDO_NOT_FOUND, "the mesh has no dim '%.100s'", name);
}

}  // namespace

Status DeviceMesh::make(MeshRoot& root, int64_t asker, NameList names, const Layout& layout,
                        DeviceMesh*& out, rondo_error* error) {
  const Allocator allocator = platform::system_allocator();
  auto* mesh = allocator.create<DeviceMesh>(root, asker);
  if (mesh == nullptr) return mesh_out_of_memory(error);
  if (const Status status = mesh->names_.assign(names, error)) {
    allocator.destroy(mesh);
    return status;
  }
  mesh->layout_ = layout;
  mesh->start_ = start_of_tile(layout, std::max<int64_t>(root.position_of(asker), 0));
  for (uint32_t dim = 0; dim < layout.dim_count; ++dim) {
    mesh->shape_[dim] = size_of(dim_of(layout, dim));
  }
  out = mesh;
  return succeed(error);
}

Status DeviceMesh::create(const rondo_mesh_desc& desc, DeviceMesh*& out, rondo_error* error) {
  auto* root = platform::system_allocator().create<MeshRoot>();
  if (root == nullptr) return mesh_out_of_memory(error);
  Status status = root->create(desc, error);
  if (status == RONDO_OK) {
    status = make(*root, desc.rank, root->names().list(), root->layout(), out, error);
  }
  root->release();
  return status;
}

// As in PyTorch, a slice that has all of the root's dims, in order, is the root.
bool DeviceMesh::is_root() const {
  return names_ == root_.names() && same_layout(layout_, root_.layout());
}

Status DeviceMesh::list_names(Status status, bool with_flattened, rondo_error* error) const {
  if (error == nullptr) return status;
  const char* separator = "; valid names: ";
  const auto add = [&](const char* name) {
    const rondo_error before = *error;
    fail(error, status, "%s%s'%.100s'", before.message, std::exchange(separator, ", "), name);
  };
  std::ranges::for_each(names_.list(), add);
  if (with_flattened && is_root()) {
    for (const auto* dim = root_.newest(); dim != nullptr; dim = dim->older) add(dim->name.data());
  }
  return status;
}

Status DeviceMesh::pick_dims(NameList names, Layout& out, rondo_error* error) const {
  const int64_t world = size_of(root_.layout());
  for (size_t index = 0; index < names.size(); ++index) {
    const char* name = names[index];
    if (name == nullptr) return refuse_name(name, error);
    const int dim = names_.find(name);
    const auto* flattened = dim < 0 && is_root() ? root_.find_flattened(name) : nullptr;
    if (dim < 0 && flattened == nullptr) return refuse_name(name, error);
    for (const char* earlier : names.first(index)) {
      if (std::strcmp(earlier, name) != 0) continue;
      return fail(error, RONDO_INVALID_ARGUMENT, "the dim '%.100s' is repeated", name);
    }

    // Dims too large for the table overlap for certain, and might not fit in a layout.
    const Modes modes = dim < 0 ? Modes(flattened->layout) : dim_of(layout_, dim);
    const bool fits = size_of(modes) <= world / size_of(out);
    if (fits) append_dim(out, modes);
    Layout unused;
    if (!fits || complement(out, world, unused, nullptr) != RONDO_OK) {
      return fail(error, RONDO_INVALID_ARGUMENT, "the dim '%.100s' overlaps one named before it",
                  name);
    }
  }
  return RONDO_OK;
}

Status DeviceMesh::slice(NameList names, DeviceMesh*& out, rondo_error* error) const {
  Layout layout{};
  if (const Status status = pick_dims(names, layout, error)) return list_names(status, true, error);
  return make(root_, asker_, names, layout, out, error);
}

Status DeviceMesh::flatten(const char* name, DeviceMesh*& out, rondo_error* error) const {
  Array<char> joined;
  if (name == nullptr) {
    if (!names_.join(joined)) return mesh_out_of_memory(error);
    name = joined.data();
  }
  if (name[0] == '\0') return fail(error, RONDO_INVALID_ARGUMENT, "the name is empty");
  Layout layout{};
  append_dim(layout, layout_);
  const bool changes_nothing = dim_count() == 1 && names_.find(name) == 0;
  if (!changes_nothing) RONDO_TRY(root_.remember(name, layout, error));
  return make(root_, asker_, {&name, 1}, layout, out, error);
}

Status DeviceMesh::unflatten(uint32_t dim, const int64_t* sizes, NameList names, DeviceMesh*& out,
                             rondo_error* error) const {
  RONDO_TRY(check_name_count(names.data(), dim_count() - 1 + names.size(), error));
  Layout parts;
  RONDO_TRY(make_dense({sizes, names.size()}, parts, error));
  if (size_of(parts) != shape_[dim]) {
    return fail(error, RONDO_INVALID_ARGUMENT,
                "the sizes multiply to %" PRId64 ", and the dim '%.100s' has %" PRId64,
                size_of(parts), names_[dim], shape_[dim]);
  }
  if (const Status status = compose(dim_of(layout_, dim), parts, parts, error)) {
    return prefix(error, status, "the dim '%.100s' cannot be split so: ", names_[dim]);
  }
  Layout layout{};
  const char* all_names[RONDO_MAX_MODES];
  const auto add = [&](const char* name, Modes modes) {
    all_names[layout.dim_count] = name;
    append_dim(layout, modes);
  };
  for (uint32_t old = 0; old < dim; ++old) add(names_[old], dim_of(layout_, old));
  for (uint32_t part = 0; part < names.size(); ++part) add(names[part], dim_of(parts, part));
  for (uint32_t old = dim + 1; old < dim_count(); ++old) add(names_[old], dim_of(layout_, old));
  return make(root_, asker_, {all_names, layout.dim_count}, layout, out, error);
}

Status DeviceMesh::root(DeviceMesh*& out, rondo_error* error) const {
  return make(root_, asker_, root_.names().list(), root_.layout(), out, error);
}

Status DeviceMesh::for_rank(int64_t rank, DeviceMesh*& out, rondo_error* error) const {
  if (root_.position_of(rank) < 0) {
    return fail(error, RONDO_NOT_FOUND, "rank %" PRId64 " is not in the root mesh", rank);
  }
  return make(root_, rank, names_.list(), layout_, out, error);
}

int64_t DeviceMesh::group_member(uint32_t dim, int64_t group, int64_t member) const {
  int64_t faster = 1;
  for (const int64_t size : shape().subspan(dim + 1)) faster *= size;
  return rank_at((group / faster * shape_[dim] + member) * faster + group % faster);
}

void DeviceMesh::write_ranks(Modes modes, int64_t start, int64_t* out) const {
  write_members(modes, start, out);
  std::transform(out, out + size_of(modes), out,
                 [this](int64_t position) { return root_.rank_at(position); });
}

Status DeviceMesh::find_dim(const char* name, uint32_t& out, rondo_error* error) const {
  const int dim = name == nullptr ? -1 : names_.find(name);
  if (dim < 0) return list_names(refuse_name(name, error), false, error);
  out = dim;
  return succeed(error);
}

Status DeviceMesh::locate(int64_t rank, int64_t& position, rondo_error* error) const {
  position = root_.position_of(rank);
  if (position >= 0 && start_of_tile(layout_, position) == start_) return RONDO_OK;
  return fail(error, RONDO_NOT_FOUND, "rank %" PRId64 " is not in the mesh", rank);
}

Status DeviceMesh::write_coordinate(int64_t rank, int64_t* out, rondo_error* error) const {
  int64_t position = 0;
  RONDO_TRY(locate(rank, position, error));
  for (uint32_t dim = 0; dim < dim_count(); ++dim) {
    out[dim] = index_in_tile(dim_of(layout_, dim), position);
  }
  return succeed(error);
}

Status DeviceMesh::write_group(uint32_t dim, int64_t rank, int64_t* out, rondo_error* error) const {
  int64_t position = 0;
  RONDO_TRY(locate(rank, position, error));
  const Modes line = dim_of(layout_, dim);
  write_ranks(line, start_of_tile(line, position), out);
  return succeed(error);
}

}  // namespace rondo

/** @file
 * Ranks arranged along named dims. See @ref meshes. */
#ifndef RONDO_CPP_MESH_HPP
#define RONDO_CPP_MESH_HPP

#include <rondo/mesh.h>

#include <rondo/cpp/layout.hpp>

namespace rondo {
inline namespace v1 {

/** Names of mesh dims. */
using Names = std::vector<std::string>;

/** A mesh never changes, and copies share it. Its methods are those of mesh.h, and throw Error. */
class DeviceMesh {
 public:
  /** A root mesh over `table`, or else over 0, 1, 2... Slices pass through the rank `asker`. */
  DeviceMesh(Shape shape, Span<const std::string> names, int64_t asker = 0,
             Span<const int64_t> table = {}) {
    const std::vector<const char*> texts = one_each(names, shape.size());
    rondo_mesh_desc desc = detail::sized<rondo_mesh_desc>();
    desc.dim_count = detail::count_of(shape);
    desc.shape = shape.data();
    desc.names = texts.data();
    desc.rank = asker;
    desc.rank_count = static_cast<int64_t>(table.size());
    desc.ranks = table.empty() ? nullptr : table.data();
    *this = make(rondo_mesh_create, &desc);
  }

  /** The named dims, in that order, through the asker. */
  DeviceMesh slice(Span<const std::string> names) const {
    return make(rondo_mesh_slice, raw(), one_each(names, names.size()).data(),
                detail::count_of(names));
  }

  /** The slice along one dim. */
  DeviceMesh operator[](const std::string& name) const { return slice({name}); }

  /** All dims as one, which the root remembers. By default their names are joined with '_'. */
  DeviceMesh flatten(const std::string& name = "") const {
    return make(rondo_mesh_flatten, raw(), detail::or_null(name));
  }

  /** One dim split into several, the first slowest. */
  DeviceMesh unflatten(const std::string& name, Shape sizes, Span<const std::string> names) const {
    return make(rondo_mesh_unflatten, raw(), dim(name), sizes.data(),
                one_each(names, sizes.size()).data(), detail::count_of(sizes));
  }

  /** The mesh that this one was made from in the first place. */
  DeviceMesh root() const { return make(rondo_mesh_root, raw()); }
  /** The same dims through another rank, which becomes the asker. */
  DeviceMesh for_rank(int64_t rank) const { return make(rondo_mesh_for_rank, raw(), rank); }

  /** The rank that is asking. */
  int64_t asker() const { return rondo_mesh_asker(raw()); }
  /** The number of ranks. */
  int64_t size() const { return rondo_mesh_size(raw()); }
  /** The size of one dim. */
  int64_t size(const std::string& name) const { return rondo_mesh_dim_size(raw(), dim(name)); }
  /** The number of dims. */
  uint32_t ndim() const { return rondo_mesh_dim_count(raw()); }
  /** For the C surface. */
  const rondo_mesh* raw() const { return raw_.get(); }

  /** The number of the dim with that name. */
  uint32_t dim(const std::string& name) const {
    uint32_t number = 0;
    detail::checked(rondo_mesh_find_dim, raw(), name.c_str(), &number);
    return number;
  }

  /** The size of each dim. */
  std::vector<int64_t> shape() const {
    std::vector<int64_t> sizes(ndim());
    for (uint32_t d = 0; d < ndim(); ++d) sizes[d] = rondo_mesh_dim_size(raw(), d);
    return sizes;
  }

  /** The name of each dim. */
  Names names() const {
    Names all(ndim());
    for (uint32_t d = 0; d < ndim(); ++d) all[d] = rondo_mesh_dim_name(raw(), d);
    return all;
  }

  /** Its members are distances in the root's table, not ranks. */
  Layout layout() const {
    rondo_layout dims;
    detail::checked(rondo_mesh_layout, raw(), &dims);
    return Layout(dims);
  }

  /** All ranks, with the last dim fastest. */
  Ranks ranks() const {
    Ranks all = detail::room_for(size());
    detail::checked(rondo_mesh_ranks, raw(), all.data(), all.size());
    return all;
  }

  /** The index of `rank` along each dim. */
  std::vector<int64_t> coordinate(int64_t rank) const {
    std::vector<int64_t> indices(ndim());
    detail::checked(rondo_mesh_coordinate, raw(), rank, indices.data(), indices.size());
    return indices;
  }

  /** The line along a dim through `rank`. */
  Ranks group(const std::string& name, int64_t rank) const {
    Ranks line = detail::room_for(size(name));
    detail::checked(rondo_mesh_group, raw(), dim(name), rank, line.data(), line.size());
    return line;
  }

  /** Every line along a dim. */
  std::vector<Ranks> groups(const std::string& name) const {
    const uint32_t along = dim(name);
    const int64_t length = size(name);
    Ranks all;
    for (int64_t i = 0; i < size(); ++i)
      all.push_back(rondo_mesh_group_member(raw(), along, i / length, i % length));
    return detail::in_rows(all, length);
  }

 private:
  explicit DeviceMesh(rondo_mesh* mesh) : raw_(mesh, rondo_mesh_destroy) {}

  template <class Function, class... Arguments>
  static DeviceMesh make(Function function, Arguments... arguments) {
    rondo_mesh* mesh = nullptr;
    detail::checked(function, arguments..., &mesh);
    return DeviceMesh(mesh);
  }

  static std::vector<const char*> one_each(Span<const std::string> names, size_t dim_count) {
    if (names.size() != dim_count) throw Error(RONDO_INVALID_ARGUMENT, "each dim needs one name");
    std::vector<const char*> texts;
    for (const std::string& name : names) texts.push_back(name.c_str());
    return texts;
  }

  std::shared_ptr<const rondo_mesh> raw_;
};

}  // namespace v1
}  // namespace rondo

#endif

#include "api/mesh_checks.h"
#include "base/sized_struct.h"

using namespace rondo;

namespace {

template <class Make>
Status derive(const rondo_mesh* mesh, rondo_mesh** out, rondo_error* error, Make make) {
  return make_handle<DeviceMesh>(out, error, [&](DeviceMesh*& made) {
    RONDO_TRY(check_given(mesh, "mesh", error));
    return make(*unwrap(mesh), made);
  });
}

Status check_dim(const rondo_mesh* mesh, uint32_t dim, rondo_error* error) {
  RONDO_TRY(check_given(mesh, "mesh", error));
  if (dim < unwrap(mesh)->dim_count()) return RONDO_OK;
  return fail(error, RONDO_INVALID_ARGUMENT, "a mesh of %u dims has no dim %u",
              unwrap(mesh)->dim_count(), dim);
}

}  // namespace

rondo_status rondo_mesh_create(const rondo_mesh_desc* desc, rondo_mesh** out, rondo_error* error) {
  return make_handle<DeviceMesh>(out, error, [&](DeviceMesh*& made) {
    RONDO_TRY(check_given(desc, "desc", error));
    rondo_mesh_desc current;
    RONDO_TRY(read_sized(desc, current, "rondo_mesh_desc", error));
    return DeviceMesh::create(current, made, error);
  });
}

void rondo_mesh_destroy(rondo_mesh* mesh) {
  platform::system_allocator().destroy(reinterpret_cast<DeviceMesh*>(mesh));
}

rondo_status rondo_mesh_slice(const rondo_mesh* mesh, const char* const* names, uint32_t count,
                              rondo_mesh** out, rondo_error* error) {
  return derive(mesh, out, error, [&](const DeviceMesh& from, DeviceMesh*& made) {
    RONDO_TRY(check_name_count(names, count, error));
    return from.slice({names, count}, made, error);
  });
}

rondo_status rondo_mesh_flatten(const rondo_mesh* mesh, const char* name, rondo_mesh** out,
                                rondo_error* error) {
  return derive(mesh, out, error, [&](const DeviceMesh& from, DeviceMesh*& made) {
    return from.flatten(name, made, error);
  });
}

rondo_status rondo_mesh_unflatten(const rondo_mesh* mesh, uint32_t dim, const int64_t* sizes,
                                  const char* const* names, uint32_t count, rondo_mesh** out,
                                  rondo_error* error) {
  return derive(mesh, out, error, [&](const DeviceMesh& from, DeviceMesh*& made) {
    RONDO_TRY(check_dim(mesh, dim, error));
    RONDO_TRY(check_name_count(names, count, error));
    RONDO_TRY(check_given(sizes, "sizes", error));
    return from.unflatten(dim, sizes, {names, count}, made, error);
  });
}

rondo_status rondo_mesh_root(const rondo_mesh* mesh, rondo_mesh** out, rondo_error* error) {
  return derive(mesh, out, error,
                [&](const DeviceMesh& from, DeviceMesh*& made) { return from.root(made, error); });
}

rondo_status rondo_mesh_for_rank(const rondo_mesh* mesh, int64_t rank, rondo_mesh** out,
                                 rondo_error* error) {
  return derive(mesh, out, error, [&](const DeviceMesh& from, DeviceMesh*& made) {
    return from.for_rank(rank, made, error);
  });
}

int64_t rondo_mesh_asker(const rondo_mesh* mesh) {
  return mesh != nullptr ? unwrap(mesh)->asker() : -1;
}

int64_t rondo_mesh_size(const rondo_mesh* mesh) {
  return mesh != nullptr ? unwrap(mesh)->size() : 0;
}

uint32_t rondo_mesh_dim_count(const rondo_mesh* mesh) {
  return mesh != nullptr ? unwrap(mesh)->dim_count() : 0;
}

int64_t rondo_mesh_dim_size(const rondo_mesh* mesh, uint32_t dim) {
  return dim < rondo_mesh_dim_count(mesh) ? unwrap(mesh)->shape()[dim] : 0;
}

const char* rondo_mesh_dim_name(const rondo_mesh* mesh, uint32_t dim) {
  return dim < rondo_mesh_dim_count(mesh) ? unwrap(mesh)->names()[dim] : nullptr;
}

rondo_status rondo_mesh_find_dim(const rondo_mesh* mesh, const char* name, uint32_t* out_dim,
                                 rondo_error* error) {
  RONDO_TRY(check_given(mesh, "mesh", error));
  RONDO_TRY(check_given(out_dim, "out_dim", error));
  return unwrap(mesh)->find_dim(name, *out_dim, error);
}

rondo_status rondo_mesh_layout(const rondo_mesh* mesh, rondo_layout* out, rondo_error* error) {
  RONDO_TRY(check_given(mesh, "mesh", error));
  RONDO_TRY(check_given(out, "out", error));
  *out = unwrap(mesh)->layout();
  return succeed(error);
}

int64_t rondo_mesh_rank_at(const rondo_mesh* mesh, int64_t index) {
  return index >= 0 && index < rondo_mesh_size(mesh) ? unwrap(mesh)->rank_at(index) : -1;
}

rondo_status rondo_mesh_ranks(const rondo_mesh* mesh, int64_t* out, uint64_t capacity,
                              rondo_error* error) {
  RONDO_TRY(check_given(mesh, "mesh", error));
  RONDO_TRY(check_room(out, capacity, unwrap(mesh)->size(), error));
  unwrap(mesh)->write_ranks(out);
  return succeed(error);
}

rondo_status rondo_mesh_coordinate(const rondo_mesh* mesh, int64_t rank, int64_t* out,
                                   uint64_t capacity, rondo_error* error) {
  RONDO_TRY(check_given(mesh, "mesh", error));
  RONDO_TRY(check_room(out, capacity, unwrap(mesh)->dim_count(), error));
  return unwrap(mesh)->write_coordinate(rank, out, error);
}

rondo_status rondo_mesh_group(const rondo_mesh* mesh, uint32_t dim, int64_t rank, int64_t* out,
                              uint64_t capacity, rondo_error* error) {
  RONDO_TRY(check_dim(mesh, dim, error));
  RONDO_TRY(check_room(out, capacity, unwrap(mesh)->shape()[dim], error));
  return unwrap(mesh)->write_group(dim, rank, out, error);
}

int64_t rondo_mesh_group_member(const rondo_mesh* mesh, uint32_t dim, int64_t group,
                                int64_t member) {
  const int64_t length = rondo_mesh_dim_size(mesh, dim);
  if (member < 0 || member >= length || group < 0 || group >= rondo_mesh_size(mesh) / length)
    return -1;
  return unwrap(mesh)->group_member(dim, group, member);
}

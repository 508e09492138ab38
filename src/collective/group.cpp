#include "collective/group.h"

#include <cinttypes>

#include "base/checked.h"
#include "base/sized_struct.h"
#include "tensor/overlap.h"
#include "tensor/reduction.h"
#include "tensor/tensor.h"

namespace rondo {
namespace {

bool is_same_view(const rondo_tensor& a, const rondo_tensor& b) {
  for (uint32_t d = 0; d < a.ndim; ++d) {
    if (a.shape[d] != b.shape[d] || (a.shape[d] > 1 && a.strides[d] != b.strides[d])) return false;
  }
  return a.data == b.data;
}

int64_t total_rows(const rondo_tensor* views, uint32_t count) {
  uint64_t rows = 0;
  for (const rondo_tensor& view : std::span(views, count))
    rows = saturating_add(rows, static_cast<uint64_t>(view.shape[0]));
  return static_cast<int64_t>(std::min<uint64_t>(rows, INT64_MAX));
}

}  // namespace

rondo_tensor rows_of(const rondo_tensor& view, int64_t first, int64_t count) {
  rondo_tensor rows = view;
  (void)take_slice(rows, 0, first, first + count, 1);  // Checked shapes keep it inside.
  return rows;
}

int64_t elements_in_a_row(const rondo_tensor& view) {
  int64_t count = 1;
  for (uint32_t d = 1; d < view.ndim; ++d) count *= view.shape[d];
  return count;
}

Status CollectiveGroup::begin(const rondo_collective* given, rondo_error* error) {
  if (given == nullptr) return fail(error, RONDO_INVALID_ARGUMENT, "collective is null");
  RONDO_TRY(read_sized(given, request, "rondo_collective", error));
  if (request.kind < RONDO_ALL_REDUCE || request.kind > RONDO_ALL_TO_ALL)
    return fail(error, RONDO_INVALID_ARGUMENT, "kind %u is unknown", request.kind);
  if (request.reduction > RONDO_REDUCE_MAX)
    return fail(error, RONDO_INVALID_ARGUMENT, "reduction %u is unknown", request.reduction);
  if (request.flags != 0)
    return fail(error, RONDO_INVALID_ARGUMENT, "flags 0x%x has unknown bits", request.flags);
  if (request.inputs == nullptr || request.outputs == nullptr || request.member_count == 0)
    return fail(error, RONDO_INVALID_ARGUMENT, "inputs or outputs is null, or member_count is 0");
  if (request.splits != nullptr && request.kind != RONDO_ALL_TO_ALL)
    return fail(error, RONDO_INVALID_ARGUMENT, "splits is set, but kind is not RONDO_ALL_TO_ALL");
  RONDO_TRY(find_groups(error));
  if (size > RONDO_MAX_COLLECTIVE_MEMBERS) {
    return fail(error, RONDO_INVALID_ARGUMENT,
                "a group has %u members, above RONDO_MAX_COLLECTIVE_MEMBERS (%d)", size,
                RONDO_MAX_COLLECTIVE_MEMBERS);
  }
  if (request.root < size) return RONDO_OK;
  return fail(error, RONDO_INVALID_ARGUMENT, "root %u is not below the group's size of %u",
              request.root, size);
}

Status CollectiveGroup::find_groups(rondo_error* error) {
  size = request.member_count;
  group_count = stride_ = 1;
  const rondo_mesh* mesh = request.mesh;
  if (mesh != nullptr && rondo_mesh_size(mesh) != size) {
    return fail(error, RONDO_INVALID_ARGUMENT,
                "member_count is %u, and the mesh has %" PRId64 " ranks", size,
                rondo_mesh_size(mesh));
  }
  if (request.mesh_dim == nullptr) return RONDO_OK;
  if (mesh == nullptr) return fail(error, RONDO_INVALID_ARGUMENT, "mesh_dim is set, but no mesh");
  uint32_t dim = 0;
  RONDO_TRY(rondo_mesh_find_dim(mesh, request.mesh_dim, &dim, error));
  size = static_cast<uint32_t>(rondo_mesh_dim_size(mesh, dim));
  group_count = request.member_count / size;
  while (++dim < rondo_mesh_dim_count(mesh)) stride_ *= rondo_mesh_dim_size(mesh, dim);
  return RONDO_OK;
}

uint32_t CollectiveGroup::position(int64_t number, uint32_t member) const {
  return static_cast<uint32_t>((number / stride_ * size + member) * stride_ + number % stride_);
}

Status CollectiveGroup::select(int64_t number, rondo_error* error) {
  for (uint32_t member = 0; member < size; ++member) {
    positions[member] = position(number, member);
    if (const Status status = take_member(member, error))
      return prefix(error, status, "member %u: ", positions[member]);
  }
  if (reduces()) RONDO_TRY(check_reduction(outputs[0].dtype, request.reduction, error));
  RONDO_TRY(check_splits(error));
  RONDO_TRY(check_shapes(error));
  return check_overlaps(error);
}

Status CollectiveGroup::take_member(uint32_t member, rondo_error* error) {
  const uint32_t at = positions[member];
  outputs[member] = request.outputs[at];
  inputs[member] = has_input(member) ? request.inputs[at] : outputs[member];
  for (rondo_tensor* view : {&inputs[member], &outputs[member]}) {
    if (view->ndim == 0) view->ndim = view->shape[0] = view->strides[0] = 1;
    if (transpose(*view, 0, request.tensor_dim)) continue;
    return fail(error, RONDO_INVALID_ARGUMENT, "tensor_dim %u is not below a tensor's ndim of %u",
                request.tensor_dim, view->ndim);
  }
  const uint32_t space = std::max(inputs[member].space, outputs[member].space);
  children[member] = request.mesh != nullptr ? rondo_mesh_rank_at(request.mesh, at)
                     : space != 0            ? space - 1
                                             : at;
  for (const uint32_t own : {inputs[member].space, outputs[member].space}) {
    if (own == 0 || own - 1 == children[member]) continue;
    return fail(error, RONDO_INVALID_ARGUMENT,
                "it is on child %" PRId64 ", but has a tensor in space %u, which is child %u's",
                children[member], own, own - 1);
  }
  return RONDO_OK;
}

int64_t CollectiveGroup::split(uint32_t from, uint32_t to) const {
  if (request.splits != nullptr) return request.splits[size_t{positions[from]} * size + to];
  const int64_t rows = inputs[from].shape[0];
  const int64_t whole = rows / size + (rows % size != 0 ? 1 : 0);
  return std::clamp<int64_t>(rows - whole * to, 0, whole);
}

Status CollectiveGroup::check_splits(rondo_error* error) const {
  for (uint32_t from = 0; request.splits != nullptr && from < size; ++from) {
    int64_t left = inputs[from].shape[0];
    for (uint32_t to = 0; to < size && left >= 0; ++to)
      left = split(from, to) < 0 ? -1 : left - split(from, to);
    if (left == 0) continue;
    return fail(error, RONDO_INVALID_ARGUMENT,
                "the splits of member %u are negative, or do not add up to its input's length of "
                "%" PRId64,
                positions[from], inputs[from].shape[0]);
  }
  return RONDO_OK;
}

// What the length of a member's output must be; for a reduce-scatter, that of its input.
int64_t CollectiveGroup::rows_due(uint32_t member) const {
  if (request.kind == RONDO_ALL_GATHER) return total_rows(inputs, size);
  if (request.kind == RONDO_REDUCE_SCATTER) return total_rows(outputs, size);
  if (request.kind != RONDO_ALL_TO_ALL) return inputs[request.root].shape[0];
  uint64_t rows = 0;
  for (uint32_t from = 0; from < size; ++from)
    rows = saturating_add(rows, static_cast<uint64_t>(split(from, member)));
  return static_cast<int64_t>(std::min<uint64_t>(rows, INT64_MAX));
}

Status CollectiveGroup::check_shapes(rondo_error* error) const {
  const rondo_tensor& model = inputs[request.root];
  for (uint32_t member = 0; member < size; ++member) {
    for (const bool is_output : {false, true}) {
      if (!is_output && !has_input(member)) continue;
      const rondo_tensor& view = is_output ? outputs[member] : inputs[member];
      const char* array = is_output ? "outputs" : "inputs";
      if (view.dtype != model.dtype || view.ndim != model.ndim ||
          !std::equal(view.shape + 1, view.shape + view.ndim, model.shape + 1)) {
        return fail(error, RONDO_INVALID_ARGUMENT,
                    "%s[%u] differs from inputs[%u] in dtype, or in shape outside tensor_dim",
                    array, positions[member], positions[request.root]);
      }
      const bool is_bound =
          request.kind == RONDO_ALL_REDUCE || is_output != (request.kind == RONDO_REDUCE_SCATTER);
      if (!is_bound || view.shape[0] == rows_due(member)) continue;
      return fail(error, RONDO_INVALID_ARGUMENT,
                  "%s[%u] has a length of %" PRId64 " along tensor_dim, where %" PRId64 " is due",
                  array, positions[member], view.shape[0], rows_due(member));
    }
  }
  return RONDO_OK;
}

Status CollectiveGroup::check_overlaps(rondo_error* error) const {
  const auto is_in_place = [&](uint32_t member) {
    const rondo_tensor &in = inputs[member], &out = outputs[member];
    if (request.kind == RONDO_ALL_GATHER)
      return is_same_view(in, rows_of(out, total_rows(inputs, member), in.shape[0]));
    if (request.kind == RONDO_REDUCE_SCATTER)
      return is_same_view(out, rows_of(in, total_rows(outputs, member), out.shape[0]));
    return request.kind != RONDO_ALL_TO_ALL && is_same_view(in, out);
  };
  for (uint32_t member = 0; member < size; ++member) {
    const Footprint print = footprint_of(outputs[member]);
    for (uint32_t other = 0; other < size; ++other) {
      const bool meets_output = other < member && overlaps(print, footprint_of(outputs[other]));
      if (!meets_output && (!has_input(other) || !overlaps(print, footprint_of(inputs[other])) ||
                            (other == member && is_in_place(member)))) {
        continue;
      }
      return fail(error, RONDO_INVALID_ARGUMENT, "outputs[%u] overlaps %s[%u]", positions[member],
                  meets_output ? "outputs" : "inputs", positions[other]);
    }
  }
  return RONDO_OK;
}

}  // namespace rondo

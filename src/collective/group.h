// One group of a collective, checked, with its tensors' `tensor_dim` brought to the front.
#pragma once

#include <rondo/collective.h>

#include <span>

#include "base/status.h"

namespace rondo {

struct CollectiveGroup {
  // Checks all but the tensors, and counts the groups.
  Status begin(const rondo_collective* given, rondo_error* error);
  // Takes the members of group `number`, whose tensors have passed check_view().
  Status select(int64_t number, rondo_error* error);

  [[nodiscard]] bool reduces() const {
    return request.kind == RONDO_ALL_REDUCE || request.kind == RONDO_REDUCE_SCATTER;
  }
  [[nodiscard]] bool has_input(uint32_t member) const {
    return request.kind != RONDO_BROADCAST || member == request.root;
  }
  // In an all-to-all, the rows that go from one member to another.
  [[nodiscard]] int64_t split(uint32_t from, uint32_t to) const;
  // The position of a member of group `number` in the request's arrays.
  [[nodiscard]] uint32_t position(int64_t number, uint32_t member) const;

  rondo_collective request{};
  int64_t group_count = 0;
  uint32_t size = 0;
  uint32_t positions[RONDO_MAX_COLLECTIVE_MEMBERS];
  int64_t children[RONDO_MAX_COLLECTIVE_MEMBERS];
  rondo_tensor inputs[RONDO_MAX_COLLECTIVE_MEMBERS];
  rondo_tensor outputs[RONDO_MAX_COLLECTIVE_MEMBERS];

 private:
  Status find_groups(rondo_error* error);
  Status take_member(uint32_t member, rondo_error* error);
  Status check_shapes(rondo_error* error) const;
  Status check_splits(rondo_error* error) const;
  Status check_overlaps(rondo_error* error) const;
  [[nodiscard]] int64_t rows_due(uint32_t member) const;

  int64_t stride_ = 1;  // Between the positions of a group's members.
};

// Rows [first, first + count) of a view.
rondo_tensor rows_of(const rondo_tensor& view, int64_t first, int64_t count);
int64_t elements_in_a_row(const rondo_tensor& view);

}  // namespace rondo

#include "hierarchical/stages.h"

#include <cinttypes>

#include "hierarchical/merge.h"

namespace rondo {

Stages::~Stages() {
  for (User& user : users_) {
    while (user.stages != nullptr)
      allocator_.destroy(std::exchange(user.stages, user.stages->next));
  }
}

// With room for the user's plan. Null if there is no memory.
Stages::Stage* Stages::idle_stage(User& user) {
  Stage** link = &user.stages;
  while (*link != nullptr && (*link)->use_count != 0) link = &(*link)->next;
  if (*link == nullptr) *link = allocator_.create<Stage>();
  Stage* stage = *link;
  const Staging& staging = user.staging;
  const bool has_room = stage != nullptr &&
                        make_room(stage->block, shared_.allocator(), staging.bytes()) &&
                        make_room(stage->snapshots, allocator_, staging.snapshot_bytes());
  return has_room ? stage : nullptr;
}

Stages::Copy Stages::copy_in_use(const User& asker, const rondo_tensor& view) const {
  for (const User& user : users_) {
    if (user.stage == nullptr || &user == &asker) continue;
    const rondo_args& args = user.staging.args();
    for (uint32_t index = 0; index < args.tensor_count; ++index) {
      const rondo_tensor& other = *args.tensors[index].tensor;
      if (user.copies[index].stage != nullptr && other.data == view.data &&
          same_geometry(other, view)) {
        return user.copies[index];
      }
    }
  }
  return {};
}

Status Stages::stage(uint32_t child, const rondo_args& args, rondo_error* error) {
  User& user = users_[child];
  Staging& staging = user.staging;
  const bool fits = staging.plan(
      args, {}, [&](const rondo_tensor& view) { return !shared_.holds(footprint_of(view)); });
  if (fits && staging.bytes() == 0) return RONDO_OK;
  if (!fits || (user.stage = idle_stage(user)) == nullptr) {
    return fail(error, RONDO_OUT_OF_MEMORY, "out of memory to stage %" PRIu64 " bytes",
                staging.bytes());
  }
  ++user.stage->use_count;
  Status status = RONDO_OK;
  for (uint32_t index = 0; index < args.tensor_count; ++index) {
    const rondo_arg& arg = args.tensors[index];
    Copy& copy = user.copies[index] = {};
    if (!writes(arg.access) || !staging.stands_alone(index)) continue;
    const rondo_tensor& view = *arg.tensor;
    copy = copy_in_use(user, view);
    if (copy.stage == nullptr) {
      copy = {user.stage, staging.packed_offset(index)};
    } else {
      // The original may have been written since that copy was made.
      staging.leave_out(index);
      if (!merge_changes(copy.seen(view), view, copy.snapshot(view)) && status == RONDO_OK)
        status = judge_collision(arg, index, error);
    }
    ++copy.stage->use_count;
  }
  staging.fill(user.stage->block.data(), Staging::Form::kSeen, user.stage->snapshots.data());
  return status;
}

rondo_tensor Stages::seen(uint32_t child, uint32_t index) const {
  const User& user = users_[child];
  const rondo_tensor& view = *user.staging.args().tensors[index].tensor;
  if (user.stage == nullptr) return view;
  if (user.staging.is_staged(index)) return user.staging.for_child(index, user.stage->block.data());
  return user.copies[index].stage != nullptr ? user.copies[index].seen(view) : view;
}

Status Stages::bring_back(uint32_t child, rondo_error* error) {
  const User& user = users_[child];
  if (user.stage == nullptr) return RONDO_OK;
  const rondo_args& args = user.staging.args();
  for (uint32_t index = 0; index < args.tensor_count; ++index) {
    const Copy& copy = user.copies[index];
    const rondo_tensor& view = *args.tensors[index].tensor;
    if (copy.stage == nullptr || user.staging.is_staged(index)) continue;
    if (!merge_changes(view, copy.seen(view), copy.snapshot(view)))
      RONDO_TRY(judge_collision(args.tensors[index], index, error));
  }
  return user.staging.bring_back(user.stage->block.data(), Staging::Form::kSeen,
                                 user.stage->snapshots.data(), error);
}

void Stages::release(uint32_t child) {
  User& user = users_[child];
  if (user.stage == nullptr) return;
  --std::exchange(user.stage, nullptr)->use_count;
  for (const Copy& copy : std::span(user.copies, user.staging.args().tensor_count)) {
    if (copy.stage != nullptr) --copy.stage->use_count;
  }
}

}  // namespace rondo

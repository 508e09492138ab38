#include "hierarchical/child_task.h"

#include "base/sized_struct.h"
#include "config/call_config.h"
#include "config/diagnostics.h"
#include "config/ring_sizes.h"

namespace rondo {
namespace {

Status put_config(WordWriter& writer, const rondo_call_config& given,
                  const rondo_cancel_token* run_token, rondo_error* error) {
  rondo_call_config config;
  RONDO_TRY(read_sized(&given, config, "rondo_call_config", error));
  RONDO_TRY(check_call_config(config, error));
  RONDO_TRY(check_ring_sizes(config.runtime_env, error));
  for (const TextField& field : kTextFields)
    RONDO_TRY(check_text_length(config.*field.text, field.name, error));
  if (config.cancel != nullptr && config.cancel != run_token) {
    return fail(error, RONDO_INVALID_ARGUMENT,
                "cancel is not the run's token; a child's task is cancelled with its run");
  }
  if (config.stream != nullptr)
    return fail(error, RONDO_INVALID_ARGUMENT,
                "stream is set, but means nothing in another process");
  if (config.on_done != nullptr)
    return fail(error, RONDO_INVALID_ARGUMENT,
                "on_done is set, but the task runs in another process");
  writer.put_config(config);
  return RONDO_OK;
}

bool targets_allow(const rondo_task& task, uint32_t child) {
  const uint32_t* end = task.targets + task.target_count;
  return task.target_count == 0 || std::find(task.targets, end, child) != end;
}

}  // namespace

Status check_text_length(const char* text, const char* what, rondo_error* error) {
  if (text == nullptr || std::strlen(text) <= kMaxTextBytes) return RONDO_OK;
  return fail(error, RONDO_INVALID_ARGUMENT, "%s is longer than %zu bytes", what, kMaxTextBytes);
}

bool ChildTaskChecker::create(const Allocator& allocator, uint32_t child_count) {
  return rooms_.reserve(allocator, child_count) && matching_.create(allocator, child_count);
}

// Resident tensors pin the task to their child.
Status ChildTaskChecker::place(rondo_task& task, Room& room, rondo_error* error) const {
  for (uint32_t index = 0; index < task.target_count; ++index) {
    if (task.targets[index] < rooms_.size()) continue;
    return fail(error, RONDO_INVALID_ARGUMENT,
                "targets[%u] = %u is not below the child count of %zu", index, task.targets[index],
                rooms_.size());
  }
  uint32_t space = 0;
  for (uint32_t index = 0; index < task.args.tensor_count; ++index) {
    const uint32_t own = task.args.tensors[index].tensor->space;
    if (own != 0 && space != 0 && own != space) {
      return fail(
          error, RONDO_INVALID_ARGUMENT,
          "tensors[%u] is in space %u and an earlier one in space %u, and no child has both", index,
          own, space);
    }
    space = std::max(space, own);
  }
  if (space == 0) return RONDO_OK;
  room.pinned_child = space - 1;
  if (!targets_allow(task, room.pinned_child)) {
    return fail(error, RONDO_INVALID_ARGUMENT,
                "a tensor in space %u pins it to child %u, which is not among its targets", space,
                room.pinned_child);
  }
  task.targets = &room.pinned_child;
  task.target_count = 1;
  return RONDO_OK;
}

Status ChildTaskChecker::admit(std::span<rondo_task> members, const rondo_cancel_token* run_token,
                               rondo_error* error) {
  if (members.size() > rooms_.size()) {
    return fail(error, RONDO_INVALID_ARGUMENT,
                "the group has %zu members, and the worker only %zu children", members.size(),
                rooms_.size());
  }
  const auto admit_one = [&](rondo_task& task, Room& room) {
    if (task.block_count > 1) {
      return fail(error, RONDO_INVALID_ARGUMENT,
                  "block_count is %u; to run a callable on several children, submit a group",
                  task.block_count);
    }
    RONDO_TRY(place(task, room, error));
    WordWriter writer(room.scalars);
    for (const uint64_t scalar : std::span(task.args.scalars, task.args.scalar_count))
      writer.put(scalar);  // They may be in the room already.
    if (task.config != nullptr) {
      if (const Status status = put_config(writer, *task.config, run_token, error))
        return prefix(error, status, "config: ");
    }
    writer.put(task.args.scalar_count);
    task.args.scalars = room.scalars;
    task.args.scalar_count = static_cast<uint32_t>(writer.size());
    return Status{RONDO_OK};
  };
  for (size_t index = 0; index < members.size(); ++index) {
    if (const Status status = admit_one(members[index], rooms_[index]))
      return members.size() == 1 ? status : prefix(error, status, "members[%zu]: ", index);
  }
  const auto allows = [&](uint32_t member, uint32_t child) {
    return targets_allow(members[member], child);
  };
  if (members.size() == 1 || matching_.match(static_cast<uint32_t>(members.size()), allows))
    return RONDO_OK;
  return fail(error, RONDO_INVALID_ARGUMENT,
              "the members' targets and spaces leave no way to give each a child of its own");
}

bool unpack_child_task(const Member& member, rondo_args& args, rondo_call_config& config) {
  args = member.args;
  args.scalar_count = static_cast<uint32_t>(args.scalars[member.args.scalar_count - 1]);
  if (args.scalar_count + 1 == member.args.scalar_count) return false;
  config = WordReader(args.scalars + args.scalar_count).get_config();
  return true;
}

}  // namespace rondo

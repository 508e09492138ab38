// What a kernel's handle checks on top of the orchestrator's own checks.
#include <cinttypes>

#include "nested/nested_domain.h"
#include "tensor/cover.h"

namespace rondo {

Status NestedDomain::submit_group(const rondo_task* const* members, uint32_t count, uint32_t flags,
                                  rondo_task_id* out_id) {
  if (out_id != nullptr) *out_id = 0;
  RONDO_TRY(enter());
  const size_t room = std::min(count, executor_.scheduler().chip_info().core_count);
  auto* copies = static_cast<rondo_task*>(own_.cache.take(room * sizeof(rondo_task)));
  if (copies == nullptr) return run_out_of_memory("rondo_submit_group");
  const Status status = submit_checked(members, count, {copies, room}, true, flags, out_id);
  own_.cache.give_back(copies, room * sizeof(rondo_task));
  return status;
}

// It is apart from the adding, so that a deep recursion does not have an error on every level's
// stack.
[[gnu::noinline]] Status NestedDomain::read_members(const rondo_task* const* given, uint32_t count,
                                                    std::span<rondo_task> room, bool is_group,
                                                    uint32_t flags) {
  RONDO_TRY(enter());
  rondo_error error;
  Status status = handle_.of_run->read_members(
      {given, count, is_group, flags, room, task_count_, false}, &error);
  for (uint32_t index = 0; status == RONDO_OK && index < count; ++index) {
    status = check_task(room[index], &error);
    if (status == RONDO_OK) continue;
    prefix(&error, status, "kernel '%.100s': ", handle_.of_run->kernels()[room[index].kernel].name);
    if (is_group) prefix(&error, status, "members[%" PRIu32 "]: ", index);
  }
  return status == RONDO_OK ? status
                            : refuse(error, is_group ? "rondo_submit_group" : "rondo_submit");
}

Status NestedDomain::submit_checked(const rondo_task* const* given, uint32_t count,
                                    std::span<rondo_task> room, bool is_group, uint32_t flags,
                                    rondo_task_id* out_id) {
  if (out_id != nullptr) *out_id = 0;
  RONDO_TRY(read_members(given, count, room, is_group, flags));
  const Kernel* const kernels = handle_.of_run->kernels().data();
  const bool plain = !is_group && is_plain(room[0], kernels[room[0].kernel]);
  const Submission submission{room, kernels, is_group, flags != 0, plain};
  for (const rondo_task& member : room) {
    for (const rondo_arg& arg : std::span(member.args.tensors, member.args.tensor_count)) {
      if (reduces(arg.access)) return add_reduction(submission, room, out_id);
    }
  }
  return add(submission, out_id);
}

Status NestedDomain::check_task(const rondo_task& task, rondo_error* error) const {
  const uint32_t kind = handle_.of_run->kernels()[task.kernel].core_kind;
  if (kind == kChildKind || kind == kDeviceKind || kind == kCallerKind) {
    return rondo::fail(error, RONDO_UNSUPPORTED, "only the orchestration can submit %s",
                       kind == kChildKind    ? "a child callable"
                       : kind == kDeviceKind ? "a kernel that has only a stream_fn"
                                             : "a RONDO_KERNEL_ON_CALLER kernel");
  }
  for (uint32_t index = 0; index < task.args.tensor_count; ++index) {
    const rondo_arg& arg = task.args.tensors[index];
    Status status = check_view(*arg.tensor, arg.access, error);
    if (status == RONDO_OK) status = check_reach(arg, error);
    if (status != RONDO_OK) return prefix(error, status, "tensors[%" PRIu32 "]: ", index);
  }
  return RONDO_OK;
}

Status NestedDomain::check_view(const rondo_tensor& view, uint32_t access,
                                rondo_error* error) const {
  if (view.space != 0) {
    return rondo::fail(error, RONDO_INVALID_ARGUMENT,
                       "space is %" PRIu32 ", but a kernel can touch only space 0", view.space);
  }
  if (view.origin != 0) RONDO_TRY(check_stamp(view, error));
  if (!writes(access) || !read_only_.meets(Reach::of(view))) return RONDO_OK;
  // The kernel may have been given the same bytes twice, and once to write.
  const Footprint print = footprint_of(view);
  const std::span own(active_.call.args.tensors, active_.call.args.tensor_count);
  const auto read = std::ranges::find_if(own, [&](const rondo_arg& arg) {
    return !writes(arg.access) && overlaps(footprint_of(*arg.tensor), print);
  });
  if (read == own.end() || std::ranges::any_of(own, [&](const rondo_arg& arg) {
        return writes(arg.access) && !is_empty(*arg.tensor) &&
               covers(footprint_of(*arg.tensor), print);
      }))
    return RONDO_OK;
  return rondo::fail(error, RONDO_INVALID_ARGUMENT,
                     "its access writes, but it overlaps the submitting kernel's tensors[%td], "
                     "which is RONDO_IN",
                     read - own.begin());
}

// A scope's stamp is good if this handle made it, or if the kernel was given a view that bears it.
Status NestedDomain::check_stamp(const rondo_tensor& view, rondo_error* error) const {
  const Origin origin(view.origin);
  if (origin.is_block() || origin.worker() != handle_.of_run->worker_tag() ||
      origin.depth() != NestedScopes::kStampDepth)
    return RONDO_OK;
  if (const NestedScopes::Block* block =
          scopes_ != nullptr ? scopes_->find(origin.bits()) : nullptr) {
    const Reach reach = Reach::of(view);
    if (reach.end == 0 || (block->reach().begin <= reach.begin && reach.end <= block->reach().end))
      return RONDO_OK;
    return rondo::fail(error, RONDO_INVALID_ARGUMENT,
                       "the view reaches out of its rondo_alloc block");
  }
  const rondo_args& own = active_.call.args;
  if (std::ranges::any_of(own.tensors, own.tensors + own.tensor_count,
                          [&](const rondo_arg& arg) { return arg.tensor->origin == view.origin; }))
    return RONDO_OK;
  return rondo::fail(error, RONDO_STALE_TENSOR,
                     "the view is stale: its life has ended, or another kernel allocated it and "
                     "did not give it to this one");
}

// Only a model that checks access looks for a view that leaves those of the kernel.
Status NestedDomain::check_reach(const rondo_arg& arg, rondo_error* error) const {
  Scheduler& scheduler = executor_.scheduler();
  if (!scheduler.is_modelled() || platform::may_pass_on(scheduler.chip(), active_.call.core, arg))
    return RONDO_OK;
  const Reach reach = Reach::of(*arg.tensor);
  const auto scratch = reinterpret_cast<uintptr_t>(active_.call.scratch);
  if ((scopes_ != nullptr && scopes_->holds(reach)) ||
      (scratch <= reach.begin && reach.end <= scratch + active_.kernel->scratch_stride))
    return RONDO_OK;
  return rondo::fail(error, RONDO_ACCESS_VIOLATION,
                     "the view leaves those that the submitting kernel may %s, and is not in its "
                     "rondo_alloc memory, scratch or stack",
                     writes(arg.access) ? "write" : "read");
}

[[gnu::noinline]] Status NestedDomain::check_wait(const rondo_tensor* tensor, uint32_t access) {
  RONDO_TRY(enter());
  rondo_error error;
  if (handle_.of_run->check_wait(tensor, access, false, &error) != RONDO_OK ||
      check_view(*tensor, access, &error) != RONDO_OK)
    return refuse(error, "rondo_wait");
  return RONDO_OK;
}

}  // namespace rondo

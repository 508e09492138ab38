#include "orchestrator/reducer.h"

#include <cinttypes>

#include "scheduler/block_views.h"
#include "tensor/reduction.h"

namespace rondo {

Reducer::Reducer(const Setting& setting, PrivateMemory& memory)
    : setting_(setting),
      memory_(memory),
      members_(setting.allocator),
      args_(setting.allocator),
      targets_(setting.allocator) {
  for (const ReductionKernel kernel : {kFillKernel, kFoldKernel}) {
    kernels_[kernel] = kReductionKernels[kernel];
    kernels_[kernel].profile = &profiles_[kernel];
  }
}

// Also makes the body's members. Returns the bytes of all private views, and saturates.
uint64_t Reducer::list_targets(const Submission& asked) {
  uint64_t bytes = 0;
  rondo_task* member = members_.data();
  rondo_arg* arg = args_.data();
  Target* target = targets_.data();
  for (const rondo_task& given : asked.members) {
    *member = given;
    member->args.tensors = arg;
    // On a device, one call of the kernel does all the blocks.
    const uint32_t blocks = asked.kernels[given.kernel].core_kind == kDeviceKind
                                ? 1
                                : std::max<uint32_t>(given.block_count, 1);
    const uint32_t count = given.args.tensor_count;
    for (const rondo_arg& use : std::span(given.args.tensors, count)) {
      if (!reduces(use.access)) {
        *arg++ = use;
        continue;
      }
      target->real = use.tensor;
      target->views =
          place_private_views(use, *member, is_remote(*target) ? 0 : blocks, target->own, bytes);
      *arg++ = {&target->own, RONDO_INOUT, 0};
      ++target;
    }
    ++member;
  }
  members_.truncate(asked.members.size());
  targets_.truncate(static_cast<size_t>(target - targets_.data()));
  return bytes;
}

// The circle has room for enough tasks like this one to keep all executors busy, if the system has.
bool Reducer::take_memory(uint64_t bytes, uint64_t block_count, CallListener* listener) {
  const uint64_t tasks = std::max<uint64_t>(
      tuning::kPrivateViewsAnExecutor * setting_.executor_count / block_count, 2);
  uint64_t lap = kIsMinimal
                     ? saturating_multiply(bytes, setting_.executor_count)
                     : std::max(saturating_multiply(bytes, tasks), tuning::kLeastPrivateBytes);
  if (lap > memory_.size()) {
    const std::span old(memory_.base(), static_cast<size_t>(memory_.reach()));
    if (!memory_.grow(setting_.source, bytes, lap)) return false;
    lap = std::min(lap, memory_.size());
    if (listener != nullptr && !old.empty()) listener->move_private(old, memory_.base());
  }
  range_ = private_range(memory_.take(bytes, lap), bytes);
  return true;
}

const Submission* Reducer::make_body(const Submission& asked) {
  const auto count = static_cast<size_t>(asked.tensor_count());
  if (!members_.reserve(asked.members.size()) || !args_.reserve(count) || !targets_.reserve(count))
    return nullptr;
  bytes_ = list_targets(asked);
  body_ = asked;
  body_.members = members();
  body_.part = has_elements() ? Part::kBody : Part::kWhole;
  return &body_;
}

Status Reducer::find_memory(CallListener* listener, rondo_error* error) {
  // A seed must reproduce a run whatever ran before it.
  if (memory_.reach() == 0) std::ranges::fill(profiles_, KernelProfile{});
  uint64_t block_count = 0;
  for (const rondo_task& member : members_)
    block_count += std::max<uint32_t>(member.block_count, 1);
  if (!take_memory(bytes_, block_count, listener)) {
    return fail(error, RONDO_OUT_OF_MEMORY, "out of memory for %" PRIu64 " bytes of private views",
                bytes_);
  }
  for (Target& target : targets_)
    target.own.data = static_cast<std::byte*>(range_.data) + target.views.offset;
  // One view for all three nodes spares inference the search for overlaps.
  if (targets_.size() == 1 && targets_[0].views.block_count == 1) range_ = targets_[0].own;
  return RONDO_OK;
}

// Each node writes all of the private memory, so they form a chain with the body.
Status Reducer::add_fills_or_folds(ReductionKernel kernel, int32_t priority, Add add) {
  const bool folds = kernel == kFoldKernel;
  const uint32_t access = RONDO_IN | (folds || kIsMinimal ? RONDO_OUT : RONDO_NO_DEP);
  // Their cost follows from their size, not from that of earlier ones.
  profiles_[kernel].tasks_before_inline =
      bytes_ <= tuning::kSmallPrivateBytes ? 0 : tuning::kTasksBeforeInline;
  for (std::span<const Target> left(targets_.data(), targets_.size()); !left.empty();) {
    const auto count = static_cast<uint32_t>(std::min(left.size(), kViewsAFold));
    rondo_arg args[1 + kViewsAFold];
    uint64_t scalars[2 * kViewsAFold];
    args[0] = {&range_, RONDO_INOUT, 0};
    for (size_t index = 0; index < count; ++index) {
      PrivateViews views = left[index].views;
      if (!folds && is_remote(left[index])) views.block_count = 1;
      args[1 + index] = {left[index].real, access, 0};
      std::memcpy(scalars + 2 * index, &views, sizeof views);
    }
    left = left.subspan(count);
    rondo_task task{};
    task.kernel = kernel;
    task.args = {args, scalars, 1 + count, 2 * count};
    task.priority = priority;
    const Part part = !folds ? Part::kFill : left.empty() ? Part::kFold : Part::kPartFold;
    RONDO_TRY(add({{&task, 1}, kernels_, false, false, priority == 0, part}, {&task, 1}));
  }
  return RONDO_OK;
}

// The fold that follows these still names their views, and so keeps their order.
Status Reducer::add_folds_on_ranks(uint32_t own_kernel, int32_t priority, Add add) {
  for (const Target& target : targets_) {
    if (!is_remote(target) || is_empty(target.own)) continue;
    const rondo_arg args[] = {{target.real, RONDO_INOUT, 0}, {&target.own, RONDO_IN, 0}};
    const uint64_t scalar = kFoldOnRank + target.views.reduction;
    rondo_task task{};
    task.kernel = own_kernel;
    task.args = {args, &scalar, 2, 1};
    task.priority = priority;
    body_.kernels[own_kernel].profile->was_submitted = true;
    RONDO_TRY(add({{&task, 1}, body_.kernels, false, false, false, Part::kFoldOnRank}, {&task, 1}));
  }
  return RONDO_OK;
}

Status Reducer::split(uint32_t own_kernel, Add add) {
  int32_t priority = INT32_MIN;
  for (const rondo_task& member : members_) priority = std::max(priority, member.priority);
  RONDO_TRY(add_fills_or_folds(kFillKernel, priority, add));
  RONDO_TRY(add(body_, members()));
  if (!kIsMinimal && setting_.has_remote_spaces)
    RONDO_TRY(add_folds_on_ranks(own_kernel, priority, add));
  return add_fills_or_folds(kFoldKernel, priority, add);
}

}  // namespace rondo

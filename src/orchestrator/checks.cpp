// The orchestrator's full checks, which name what is wrong.
#include <cinttypes>

#include "base/sized_struct.h"
#include "orchestrator/orchestrator.h"
#include "tensor/reduction.h"

namespace rondo {
namespace {

bool some_core_serves(const platform::ChipInfo& chip, const rondo_task& task, uint32_t kind) {
  const std::span cores(chip.cores, chip.core_count);
  const auto serves = [&](platform::CoreInfo core) {
    return core.kind == RONDO_CORE_ANY || core.kind == kind;
  };
  if (task.target_count == 0) return std::ranges::any_of(cores, serves);
  return std::any_of(task.targets, task.targets + task.target_count, [&](uint32_t cube) {
    const auto first = std::ranges::lower_bound(cores, cube, {}, &platform::CoreInfo::cube);
    const auto end = std::ranges::upper_bound(cores, cube, {}, &platform::CoreInfo::cube);
    return std::any_of(first, end, serves);
  });
}

}  // namespace

Status check_scope_begin(uint32_t flags, uint32_t depth, rondo_error* error) {
  if ((flags & ~uint32_t{RONDO_SCOPE_MANUAL}) != 0)
    return fail(error, RONDO_INVALID_ARGUMENT, "flags 0x%x has unknown bits", flags);
  if (depth < RONDO_MAX_SCOPE_DEPTH) return RONDO_OK;
  return fail(error, RONDO_INVALID_ARGUMENT,
              "the scope depth would pass RONDO_MAX_SCOPE_DEPTH (%d)", RONDO_MAX_SCOPE_DEPTH);
}

void describe_exhausted_heap(uint64_t bytes, uint64_t held, uint32_t ring, uint64_t budget,
                             rondo_error* error) {
  fail(error, RONDO_HEAP_EXHAUSTED,
       "%" PRIu64 " bytes were asked for while open scopes hold %" PRIu64
       "; raise ring_heap[%u] from %" PRIu64,
       bytes, held, ring, budget);
}

void Orchestrator::describe_large_gang(const Submission& submission, rondo_error* error) const {
  rondo::fail(error, RONDO_INVALID_ARGUMENT,
              "(kernel '%.100s') has more blocks that must start together than there are "
              "cores%s to run them; the chip has %u cores in %u cubes",
              submission.kernels[submission.members[0].kernel].name,
              submission.same_cube ? " in one cube" : "", core_count(),
              scheduler_.chip_info().cube_count);
}

Status Orchestrator::check_wait(const rondo_tensor* tensor, uint32_t access, bool has_turn,
                                rondo_error* error) const {
  if (access <= RONDO_INOUT) return check_view(tensor, access, has_turn, error);
  return rondo::fail(error, RONDO_INVALID_ARGUMENT,
                     "access 0x%x is not RONDO_IN, RONDO_OUT or RONDO_INOUT", access);
}

Status Orchestrator::check_view(const rondo_tensor* tensor, uint32_t access, bool has_turn,
                                rondo_error* error) const {
  if (tensor == nullptr) return rondo::fail(error, RONDO_INVALID_ARGUMENT, "tensor is null");
  if (!is_valid_access(access))
    return rondo::fail(error, RONDO_INVALID_ARGUMENT, "access 0x%x is unknown", access);
  if (!rondo::is_plainly_valid(*tensor)) RONDO_TRY(check_tensor(*tensor, error));
  if (!kReduces && reduces(access)) {
    return rondo::fail(error, RONDO_UNSUPPORTED, "RONDO_BARE_FEATURES lacks %s", "reductions");
  }
  if (reduces(access)) RONDO_TRY(check_reduction(tensor->dtype, reduction_of(access), error));
  RONDO_TRY(spaces_.check_number(tensor->space, error));
  if ((tensor->flags & RONDO_TENSOR_READ_ONLY) != 0 && writes(access)) {
    return rondo::fail(error, RONDO_INVALID_ARGUMENT,
                       "the view is read-only, but its access writes");
  }
  return (tensor->origin | tensor->space) == 0 ? Status{RONDO_OK}
                                               : check_stamp(*tensor, has_turn, error);
}

Status Orchestrator::check_stamp(const rondo_tensor& tensor, bool has_turn,
                                 rondo_error* error) const {
  const Origin origin(tensor.origin);
  const Footprint print = footprint_of(tensor);
  const bool is_own = origin.worker() == blocks_.worker_tag();
  const bool is_own_scope = is_own && !origin.is_block();
  if (is_own_scope && has_turn) has_turn = run_.root.may_judge(origin);
  if (is_own_scope && has_turn && tensor.space == 0 && run_.root.heap_of(origin).is_scattered())
    return check_scattered_stamp(tensor, print, error);
  BlockTable::Extent extent;
  if (is_own_scope ? has_turn && !run_.root.is_open(origin) : !blocks_.is_live(origin, extent)) {
    return rondo::fail(error, RONDO_STALE_TENSOR, "the view is stale: %s",
                       !origin.is_block() ? "the scope that allocated it has ended"
                       : kIsMinimal || tensor.space == 0 || placement() != nullptr
                           ? "rondo_free has freed its memory, or its worker is gone"
                           : "its child was lost, or rondo_free has freed its memory");
  }
  // A device's memory may be the user's own, or another worker's.
  const bool needs_block =
      !kIsMinimal && tensor.space != 0 &&
      (placement() == nullptr ||
       (is_own && extent.space != 0 &&
        print.meets(footprint_of_range(extent.begin, extent.end - extent.begin))));
  if (needs_block && !(is_own && extent.space == tensor.space && extent.holds(print))) {
    return rondo::fail(
        error, RONDO_INVALID_ARGUMENT,
        "space is %u, but the view is not within a block that rondo_malloc made there",
        tensor.space);
  }
  if (is_own_scope ? has_turn && run_.root.leaves_block(origin, print.begin, print.end)
                   : extent.is_left_by(print)) {
    return rondo::fail(error, RONDO_INVALID_ARGUMENT, "the view reaches out of its %s block",
                       origin.is_block() ? "rondo_malloc" : "rondo_alloc");
  }
  if (!kIsMinimal && extent.space != tensor.space && extent.begin != extent.end &&
      extent.holds(print) && !print.empty() && (is_own || tensor.space == 0)) {
    return rondo::fail(error, RONDO_INVALID_ARGUMENT,
                       "space is %u, but rondo_malloc made the view's block in space %u",
                       tensor.space, extent.space);
  }
  if (!kIsBare && !is_own && has_turn)
    foreign_stamps_[origin.block_index() % std::size(foreign_stamps_)] = {origin.bits(), extent};
  return RONDO_OK;
}

Status Orchestrator::check_scattered_stamp(const rondo_tensor& tensor, const Footprint& print,
                                           rondo_error* error) const {
  if (print.empty()) return RONDO_OK;
  const BlockList::Block* block = run_.root.live_block(tensor);
  if (block == nullptr) {
    return rondo::fail(
        error, RONDO_STALE_TENSOR,
        "the view is stale: rondo_release has released its block, or its scope has ended");
  }
  const auto begin = reinterpret_cast<uintptr_t>(block->memory);
  if (print.begin >= begin && print.end <= begin + block->bytes) return RONDO_OK;
  return rondo::fail(error, RONDO_INVALID_ARGUMENT, "the view reaches out of its %s block",
                     "rondo_alloc");
}

// For a plainly valid view, whose strides are not negative. If false, check_stamp() decides.
bool Orchestrator::plainly_fits_stamp(const rondo_tensor& tensor) const {
  const Origin origin(tensor.origin);
  if (kIsBare || origin.worker() == 0) return origin.worker() == 0;
  int64_t last = (tensor.shape[0] - 1) * tensor.strides[0];
  if (tensor.ndim == 2) last += (tensor.shape[1] - 1) * tensor.strides[1];
  const uint64_t begin = address_of(tensor);
  const uint64_t end = begin + static_cast<uint64_t>((last + 1) * element_bytes(tensor.dtype));
  BlockTable::Extent extent;
  if (origin.worker() != blocks_.worker_tag()) {
    const ForeignStamp& known = foreign_stamps_[origin.block_index() % std::size(foreign_stamps_)];
    if (known.origin != origin.bits()) return false;
    extent = known.extent;
    if (extent.begin == extent.end) return true;
  } else if (!origin.is_block()) {
    return run_.root.is_open(origin) && !run_.root.leaves_block(origin, begin, end);
  } else if (!blocks_.is_live(origin, extent)) {
    return false;
  }
  return extent.space == 0 && begin >= extent.begin && end <= extent.end;
}

Status Orchestrator::check_args(const rondo_args& args, bool has_turn, rondo_error* error) const {
  if (args.tensor_count > RONDO_MAX_TENSORS) {
    return rondo::fail(error, RONDO_INVALID_ARGUMENT,
                       "tensor_count %u is above RONDO_MAX_TENSORS (%d)", args.tensor_count,
                       RONDO_MAX_TENSORS);
  }
  if (args.scalar_count > RONDO_MAX_SCALARS) {
    return rondo::fail(error, RONDO_INVALID_ARGUMENT,
                       "scalar_count %u is above RONDO_MAX_SCALARS (%d)", args.scalar_count,
                       RONDO_MAX_SCALARS);
  }
  if (args.tensors == nullptr && args.tensor_count != 0)
    return rondo::fail(error, RONDO_INVALID_ARGUMENT, "tensors is null");
  if (args.scalars == nullptr && args.scalar_count != 0)
    return rondo::fail(error, RONDO_INVALID_ARGUMENT, "scalars is null");
  for (uint32_t index = 0; index < args.tensor_count; ++index) {
    const rondo_arg& arg = args.tensors[index];
    const Status status = arg.reserved != 0
                              ? rondo::fail(error, RONDO_INVALID_ARGUMENT, "reserved is not 0")
                              : check_view(arg.tensor, arg.access, has_turn, error);
    if (status != RONDO_OK) return prefix(error, status, "tensors[%u]: ", index);
  }
  return RONDO_OK;
}

Status Orchestrator::check_task(const rondo_task& task, const Request& request,
                                rondo_error* error) const {
  if ((task.flags & ~uint32_t{RONDO_TASK_SYNC_START}) != 0) {
    return rondo::fail(error, RONDO_INVALID_ARGUMENT, "flags 0x%x has unknown bits", task.flags);
  }
  if (task.reserved != 0) return rondo::fail(error, RONDO_INVALID_ARGUMENT, "reserved is not 0");
  if (task.block_count > kMostBlocks) {
    return rondo::fail(error, RONDO_INVALID_ARGUMENT, "block_count %u is above the maximum of %u",
                       task.block_count, kMostBlocks);
  }
  RONDO_TRY(check_args(task.args, request.has_turn, error));

  if (task.after == nullptr && task.after_count != 0)
    return rondo::fail(error, RONDO_INVALID_ARGUMENT, "after is null");
  for (uint32_t index = 0; index < task.after_count; ++index) {
    if (task.after[index] <= request.earlier_count) continue;
    return rondo::fail(error, RONDO_INVALID_ARGUMENT,
                       "after[%u] = %" PRIu64 " names no earlier task of this %s", index,
                       task.after[index], request.has_turn ? "run" : "kernel");
  }

  if (task.targets == nullptr && task.target_count != 0)
    return rondo::fail(error, RONDO_INVALID_ARGUMENT, "targets is null");
  const uint32_t kind = table_.kernels[task.kernel].core_kind;
  if (kind == kDeviceKind) return check_device_task(task, request.is_group, error);
  return !kIsMinimal && kind == kChildKind ? Status{RONDO_OK} : check_placement(task, error);
}

// Of a kernel that has only a stream function.
inline Status Orchestrator::check_device_task(const rondo_task& task, bool is_group,
                                              rondo_error* error) const {
  if (placement() == nullptr) {
    return rondo::fail(error, RONDO_UNSUPPORTED,
                       "it has only a stream_fn, and the worker has no device; %s",
                       children() != nullptr ? "make it a child callable" : "set device_count");
  }
  if (task.config != nullptr)
    return rondo::fail(error, RONDO_INVALID_ARGUMENT, "config is only for a child callable");
  if (is_group || task.flags != 0) {
    return rondo::fail(
        error, RONDO_INVALID_ARGUMENT,
        "it has only a stream_fn, and groups and RONDO_TASK_SYNC_START are for cores");
  }
  for (uint32_t index = 0; index < task.target_count; ++index) {
    if (task.targets[index] < spaces_.last()) continue;
    return rondo::fail(error, RONDO_INVALID_ARGUMENT,
                       "targets[%u] = %u is not below the device count of %u", index,
                       task.targets[index], spaces_.last());
  }
  return RONDO_OK;
}

// Of a task for the worker's own cores.
Status Orchestrator::check_placement(const rondo_task& task, rondo_error* error) const {
  if (task.config != nullptr)
    return rondo::fail(error, RONDO_INVALID_ARGUMENT, "config is only for a child callable");
  const auto is_resident = [](const rondo_arg& arg) { return arg.tensor->space != 0; };
  if (children() != nullptr &&
      (task.target_count != 0 ||
       std::any_of(task.args.tensors, task.args.tensors + task.args.tensor_count, is_resident))) {
    return rondo::fail(error, RONDO_INVALID_ARGUMENT,
                       "it runs on the worker's own threads, so it can have neither targets nor "
                       "resident tensors; make it a child callable");
  }
  if (!kIsMinimal && run_.state.overlaps && children() == nullptr &&
      std::any_of(task.args.tensors, task.args.tensors + task.args.tensor_count, is_resident)) {
    return rondo::fail(error, RONDO_INVALID_ARGUMENT,
                       "a view is on a device, but the run was not given the devices: pass such a "
                       "view among the arguments of a concurrent callable");
  }
  const platform::ChipInfo& chip = scheduler_.chip_info();
  for (uint32_t index = 0; index < task.target_count; ++index) {
    if (task.targets[index] < chip.cube_count) continue;
    return rondo::fail(error, RONDO_INVALID_ARGUMENT,
                       "targets[%u] = %u is not below the cube count of %u", index,
                       task.targets[index], chip.cube_count);
  }
  const uint32_t kind = table_.kernels[task.kernel].core_kind;
  if (kind == kCallerKind) {
    const std::span targets(task.targets, task.target_count);
    if (targets.empty() || std::ranges::count(targets, chip.cores[0].cube) != 0) return RONDO_OK;
    return rondo::fail(error, RONDO_INVALID_ARGUMENT,
                       "RONDO_KERNEL_ON_CALLER asks for core 0, whose cube is not in its targets");
  }
  if (kHasKinds && kind != RONDO_CORE_ANY && !some_core_serves(chip, task, kind)) {
    return rondo::fail(error, RONDO_INVALID_ARGUMENT,
                       "core_kind asks for a %s core, and there is none in %s",
                       kind == RONDO_CORE_MATRIX ? "matrix" : "vector",
                       task.target_count == 0 ? "the chip" : "its targets");
  }
  return RONDO_OK;
}

Status Orchestrator::read_members(const Request& request, rondo_error* error) const {
  const auto [members, count, is_group, flags, room, earlier_count, has_turn] = request;
  if ((flags & ~uint32_t{RONDO_GROUP_SAME_CUBE}) != 0)
    return rondo::fail(error, RONDO_INVALID_ARGUMENT, "flags 0x%x has unknown bits", flags);
  if (members == nullptr || count == 0)
    return rondo::fail(error, RONDO_INVALID_ARGUMENT, "members is null or empty");
  if (count > room.size()) {
    return rondo::fail(error, RONDO_INVALID_ARGUMENT,
                       "the group has %u members, and the worker only %u cores and %u children",
                       count, core_count(), child_count());
  }
  const auto read = [&](const rondo_task* given, rondo_task& task) {
    if (given == nullptr) return rondo::fail(error, RONDO_INVALID_ARGUMENT, "the task is null");
    RONDO_TRY(read_sized(given, task, "rondo_task", error));
    if (task.kernel >= table_.given_count) {
      return rondo::fail(error, RONDO_INVALID_ARGUMENT, "kernel %u is unknown: the callable has %u",
                         task.kernel, table_.given_count);
    }
    if (!kIsMinimal && (table_.kernels[task.kernel].core_kind == kChildKind) !=
                           (table_.kernels[request.room[0].kernel].core_kind == kChildKind)) {
      return rondo::fail(error, RONDO_INVALID_ARGUMENT,
                         "a group is either all child callables or all plain kernels");
    }
    const Status status = check_task(task, request, error);
    return status == RONDO_OK
               ? status
               : prefix(error, status, "kernel '%.100s': ", table_.kernels[task.kernel].name);
  };
  for (uint32_t index = 0; index < count; ++index) {
    if (const Status status = read(members[index], room[index])) {
      return is_group ? prefix(error, status, "members[%u]: ", index) : status;
    }
  }
  return RONDO_OK;
}

}  // namespace rondo

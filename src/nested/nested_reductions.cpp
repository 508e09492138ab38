// A kernel's reducing task becomes two, as an orchestration's becomes three (see reducer.h): the
// body, on private views that the submitter has filled, and their fold into the real ones.
#include "nested/nested_domain.h"
#include "scheduler/block_views.h"
#include "tensor/reduction.h"

namespace rondo {
namespace {

// The arguments of both tasks, in one block of memory.
struct ReducingLists {
  ReducingLists(void* memory, size_t count) {
    Carver carver(memory);
    views = carver.take<rondo_tensor>(count);
    body = carver.take<rondo_arg>(count);
    fold = carver.take<rondo_arg>(count + 1);
    places = carver.take<PrivateViews>(count);
    scalars = carver.take<uint64_t>(2 * count);
  }

  static size_t bytes_for(size_t count) {
    return Carver::bytes_for<rondo_tensor>(count) + Carver::bytes_for<rondo_arg>(count) +
           Carver::bytes_for<rondo_arg>(count + 1) + 2 * Carver::bytes_for<PrivateViews>(count);
  }

  // Points the members to private views that have no data yet, and returns the bytes of those.
  uint64_t rewrite(std::span<rondo_task> members) {
    uint64_t bytes = 0;
    rondo_arg* arg = body;
    for (rondo_task& member : members) {
      const std::span given(std::exchange(member.args.tensors, arg), member.args.tensor_count);
      for (const rondo_arg& use : given) {
        *arg++ = reduces(use.access) ? rondo_arg{&views[target_count], RONDO_INOUT, 0} : use;
        if (!reduces(use.access)) continue;
        places[target_count] = place_private_views(
            use, member, std::max<uint32_t>(member.block_count, 1), views[target_count], bytes);
        fold[++target_count] = {use.tensor, RONDO_INOUT, 0};
      }
    }
    std::memcpy(scalars, places, target_count * sizeof(PrivateViews));
    return std::max<uint64_t>(bytes, RONDO_HEAP_ALIGN);
  }

  rondo_tensor* views;
  rondo_arg* body;
  rondo_arg* fold;  // The first is all of the private memory.
  PrivateViews* places;
  uint64_t* scalars;  // The same, as the fold takes them.
  uint32_t target_count = 0;
};

}  // namespace

Status NestedDomain::add_reduction(const Submission& asked, std::span<rondo_task> members,
                                   rondo_task_id* out_id) {
  const auto count = static_cast<size_t>(asked.tensor_count());
  void* const memory = has_scopes() ? own_.cache.take(ReducingLists::bytes_for(count)) : nullptr;
  if (memory == nullptr) return run_out_of_memory("rondo_submit");
  ReducingLists lists(memory, count);
  const uint64_t bytes = lists.rewrite(members);
  const uint64_t stamp = new_stamp();
  const uint64_t budget =
      std::max(saturating_multiply(bytes, tuning::kPrivateViewsAnExecutor *
                                              executor_.scheduler().chip_info().core_count),
               tuning::kLeastPrivateBytes);
  const rondo_tensor range = private_range(take_block(bytes, stamp, budget), bytes);

  const auto add_both = [&]() -> Status {
    if (range.data == nullptr) return run_out_of_memory("rondo_submit");
    for (uint32_t index = 0; index < lists.target_count; ++index) {
      lists.views[index].data = static_cast<std::byte*>(range.data) + lists.places[index].offset;
    }
    lists.fold[0] = {&range, RONDO_INOUT, 0};
    rondo_task fold{};
    fold.kernel = kFoldKernel;
    fold.args = {lists.fold, lists.scalars, lists.target_count + 1, 2 * lists.target_count};
    rondo_kernel_call fill{};
    fill.args = fold.args;
    kReductionKernels[kFillKernel].fn(&fill);
    RONDO_TRY(add(asked, out_id));
    fold.after = &task_count_;
    fold.after_count = 1;
    fold.priority = std::ranges::max(members, {}, &rondo_task::priority).priority;
    return add({{&fold, 1}, kReductionKernels, false, false, fold.priority == 0, Part::kFold},
               nullptr);
  };
  const Status status = add_both();
  if (NestedScopes::Block* block = scopes_->find(stamp))
    scopes_->end_life(*block, window_.users_of(block->reach()));
  own_.cache.give_back(memory, ReducingLists::bytes_for(count));
  return status;
}

}  // namespace rondo

// Both ends of it: the tasks that rank 0 submits, and what a rank does with one.
#include "collective/rank_part.h"

#include <cinttypes>

#include "collective/exchange.h"
#include "collective/submit.h"
#include "hierarchical/pod_protocol.h"
#include "hierarchical/staging.h"
#include "orchestrator/reduction_kernels.h"
#include "tensor/reduction.h"

namespace rondo {
namespace {

// A task's scalars: a head, and for each member its rank and two counts of rows.
struct Head {
  uint8_t kind;
  uint8_t reduction;
  uint16_t root;
  uint32_t size;
};

constexpr size_t kMostInts = size_t{3} * RONDO_MAX_COLLECTIVE_MEMBERS;

constexpr uint32_t scalar_count(uint32_t size) { return 1 + (3 * size + 1) / 2; }

static_assert(sizeof(Head) == sizeof(uint64_t) &&
              scalar_count(RONDO_MAX_COLLECTIVE_MEMBERS) <= RONDO_MAX_SCALARS);

// Rows that `member` sends to `other`.
int64_t rows_sent(const CollectiveGroup& group, uint32_t member, uint32_t other) {
  if (group.request.kind == RONDO_ALL_TO_ALL) return group.split(member, other);
  if (group.request.kind == RONDO_REDUCE_SCATTER) return group.outputs[other].shape[0];
  return group.inputs[member].shape[0];
}

void write_scalars(const CollectiveGroup& group, uint32_t member, uint64_t* scalars) {
  const Head head{static_cast<uint8_t>(group.request.kind),
                  static_cast<uint8_t>(group.request.reduction),
                  static_cast<uint16_t>(group.request.root), group.size};
  int ints[kMostInts] = {};
  for (uint32_t other = 0; other < group.size; ++other) {
    ints[other] = static_cast<int>(group.children[other]);
    ints[group.size + other] = static_cast<int>(rows_sent(group, member, other));
    ints[2 * group.size + other] = static_cast<int>(rows_sent(group, other, member));
  }
  std::memcpy(scalars, &head, sizeof head);
  std::memcpy(scalars + 1, ints, (scalar_count(group.size) - 1) * sizeof(uint64_t));
}

Status check_member(const CollectiveGroup& group, uint32_t member, uint32_t rank_count,
                    rondo_error* error) {
  const int64_t rank = group.children[member];
  if (rank >= rank_count ||
      std::find(group.children, group.children + member, rank) != group.children + member) {
    return fail(error, RONDO_INVALID_ARGUMENT,
                "member %u is on rank %" PRId64
                ", which is not one of the pod's %u or has another of its group",
                group.positions[member], rank, rank_count);
  }
  const bool is_whole =
      group.request.kind == RONDO_ALL_REDUCE || group.request.kind == RONDO_BROADCAST;
  for (const rondo_tensor* view : {&group.inputs[member], &group.outputs[member]}) {
    if (is_whole || view->shape[0] <= INT32_MAX) continue;
    return fail(error, RONDO_UNSUPPORTED,
                "member %u has a tensor whose length along tensor_dim is 2^31 or more",
                group.positions[member]);
  }
  return RONDO_OK;
}

}  // namespace

Status submit_rank_parts(Orchestrator& orchestrator, const CollectiveGroup& group,
                         rondo_error* error) {
  rondo_task tasks[RONDO_MAX_COLLECTIVE_MEMBERS] = {};
  rondo_arg uses[RONDO_MAX_COLLECTIVE_MEMBERS][2];
  uint32_t ranks[RONDO_MAX_COLLECTIVE_MEMBERS];
  for (uint32_t member = 0; member < group.size; ++member) {
    RONDO_TRY(check_member(group, member, orchestrator.children()->count(), error));
    uint64_t* scalars = orchestrator.children()->scalar_room(orchestrator.run().state, member);
    write_scalars(group, member, scalars);
    uses[member][0] = {&group.outputs[member], RONDO_OUT, 0};
    uses[member][1] = {&group.inputs[member], RONDO_IN, 0};
    ranks[member] = static_cast<uint32_t>(group.children[member]);
    rondo_task& task = tasks[member];
    task.args = {uses[member], scalars, group.has_input(member) ? 2U : 1U,
                 scalar_count(group.size)};
    task.priority = group.request.priority;
    task.targets = &ranks[member];
    task.target_count = 1;
  }
  return orchestrator.submit_own({tasks, group.size});
}

void RankPart::take_part(Fabric& fabric, const rondo_args& args) {
  if (args.scalars[0] >= kFoldOnRank) {
    fold_into(*args.tensors[0].tensor, *args.tensors[1].tensor,
              static_cast<uint32_t>(args.scalars[0] - kFoldOnRank));
    return;
  }
  Head head;
  int ints[kMostInts];
  std::memcpy(&head, args.scalars, sizeof head);
  std::memcpy(ints, args.scalars + 1, (args.scalar_count - 1) * sizeof(uint64_t));
  const rondo_tensor& output = *args.tensors[0].tensor;
  const rondo_tensor result = packed_form(output, true, packed_output_, allocator_, fabric);
  rondo_tensor source = result;
  if (args.tensor_count > 1) {
    const rondo_tensor& input = *args.tensors[1].tensor;
    source = packed_form(input, true, packed_input_, allocator_, fabric);
    if (source.data != input.data) copy_elements(source, input);
  }
  exchange({.kind = head.kind,
            .reduction = head.reduction,
            .root = head.root,
            .ranks = {ints, head.size},
            .rows_sent = ints + head.size,
            .rows_received = ints + 2 * head.size,
            .input = source,
            .output = result},
           fabric, pieces_, allocator_);
  if (result.data != output.data) copy_elements(output, result);
}

}  // namespace rondo

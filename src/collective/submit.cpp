#include "collective/submit.h"

#include "collective/fan.h"
#include "hierarchical/staging.h"
#include "parts.h"

namespace rondo {
namespace {

// A fan's views, as they are gathered.
class Fan {
 public:
  Fan(Orchestrator& orchestrator, const rondo_collective& request)
      : orchestrator_(orchestrator), request_(request) {}

  void read(const rondo_tensor& view) {
    add(view, RONDO_IN);
    source_count_ = count_;
  }

  void write(const rondo_tensor& view) {
    uint32_t access = RONDO_OUT;
    for (uint32_t source = 0; source < source_count_; ++source) {
      if (views_[source].data != view.data) continue;
      uses_[source].access = access = RONDO_INOUT;
      views_[source].flags = view.flags;
    }
    add(view, access);
  }

  Status submit() {
    constexpr uint64_t kBytesWorthABlock = 64 << 10;
    const uint64_t scalars[kFanScalarCount] = {reinterpret_cast<uintptr_t>(&fan),
                                               std::exchange(source_count_, 0), request_.reduction};
    rondo_task task{};
    task.args = {uses_, scalars, std::exchange(count_, 0), kFanScalarCount};
    task.priority = request_.priority;
    task.block_count = static_cast<uint32_t>(std::clamp<uint64_t>(
        packed_bytes(views_[0]) / kBytesWorthABlock, 1, orchestrator_.core_count()));
    return is_empty(views_[0]) ? RONDO_OK : orchestrator_.submit_own({&task, 1});
  }

 private:
  void add(const rondo_tensor& view, uint32_t access) {
    views_[count_] = view;
    uses_[count_] = {&views_[count_], access, 0};
    ++count_;
  }

  Orchestrator& orchestrator_;
  const rondo_collective& request_;
  uint32_t count_ = 0;
  uint32_t source_count_ = 0;
  rondo_tensor views_[RONDO_MAX_TENSORS];
  rondo_arg uses_[RONDO_MAX_TENSORS];
};

Status submit_all_to_all(Fan& fan, const CollectiveGroup& group) {
  int64_t filled[RONDO_MAX_COLLECTIVE_MEMBERS] = {};
  for (uint32_t from = 0; from < group.size; ++from) {
    int64_t taken = 0;
    for (uint32_t to = 0; to < group.size; ++to) {
      const int64_t rows = group.split(from, to);
      fan.read(rows_of(group.inputs[from], std::exchange(taken, taken + rows), rows));
      fan.write(rows_of(group.outputs[to], std::exchange(filled[to], filled[to] + rows), rows));
      RONDO_TRY(fan.submit());
    }
  }
  return RONDO_OK;
}

Status check_views(const Orchestrator& orchestrator, const CollectiveGroup& group, int64_t number,
                   rondo_error* error) {
  for (uint32_t member = 0; member < group.size; ++member) {
    const uint32_t at = group.position(number, member);
    Status status = orchestrator.check_view(&group.request.outputs[at], RONDO_OUT, true, error);
    if (status != RONDO_OK) return prefix(error, status, "outputs[%u]: ", at);
    if (group.has_input(member))
      status = orchestrator.check_view(&group.request.inputs[at], RONDO_IN, true, error);
    if (status != RONDO_OK) return prefix(error, status, "inputs[%u]: ", at);
  }
  return RONDO_OK;
}

}  // namespace

Status submit_fans(Orchestrator& orchestrator, const CollectiveGroup& group) {
  Fan fan(orchestrator, group.request);
  const uint32_t kind = group.request.kind;
  if (kind == RONDO_ALL_TO_ALL) return submit_all_to_all(fan, group);
  const std::span inputs(group.inputs, group.size);
  const std::span outputs(group.outputs, group.size);
  if (kind == RONDO_ALL_REDUCE || kind == RONDO_BROADCAST) {
    for (uint32_t member = 0; member < group.size; ++member) {
      if (group.has_input(member)) fan.read(inputs[member]);
    }
    for (const rondo_tensor& output : outputs) fan.write(output);
    return fan.submit();
  }
  int64_t first = 0;
  for (uint32_t member = 0; member < group.size; ++member) {
    const int64_t rows = (kind == RONDO_ALL_GATHER ? inputs : outputs)[member].shape[0];
    if (kind == RONDO_ALL_GATHER) {
      fan.read(inputs[member]);
      for (const rondo_tensor& output : outputs) fan.write(rows_of(output, first, rows));
    } else {
      for (const rondo_tensor& input : inputs) fan.read(rows_of(input, first, rows));
      fan.write(outputs[member]);
    }
    RONDO_TRY(fan.submit());
    first += rows;
  }
  return RONDO_OK;
}

Status submit_collective(Orchestrator& orchestrator, const rondo_collective* given,
                         rondo_error* error) {
  CollectiveGroup group;
  RONDO_TRY(group.begin(given, error));
  const Children* children = orchestrator.children();
  // Its tasks have no ids by which a manual scope could order them, so inference must.
  const bool needs_scope = orchestrator.run().root.is_in_manual_scope();
  if (needs_scope) RONDO_TRY(orchestrator.scope_begin(0));
  for (int64_t number = 0; number < group.group_count; ++number) {
    RONDO_TRY(check_views(orchestrator, group, number, error));
    RONDO_TRY(group.select(number, error));
    RONDO_TRY(platform::kHasProcesses && children != nullptr && children->are_remote()
                  ? submit_rank_parts(orchestrator, group, error)
                  : submit_fans(orchestrator, group));
  }
  return needs_scope ? orchestrator.scope_end() : RONDO_OK;
}

}  // namespace rondo

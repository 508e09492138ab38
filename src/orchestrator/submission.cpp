#include "orchestrator/submission.h"

#include "base/sort.h"
#include "scheduler/block_claims.h"
#include "scheduler/scheduler.h"

namespace rondo {
namespace {

size_t ticket_room(const Submission& submission) {
  if (submission.is_gang() && !submission.is_for_children()) return 0;
  size_t count = 0;
  for (const rondo_task& member : submission.members) count += member.target_count;
  return std::max<size_t>(count, 1);
}

// Ranges go by the numbers of the cores, so they are for tasks that any core may run.
uint32_t range_room(const Submission& submission) {
  const rondo_task& task = submission.members[0];
  const Kernel& kernel = submission.kernels[task.kernel];
  if (kIsMinimal || task.block_count <= 1 || submission.is_gang() || task.target_count != 0 ||
      kernel.core_kind != RONDO_CORE_ANY)
    return 0;
  return block_ranges_for(task.block_count, kernel.scheduler->chip_info().core_count);
}

Executor* executor_of(const Submission& submission) {
  const bool takes_cores = !submission.is_for_children() && !submission.is_for_device();
  return takes_cores ? nullptr : submission.kernels[submission.members[0].kernel].executor;
}

// A group's first member has the flag for all.
bool commutes(const Submission& submission) {
  return !kIsMinimal && (submission.members[0].flags & kTaskCommutes) != 0;
}

size_t stream_count(const Submission& submission) {
  return static_cast<const InOrderExecutor*>(executor_of(submission))->stream_count();
}

}  // namespace

size_t Submission::plan_bytes() const {
  size_t bytes = Carver::bytes_for<TaskPlan>(1) + Carver::bytes_for<Member>(members.size()) +
                 Carver::bytes_for<Ticket>(ticket_room(*this)) +
                 Carver::bytes_for<BlockRange>(range_room(*this));
  for (const rondo_task& member : members) {
    bytes += Carver::bytes_for<uint32_t>(member.target_count) +
             Carver::bytes_for<rondo_arg>(member.args.tensor_count) +
             Carver::bytes_for<uint64_t>(member.args.scalar_count);
  }
  if (commutes(*this)) bytes += Carver::bytes_for<GateEntry>(1);
  if (is_for_device())
    bytes += Carver::bytes_for<Issue>(1) + Carver::bytes_for<uint64_t>(stream_count(*this));
  return bytes;
}

TaskPlan* write_plan(const Submission& submission, Carver& spill) {
  auto* plan = new (spill.take<TaskPlan>(1)) TaskPlan{};
  plan->members = {spill.take<Member>(submission.members.size()), submission.members.size()};
  plan->is_gang = submission.is_gang();
  plan->executor = executor_of(submission);
  if (submission.is_for_device()) {
    plan->issue = new (spill.take<Issue>(1)) Issue{};
    plan->issue->kind = submission.is_copy() ? Issue::Kind::kCopy : Issue::Kind::kKernel;
    plan->issue->awaited = {spill.take<uint64_t>(stream_count(submission)),
                            stream_count(submission)};
    std::ranges::fill(plan->issue->awaited, 0);
  }
  if (commutes(submission)) {
    plan->gate_entry = new (spill.take<GateEntry>(1)) GateEntry{};
    plan->gate_entry->plan = plan;
  }
  plan->range_count = static_cast<uint8_t>(range_room(submission));
  plan->ranges = spill.take<BlockRange>(plan->range_count);
  plan->same_cube = submission.same_cube;
  plan->priority = INT32_MIN;
  size_t cube_count = 0;
  for (size_t index = 0; index < submission.members.size(); ++index) {
    const rondo_task& task = submission.members[index];
    uint32_t* cubes = spill.take<uint32_t>(task.target_count);
    uint32_t* end = std::copy_n(task.targets, task.target_count, cubes);
    sort_list(cubes, end, std::less<>());
    const uint32_t blocks = std::max<uint32_t>(task.block_count, 1);
    plan->members[index] = {
        {}, &submission.kernels[task.kernel], {cubes, std::unique(cubes, end)}, blocks};
    plan->block_count += blocks;
    plan->has_block_views |= (task.flags & kTaskHasBlockViews) != 0;
    cube_count += plan->members[index].cubes.size();
    plan->priority = std::max(plan->priority, task.priority);
  }
  Ticket* tickets = spill.take<Ticket>(ticket_room(submission));
  if (ticket_room(submission) != 0) plan->tickets = {tickets, std::max<size_t>(cube_count, 1)};
  for (Ticket& ticket : plan->tickets) {
    ticket.plan = plan;
    ticket.listed = false;
  }
  return plan;
}

}  // namespace rondo

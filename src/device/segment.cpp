#include "device/segment.h"

namespace rondo {
namespace {

std::span<const rondo_arg> views_of(const Segment::Task& task) {
  const rondo_args& args = task.plan->members[0].args;
  return {args.tensors, args.tensor_count};
}

}  // namespace

bool Segment::is_current(const RunState& run) const {
  // What `run_data` points to may have changed, and there is no telling.
  if (!is_captured || run.run_data != nullptr ||
      !std::equal(run_scalars, run_scalars + run_scalar_count, run.run_scalars,
                  run.run_scalars + run.run_scalar_count)) {
    return false;
  }
  void* const* address = addresses.data();
  for (const Task& task : tasks) {
    for (const rondo_arg& arg : views_of(task)) {
      if (*address++ != arg.tensor->data) return false;
    }
  }
  return true;
}

void Segment::note_capture(const RunState& run) {
  is_captured = run.run_data == nullptr;
  run_scalar_count = run.run_scalar_count;
  std::copy_n(run.run_scalars, run.run_scalar_count, run_scalars);
  void** address = addresses.data();
  for (const Task& task : tasks) {
    for (const rondo_arg& arg : views_of(task)) *address++ = arg.tensor->data;
  }
}

}  // namespace rondo

#include "child/lost_writes.h"

#include <algorithm>

namespace rondo {

bool LostWrites::is_private(const rondo_tensor& view) const {
  return view.origin == 0 && view.space == 0 && !footprint_of(view).meets(shared_);
}

void LostWrites::orchestration_uses(const rondo_tensor& view) {
  if (unread_count_ == 0) return;
  const Footprint print = footprint_of(view);
  const auto is_met = [&](const Write& write) { return write.print.meets(print); };
  unread_count_ =
      static_cast<size_t>(std::remove_if(unread_, unread_ + unread_count_, is_met) - unread_);
}

void LostWrites::task_uses(const Submission& submission) {
  Write write{};
  bool has_other_output = false;
  for (const rondo_task& member : submission.members) {
    for (uint32_t index = 0; index < member.args.tensor_count; ++index) {
      const rondo_arg& arg = member.args.tensors[index];
      orchestration_uses(*arg.tensor);
      if (arg.access == RONDO_IN) continue;
      if (!is_private(*arg.tensor)) {
        has_other_output = true;
      } else if (arg.access != RONDO_NO_DEP && write.print.empty()) {
        write = {footprint_of(*arg.tensor), submission.kernels[member.kernel].name, index};
      }
    }
  }
  if (!write.print.empty() && !has_other_output && unread_count_ < std::size(unread_))
    unread_[unread_count_++] = write;
}

void LostWrites::settle(rondo_error& outcome) {
  if (std::exchange(unread_count_, 0) == 0 || outcome.status != RONDO_OK) return;
  fail(&outcome, RONDO_INVALID_ARGUMENT,
       "a task of '%.100s' wrote its tensors[%u] to the forked child's own copy of captured "
       "memory, which the parent never sees. Pass that memory as an argument of the child's task, "
       "or take it from rondo_malloc",
       unread_[0].kernel_name, unread_[0].index);
}

}  // namespace rondo

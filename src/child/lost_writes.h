// Finds results that a forked child leaves where its parent will never see them.
//
// Memory that the child's callable captured is the child's own copy. Using that as scratch is
// sound, so a write to it counts as lost only if it is all that a task wrote, and nothing in the
// run looked at it afterwards.
#pragma once

#include "orchestrator/use_watcher.h"
#include "tensor/overlap.h"

namespace rondo {

class LostWrites final : public UseWatcher {
 public:
  // The run's arguments all lie in `shared`.
  explicit LostWrites(std::span<std::byte> shared)
      : shared_(footprint_of_range(reinterpret_cast<uintptr_t>(shared.data()), shared.size())) {}

  void task_uses(const Submission& submission) override;
  void orchestration_uses(const rondo_tensor& view) override;

  // After each run. Fails one that has succeeded, if it has lost a write.
  void settle(rondo_error& outcome);

 private:
  struct Write {
    Footprint print;
    const char* kernel_name;
    uint32_t index;
  };

  [[nodiscard]] bool is_private(const rondo_tensor& view) const;

  Footprint shared_;
  Write unread_[16] = {};  // One is enough to fail the run, so further ones are not kept.
  size_t unread_count_ = 0;
};

}  // namespace rondo

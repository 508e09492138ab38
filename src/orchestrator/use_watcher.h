// Hears which memory a streamed run uses, in the order of the orchestration's calls.
#pragma once

#include "orchestrator/submission.h"

namespace rondo {

class UseWatcher {
 public:
  virtual void task_uses(const Submission& submission) = 0;
  virtual void orchestration_uses(const rondo_tensor& view) = 0;  // It waits for the view.

 protected:
  ~UseWatcher() = default;
};

}  // namespace rondo

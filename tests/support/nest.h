// Handles for kernels that submit lambdas.
#pragma once

#include <mutex>
#include <stdexcept>

#include "support/orch.h"

namespace harness {

// It keeps the lambdas, so it must outlive the run.
class Nest {
 public:
  Orch orch(Call call) {
    rondo_orch* handle = nullptr;
    if (rondo_kernel_orch(call, &handle) != RONDO_OK) throw std::runtime_error("no handle");
    const std::lock_guard lock(mutex_);
    return {handle, &call->args, bodies_.emplace_back()};
  }

 private:
  std::mutex mutex_;
  std::deque<std::deque<Body>> bodies_;
};

}  // namespace harness

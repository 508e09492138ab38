#include "replay/second_inference.h"

namespace rondo {

bool SecondInference::open(const Kernel* kernels) {
  if (!reader_.open(allocator_, calls_, kernels) ||
      !map_.reserve(allocator_, {calls_.totals.nodes, calls_.views.size(), false}) ||
      !uses_.reserve(allocator_, calls_.uses.size())) {
    return false;
  }
  platform::expect_dense_use(uses_.data(), uses_.bytes());
  return true;
}

// The map numbers views by first use, as the log does.
inline void SecondInference::intern_new(ViewId view) {
  if (view == view_count_) map_.intern(calls_.views[view_count_++]);
}

bool SecondInference::next() {
  constexpr uint32_t kCallsBetweenPolls = 64;
  if (result_ != LogResult::kDone || reader_.at_end()) return false;
  if (calls_read_++ % kCallsBetweenPolls == 0 && interrupts_.check(nullptr) != RONDO_OK) {
    result_ = LogResult::kInterrupted;
    return false;
  }
  call_ = reader_.next();
  const std::span<const Calls::Use> uses = reader_.uses();
  if (!infers_ && call_ != Call::kAlloc) return true;
  switch (call_) {
    case Call::kNode:
      // A copy stands outside any manual scope.
      if (reader_.node().is_copy()) map_.list_held_back(0);
      map_.begin_task(node_count_++, reader_.node().is_copy() ? 0 : manual_[depth_],
                      uses_.data() + (uses.data() - calls_.uses.data()));
      for (const Calls::Use use : uses) {
        intern_new(use.view());
        map_.use(use.view(), use.access());
      }
      break;
    case Call::kScopeBegin:
      map_.list_held_back(0);
      manual_[++depth_] = reader_.is_manual() ? map_.new_manual_tag() : 0;
      break;
    case Call::kScopeEnd:
      map_.list_held_back(manual_[depth_--]);
      break;
    case Call::kAlloc:
      if (!blocks_.add(reader_.alloc().ring, allocated(), reader_.alloc().bytes))
        result_ = LogResult::kOutOfMemory;
      break;
    case Call::kWait:
      intern_new(uses[0].view());
      map_.query(uses[0].view(), writes(uses[0].access()));
      break;
  }
  return result_ == LogResult::kDone;
}

}  // namespace rondo

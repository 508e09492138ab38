// Where kernels sleep while they wait for tasks that they have made. They do not count as sleeping
// cores, since they cannot take just any task.
//
// All of it is sequentially consistent: a kernel counts itself and then looks, while whoever has
// news makes it known and then looks at the count.
#pragma once

#include "platform.h"

namespace rondo {

class WaitingKernels {
 public:
  // Returns at the next wake_all(), or after as long as `patience_ns()` says, which may be 0.
  template <class Patience>
  void sleep(platform::Chip& chip, uint32_t core, Patience patience_ns) {
    count_.fetch_add(1);
    const uint32_t round = round_.load();
    if (const uint64_t ns = patience_ns(); ns == platform::kForever) {
      platform::await_gang(chip, core, round_, round);
    } else if (ns != 0) {
      napper_count_.fetch_add(1);
      platform::sleep_on(round_, round, ns);
      napper_count_.fetch_sub(1);
    }
    count_.fetch_sub(1);
  }

  void wake_all(platform::Chip& chip) {
    if (count_.load() == 0) return;
    round_.fetch_add(1);
    platform::signal_gang(chip, round_);
    if (napper_count_.load() != 0) platform::wake_all(round_);
  }

 private:
  std::atomic<uint32_t> count_{0};
  std::atomic<uint32_t> napper_count_{0};
  std::atomic<uint32_t> round_{0};
};

}  // namespace rondo

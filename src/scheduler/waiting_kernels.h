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
  // Returns at the next wake_all(), or at once if `has_news()`.
  template <class Predicate>
  void sleep(platform::Chip& chip, uint32_t core, Predicate has_news) {
    count_.fetch_add(1);
    const uint32_t round = round_.load();
    if (!has_news()) platform::await_gang(chip, core, round_, round);
    count_.fetch_sub(1);
  }

  void wake_all(platform::Chip& chip) {
    if (count_.load() == 0) return;
    round_.fetch_add(1);
    platform::signal_gang(chip, round_);
  }

 private:
  std::atomic<uint32_t> count_{0};
  std::atomic<uint32_t> round_{0};
};

}  // namespace rondo

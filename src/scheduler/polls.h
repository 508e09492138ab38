// What the scheduler knows of tasks that wait for a test of their own. The rest is in poll_list.h,
// which only rondo_kernel_poll() reaches.
#pragma once

#include <cstdint>

namespace rondo {

class Scheduler;
struct ActiveCall;

class Polls {
 public:
  // Calls the tests that suit this thread, unless another is calling some. `is_caller` says whether
  // it is the calling thread of the scheduler's run. One that `has_task` calls them only now and
  // then.
  virtual void look(Scheduler& scheduler, bool is_caller, bool has_task) = 0;
  // How long the same thread may sleep. Sequentially consistent with the count of sleepers.
  virtual uint64_t patience_ns(const Scheduler& scheduler, bool is_caller, uint32_t core) = 0;
  // For a kernel that has left its task open, whether or not it has polled.
  virtual void kernel_returns(const ActiveCall& active) = 0;
  virtual void destroy() = 0;  // Once the cores have stopped.

 protected:
  ~Polls() = default;
};

}  // namespace rondo

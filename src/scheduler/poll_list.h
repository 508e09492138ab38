// A worker's tasks that wait for a test of their own, whichever runs they belong to.
#pragma once

#include "scheduler/scheduler.h"

namespace rondo {

class PollList final : public Polls {
 public:
  // Holds the call's task open until `test` says so. False if memory is out.
  [[nodiscard]] static bool add(ActiveCall& active, rondo_poll_fn test, void* context);

  explicit PollList(const Allocator& allocator) : allocator_(allocator), entries_(allocator) {}

  void look(Scheduler& scheduler, bool is_caller, bool has_task) override;
  uint64_t patience_ns(const Scheduler& scheduler, bool is_caller, uint32_t core) override;
  void kernel_returns(const ActiveCall& active) override;
  void destroy() override { allocator_.destroy(this); }

 private:
  struct Entry {
    rondo_poll_fn test;  // Null once it is over.
    void* context;
    TaskSlotState* task;
    Scheduler* scheduler;
    const ActiveCall* call;  // Until the kernel has returned.
    bool is_on_caller;
    uint64_t halted_ns;  // When its run was first seen to have halted, or 0.

    [[nodiscard]] bool suits(const Scheduler& asking, bool is_caller) const;
    Status ask(uint64_t now_ns);
  };

  void ask_each(const Scheduler& scheduler, bool is_caller, uint64_t now_ns);

  Allocator allocator_;
  std::atomic<uint32_t> count_{0};  // Of the entries. Sequentially consistent.
  // So that cores pass by, and do not queue for the lock. Relaxed: the lock orders the tests.
  std::atomic<bool> is_looked_at_{false};
  Mutex look_mutex_;  // Held for a whole look, so that tests never overlap. Guards `looked_ns_`.
  uint64_t looked_ns_ = 0;
  // Guards the rest. It is never held during a test, which may need a lock, such as Python's, that
  // a kernel holds while it adds an entry.
  Mutex mutex_;
  Vector<Entry> entries_;
  uint64_t news_ns_ = 0;  // When an entry last came or went.
};

}  // namespace rondo

// Keeps the backlog of short tasks small enough to stay in the cache.
//
// Left alone, an orchestration that outruns the cores fills the window, and every slot has gone
// cold by the time that its task runs. So the submitting thread runs ready tasks early, but only
// while every other core is awake: one that sleeps needs more tasks, not fewer.
#pragma once

#include "orchestrator/task_window.h"

namespace rondo {

class Backlog {
 public:
  Backlog(Scheduler& scheduler, TaskWindow& window) : scheduler_(scheduler), window_(window) {}

  void begin_run() { trims_to_skip_ = 0; }
  void trim();  // Never waits.

 private:
  Scheduler& scheduler_;
  TaskWindow& window_;
  uint64_t trims_to_skip_ = 0;
};

}  // namespace rondo

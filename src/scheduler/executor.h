// What starts ready tasks: a worker's children, or its devices. The cores are one too, but every
// plain task goes to them, so the Scheduler is called directly and not through this table.
//
// A task is inferred, recorded and released alike whoever runs it. Once ready it is posted to the
// executor that its plan names, which later ends it through Scheduler::retire_from_outside(). An
// executor knows nothing of inference or replay, and finds a task's run through the task.
#pragma once

#include "base/mutex.h"
#include "scheduler/run_state.h"

namespace rondo {

struct TaskPlan;

class Executor {
 public:
  virtual void begin_run(RunState& run, const rondo_call_config& config) = 0;
  virtual void end_run(RunState& run) = 0;

  virtual void post(TaskPlan& plan) = 0;  // Any thread. It ends no task itself.

  // Core 0 attends to an executor after each submit and while it waits, which spares a wake-up of
  // the executor's own thread. True if a task has ended.
  virtual bool poll(bool may_linger) = 0;
  virtual uint64_t rest() = 0;  // How long core 0 may now sleep, or 0.

 protected:
  ~Executor() = default;
};

// An executor that keeps the order of its own tasks once they have been issued, as a device's
// streams do. An edge between two of them is met at issue, so a chain never waits for the host.
class InOrderExecutor : public Executor {
 public:
  [[nodiscard]] uint32_t stream_count() const { return stream_count_; }

  // The submitter holds this while it links a task, and for the two calls below.
  Mutex& mutex() { return mutex_; }
  // True if `earlier` has been issued, and `later` now follows it with no need of an edge.
  virtual bool follow_if_issued(TaskPlan& later, const TaskPlan& earlier) = 0;
  // As post(), for a submitter that is about to poll().
  virtual void post_before_poll(TaskPlan& plan) = 0;

 protected:
  ~InOrderExecutor() = default;

  uint32_t stream_count_ = 0;
  Mutex mutex_;
};

}  // namespace rondo

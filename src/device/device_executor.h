// The executor of a chip's devices: issues ready kernels and copies to streams, and ends them as
// their marks are reached.
//
// Issuing a task releases its successors on devices, so the host runs ahead and a chain never waits
// for it. One thread at a time has the streams: core 0, after each submit and while it waits, or
// else the port's own. Whoever finds them taken leaves word, and the holder goes round again.
#pragma once

#include "device/segment.h"
#include "device/streams.h"
#include "scheduler/scheduler.h"
#include "scheduler/ticket_heap.h"

namespace rondo {

class DeviceExecutor final : public InOrderExecutor {
 public:
  explicit DeviceExecutor(Scheduler& scheduler) : scheduler_(scheduler) {}

  platform::DeviceProgram program();
  [[nodiscard]] bool create(const Allocator& allocator, platform::Devices& port,
                            uint32_t device_count);
  // Of the run that has just ended.
  void add_work(rondo_run_stats& stats) const;
  // What a task of this kernel should take, given the bytes of its views; 0 until it has been
  // timed.
  static uint64_t expected_kernel_ns(const StreamKernel& kernel, uint64_t bytes);
  [[nodiscard]] uint64_t expected_copy_ns(uint64_t bytes) const {
    return costs_.copy_ns + saturating_multiply(bytes, 1000) / costs_.bytes_a_microsecond;
  }

  void begin_run(RunState& run, const rondo_call_config& config) override;
  void end_run(RunState& run) override;
  void post(TaskPlan& plan) override;
  bool poll(bool may_linger) override;
  uint64_t rest() override;
  bool follow_if_issued(TaskPlan& later, const TaskPlan& earlier) override;
  void post_before_poll(TaskPlan& plan) override;

 private:
  struct Work {
    uint64_t bytes_to_devices = 0;
    uint64_t bytes_from_devices = 0;
    uint64_t task_count = 0;
    uint64_t launch_count = 0;
  };

  void add_ready(TaskPlan& plan);  // With the lock.
  bool step_for_port();
  bool step(bool collects);

  // These have the streams.
  void issue_ready();
  TaskPlan* take_ready();
  [[nodiscard]] uint32_t choose_stream(const TaskPlan& plan) const;
  void issue(TaskPlan& plan);
  void release_at_issue(TaskPlan& plan);
  [[nodiscard]] uint64_t expected_ns(const TaskPlan& plan) const;
  Status enqueue_work(TaskPlan& plan, uint32_t stream, rondo_error* error);
  Status enqueue_segment(const TaskPlan& plan, uint32_t stream, rondo_error* error);
  bool capture(Segment& segment, const RunState& run, uint32_t device);
  void add_ended(TaskPlan& plan);
  void collect();
  static void note_times(const TaskPlan& plan, Streams::Times times);
  void fail_unfinished(const rondo_error& cause);
  bool retire_ended();

  platform::DeviceCall prepare_call(TaskPlan& plan, uint32_t block, void* stream);
  void end_call(int32_t code);

  Scheduler& scheduler_;
  platform::Devices* port_ = nullptr;
  platform::DeviceCosts costs_{};

  // Guarded by the lock.
  // For each device: its kernels, its inbound copies and its outbound copies. They queue apart, so
  // that one kind which is far ahead does not hold up another.
  Array<TicketHeap> ready_;
  uint64_t post_count_ = 0;
  uint64_t task_count_ = 0;  // Posted, and not yet retired.
  bool is_stepping_ = false;
  bool must_step_again_ = false;
  bool is_port_watching_ = false;
  platform::Caller caller_;  // It changes only between runs, so a step reads it freely.

  // With the streams.
  Streams streams_;
  TaskPlan* first_ended_ = nullptr;
  TaskPlan* last_ended_ = nullptr;
  Work work_;
  ActiveCall call_;
  bool is_capturing_ = false;
  bool has_failed_in_capture_ = false;

  // Relaxed: it only tells core 0 whether a look is worth the lock.
  std::atomic<bool> has_tasks_{false};
  uint64_t news_ns_ = 0;  // Core 0's: when it last posted a task or saw one end.
  bool has_news_ = false;
};

}  // namespace rondo

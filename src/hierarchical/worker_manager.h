// Gives ready tasks to a worker's children, and ends them as the children answer or die.
//
// Whoever makes a task ready also starts it, if a child is idle. Replies are collected by core 0,
// after each submit and whenever it waits, which takes no system call. A monitor thread collects
// them when core 0 does not, and watches for deaths and deadlines. It is always either napping, or
// asleep with the transport armed.
//
// Runs that overlap share the children, which go to the most urgent task, and among equals to each
// run in turn.
#pragma once

#include "hierarchical/child_callable.h"
#include "hierarchical/children_run.h"
#include "hierarchical/transport.h"
#include "memory/block_table.h"
#include "scheduler/scheduler.h"

namespace rondo {

class WorkerManager final : public Children {
 public:
  WorkerManager(const Allocator& allocator, Transport& transport, Scheduler& scheduler,
                BlockTable& blocks)
      : allocator_(allocator),
        transport_(transport),
        scheduler_(scheduler),
        blocks_(blocks),
        callables_(allocator) {
    are_remote_ = transport.ranks() != nullptr;
  }

  Status start(const rondo_worker_options& options, rondo_error* error) override;
  void serve() override { transport_.ranks()->serve(); }
  void stop() override;
  void destroy() override;

  bool add_spaces(Spaces& spaces) override;
  Status bind(const rondo_callable_desc& given, const Lineage& lineage, ChildKernel*& out,
              rondo_error* error) override;

  bool add_run(RunState& run) override;

  Status report_losses(rondo_error* error) override;
  Status replace_lost(const Interrupts& interrupts, rondo_error* error) override;
  void add_device_work(const RunState& run, rondo_run_stats& stats) override;
  void begin_run(RunState& run, const rondo_call_config& config) override;
  void end_run(RunState& run) override;

  Status admit(const RunState& run, std::span<rondo_task> members, rondo_error* error) override {
    return ChildrenRun::of(run).checker.admit(members, run.interrupts().token, error);
  }
  uint64_t* scalar_room(const RunState& run, uint32_t member) override {
    return ChildrenRun::of(run).checker.scalar_room(member);
  }
  void post(TaskPlan& plan) override;
  bool poll(bool may_linger) override;
  uint64_t rest() override;

 private:
  struct Child {
    TaskPlan* plan;  // Null while it is idle.
    const Kernel* kernel;
    TaskPlan* awaited;    // Scratch of start_what_can().
    uint64_t timeout_ms;  // Its task's own, or 0.
    uint64_t sent_ns;     // What that counts from, apart from the time spent loading.
    uint64_t loading_ns;
    uint64_t stranded_ns;  // When another member of its group failed, or kForever.
    bool is_cancelled;
    bool is_killed;
    bool is_lost;           // And not yet replaced.
    bool keeps_memory;      // Its resident tensors outlive that.
    bool has_stale_memory;  // It is lost, and its resident tensors do not know yet.
  };

  // A child's own memory.
  class Space final : public MemorySpace {
   public:
    Allocator allocator() override;
    [[nodiscard]] bool is_empty() const { return block_count.load(std::memory_order_relaxed) == 0; }
    [[nodiscard]] bool is_addressable() const override { return transport->ranks() == nullptr; }
    Status copy(const rondo_tensor& to, const rondo_tensor& from, rondo_error* error) override {
      return transport->ranks()->copy(to, from, error);
    }

    Transport* transport = nullptr;
    uint32_t number = 0;
    std::atomic<uint64_t> block_count{0};  // Relaxed: it orders no other memory.
  };

  // Binding.
  Status rehearse(const rondo_callable_desc& desc, const Lineage& lineage, uint64_t& identity,
                  rondo_error* error) const;
  Status define(const rondo_callable_desc& desc, Lineage lineage, ChildCallable& callable,
                rondo_error* error);
  Status bind_on_ranks(ChildCallable& callable, rondo_error* error);

  // These have the lock.
  void collect_replies();
  void advance();
  void start_what_can();
  [[nodiscard]] TaskPlan* first_for(uint32_t child, uint64_t now_ns) const;
  void start_task(TaskPlan& plan);
  void send_to_back(ChildrenRun& run);
  Status prepare(uint32_t index, TaskPlan& plan, uint32_t member, rondo_error* error);
  void end_errand(uint32_t index);
  void fail_task(const TaskPlan& plan, const Kernel& kernel, uint32_t child,
                 const rondo_error& cause);
  void note_losses();
  Status revive(const Interrupts& interrupts, rondo_error* error);
  void revive_for_runs_in_progress();
  [[nodiscard]] bool may_wait_for_lost_child() const;
  [[nodiscard]] bool any_waiting() const;
  void kill_the_overdue();
  uint64_t deadline_of(uint32_t index, uint64_t now_ns);
  void strand_members(const TaskPlan& plan);
  void set_aside(TaskPlan& plan) { plan.next_gang = std::exchange(ended_, &plan); }

  // These take it.
  bool pump();
  void drop_stale_memory();
  void monitor();
  uint64_t look_round(bool may_have_losses, bool is_attended);

  [[nodiscard]] const char* noun() const { return are_remote_ ? "rank" : "child"; }
  // While nothing will tell of a reply: the longer it has been, the less a delay matters.
  [[nodiscard]] uint64_t polling_gap_ns() const;

  Allocator allocator_;
  Transport& transport_;
  Scheduler& scheduler_;
  BlockTable& blocks_;
  Array<Space> spaces_;
  uint32_t epoch_ = 0;
  bool has_monitor_ = false;
  platform::Thread monitor_{};

  Mutex mutex_;  // Guards all down to the atomics.
  ChildCallables callables_;
  Array<Child> children_;
  ChildrenRun* first_run_ = nullptr;
  ChildrenRun* first_in_progress_ = nullptr;
  Matching matching_;
  TaskPlan* ended_ = nullptr;  // For the next pump() to hand to the scheduler.
  uint32_t busy_count_ = 0;
  uint64_t errand_count_ = 0;  // Started or ended.
  uint64_t errands_at_rest_ = 0;
  uint64_t errands_at_look_ = 0;
  uint64_t active_ns_ = 0;   // When the count was last seen to have changed.
  bool is_dormant_ = false;  // The monitor sleeps until it is woken.
  bool is_stopping_ = false;
  rondo_error unreported_loss_{};

  // Relaxed: hints that spare the lock, or tell the monitor how long to sleep.
  std::atomic<bool> has_work_{false};
  std::atomic<bool> needs_mending_{true};
  std::atomic<bool> is_attended_{false};  // Core 0 has polled since the monitor's last look.
};

}  // namespace rondo

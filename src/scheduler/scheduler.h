// Moves ready tasks to cores, and finished tasks' dependants to ready.
//
// There is no scheduling thread and no central queue. The core that finishes a task counts its
// successors down, keeps those that become ready, and is robbed by cores that have none. Tasks with
// a plan go through Boards or Gangs instead, which cost nothing in a run that has no such task.
// Methods are for core 0 unless they say otherwise.
#pragma once

#include "scheduler/active_call.h"
#include "scheduler/boards.h"
#include "scheduler/children.h"
#include "scheduler/finished_log.h"
#include "scheduler/gangs.h"
#include "scheduler/lane.h"
#include "scheduler/observer.h"
#include "scheduler/ready_queue.h"
#include "scheduler/run_state.h"
#include "scheduler/watch.h"

namespace rondo {

// A recorded graph, in an order in which it could run serially.
struct Graph {
  TaskTable tasks;
  std::span<const TaskIndex> roots;  // Most critical first.
  uint32_t task_count = 0;
  uint32_t sink_count = 0;
  bool has_plans = false;
  LanePlan lanes;  // Mostly empty.
};

class Scheduler {
 public:
  static constexpr uint32_t kLongNs = 4000;

  Scheduler() = default;
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;
  ~Scheduler();

  [[nodiscard]] bool create(const Allocator& allocator, platform::Chip& chip,
                            uint32_t queue_capacity);
  platform::CoreProgram program();
  // Waits out a thread that is still returning from complete().
  void let_outsiders_leave() { const Lock lock(outsider_mutex_); }

  [[nodiscard]] const platform::ChipInfo& chip_info() const { return info_; }
  platform::Chip& chip() { return *chip_; }
  RunState& run() { return run_; }
  Gangs& gangs() { return gangs_; }
  Watch& watch() { return watch_; }
  [[nodiscard]] Observer* observer() const { return observer_; }   // Any thread; mostly null.
  void set_observer(Observer* observer) { observer_ = observer; }  // Between runs.
  void adopt(Children& children) { children_ = &children; }
  [[nodiscard]] Children* children() const { return children_; }  // Null on a chip.

  // ---- Streamed runs ----

  [[nodiscard]] bool reserve_slots(const Allocator& allocator, uint64_t slot_count);
  void begin_run(const TaskTable& tasks);
  void end_run();
  // Before the run's first task with a plan is linked.
  void expect_plans() {
    if (!has_plans()) has_plans_.store(true);
  }
  // Relaxed: only this thread sets it.
  [[nodiscard]] bool has_plans() const { return has_plans_.load(std::memory_order_relaxed); }
  void make_ready(TaskIndex task);

  // Runs a plain task here and now. True if it deferred: it then occupies `task`, holding it until
  // finish_here().
  bool run_here(const Kernel& kernel, const rondo_args& args, rondo_task_id id, TaskIndex task,
                bool slot_is_blank) {
    ActiveCall& active = cores_[0].active;
    active.task = task;
    active.slot_is_blank = slot_is_blank;
    call_kernel(active, kernel, args, id);
    return active.deferred;
  }
  void finish_here();

  // Runs tasks until `reached(idle)`, which is asked after each and whenever there is none.
  template <class Predicate>
  void help_until(Predicate reached) {
    help({&reached,
          [](void* context, bool idle) { return (*static_cast<Predicate*>(context))(idle); }});
  }
  // The same for a brief wait that nobody will signal: it spins, and never sleeps.
  template <class Predicate>
  void help_while(Predicate worthwhile) {
    while (true) {
      const bool idle = !try_one_task();
      if (!worthwhile(idle)) break;
      if (idle) relax();
    }
    stop_helping();
  }
  // Whether core 0's tasks take long enough that looking round after each costs nothing.
  [[nodiscard]] bool tasks_are_long() const { return cores_[0].last_sample_ns > kLongNs; }
  // Relaxed: a hint, on which no wake-up depends.
  [[nodiscard]] bool some_core_sleeps() const {
    return info_.sleeper_count->load(std::memory_order_relaxed) != 0;
  }

  template <class Visit>
  void drain_finished(Visit visit) {
    for (size_t core = 0; core < cores_.size(); core += log_stride_)
      cores_[core].finished.drain(visit);
  }

  // Calls `await(log)` for each other thread that has ended a task which is not yet drained.
  template <class Await>
  void for_each_late_log(Await await) {
    for (size_t core = log_stride_; core < cores_.size(); core += log_stride_) {
      FinishedLog& log = cores_[core].finished;
      log.note_promises();
      if (log.owes_noted_entries()) await(log);
    }
  }

  // ---- Modelled chips ----

  // `run` has all but the scheduler's steps.
  void begin_modelled_run(platform::ModelledRun run);

  // ---- Recorded graphs ----

  // Returns the mean time of the kernels that were timed, each counted as 4 us at most.
  uint64_t replay_in_parallel(const Graph& graph, bool in_lanes);
  // Of the latest replay in lanes. Relaxed: the lanes' sinks have published it.
  [[nodiscard]] bool lanes_dissolved() const {
    return lanes_dissolved_.load(std::memory_order_relaxed);
  }
  // Runs a graph without plans in order on core 0, for as long as its tasks are too cheap to share,
  // and the rest in parallel. False if they were not that cheap.
  bool replay_in_order(const Graph& graph, uint64_t typical_task_ns);

  // ---- For kernels and completions, on any thread ----

  TaskLaunch* defer(ActiveCall& active);
  void complete(TaskLaunch& launch, int32_t user_code);
  void end_child_task(const TaskPlan& plan) { retire_from_outside(plan.task); }

 private:
  struct Core {
    ActiveCall active;
    uint32_t index = 0;
    TaskIndex next = kNoTask;  // Ready, and kept from the queue since this core runs it next.
    Claim next_block;
    // Decrements put off while the next task has the same successor, which could not start anyway.
    TaskIndex creditor = kNoTask;
    uint32_t debt = 0;
    uint32_t until_sample = 0;
    uint32_t last_sample_ns = 0;
    uint32_t sample_ns = 0;  // Of the current task, or 0.
    uint32_t next_victim = 0;
    TaskIndex prefetched_after = 0;
    // Relaxed, and only statistics: time << 24 | count.
    std::atomic<uint64_t> samples{0};
    ReadyQueue queue;
    FinishedLog finished;
    Lane lane;
  };

  void call_kernel(ActiveCall& active, const Kernel& kernel, const rondo_args& args,
                   rondo_task_id id) {
    rondo_kernel_call& call = active.call;
    call.args = args;
    call.user_data = kernel.user_data;
    call.run_data = run_.run_data;
    call.run_scalars = run_.run_scalars;
    call.run_scalar_count = run_.run_scalar_count;
    call.scratch = kernel.scratch + call.core * kernel.scratch_stride;
    call.task = id;
    active.kernel = &kernel;
    active.deferred = false;
    active.message[0] = '\0';
    const int32_t code = platform::launch(*chip_, kernel.fn, call, active.thrown);
    if (code != 0) [[unlikely]]
      fail_call(active, code);
  }
  [[gnu::cold]] void fail_call(ActiveCall& active, int32_t code);

  bool start(Core& core);
  bool start_plain(Core& core);
  bool start_planned(Core& core);
  void start_block(Core& core, Claim claim);
  void end_block(Core& core);
  void call_and_sample(Core& core, const Kernel& kernel, const rondo_args& args, rondo_task_id id,
                       bool skip);
  Gangs::Verdict consult_gangs(Core& core, int64_t board_priority);
  void prefetch_around(Core& core, TaskIndex task);
  void prefetch_recorded_after(Core& core, TaskIndex task) const;
  void prefetch_counters(const Core& core, std::span<const Successor> successors) const;
  TaskIndex steal(Core& core);
  void finish(Core& core);
  void retire(Core& core, TaskIndex task);
  void retire_from_outside(TaskIndex task);
  bool put_off(Core& core, Successor successor);
  void release_successors(Core& core, const TaskSlotState& state, uint32_t count);
  bool count_down(Core& core, TaskIndex task, uint32_t count);
  bool enqueue(Core& core, TaskIndex task);
  void publish(Core& core, uint64_t new_tasks);
  void pay_debt(Core& core);
  void hand_back(Core& core);
  void wake(uint64_t count);
  void pass_on(Core& core);
  bool queues_hold_work();
  uint64_t idle(Core& core);
  void help(const platform::Goal& goal);
  void help_beside_children(const platform::Goal& goal);
  bool try_one_task();
  void stop_helping();

  platform::CoreProgram modelled_program();
  void shuffle(Core& core);
  void help_modelled(const platform::Goal& goal);

  void take_over_replay(Core& core);
  template <class IsFinished, class IsClaimed>
  void spread(Core& core, const Graph& graph, uint32_t finished_end, IsFinished is_finished,
              IsClaimed is_claimed);
  void spread_from(Core& core, const Graph& graph, uint32_t done, uint32_t unclaimed);
  void await_sinks(uint64_t count);

  void replay_in_lanes(const Graph& graph);
  void follow_lane(Core& core);
  void prefetch_steps(const Core& core, std::span<const LaneStep> coming) const;
  uint32_t dissolve_lanes(Core& core);

  // Read by every core for every task, and written only between runs.
  platform::Chip* chip_ = nullptr;
  platform::ChipInfo info_{};
  Children* children_ = nullptr;
  // After the real cores comes one that stands for outside threads, under `outsider_mutex_`.
  std::span<Core> cores_;
  uint32_t log_stride_ = 1;  // Between the cores whose logs of finished tasks may hold any.
  // A bit for each queue that may hold tasks, so that thieves skip the rest. Sequentially
  // consistent; the owner sets it after publishing, and only a core about to sleep clears it.
  Array<std::atomic<uint64_t>> stocked_;
  std::atomic<bool> has_plans_{false};  // Sequentially consistent, for the same reason as a tail.
  Observer* observer_ = nullptr;
  alignas(kCacheLine) TaskTable tasks_;
  RunState run_;

  alignas(kCacheLine) Boards boards_;
  alignas(kCacheLine) Gangs gangs_;
  Watch watch_;

  // The next task of a replay in order, which core 0 claims and the watcher may take over.
  static constexpr uint64_t kCursorShut = uint64_t{1} << 63;
  alignas(kCacheLine) std::atomic<uint64_t> cursor_{kCursorShut};
  const Graph* graph_ = nullptr;
  std::atomic<bool> lanes_dissolved_{false};
  uint64_t sinks_awaited_ = 0;
  uint64_t choice_key_ = 0;

  alignas(kCacheLine) Mutex outsider_mutex_;
  Allocator allocator_;
};

}  // namespace rondo

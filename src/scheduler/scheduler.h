// The executor of the cores: moves ready tasks to cores, and finished tasks' dependants to ready.
//
// There is no scheduling thread and no central queue. The core that finishes a task counts its
// successors down, keeps those that become ready, and is robbed by cores that have none. Tasks with
// a plan go through Boards or Gangs, or to another Executor, which costs nothing while no run has
// such a task. It serves one run at a time; runs that overlap have one each (see shared_cores.h).
#pragma once

#include "scheduler/boards.h"
#include "scheduler/completed_tasks.h"
#include "scheduler/core.h"
#include "scheduler/core_groups.h"
#include "scheduler/deferral_watch.h"
#include "scheduler/executor.h"
#include "scheduler/gangs.h"
#include "scheduler/polls.h"
#include "scheduler/released_tasks.h"
#include "scheduler/stall_timer.h"

namespace rondo {

class SharedCores;
class SharedRun;

class Scheduler {
 public:
  Scheduler() = default;
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;
  ~Scheduler();

  // ---- For the worker, before the cores start and after the last run ----

  [[nodiscard]] bool create(const Allocator& allocator, platform::Chip& chip,
                            uint32_t queue_capacity);
  platform::CoreProgram program();
  void set_run(RunState& run) { run_ = &run; }
  void set_source(TaskSource& source) { source_ = &source; }
  void attend_to(Executor& executor) { attended_ = &executor; }
  // Waits out a thread that is still returning from complete().
  void let_outsiders_leave() {
    completed_.await_adders();
    const Lock lock(outsider_mutex_);
  }

  // ---- For any thread ----

  [[nodiscard]] const platform::ChipInfo& chip_info() const { return info_; }
  [[nodiscard]] bool is_modelled() const { return !kIsMinimal && info_.is_modelled; }
  platform::Chip& chip() { return *chip_; }
  std::span<Core> cores() { return cores_.first(info_.core_count); }
  [[nodiscard]] uint32_t log_count() const { return cores_.back().log + 1; }
  // The clock of every choice that depends on how long tasks take.
  [[nodiscard]] uint64_t now_ns() const { return platform::pacing_now_ns(*chip_); }
  Gangs& gangs() { return gangs_; }
  StallTimer& stall_timer() { return stall_timer_; }
  [[nodiscard]] Executor* attended() const { return unless_minimal(attended_); }  // Or null.
  // Sequentially consistent, for the same reason as a queue's tail.
  [[nodiscard]] bool has_plans() const { return runs_with_plans_.load() != 0; }
  // Relaxed: a hint, on which no wake-up depends.
  [[nodiscard]] bool some_core_sleeps() const {
    return info_.sleeper_count->load(std::memory_order_relaxed) != 0;
  }

  // A number that the seed fixes, and that differs from call to call. Only where cores take turns.
  uint64_t seeded_draw() { return platform::seeded_choice(*chip_, ++draw_key_); }
  // Forgets the choices of earlier runs.
  void rewind_draws() {
    draw_key_ = uint64_t{1} << 63;  // Task ids are keys too.
    groups_.rewind_deals();
    boards_.note_if_empty(0);
    for (Core& core : cores_) core.quiet_starts = 0;
  }

  [[nodiscard]] const Allocator& allocator() const { return allocator_; }
  // Null until a kernel has asked for a handle. Acquire pairs with adopt().
  [[nodiscard]] NestedWork* nested() const {
    return kNests ? nested_.load(std::memory_order_acquire) : nullptr;
  }
  // False if another core was quicker.
  bool adopt(NestedWork& work) {
    NestedWork* none = nullptr;
    return nested_.compare_exchange_strong(none, &work);
  }
  // Before a nested task is queued. Cores look for those only while some run has plans. The flag is
  // set after the count has risen, so whoever sees it needs to do nothing.
  void expect_nested(RunState& run) {
    if (run.has_nested.load()) return;
    runs_with_plans_.fetch_add(1);
    if (run.has_nested.exchange(true)) runs_with_plans_.fetch_sub(1);
  }
  [[nodiscard]] bool nested_has_work_for(const Core& core) const {
    return has_plans() && nested() != nullptr && nested()->has_work_for(core.index);
  }

  // Once the worker's runs may overlap. `ports` is the scheduler that the port drives, which may be
  // this one, and may be in a run.
  void share(SharedRun& run, Scheduler& ports);
  // Null until then. Sequentially consistent.
  [[nodiscard]] SharedRun* shared() const { return kIsMinimal ? nullptr : shared_.load(); }
  // Whether no core works for it at this moment. Only a hint.
  [[nodiscard]] bool seems_idle() const;

  // The worker's, or null until a kernel polls. Sequentially consistent.
  [[nodiscard]] Polls* polls() const {
    return !kPolls ? nullptr : (kIsMinimal ? this : ports_)->polls_.load();
  }
  // False if another core was quicker.
  bool adopt(Polls& polls) {
    Polls* none = nullptr;
    return ports_->polls_.compare_exchange_strong(none, &polls);
  }

  // The kernel has returned, and left its task open.
  void note_open_task(const ActiveCall& active) const {
    if (Polls* all = polls()) all->kernel_returns(active);
  }
  void doubt_deferrals(bool has_thrown);
  void wake_caller();
  static rondo_completion* defer(ActiveCall& active);  // Null if memory is out.
  void complete(TaskSlotState& task, int32_t user_code);
  void end_hold(TaskSlotState& task, int32_t user_code);  // The same for a poll.
  // Ends a task that no core holds, and releases those of its successors that were not met at its
  // issue. `task_ns` is how long it took, or 0.
  void retire_from_outside(TaskSlotState& task, uint32_t task_ns = 0);

  // ---- For core 0 ----

  // Before the run's first task with a plan is linked.
  void expect_plans(RunState& run) {
    if (!run.has_plans) {
      run.has_plans = true;
      runs_with_plans_.fetch_add(1);
    }
  }
  void end_run(RunState& run);
  void make_ready(TaskSlotState& task);

  // Runs a plain task here and now. True if it deferred: it then occupies `task`, holding it until
  // finish_here().
  bool run_here(const Kernel& kernel, const rondo_args& args, rondo_task_id id, TaskSet& set,
                TaskIndex task, bool slot_is_blank) {
    ActiveCall& active = cores_[0].active;
    active.set = &set;
    active.task = &set.states[task];
    active.slot_is_blank = slot_is_blank;
    call_kernel(active, kernel, args, id);
    return active.deferred;
  }
  void finish_here();
  // Runs every ready task that no other core may, and joins the gangs that need this one.
  void run_callers_tasks();

  // Runs tasks until `reached(idle)`, which is asked after each and whenever there is none.
  template <class Predicate>
  void help_until(Predicate reached) {
    help(goal_of(reached));
  }
  // The same for a brief wait that nobody will signal: it spins, and never sleeps.
  template <class Predicate>
  void help_while(Predicate worthwhile) {
    while (true) {
      const bool idle = !try_one_task();
      if (!worthwhile(idle)) break;
      if (idle) spin_until(0, [](bool /*idle*/) { return true; });
    }
    stop_helping();
  }
  // Whether core 0's tasks take long enough that looking round after each costs nothing.
  [[nodiscard]] bool tasks_are_long() const {
    return !kIsMinimal && cores_[0].last_sample_ns > tuning::kLongTaskNs;
  }

  // ---- A core's steps, on its own thread: for the port, and for a TaskSource ----

  bool start(Core& core);
  void finish(Core& core);
  uint64_t idle(Core& core);
  // For a core that waits and takes no tasks meanwhile: looks after polls, deferrals and other runs
  // as idle() would, and says how long it may sleep.
  uint64_t look_round(uint32_t core);
  [[nodiscard]] bool source_has_work_for(const Core& core) const {
    return !kIsMinimal && source_ != nullptr && source_->has_work_for(core);
  }

  // Pauses at least once. `reached` must come true as now_ns() goes on.
  template <class Predicate>
  void spin_until(uint32_t core, Predicate reached) {
    platform::spin_until(*chip_, core, goal_of(reached));
  }

  // Calls the kernel of `core.active.task`, unless told to `skip` it, and times some of the calls.
  void call_and_sample(Core& core, const Kernel& kernel, const rondo_args& args, rondo_task_id id,
                       bool skip);
  // True if the task went to the core's queue, where it awaits publish().
  bool enqueue(Core& core, TaskSlotState& task);
  void publish(Core& core, Word new_tasks) {
    core.queue.publish();
    announce(core.index, core.group, new_tasks);
  }
  // Has `count` more cores look for work that any core can run, those near `core` first.
  void wake_near(uint32_t core, Word count) { wake(cores_[core].group, count); }
  // Both, for tasks that may differ in priority.
  void make_ready(Core& core, const ReleasedTasks& released);
  // True if those were the last `count` that the task waited for.
  static bool count_down(TaskSlotState& task, uint32_t count) {
    // The last to come needs no write. Acquire pairs with the others' decrements.
    if (!kIsMinimal && task.pending.load(std::memory_order_acquire) == count) return true;
    const uint32_t pending = task.pending.fetch_sub(count, std::memory_order_acq_rel);
    RONDO_ASSERT(pending >= count);
    return pending == count;
  }
  // After a core has reported tasks finished.
  void wake_submitter(const Core& core) {
    if (core.index != 0 && info_.sleeper_count->load() != 0) platform::wake_core(*chip_, 0);
  }
  // Makes the plain ready task that `choice` picks the one that `core` finds first. Only where the
  // steps of cores never overlap.
  void put_first(Core& core, uint64_t choice);

 private:
  friend SharedCores;
  friend SharedRun;

  template <class Predicate>
  static platform::Goal goal_of(Predicate& reached) {
    return {&reached,
            [](void* context, bool idle) { return (*static_cast<Predicate*>(context))(idle); }};
  }

  void call_kernel(ActiveCall& active, const Kernel& kernel, const rondo_args& args,
                   rondo_task_id id) {
    active.begin(kernel, args, id);
    active.end(platform::launch(*chip_, kernel.fn, active.call, active.thrown));
  }

  // Queues are numbered as `cores_` is, and the groups' inlets follow.
  [[nodiscard]] uint32_t inlet_of(uint32_t group) const {
    return static_cast<uint32_t>(cores_.size()) + group;
  }
  [[nodiscard]] uint32_t queue_count() const { return inlet_of(groups_.inlet_count()); }
  [[nodiscard]] ReadyQueue& queue_at(uint32_t index) const {
    return kIsMinimal || index < cores_.size() ? cores_[index].queue
                                               : groups_[index - inlet_of(0)].inlet;
  }
  // The first queue from `from` on whose bit is set, or `end`.
  [[nodiscard]] uint32_t next_stocked(uint32_t from, uint32_t end) const;

  // Relaxed: for a task in hand, the count rose before the edge that released it was made.
  [[nodiscard]] bool may_have_plans() const {
    return runs_with_plans_.load(std::memory_order_relaxed) != 0;
  }

  TaskSlotState* take_plain(Core& core, bool is_thorough);
  [[nodiscard]] bool plans_concern(const Core& core) const;
  static void note_size_of_task(Core& core);
  void start_plain(Core& core, TaskSlotState* task);
  bool start_planned(Core& core, TaskSlotState* held);
  bool start_from_source(Core& core) {
    look_at_polls(core.index == 0);
    return !kIsMinimal && source_ != nullptr && source_->start(core);
  }
  bool start_nested(Core& core, int64_t least_priority);
  void look_at_polls(bool is_caller, bool has_task = false) {
    if (Polls* all = polls()) [[unlikely]]
      all->look(*this, is_caller, has_task);
  }
  void start_block(Core& core, Claim claim);
  // Starts a block that is meant for other cores, or just one that is meant for core 0.
  bool start_misplaced(Core& core, bool only_callers);
  [[nodiscard]] bool has_posted_blocks() const { return !boards_.empty(); }
  bool end_block(Core& core, TaskSlotState& task, TaskPlan* plan);
  // For commuting tasks; see CommuteGate.
  static bool commutes(const TaskPlan* plan) {
    return !kIsMinimal && plan != nullptr && plan->gate_entry != nullptr;
  }
  static bool passes_when_ready(TaskPlan& plan);
  static bool passes_when_taken(TaskPlan& plan);
  void leave_gate(Core& core, TaskPlan& plan);
  Gangs::Verdict consult_gangs(Core& core, bool holds_plain_task);
  TaskSlotState* steal(Core& core, bool is_thorough);
  TaskSlotState* steal_by_distance(Core& core, bool is_thorough, Word fewest);
  TaskSlotState* steal_in_group(Core& core, uint32_t group, Word fewest);
  TaskSlotState* steal_among(Core& core, uint32_t first, uint32_t end, Word fewest);
  bool keeps_up(const Core& thief, const Core& victim);
  // Only a task that ends outside the cores can have edges that were met at its issue.
  template <bool kIsOutside>
  void retire(Core& core, TaskSlotState& task);
  template <bool kIsOutside>
  void retire_recorded(Core& core, TaskSlotState& task);
  template <bool kIsOutside>
  void release_successors(Core& core, const TaskSet& set, const TaskSlotState& state,
                          uint32_t count);
  void release_with_prefetch(Core& core, const TaskSlotState& state, uint32_t count);
  void release_by_priority(Core& core, const TaskSlotState& state, uint32_t count, bool is_outside);
  void apply_delayed_count(Core& core);
  void hand_back(Core& core);
  void deal(TaskSlotState& task);
  void announce(uint32_t queue, uint32_t group, Word new_tasks) {
    std::atomic<Word>& word = stocked_[queue / kWordBits];
    const Word bit = Word{1} << queue % kWordBits;
    if ((word.load() & bit) == 0) word.fetch_or(bit);
    if (info_.sleeper_count->load() != 0) wake(group, new_tasks);
  }
  void wake(uint32_t group, Word count);
  void begin_search(Core& core);
  void pause_search(Core& core);
  void end_search(Core& core);
  // Before a core runs anything that may take long.
  void note_busy(Core& core) {
    if (!kIsMinimal && core.search != Core::Search::kNone) [[unlikely]]
      end_search(core);
  }
  void pass_on(Core& core);
  // If it `tidies`, it clears the bits of the empty queues that it passes.
  bool queues_hold_work(bool tidies = false);
  bool has_plain_work(const Core& core, bool tidies);
  int64_t best_priority_for(uint32_t core);  // Of the ready tasks that it may take, gangs aside.
  void leave(Core& core);                    // Before it turns to other work.
  uint64_t rest(Core& core, bool is_caller);
  uint64_t watch_deferrals();
  void help(const platform::Goal& goal);
  bool has_seat_in_gang();
  bool try_one_task();
  void stop_helping();

  // Read by every core for every task, and seldom written.
  platform::Chip* chip_ = nullptr;
  platform::ChipInfo info_{};
  TaskSource* source_ = nullptr;
  Executor* attended_ = nullptr;
  RunState* run_ = nullptr;
  Scheduler* ports_ = this;
  std::atomic<SharedRun*> shared_{nullptr};
  std::atomic<Polls*> polls_{nullptr};
  // After the real cores comes one that stands for outside threads, under `outsider_mutex_`.
  std::span<Core> cores_;
  // A bit for each queue that may hold tasks, so that thieves skip the rest. Sequentially
  // consistent; the owner sets it after publishing, and only a core about to sleep clears it.
  Array<std::atomic<Word>> stocked_;
  std::atomic<uint32_t> runs_with_plans_{0};
  std::atomic<NestedWork*> nested_{nullptr};

  CoreGroups groups_;
  alignas(kCacheLine) Boards boards_;
  alignas(kCacheLine) Gangs gangs_;
  StallTimer stall_timer_;

  alignas(kCacheLine) Mutex outsider_mutex_;
  CompletedTasks completed_;
  DeferralWatch deferral_watch_;
  Allocator allocator_;
  uint64_t draw_key_ = 0;
};

}  // namespace rondo

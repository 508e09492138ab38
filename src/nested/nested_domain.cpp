// A domain's life, and how its tasks are run or queued.
#include "nested/nested_domain.h"

#include <cinttypes>

namespace rondo {

RONDO_HOT_INLINE inline NestedDomain::NestedDomain(NestedExecutor& executor, ActiveCall& active)
    : handle_{this, Orchestrator::of(active.run())},
      user_(thread_pointer()),
      executor_(executor),
      own_(executor.per_core(active.call.core)),
      active_(active),
      parent_(*active.task),
      run_(active.run()) {
  const NestedTask* const own = NestedTask::of(*active.set);
  depth_ = own != nullptr ? own->depth : 0;
  priority_ = own != nullptr ? own->priority : active.priority();
  for (const rondo_arg& arg : std::span(active.call.args.tensors, active.call.args.tensor_count)) {
    if (!writes(arg.access)) read_only_.add(Reach::of(*arg.tensor));
  }
}

rondo_orch* NestedDomain::handle_of(ActiveCall& active) {
  if (active.domain == nullptr) {
    NestedExecutor* const executor = NestedExecutor::of(*active.kernel->scheduler);
    if (executor == nullptr) return nullptr;
    void* memory = executor->per_core(active.call.core).cache.take(sizeof(NestedDomain));
    if (memory == nullptr) return nullptr;
    active.domain = new (memory) NestedDomain(*executor, active);
    if (active.plan != nullptr && active.plan->is_gang) [[unlikely]]
      executor->scheduler().gangs().note_nesting(*active.plan);
  }
  return reinterpret_cast<rondo_orch*>(&static_cast<NestedDomain*>(active.domain)->handle_);
}

void NestedDomain::kernel_returns(ActiveCall& active) {
  active.domain = nullptr;
  set_user(this);
  if (executor_.scheduler().is_modelled()) executor_.wake_waiters();  // For stand_in().
  if (!window_.has_had_tasks() && scopes_ == nullptr)
    return own_.cache.give_back(this, sizeof *this);
  if (!window_.close([&] { active.hold_open(); })) destroy(own_.cache);
}

void NestedDomain::destroy(NestedMemory::Cache& cache) {
  window_.reclaim(cache);
  if (scopes_ != nullptr) {
    scopes_->free_all(cache);
    std::destroy_at(scopes_);
    cache.give_back(scopes_, sizeof *scopes_);
  }
  cache.give_back(this, sizeof *this);
}

TaskSlotState* NestedDomain::end_task(NestedTask& task, uint32_t core) {
  NestedExecutor& executor = executor_;
  const NestedWindow::Ending ending = window_.end(task);
  if (ending.is_last) {
    TaskSlotState* const parent = &parent_;
    destroy(executor.per_core(core).cache);
    return parent;
  }
  for (NestedTask* next = ending.released; next != nullptr;)
    executor.post(*std::exchange(next, next->next), core);
  executor.wake_waiters();
  return nullptr;
}

// ---- Tasks ----

inline bool NestedDomain::is_plainly_valid(const rondo_tensor* view, uint32_t access) const {
  return view != nullptr && access - 1 < RONDO_INOUT && rondo::is_plainly_valid(*view) &&
         (view->flags | view->origin) == 0 &&
         (read_only_.end == 0 || !writes(access) || !read_only_.meets(Reach::of(*view)));
}

inline bool NestedDomain::is_plainly_valid(const rondo_task* task) const {
  if (!handle_.of_run->is_plain_but_for_views(task) || executor_.scheduler().is_modelled())
    return false;
  for (const rondo_arg& arg : std::span(task->args.tensors, task->args.tensor_count)) {
    if (arg.reserved != 0 || !is_plainly_valid(arg.tensor, arg.access)) return false;
  }
  return true;
}

// A queued task needs no stack, so a recursion that never waits may have any depth.
inline bool NestedDomain::may_inline() const {
  return handle_.of_run->runs_inline() &&
         (own_.top == nullptr || own_.top->level < tuning::kMostInlineLevels);
}

RONDO_HOT_INLINE inline void NestedDomain::run_inline(NestedExecutor::Frame& frame,
                                                      const Submission& submission) {
  const rondo_task& task = submission.members[0];
  NestedTask& spare = *frame.spare;
  spare.set.run = &run_;
  spare.depth = depth_ + 1;
  spare.priority = priority_;
  frame.active.set = &spare.set;
  frame.active.task = &spare.state;
  frame.active.slot_is_blank = true;
  {
    const KernelPause pause(active_);
    executor_.call(own_, frame, &active_, submission.kernels[task.kernel], task.args,
                   active_.call.task);
  }
  if (frame.active.deferred) [[unlikely]]
    adopt(frame, submission);
}

Status NestedDomain::submit(const rondo_task* task, rondo_task_id* out_id) {
  if (kIsMinimal || !is_open_here() || run_.halted() || !is_plainly_valid(task)) [[unlikely]] {
    rondo_task member;
    return submit_checked(&task, 1, {&member, 1}, false, 0, out_id);
  }
  const Submission submission{{task, 1}, handle_.of_run->kernels().data()};
  // Most of a recursion's tasks have no unfinished sibling, and are plain calls.
  if (window_.taken() != 0 || !may_inline() || !executor_.is_stocked(own_, 0))
    return add(submission, out_id);
  NestedExecutor::Frame* const frame = executor_.next_frame(active_.call.core, own_);
  if (frame == nullptr) [[unlikely]]
    return add(submission, out_id);
  ++task_count_;
  if (out_id != nullptr) *out_id = task_count_;
  const Busy busy(*this);
  run_inline(*frame, submission);
  return RONDO_OK;
}

[[gnu::noinline]] Status NestedDomain::add(const Submission& submission, rondo_task_id* out_id) {
  if (out_id != nullptr) *out_id = 0;
  Status status = RONDO_OK;
  {
    const Busy busy(*this);
    if (executor_.scheduler().is_modelled()) [[unlikely]]
      platform::note_nested_submit(executor_.scheduler().chip(), active_.call.core);
    NestedWindow::Order order;
    if (window_.taken() != 0) {
      reclaim();
      if (window_.is_full()) wait_for_any();
      order = infer(submission);
    }
    // A fold shares the number of its body, so that `after` names both.
    if (!submission.fills_or_folds()) ++task_count_;
    const bool is_inline =
        submission.is_plain && (order.awaited | order.excluded) == 0 && prefers_inline();
    NestedExecutor::Frame* const frame =
        is_inline ? executor_.next_frame(active_.call.core, own_) : nullptr;
    if (frame == nullptr) {
      status = queue(submission, order);
    } else if (run_.status() == RONDO_OK) {  // A task that it follows may have just failed.
      run_inline(*frame, submission);
    }
  }
  if (status == RONDO_OK && out_id != nullptr) *out_id = task_count_;
  return status;
}

NestedWindow::Order NestedDomain::infer(const Submission& submission) const {
  NestedWindow::Order order;
  for (const rondo_task& member : submission.members) {
    for (const rondo_task_id id : std::span(member.after, member.after_count))
      order.awaited |= id != 0 ? window_.find(id) : 0;
    for (const rondo_arg& arg : std::span(member.args.tensors, member.args.tensor_count))
      window_.infer({Reach::of(*arg.tensor), arg.tensor, arg.access}, manual_scope(submission),
                    order);
  }
  return order;
}

inline bool NestedDomain::prefers_inline() {
  if (!may_inline()) return false;
  if (executor_.scheduler().chip_info().is_seeded) [[unlikely]]
    return executor_.scheduler().seeded_draw() % 2 == 0;
  if (short_tasks_left_ == 0) return executor_.is_stocked(own_, window_.taken());
  --short_tasks_left_;
  return true;
}

void NestedDomain::describe(NestedTask& task, const Submission& submission) {
  task.domain = this;
  task.number = task_count_;
  task.manual_scope = manual_scope(submission);
}

// The task that has run inline stays open, so it needs a place after all.
[[gnu::noinline]] void NestedDomain::adopt(NestedExecutor::Frame& frame,
                                           const Submission& submission) {
  executor_.scheduler().note_open_task(frame.active);
  NestedTask& task = *std::exchange(frame.spare, nullptr);
  describe(task, submission);
  const bool is_kept = task.keep_uses(submission.members[0].args, own_.cache);
  window_.add(task, {});
  executor_.end_block(active_.call.core, task.state);
  if (!is_kept) run_out_of_memory("rondo_submit");
}

[[gnu::noinline]] Status NestedDomain::queue(const Submission& submission,
                                             NestedWindow::Order order) {
  const char* const call = submission.is_group ? "rondo_submit_group" : "rondo_submit";
  NestedTask* const task = NestedTask::create(own_.cache, executor_);
  if (task == nullptr) return run_out_of_memory(call);
  if (!task->keep(submission, active_.call.task, own_.cache)) {
    task->destroy(own_.cache);
    return run_out_of_memory(call);
  }
  describe(*task, submission);
  task->set.run = &run_;
  task->depth = depth_ + 1;
  task->priority = priority_;
  Scheduler& scheduler = executor_.scheduler();
  if (TaskPlan* plan = task->launch.plan) {
    plan->priority = task->priority = static_cast<int32_t>(
        std::clamp<int64_t>(int64_t{priority_} + plan->priority, INT32_MIN, INT32_MAX));
    if (plan->is_gang && !scheduler.gangs().admit(*plan)) {
      task->destroy(own_.cache);
      rondo_error error;
      handle_.of_run->describe_large_gang(submission, &error);
      return refuse(error, call);
    }
  }
  scheduler.expect_nested(run_);
  if (window_.add(*task, order)) executor_.post(*task, active_.call.core);
  return RONDO_OK;
}

// ---- Waiting ----

Status NestedDomain::wait(const rondo_tensor* tensor, uint32_t access) {
  if (!is_open_here() || !is_plainly_valid(tensor, access)) [[unlikely]]
    RONDO_TRY(check_wait(tensor, access));
  if (window_.taken() != 0) wait_for(*tensor, access);
  return enter();
}

void NestedDomain::wait_for(const rondo_tensor& tensor, uint32_t access) {
  NestedWindow::Order order;
  window_.infer({Reach::of(tensor), &tensor, access}, 0, order);
  const Busy busy(*this);
  wait_for_tasks(order.awaited);
}

void NestedDomain::wait_for_tasks(WindowMask tasks) {
  if ((window_.unfinished() & tasks) != 0)
    executor_.wait(active_, depth_, [&] { return (window_.unfinished() & tasks) == 0; });
  reclaim();
}

Status NestedDomain::wait_for_all() {
  if (!is_open_here()) return refuse_stranger();
  if (window_.taken() != 0) {
    const Busy busy(*this);
    wait_for_tasks(window_.taken());
  }
  return run_.status();
}

// A full window means a long loop of tasks, and the one that it runs here tells how long they take.
void NestedDomain::wait_for_any() {
  const uint64_t task_ns =
      executor_.wait(active_, depth_, [&] { return window_.unfinished() != window_.taken(); });
  if (task_ns != 0 && task_ns < tuning::kWorthSharingNs)
    short_tasks_left_ = tuning::kShortNestedTasksInARow;
  reclaim();
}

void NestedDomain::reclaim() {
  const WindowMask ended = window_.reclaim(own_.cache);
  if (scopes_ != nullptr) scopes_->forget(ended, own_.cache);
}

// ---- Failure ----
//
// A kernel whose call has failed will return, and its tasks may have views of its stack. So no
// failure is reported to it until they have all ended.

// Ignoring the call would lose a task. After the kernel's return there may be no run to fail.
Status NestedDomain::refuse_stranger() {
  if (user_.load(std::memory_order_relaxed) == this) return RONDO_INVALID_STATE;
  rondo_error error;
  rondo::fail(&error, RONDO_INVALID_STATE,
              "a kernel's handle was used by another kernel or thread; each kernel must call "
              "rondo_kernel_orch for its own");
  run_.fail(error);
  return RONDO_INVALID_STATE;
}

Status NestedDomain::refuse(rondo_error& error, const char* call) {
  prefix(&error, error.status, "task %" PRIu64 ": %s in kernel '%.100s': ", active_.call.task, call,
         active_.kernel->name);
  error.task = active_.call.task;
  const Status status = run_.fail(error);
  void* const user = user_.exchange(nullptr, std::memory_order_relaxed);
  wait_for_tasks(window_.taken());
  set_user(user);
  return status;
}

Status NestedDomain::run_out_of_memory(const char* call) {
  rondo_error error;
  rondo::fail(&error, RONDO_OUT_OF_MEMORY, "out of memory for nested tasks at depth %" PRIu32,
              depth_ + 1);
  return refuse(error, call);
}

void NestedDomain::fail(int32_t code, const char* message) {
  if (code == 0 || !is_open_here()) return;
  const bool has_text = message != nullptr && message[0] != '\0';
  rondo_error error;
  rondo::fail(&error, RONDO_KERNEL_FAILED, "failed with code %" PRId32 "%s%s", code,
              has_text ? ": " : "", has_text ? message : "");
  error.user_code = code;
  refuse(error, "rondo_orch_fail");
}

}  // namespace rondo
